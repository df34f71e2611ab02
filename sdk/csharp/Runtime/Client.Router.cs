// Takes what the session has to tell to the client, its rooms and its parts.

#nullable enable

using System;
using System.Linq;

namespace Innkeep
{
    public sealed partial class Client
    {
        private sealed class Router : IChannelOwner
        {
            private readonly Client _client;
            /// <summary>From the login until the client is handed over.</summary>
            private Arrival? _arrival;

            public Router(Client client) => _client = client;

            private Session Session => _client._session;

            private Callbacks Callbacks => Session.Callbacks;

            public void OnLogin(Value login)
            {
                string[] rooms = login["rooms"].Each(id => id.TextOrEmpty());
                bool isArriving = _client.State == ClientState.Connecting || _arrival != null;
                var arrival = _arrival = isArriving ? new Arrival(rooms) : null;
                _client.Account.Begin(login);
                Become(ClientState.Connected);
                if (!isArriving && !Session.HasEnded) Callbacks.Emit(_client.Missed);
                foreach (var room in _client.Rooms.Where(room => !rooms.Contains(room.Id))) room.Depart("lost");

                void CaughtUp()
                {
                    if (arrival != null) arrival.HasCaughtUp = true;
                    HandOverIfComplete();
                }
                // Only a resume has `rooms`. A new login has nothing to catch up with.
                if (login["rooms"].IsNull) CaughtUp();
                else Session.Refresh(new Request("status"), Restore, CaughtUp);
                _client.Friends.CatchUp();
                _client._roomLists.CatchUp();
            }

            public void OnMessage(ValueMap message)
            {
                if (_arrival?.Holds(message) != true) Route(message);
                HandOverIfComplete();
            }

            public void OnMedia(string room, MediaFrame frame) => RoomOf(room)?.Media.Deliver(frame);

            public void OnDrop(InnkeepException cause)
            {
                if (_client._closing != null) Session.OnEnd(null);
                foreach (var room in _client.Rooms) room.Drop(isServerDown: cause.Code == "shutting_down");
                Become(ClientState.Reconnecting, cause);
            }

            public void OnResume()
            {
                foreach (var room in _client.Rooms) room.Resume();
                Become(ClientState.Connected);
            }

            public void OnEnd(InnkeepException? cause)
            {
                if (_client._closing is { } closing)
                {
                    cause = null;
                    Callbacks.Resolve(closing, true);
                }
                if (_client._connecting is { } connecting)
                {
                    Callbacks.Reject(connecting,
                        cause ?? new InnkeepException("disconnected", "this client is closed"));
                }
                Become(ClientState.Closed, cause);
                foreach (var room in _client.Rooms) room.Depart(cause == null ? "left" : "disconnected");
                Callbacks.Emit(_client.Closed, cause);
                Callbacks.IsSilenced = true;
            }

            private void HandOverIfComplete()
            {
                if (_arrival?.IsComplete != true || Session.HasEnded) return;
                Session.PauseForCaller(_arrival.Held);
                _arrival = null;
                Callbacks.Resolve(_client._connecting!, true);
            }

            private void Route(ValueMap message)
            {
                var room = RoomOf(message["room"].AsText());
                switch (message["ev"].AsText())
                {
                    case "patch":
                        room?.ApplyPatch(message["time"].AsDouble(), message["patch"].AsMap() ?? ValueMap.Empty,
                            message["ack"].AsOptional());
                        break;
                    case "rules":
                        room?.ChangeRules(message["rules"]);
                        break;
                    case "message":
                        if (message["room"].IsNull) Callbacks.Emit(_client.MessageReceived, new Message(message));
                        else room?.Deliver(new Message(message));
                        break;
                    case "chat":
                        if (message["to"].IsNull) room?.Deliver(new Chat(message));
                        else Callbacks.Emit(_client.ChatReceived, new Chat(message));
                        break;
                    case "joined":
                        if (room == null) Callbacks.Emit(_client.Joined, _client.Seat(message));
                        else room.Reseat(message);
                        break;
                    case "left":
                        room?.Depart(message["reason"].TextOrEmpty(), message["message"].AsText());
                        break;
                    case { } name:
                        RouteToPart(name, message);
                        break;
                }
            }

            private void RouteToPart(string name, ValueMap message)
            {
                Action<Value>? receive = name switch
                {
                    "account" => _client.Account.Receive,
                    "friend" => _client.Friends.ReceiveTie,
                    "presence" => _client.Friends.ReceivePresence,
                    "invitation" => _client.Invitations.Add,
                    "invitation_ended" => _client.Invitations.End,
                    "party" => _client.Party.Receive,
                    "queue" => _client.Queue.Receive,
                    "rooms" => _client._roomLists.Receive,
                    "warning" => _client.Moderation.Receive,
                    _ => null,
                };
                message.Remove("ev");
                receive?.Invoke(message);
            }

            private void Restore(Value status)
            {
                _client.Party.Receive(status);
                _client.Queue.Restore(status["queue"]);
                _client.Invitations.Restore(status["invitations"], _client.User.Id);
            }

            private Room? RoomOf(string? id) =>
                id != null && _client._rooms.TryGetValue(id, out var room) ? room : null;

            private void Become(ClientState state, InnkeepException? cause = null)
            {
                if (_client.State == ClientState.Closed) return;
                _client.State = state;
                Callbacks.Emit(_client.StateChanged, state, cause);
            }
        }
    }
}
