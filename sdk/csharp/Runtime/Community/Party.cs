// The party that this user is in, if any.

#nullable enable

using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Innkeep
{
    public sealed class Party
    {
        private readonly Session _session;

        internal Party(Session session) => _session = session;

        /// <summary>With null once this user is out.</summary>
        public event Action<PartyDetails?>? Changed;

        public PartyDetails? Current { get; private set; }

        /// <summary>Gives the invitation's id. A party begins when the first is accepted.</summary>
        public Task<string> InviteAsync(string userId, double? seconds = null, Value data = default) =>
            _session.Ask(Invitations.Invite(userId, seconds, data).With("party", true),
                ok => ok["invitation"].TextOrEmpty());

        public Task LeaveAsync() => _session.Perform(new Request("leave_party"));

        /// <summary>For the leader: puts a member out.</summary>
        public Task RemoveAsync(string userId) =>
            _session.Perform(new Request("leave_party").With("user", userId ?? ""));

        internal void Receive(Value news)
        {
            var party = news["party"];
            if (party == (Current?.Raw ?? Value.Null)) return;
            _session.Callbacks.Emit(Changed, Current = party.IsNull ? null : new PartyDetails(party));
        }
    }

    public sealed class PartyDetails : ServerRecord
    {
        internal PartyDetails(Value raw) : base(raw) { }
        public string Id => Raw["id"].TextOrEmpty();
        /// <summary>The id of the member who invites and queues.</summary>
        public string Leader => Raw["leader"].TextOrEmpty();
        public IReadOnlyList<User> Members => Raw["members"].Each(user => new User(user));
    }
}
