// This user's place in a matchmaking queue, alone or with their party.

#nullable enable

using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Innkeep
{
    public sealed class MatchQueue
    {
        private readonly Session _session;
        private double _sinceMs;

        internal MatchQueue(Session session) => _session = session;

        /// <summary>After `matched` comes the client's `Joined`, with the room.</summary>
        public event Action<QueueChange>? Changed;

        /// <summary>The name of the queue, while this user waits in one.</summary>
        public string? Current { get; private set; }

        public double WaitedSeconds => Current == null ? 0 : (_session.Clock() - _sinceMs) / 1000;

        /// <summary>Replaces any earlier place. A party's leader brings the whole party.</summary>
        public Task JoinAsync(string queue, ValueMap? properties = null, double? skill = null) =>
            _session.Perform(new Request("queue").With("queue", queue).With("properties", properties)
                .With("skill", skill));

        public Task LeaveAsync() => _session.Perform(new Request("unqueue"));

        internal void Receive(Value raw)
        {
            var change = new QueueChange(raw);
            if (change.State == "waiting") (Current, _sinceMs) = (change.Queue, _session.Clock());
            else if (change.Queue == Current) Current = null;
            _session.Callbacks.Emit(Changed, change);
        }

        internal void Restore(Value ticket)
        {
            string? queue = ticket["queue"].AsText();
            if (Current != null && Current != queue) Receive(new ValueMap { ["queue"] = Current, ["state"] = "lost" });
            if (Current == null && queue != null) Receive(new ValueMap { ["queue"] = queue, ["state"] = "waiting" });
            _sinceMs = _session.Clock() - (ticket["seconds"].AsDouble() * 1000);
        }
    }

    public sealed class QueueChange : ServerRecord
    {
        internal QueueChange(Value raw) : base(raw) { }
        public string Queue => Raw["queue"].TextOrEmpty();
        /// <summary>
        /// `waiting`, `matched`, `left`, `timeout`, `failed`, or `lost` if the place was gone after a fresh resume.
        /// </summary>
        public string State => Raw["state"].TextOrEmpty();
        public string? Message => Raw["message"].AsText();
        public string? Room => Raw["room"].AsText();
        public IReadOnlyList<MatchedUser> Roster => Raw["roster"].Each(user => new MatchedUser(user));
    }

    public sealed class MatchedUser : User
    {
        internal MatchedUser(Value raw) : base(raw) { }
        public int? Team => (int?)Raw["team"].AsOptional();
        public double Skill => Raw["skill"].AsDouble();
        public string? Party => Raw["party"].AsText();
    }
}
