// A client in the room r.1, on a virtual clock, whose server is played by the test.

using System;
using System.Collections.Generic;
using System.IO;

namespace Innkeep.Tests;

internal sealed class Bench : IConnection
{
    public const string Login = "{'user':{'id':'u.1','name':'Ann'},'role':'guest','resume':'t','limits':{'messages_per_second':120,'message_bytes':1000}";

    private readonly Queue<byte[]> _down = new();

    public Bench(string entities = "{}", string rules = "{'tick':0.05}")
    {
        Client = new Client(new ClientOptions
        {
            Url = "http://127.0.0.1",
            Clock = () => NowMs,
            Dial = Dial,
            Log = Logged.Add,
        });
        Client.ConnectAsync();
        Client.Poll();
        Say($"[0,1,{Login}}}]");
        var joining = Client.JoinAsync("arena");
        Say($"[0,3,{{'room':'r.1','time':0,'rules':{rules},'view':{{'vars':{{}},'users':{{}},'entities':{entities}}}}}]");
        Room = joining.IsCompleted ? joining.Result : throw new InvalidOperationException("the join is unanswered");
        Sent.Clear();
    }

    public double NowMs { get; set; }
    public Client Client { get; }
    public Room Room { get; }
    /// <summary>Requests and side frames.</summary>
    public List<Value> Sent { get; } = [];
    public List<Exception> Logged { get; } = [];
    public Transport? Transport => Innkeep.Transport.Tcp;
    public Exception? Failure { get; private set; }

    public static byte[] Pack(string json)
    {
        var bytes = new ByteBuffer();
        bytes.Pack(Check.Json(json));
        return bytes.Span.ToArray();
    }

    public void Say(string json) => Say(Pack(json));

    public void Say(byte[] frame)
    {
        _down.Enqueue(frame);
        Client.Poll();
    }

    public void Patch(string entities, long? ack = null) =>
        Say($"[1,'r.1',{NowMs},{{'entities':{entities}}},{(Value)(double?)ack}]");

    public void Pass(double ms)
    {
        NowMs += ms;
        Client.Poll();
    }

    /// <summary>Breaks the link, and lets the client send its `resume` on the next.</summary>
    public void Cut(Action? meanwhile = null)
    {
        Failure = new IOException("cut");
        Client.Poll();
        meanwhile?.Invoke();
        Sent.Clear();
        Pass(100);
        Client.Poll();
    }

    public bool TryReceive(ByteBuffer frame)
    {
        if (!_down.TryDequeue(out byte[]? bytes)) return false;
        frame.Clear();
        frame.Add(bytes);
        return true;
    }

    public void Send(ReadOnlySpan<byte> frame) =>
        Sent.Add(new PackReader(frame, new Names(), SideFrame.Is(frame) ? 1 : 0).Read(ValuePool.None));

    public void Close(bool isOrderly) { }

    private Bench Dial()
    {
        Failure = null;
        return this;
    }
}
