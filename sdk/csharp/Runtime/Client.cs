// A login to a zone as the game sees it: how it stands, its events, and its requests.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Innkeep
{
    public enum ClientState
    {
        Connecting,
        Connected,
        Reconnecting,
        Closed,
    }

    /// <summary>Use it from one thread, and call <see cref="Poll"/> there once a frame.</summary>
    public sealed partial class Client : IDisposable
    {
        private readonly Session _session;
        private readonly RoomLists _roomLists;
        private readonly Dictionary<string, Room> _rooms = new Dictionary<string, Room>();
        private TaskCompletionSource<bool>? _connecting;
        private TaskCompletionSource<bool>? _closing;
        private bool _isPolling;

        public Client(ClientOptions options)
        {
            _session = new Session(options.Checked(), new Router(this), Report);
            _roomLists = new RoomLists(_session);
            Account = new Account(_session, options.Token);
            Friends = new Friends(_session);
            Invitations = new Invitations(_session, Join);
            Party = new Party(_session);
            Queue = new MatchQueue(_session);
            Leaderboards = new Leaderboards(_session);
            Moderation = new Moderation(_session);
        }

        /// <summary>A script or a match has moved this user into a room.</summary>
        public event Action<Room>? Joined;
        /// <summary>From the zone's script. A room's messages go to that room.</summary>
        public event Action<Message>? MessageReceived;
        /// <summary>Private chat, to or from this user.</summary>
        public event Action<Chat>? ChatReceived;
        /// <summary>
        /// Something that nobody awaits has failed. Without a listener it goes to <see cref="ClientOptions.Log"/>.
        /// </summary>
        public event Action<InnkeepException>? Failed;
        /// <summary>
        /// `Connected` comes before anything that was missed. The others come with their cause, if there is one.
        /// </summary>
        public event Action<ClientState, InnkeepException?>? StateChanged;
        /// <summary>
        /// The client has resumed, but some messages are lost for good. Each room's view is about to be renewed.
        /// </summary>
        public event Action? Missed;
        /// <summary>Always the last event. It has no error if the game closed the client.</summary>
        public event Action<InnkeepException?>? Closed;

        public Account Account { get; }
        public Friends Friends { get; }
        public Invitations Invitations { get; }
        public Party Party { get; }
        public MatchQueue Queue { get; }
        public Leaderboards Leaderboards { get; }
        public Moderation Moderation { get; }
        public ClientState State { get; private set; }
        public User User => Account.User;
        public string Role => Account.Role;
        /// <summary>Logs in to this account again. It comes with a password, or is the one that was given.</summary>
        public string? Token => Account.Token;
        /// <summary>Lets a later client take this login over. Whoever has it can play as this user.</summary>
        public string? ResumeToken => _session.Channel.Login["resume"].AsText();
        public Limits Limits => new Limits(_session.Channel.Login["limits"]);
        /// <summary>The one in use, or while there is no link the last.</summary>
        public Transport? Transport => _session.Channel.Transport;
        public double RoundTripMs => _session.Channel.RoundTrip.Ms;
        /// <summary>A new list of the rooms that this user is in.</summary>
        public IReadOnlyList<Room> Rooms => _rooms.Values.ToArray();

        /// <summary>Connects and logs in. Like every task here, it ends only within <see cref="Poll"/>.</summary>
        public Task ConnectAsync()
        {
            if (_session.HasEnded)
            {
                return Task.FromException(new InnkeepException("disconnected", "this client is closed"));
            }
            if (_connecting == null) _session.Channel.Dial();
            return (_connecting ??= new TaskCompletionSource<bool>()).Task;
        }

        /// <summary>
        /// Handles what has come: raises events, ends tasks, and keeps the link alive. It never blocks.
        /// </summary>
        public void Poll()
        {
            if (_isPolling) throw new InvalidOperationException("Poll was called from a listener or a continuation");
            _isPolling = true;
            try
            {
                _session.Poll();
            }
            finally
            {
                _isPolling = false;
            }
        }

        /// <summary>Joins a room by its name or id.</summary>
        public Task<Room> JoinAsync(string room, Value options = default, string? password = null,
            bool spectate = false) =>
            Join(JoinRequest(options, password, spectate).With("room", room));

        /// <summary>Joins a room of this type that has a free seat, or else a new one.</summary>
        public Task<Room> JoinTypeAsync(string type, Value options = default, string? password = null,
            bool spectate = false, bool create = false) =>
            Join(JoinRequest(options, password, spectate).With("type", type).Flag("create", create));

        public Task<Room> JoinCodeAsync(string code, Value options = default, string? password = null,
            bool spectate = false) =>
            Join(JoinRequest(options, password, spectate).With("code", code));

        /// <summary>Joins the oldest open room that fits.</summary>
        public Task<Room> QuickJoinAsync(string? type = null, string? group = null, Value where = default,
            bool orCreate = false, bool spectate = false, Value options = default) =>
            Join(new Request("quick_join").With("type", type).With("group", group).With("where", where)
                .Flag("or_create", orCreate).Flag("spectate", spectate).With("options", options));

        /// <summary>Makes a room of an `ownable` type, which this user is in and owns.</summary>
        public Task<Room> CreateRoomAsync(string type, string? title = null, string? password = null,
            bool? hidden = null, int? maxUsers = null, ValueMap? vars = null, Value options = default) =>
            Join(new Request("create_room").With("type", type).With("title", title).With("password", password)
                .With("hidden", hidden).With("max_users", maxUsers).With("vars", vars).With("options", options));

        public Task<RoomListing[]> ListRoomsAsync(string? group = null, string? type = null, Value where = default,
            string? after = null, int? limit = null) =>
            _session.Ask(new Request("rooms").With("group", group).With("type", type).With("where", where)
                .With("after", after).With("limit", limit), ok => ok.Each(entry => new RoomListing(entry)));

        /// <summary>The rooms of a group, or all, kept current until the list is stopped.</summary>
        public Task<RoomList> WatchRoomsAsync(string? group = null) => _roomLists.Watch(group);

        /// <summary>Searches those who are online.</summary>
        public Task<UserListing[]> FindUsersAsync(Value where = default, string? after = null, int? limit = null) =>
            _session.Ask(new Request("find_users").With("where", where).With("after", after).With("limit", limit),
                ok => ok.Each(user => new UserListing(user)));

        /// <summary>Runs `cmd_NAME` in the zone's script.</summary>
        public Task<Value> CallAsync(string command, Value args = default) =>
            _session.Ask(new Request("call").With("cmd", command).With("args", args), ok => ok);

        public Task ChatAsync(string userId, string text) =>
            _session.Perform(new Request("chat").With("to", userId).With("text", text));

        /// <summary>Measures the round trip to the server, in milliseconds.</summary>
        public Task<double> PingAsync()
        {
            double start = _session.Clock();
            return _session.Ask(new Request("ping"), _ => _session.Clock() - start);
        }

        /// <summary>
        /// For development: makes the network worse, in place of any earlier setting. `default` turns that off.
        /// </summary>
        public void Simulate(NetworkConditions conditions) => _session.Channel.Simulate(conditions);

        /// <summary>
        /// Logs out, and then closes the connection. Without a link, it only stops trying. It never fails.
        /// </summary>
        public Task CloseAsync()
        {
            if (_session.HasEnded) return Task.CompletedTask;
            if (_closing != null) return _closing.Task;
            _closing = new TaskCompletionSource<bool>();
            if (State == ClientState.Connected)
            {
                _session.Submit(new Request("logout"), _ => _session.OnEnd(null), _ => _session.OnEnd(null));
            }
            else
            {
                _session.Callbacks.Later(() => _session.OnEnd(null));
            }
            return _closing.Task;
        }

        /// <summary>
        /// Logs out without waiting for the answer. The last events come at once, and no more polls are needed.
        /// </summary>
        public void Dispose()
        {
            _ = CloseAsync();
            _session.OnEnd(null);
            if (!_isPolling) Poll();
        }

        private static Request JoinRequest(Value options, string? password, bool spectate) =>
            new Request("join").With("options", options).With("password", password).Flag("spectate", spectate);

        private Task<Room> Join(Request request) => _session.Ask(request, seat =>
        {
            _session.PauseForCaller();
            return Seat(seat);
        });

        private Room Seat(Value seat)
        {
            var room = new Room(_session, seat, User.Id, id => _rooms.Remove(id));
            return _rooms[room.Id] = room;
        }

        private void Report(InnkeepException error)
        {
            if (Failed == null) _session.Callbacks.Log(error);
            else _session.Callbacks.Emit(Failed, error);
        }
    }
}
