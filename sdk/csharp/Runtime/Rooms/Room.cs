// A seat in a room as the game sees it: the view, its events, and the requests.

#nullable enable

using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Threading.Tasks;

namespace Innkeep
{
    public sealed partial class Room
    {
        private readonly Session _session;
        private readonly Watchers _watchers;
        private readonly Action<string> _onLeft;
        private Scene? _scene;

        internal Room(Session session, Value seat, string userId, Action<string> onLeft)
        {
            (_session, _onLeft, UserId) = (session, onLeft, userId);
            Id = seat["room"].TextOrEmpty();
            Number = Id.Length > 2
                && long.TryParse(Id.AsSpan(2), NumberStyles.None, CultureInfo.InvariantCulture, out long number)
                ? number
                : 0;
            Name = seat["name"].TextOrEmpty();
            View = seat["view"].AsMap() ?? new ValueMap();
            Rules = seat["rules"];
            History = seat["history"].Each(line => new Chat(line));
            PatchedAt = seat["time"].AsDouble();
            Media = new RoomMedia(session, this);
            _watchers = new Watchers(session.Callbacks);
            _clock = new RoomClock(PatchedAt, session.Clock);
            _seq = session.HighestSeq;
            NoteReckoning(Entities);
        }

        /// <summary>
        /// Gets the patch, which is good only during the call. It comes after the other events of that patch.
        /// </summary>
        public event Action<ValueMap>? Changed;
        public event Action<string, Value>? UserJoined;
        public event Action<string, Value>? UserLeft;
        /// <summary>Also when one comes into range. Those there at the join are only in the view.</summary>
        public event Action<string, Value>? EntityAdded;
        public event Action<string, Value>? EntityRemoved;
        /// <summary>Gets the id, the entity and its patch, which is good only during the call.</summary>
        public event Action<string, Value, Value>? EntityChanged;
        public event Action<Value>? RulesChanged;
        public event Action<Message>? MessageReceived;
        public event Action<Chat>? ChatReceived;
        /// <summary>A fresh resume has renewed <see cref="History"/>.</summary>
        public event Action<IReadOnlyList<Chat>>? HistoryRenewed;
        /// <summary>Once, when the seat ends: gets the reason, and any message that was given with a kick.</summary>
        public event Action<string, string?>? Left;

        public string Id { get; }
        public string Name { get; }
        /// <summary>All that this user may see. Its maps are changed in place. Do not write to it.</summary>
        public ValueMap View { get; }
        public Value Vars => View["vars"];
        public ValueMap Users => View["users"].AsMap() ?? ValueMap.Empty;
        public ValueMap Entities => View["entities"].AsMap() ?? ValueMap.Empty;
        /// <summary>This user's entry in <see cref="Users"/>, with `secret`.</summary>
        public Value Me => Users[UserId];
        /// <summary>If the room is owned, or has a code or a title.</summary>
        public RoomInfo? Info => View["room"].IsNull ? null : new RoomInfo(View["room"]);
        /// <summary>How the room sends its entities, as the protocol has it. Null if it has no rules.</summary>
        public Value Rules { get; private set; }
        public IReadOnlyList<Chat> History { get; private set; }
        public RoomMedia Media { get; }
        public bool HasLeft { get; private set; }
        /// <summary>The room's clock in seconds, behind the server's by the network's delay.</summary>
        public double Time => _clock.Now();
        /// <summary>The room's clock at the server now.</summary>
        public double ServerTime => Time + (RoundTripSeconds / 2);

        /// <summary>Runs `cmd_NAME` in the room's script. When it ends, the view shows what the command did.</summary>
        public Task<Value> CallAsync(string command, Value args = default) => Ask(CallRequest(command, args), ok => ok);

        /// <summary>The same with no reply. It does nothing once the seat has ended.</summary>
        public void Send(string command, Value args = default)
        {
            if (!HasLeft) _session.Notify(CallRequest(command, args).With("room", Id));
        }

        /// <summary>Sends one input to the script's `on_input`. It is dropped while the link is down.</summary>
        public void Input(Value input) => SendInput(input);

        /// <summary>A room has one scene: a new one stops the one before.</summary>
        public Scene CreateScene(SceneOptions? options = null)
        {
            var scene = new Scene(this, options ?? new SceneOptions(), _session.Callbacks);
            _scene?.Stop();
            if (HasLeft) scene.Stop();
            return _scene = scene;
        }

        /// <summary>
        /// Merges into one's own vars, the room's, and one's own entities by id. All of it applies, or none.
        /// </summary>
        public Task SetAsync(ValueMap? vars = null, ValueMap? roomVars = null, ValueMap? entities = null) =>
            Perform(new Request("set").With("vars", vars).With("room_vars", roomVars).With("entities", entities));

        /// <summary>
        /// Sends a message to the other members. If it is unreliable, those on WebTransport may miss it.
        /// </summary>
        public Task RelayAsync(string name, Value data = default, bool nearby = false, bool unreliable = false) =>
            Perform(new Request("relay").With("name", name).With("data", data).Flag("nearby", nearby)
                .Flag("unreliable", unreliable));

        public Task ChatAsync(string text, bool nearby = false) =>
            Perform(new Request("chat").With("text", text).Flag("nearby", nearby));

        /// <summary>Gives the invitation's id.</summary>
        public Task<string> InviteAsync(string userId, double? seconds = null, Value data = default) =>
            Ask(Invitations.Invite(userId, seconds, data), ok => ok["invitation"].TextOrEmpty());

        public Task SwitchSeatAsync(bool spectate) => Perform(new Request("switch_seat").With("spectate", spectate));

        /// <summary>For the owner or a moderator, as are the next two. An empty title or password removes it.</summary>
        public Task EditAsync(string? title = null, string? password = null, bool? hidden = null, bool? locked = null,
            int? maxUsers = null, string? owner = null) =>
            Perform(new Request("edit_room").With("title", title).With("password", password).With("hidden", hidden)
                .With("locked", locked).With("max_users", maxUsers).With("owner", owner));

        public Task RemoveUserAsync(string userId, string? reason = null) =>
            Perform(new Request("remove_user").With("user", userId).With("reason", reason));

        public Task CloseAsync() => Perform(new Request("close_room"));

        /// <summary>Gives up the seat, if it has not ended already.</summary>
        public Task LeaveAsync()
        {
            if (HasLeft) return Task.CompletedTask;
            var task = new TaskCompletionSource<bool>();
            void Accept(Value ok)
            {
                Depart("left");
                _session.Callbacks.Resolve(task, true);
            }
            // Something else may have ended the seat meanwhile, which serves as well.
            void Reject(InnkeepException error) =>
                _session.Callbacks.Later(() => _ = HasLeft ? task.TrySetResult(true) : task.TrySetException(error));
            _session.Submit(new Request("leave").With("room", Id), Accept, Reject);
            return task.Task;
        }

        /// <summary>Listens for the messages of one name, until the result is disposed of.</summary>
        public IDisposable OnMessage(string name, Action<Message> listener)
        {
            void Filter(Message message)
            {
                if (message.Name == name) listener(message);
            }
            MessageReceived += Filter;
            return new Subscription(() => MessageReceived -= Filter);
        }

        /// <summary>
        /// Listens at or below a dotted path. It gets the value and the old one, which is good only during the call.
        /// </summary>
        public IDisposable Watch(string path, Action<Value, Value> listener) =>
            _watchers.Add(Watchers.Split(path), listener);

        /// <summary>For a path with a key that holds a dot.</summary>
        public IDisposable Watch(IEnumerable<string> path, Action<Value, Value> listener) =>
            _watchers.Add(path.ToArray(), listener);

        internal Task Perform(Request request) => Ask(request, _ => true);

        /// <summary>
        /// The same id may stand for a later seat in this room, which this object does not speak for.
        /// </summary>
        internal Task<T> Ask<T>(Request request, Func<Value, T> read, Action? failed = null) =>
            HasLeft && !_session.HasEnded
                ? Task.FromException<T>(new InnkeepException("denied", "you are no longer in this room"))
                : _session.Ask(request.With("room", Id), read, failed);

        private Request CallRequest(string command, Value args) =>
            new Request("call").With("cmd", command).With("args", args).With("seen", _scene?.SeenMs / 1000.0);
    }
}
