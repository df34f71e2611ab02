// The invitations that wait for this user, and the answers to them.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Innkeep
{
    public sealed class Invitations
    {
        private readonly Session _session;
        private readonly Func<Request, Task<Room>> _join;
        private readonly List<Invitation> _waiting = new List<Invitation>();

        internal Invitations(Session session, Func<Request, Task<Room>> join) => (_session, _join) = (session, join);

        public event Action<Invitation>? Received;
        /// <summary>For those that this user sent, too.</summary>
        public event Action<InvitationEnd>? Ended;

        /// <summary>Oldest first.</summary>
        public IReadOnlyList<Invitation> Waiting => _waiting.ToArray();

        public Task<Room> AcceptRoomAsync(Invitation invitation) =>
            invitation.IsToParty ? WrongKind<Room>("room") : _join(Answer(invitation, true));

        public Task<PartyDetails> AcceptPartyAsync(Invitation invitation) =>
            invitation.IsToParty
                ? _session.Ask(Answer(invitation, true), ok => new PartyDetails(ok))
                : WrongKind<PartyDetails>("party");

        public Task DeclineAsync(Invitation invitation) => _session.Perform(Answer(invitation, false));

        /// <summary>Withdraws one that this user sent.</summary>
        public Task CancelAsync(string invitationId) =>
            _session.Perform(new Request("cancel_invitation").With("invitation", invitationId));

        /// <summary>Still without the room or party that it is to.</summary>
        internal static Request Invite(string userId, double? seconds, Value data) =>
            new Request("invite").With("to", userId).With("seconds", seconds).With("data", data);

        internal void Add(Value raw)
        {
            var invitation = new Invitation(raw);
            int at = _waiting.FindIndex(old => old.Id == invitation.Id);
            if (at >= 0)
            {
                _waiting[at] = invitation;
                return;
            }
            _waiting.Add(invitation);
            _session.Callbacks.Emit(Received, invitation);
        }

        internal void End(Value end)
        {
            _waiting.RemoveAll(old => old.Id == end["invitation"].AsText());
            _session.Callbacks.Emit(Ended, new InvitationEnd(end));
        }

        internal void Restore(Value invitations, string userId)
        {
            var live = invitations.Each(raw => raw);
            foreach (var old in Waiting.Where(old => !live.Any(raw => raw["invitation"] == old.Id)))
            {
                End(new ValueMap { ["invitation"] = old.Id, ["to"] = userId, ["outcome"] = "lost" });
            }
            foreach (var raw in live) Add(raw);
        }

        private static Request Answer(Invitation invitation, bool accept) =>
            new Request("answer_invitation").With("invitation", invitation.Id).With("accept", accept);

        private static Task<T> WrongKind<T>(string kind) =>
            Task.FromException<T>(new InnkeepException("bad_request", $"that invitation is not to a {kind}"));
    }

    public sealed class Invitation : ServerRecord
    {
        internal Invitation(Value raw) : base(raw) { }
        public string Id => Raw["invitation"].TextOrEmpty();
        /// <summary>A script's has none.</summary>
        public User? From => Raw["from"].IsNull ? null : new User(Raw["from"]);
        public RoomListing? Room => Raw["room"].IsNull ? null : new RoomListing(Raw["room"]);
        public bool IsToParty => Raw["party"].AsBool();
        /// <summary>What was left when it arrived.</summary>
        public double Seconds => Raw["seconds"].AsDouble();
        public Value Data => Raw["data"];
    }

    public sealed class InvitationEnd : ServerRecord
    {
        internal InvitationEnd(Value raw) : base(raw) { }
        public string Id => Raw["invitation"].TextOrEmpty();
        public string To => Raw["to"].TextOrEmpty();
        /// <summary>
        /// `accepted`, `declined`, `cancelled`, `expired`, or `lost` if it was gone after a fresh resume.
        /// </summary>
        public string Outcome => Raw["outcome"].TextOrEmpty();
    }
}
