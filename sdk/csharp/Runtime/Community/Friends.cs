// Friends, requests and blocks, with lists that are kept current once they are loaded.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Innkeep
{
    public sealed class Friends
    {
        private static readonly (string List, string State)[] Ties =
            { ("friends", "friend"), ("incoming", "incoming"), ("outgoing", "outgoing") };

        private readonly Session _session;

        internal Friends(Session session) => _session = session;

        /// <summary>Only once the lists are loaded.</summary>
        public event Action<FriendLists>? Changed;
        public event Action<Tie>? TieChanged;
        public event Action<Friend>? PresenceChanged;

        /// <summary>Null until they are loaded. From then on it is replaced at each change.</summary>
        public FriendLists? Lists { get; private set; }

        public Task<FriendLists> LoadAsync() => _session.Ask(new Request("friends"), ok =>
        {
            Replace(ok);
            return Lists!;
        });

        /// <summary>Asks a user, or accepts if they have asked.</summary>
        public Task<Tie> AddAsync(string userId) =>
            _session.Ask(new Request("add_friend").With("user", userId), ok => new Tie(ok));

        public Task<Tie> AddByNameAsync(string name) =>
            _session.Ask(new Request("add_friend").With("name", name), ok => new Tie(ok));

        /// <summary>Also declines or withdraws a request.</summary>
        public Task RemoveAsync(string userId) => _session.Perform(new Request("remove_friend").With("user", userId));

        public Task BlockAsync(string userId) => ChangeBlock("block", userId);

        public Task UnblockAsync(string userId) => ChangeBlock("unblock", userId);

        public Task SetPresenceAsync(string? status = null, bool? invisible = null) =>
            _session.Perform(new Request("set_presence").With("status", status).With("invisible", invisible));

        internal void CatchUp(Action? done = null)
        {
            if (Lists == null) done?.Invoke();
            else _session.Refresh(new Request("friends"), Replace, done);
        }

        internal void ReceiveTie(Value tie)
        {
            if (Lists?.Raw.Clone().AsMap() is { } lists)
            {
                var entry = tie.Clone().AsMap()!;
                entry.Remove("state");
                foreach (var (name, state) in Ties)
                {
                    var list = ValueList.Of(lists[name].Each(old => old).Where(old => old["id"] != tie["id"]));
                    if (tie["state"] == state) list.Add(entry);
                    lists[name] = list;
                }
                Replace(lists);
            }
            _session.Callbacks.Emit(TieChanged, new Tie(tie));
        }

        internal void ReceivePresence(Value friend)
        {
            if (Lists?.Raw.Clone().AsMap() is { } lists)
            {
                lists["friends"] = ValueList.Of(lists["friends"].Each(old => old["id"] == friend["id"] ? friend : old));
                Replace(lists);
            }
            _session.Callbacks.Emit(PresenceChanged, new Friend(friend));
        }

        /// <summary>No event tells of a block, so the lists are read again.</summary>
        private Task<bool> ChangeBlock(string op, string userId)
        {
            var request = new Request(op).With("user", userId);
            if (_session.HasEnded) return _session.Ask(request, _ => true);
            var task = new TaskCompletionSource<bool>();
            _session.Submit(request, _ => CatchUp(() => _session.Callbacks.Resolve(task, true)),
                error => _session.Callbacks.Reject(task, error));
            return task.Task;
        }

        private void Replace(Value lists)
        {
            if (Lists != null && Lists.Raw == lists) return;
            _session.Callbacks.Emit(Changed, Lists = new FriendLists(lists));
        }
    }

    public class Friend : User
    {
        internal Friend(Value raw) : base(raw) { }
        public bool IsOnline => Raw["online"].AsBool();
        public string? Status => Raw["status"].AsText();
        public double? LastSeen => Raw["last_seen"].AsOptional();
    }

    public sealed class Tie : Friend
    {
        internal Tie(Value raw) : base(raw) { }
        /// <summary>`friend`, `incoming`, `outgoing` or `none`.</summary>
        public string State => Raw["state"].TextOrEmpty();
    }

    public sealed class FriendLists : ServerRecord
    {
        internal FriendLists(Value raw) : base(raw) { }
        public IReadOnlyList<Friend> Friends => Raw["friends"].Each(friend => new Friend(friend));
        public IReadOnlyList<User> Incoming => Raw["incoming"].Each(user => new User(user));
        public IReadOnlyList<User> Outgoing => Raw["outgoing"].Each(user => new User(user));
        public IReadOnlyList<User> Blocked => Raw["blocked"].Each(user => new User(user));
    }
}
