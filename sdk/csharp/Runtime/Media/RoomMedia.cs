// The streams that this user publishes and subscribes to in one room.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Innkeep
{
    public sealed class RoomMedia
    {
        private readonly Session _session;
        private readonly Room _room;
        private readonly Dictionary<string, Grant> _publications = new Dictionary<string, Grant>();
        private readonly Dictionary<string, Grant> _subscriptions = new Dictionary<string, Grant>();
        /// <summary>The game's `publish` and `subscribe` requests that the server has yet to answer.</summary>
        private readonly List<Request> _unanswered = new List<Request>();
        private ByteBuffer? _frame;

        internal RoomMedia(Session session, Room room) => (_session, _room) = (session, room);

        public event Action<MediaFrame>? FrameReceived;
        /// <summary>The server has ended one of this user's streams, as a mute or a script does.</summary>
        public event Action<string>? Unpublished;

        /// <summary>Maps the ids of those who publish a stream to their `info`. Do not write to it.</summary>
        public ValueMap Publishers(string stream) => _room.View["streams"][stream].AsMap() ?? ValueMap.Empty;

        /// <summary>Asking again replaces <paramref name="info"/>.</summary>
        public Task PublishAsync(string stream, ValueMap? info = null) => Ask(_publications, stream,
            new Request("publish").With("stream", stream).With("info", ((Value)info).Clone()));

        public Task UnpublishAsync(string stream)
        {
            // Again at the reply, in case a `publish` is still under way.
            _publications.Remove(stream);
            return _room.Ask(new Request("unpublish").With("stream", stream), _ => _publications.Remove(stream));
        }

        /// <summary>Covers these users, or everyone, whenever they publish. It replaces an earlier one.</summary>
        public Task SubscribeAsync(string stream, IEnumerable<string>? users = null)
        {
            var request = new Request("subscribe").With("stream", stream)
                .With("users", users == null ? null : ValueList.Of(users.Select(id => (Value)id)));
            return Ask(_subscriptions, stream, request);
        }

        public Task UnsubscribeAsync(string stream)
        {
            _subscriptions.Remove(stream);
            return _room.Ask(new Request("unsubscribe").With("stream", stream), _ => _subscriptions.Remove(stream));
        }

        /// <summary>
        /// Returns false if the frame was dropped: the stream is not published, the link is down or behind, or an
        /// earlier frame was dropped and this is no key frame. So make the next one a key frame.
        /// </summary>
        public bool Send(string stream, ReadOnlySpan<byte> data, long time, bool isKey = true)
        {
            if (_room.HasLeft || !_publications.TryGetValue(stream, out var publication)) return false;
            if (time < 0) throw new InnkeepException("bad_request", "a frame's `time` must be 0 or more");
            if (data.Length > _session.MaxMessageBytes)
            {
                throw new InnkeepException("too_large",
                    $"this frame is {data.Length} bytes, and the zone takes {_session.MaxMessageBytes} at most");
            }
            var frame = SideFrame.WriteMedia(_frame ??= new ByteBuffer(), _room.Number, stream, time, isKey, data);
            bool isUseful = publication.IsLive && _room.DroppedAt == null && (isKey || !publication.NeedsKey);
            publication.NeedsKey = !isUseful || _session.Channel.Media?.TrySend(frame) != true;
            return !publication.NeedsKey;
        }

        internal void Deliver(MediaFrame frame) => _session.Callbacks.Emit(FrameReceived, frame);

        /// <summary>Frames may have been lost with the old link.</summary>
        internal void NoteResume()
        {
            foreach (var publication in _publications.Values) publication.NeedsKey = true;
        }

        internal void NoteStreams()
        {
            foreach (var (stream, publication) in _publications.ToArray())
            {
                bool isShown = Publishers(stream).ContainsKey(_room.UserId);
                if (publication.IsLive && !isShown) End(_publications, stream, publication);
            }
        }

        /// <summary>A fresh resume has ended all of them at the server.</summary>
        internal void Renew()
        {
            foreach (var grant in _subscriptions.Values.Concat(_publications.Values))
            {
                (grant.State, grant.NeedsKey) = (GrantState.Forgotten, true);
            }
            AskAgain(_subscriptions);
            AskAgain(_publications);
        }

        private Task<bool> Ask(Dictionary<string, Grant> grants, string stream, Request request)
        {
            bool Accept(Value ok)
            {
                _unanswered.Remove(request);
                grants[stream] = new Grant(request) { NeedsKey = grants.GetValueOrDefault(stream)?.NeedsKey == true };
                return true;
            }
            void NoteFailure()
            {
                _unanswered.Remove(request);
                AskAgain(grants);
            }
            if (!_room.HasLeft) _unanswered.Add(request);
            return _room.Ask(request, Accept, NoteFailure);
        }

        /// <summary>One that the game is asking for itself waits, or the old request would replace the new.</summary>
        private void AskAgain(Dictionary<string, Grant> grants)
        {
            if (_session.HasEnded || _room.HasLeft || _room.DroppedAt != null) return;
            foreach (var (stream, grant) in grants.ToArray())
            {
                if (grant.State != GrantState.Forgotten || _unanswered.Exists(grant.IsReplacedBy)) continue;
                grant.State = GrantState.Renewing;
                _session.Submit(grant.Request, _ => grant.State = GrantState.Live, error =>
                {
                    // One that another fresh resume has lost is made again when the room's view comes.
                    if (error.Code == "outcome_unknown") return;
                    End(grants, stream, grant);
                    if (!_room.HasLeft) _session.Report(error);
                });
            }
        }

        private void End(Dictionary<string, Grant> grants, string stream, Grant grant)
        {
            if (grants.GetValueOrDefault(stream) != grant) return;
            grants.Remove(stream);
            if (grants == _publications) _session.Callbacks.Emit(Unpublished, stream);
        }

        private enum GrantState { Live, Forgotten, Renewing }

        /// <summary>A `publish` or a `subscribe` that the server has agreed to.</summary>
        private sealed class Grant
        {
            public Grant(Request request) => Request = request;
            public Request Request { get; }
            public GrantState State { get; set; }
            public bool IsLive => State == GrantState.Live;
            public bool NeedsKey { get; set; }

            public bool IsReplacedBy(Request other) =>
                other.Fields["op"] == Request.Fields["op"] && other.Fields["stream"] == Request.Fields["stream"];
        }
    }
}
