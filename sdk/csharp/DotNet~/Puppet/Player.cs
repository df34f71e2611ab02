// One client of the puppet: maps commands to the SDK's calls, and its events to lines.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Innkeep.Puppet;

internal sealed class Player
{
    private readonly string _name;
    private readonly Dictionary<string, Room> _rooms = [];
    private bool _hasDropped;

    public Player(string name, Value connect)
    {
        _name = name;
        Client = new Client(new ClientOptions
        {
            Url = connect["url"].AsText()!,
            Zone = connect["zone"].AsText()!,
            Transports = connect["transports"].AsList()?.Select(each =>
                each == "tcp" ? Transport.Tcp : Transport.WebSocket).ToList(),
            Name = connect["name"].AsText(),
            Password = connect["password"].AsText(),
            Register = connect["register"].AsBool(),
            Token = connect["token"].AsText(),
            Data = connect["data"],
            TimeoutSeconds = connect["timeout_seconds"].AsDouble(new ClientOptions().TimeoutSeconds),
        });
        Client.Joined += room => Listen(room);
        Client.MessageReceived += message => TellMessage(null, message);
        Client.Missed += () => Tell("missed", new());
        Client.Failed += error => Tell("error", new() { ["code"] = error.Code });
        Client.Closed += error => Tell("close", new() { ["code"] = error?.Code });
        Client.StateChanged += (state, _) =>
        {
            _hasDropped |= state == ClientState.Reconnecting;
            if (_hasDropped && state != ClientState.Closed)
            {
                Tell(state == ClientState.Connected ? "resume" : "drop", new());
            }
        };
    }

    public Client Client { get; }

    private string TransportName => Client.Transport == Transport.Tcp ? "tcp" : "ws";

    public async Task<Value> Do(Value command)
    {
        string Text(string key) => command[key].AsText()!;
        Room Room() =>
            _rooms.GetValueOrDefault(Text("room"))
                ?? throw new InnkeepException("denied", "this client was never in that room");
        switch (Text("do"))
        {
            case "connect":
                await Client.ConnectAsync();
                return new ValueMap
                {
                    ["user"] = Client.User.Raw,
                    ["token"] = Client.Token,
                    ["transport"] = TransportName,
                };
            case "transport":
                return TransportName;
            case "join":
                return Listen(await (command["type"].IsNull ? Client.JoinAsync(Text("room"),
                    command["options"]) : Client.JoinTypeAsync(Text("type"), command["options"], create: true)));
            case "view":
                return Room().View;
            case "call":
                return await (command["room"].IsNull ? Client.CallAsync(Text("cmd"),
                    command["args"]) : Room().CallAsync(Text("cmd"), command["args"]));
            case "input":
                Room().Input(command["input"]);
                return Value.Null;
            case "frame":
                Room().Media.Send(Text("stream"), command["data"].AsBytes(), command["time"].AsLong(),
                    command["key"].AsBool());
                return Value.Null;
        }
        await (Text("do") switch
        {
            "leave" => Room().LeaveAsync(),
            "set" => Room().SetAsync(command["vars"].AsMap(), command["room_vars"].AsMap()),
            "relay" => Room().RelayAsync(Text("name"), command["data"]),
            "chat" => Room().ChatAsync(Text("text")),
            "block" => Client.Friends.BlockAsync(Text("user")),
            "publish" => Room().Media.PublishAsync(Text("stream"), command["info"].AsMap()),
            "unpublish" => Room().Media.UnpublishAsync(Text("stream")),
            "subscribe" => Room().Media.SubscribeAsync(Text("stream")),
            "logout" => Client.CloseAsync(),
            var other => throw new NotSupportedException($"the puppet has no command {other}"),
        });
        return Value.Null;
    }

    private string Listen(Room room)
    {
        _rooms[room.Id] = room;
        room.MessageReceived += message => TellMessage(room.Id, message);
        room.ChatReceived += chat =>
            Tell("chat", new() { ["room"] = room.Id, ["from"] = chat.From.Raw, ["text"] = chat.Text });
        room.Left += (reason, _) => Tell("left", new() { ["room"] = room.Id, ["reason"] = reason });
        room.Media.FrameReceived += frame => Tell("media", new()
        {
            ["room"] = room.Id,
            ["stream"] = frame.Stream,
            ["from"] = frame.From,
            ["time"] = frame.Time,
            ["key"] = frame.IsKey,
            ["data"] = frame.Data.ToArray(),
        });
        return room.Id;
    }

    private void TellMessage(string? room, Message message) =>
        Tell("message",
            new() { ["room"] = room, ["name"] = message.Name, ["data"] = message.Data, ["from"] = message.From });

    private void Tell(string name, ValueMap fields)
    {
        (fields["client"], fields["event"]) = (_name, name);
        Program.Write(fields);
    }
}
