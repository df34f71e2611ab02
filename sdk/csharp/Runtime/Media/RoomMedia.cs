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
        private readonly Dictionary<string, Publication> _publications = new Dictionary<string, Publication>();
        private readonly Dictionary<string, Request> _subscriptions = new Dictionary<string, Request>();
        private ByteBuffer? _frame;

        internal RoomMedia(Session session, Room room) => (_session, _room) = (session, room);

        public event Action<MediaFrame>? FrameReceived;
        /// <summary>The server has ended one of this user's streams, as a mute or a script does.</summary>
        public event Action<string>? Unpublished;

        /// <summary>Maps the ids of those who publish a stream to their `info`. Do not write to it.</summary>
        public ValueMap Publishers(string stream) => _room.View["streams"][stream].AsMap() ?? ValueMap.Empty;

        /// <summary>Asking again replaces <paramref name="info"/>.</summary>
        public Task PublishAsync(string stream, ValueMap? info = null)
        {
            var publication =
                new Publication(new Request("publish").With("stream", stream).With("info", ((Value)info).Clone()));
            return _room.Ask(publication.Request, _ => _publications[stream] = publication);
        }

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
            return _room.Ask(request, _ => _subscriptions[stream] = request);
        }

        public Task UnsubscribeAsync(string stream)
        {
            _subscriptions.Remove(stream);
            return _room.Ask(new Request("unsubscribe").With("stream", stream), _ => _subscriptions.Remove(stream));
        }

        /// <summary>
        /// Returns false if the frame was dropped: the stream is not published, the link is down or behind, or an
        /// earlier
        /// frame was dropped and this is no key frame. So make the next one a key frame.
        /// </summary>
        public bool Send(string stream, ReadOnlySpan<byte> data, long time, bool isKey = true)
        {
            if (_room.HasLeft || !_publications.TryGetValue(stream, out var publication)) return false;
            if (time < 0) throw new InnkeepException("bad_request", "a frame's `time` must be 0 or more");
            var frame = SideFrame.WriteMedia(_frame ??= new ByteBuffer(), _room.Number, stream, time, isKey, data);
            if (frame.Length > _session.MaxMessageBytes)
            {
                throw new InnkeepException("too_large",
                    $"this frame is {frame.Length} bytes, and the zone takes {_session.MaxMessageBytes} at most");
            }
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
                if (publication.IsLive && !Publishers(stream).ContainsKey(_room.UserId)) End(stream, publication);
            }
        }

        /// <summary>A fresh resume has ended all of them at the server.</summary>
        internal void AskAgain()
        {
            foreach (var request in _subscriptions.Values.ToArray())
            {
                _session.Submit(request, _ => { }, ReportUnlessLost);
            }
            foreach (var (stream, publication) in _publications.ToArray())
            {
                (publication.IsLive, publication.NeedsKey) = (false, true);
                _session.Submit(publication.Request, _ => publication.IsLive = true, error =>
                {
                    if (error.Code != "outcome_unknown") End(stream, publication);
                    ReportUnlessLost(error);
                });
            }
        }

        /// <summary>A request that another fresh resume has lost is made again when the room's view comes.</summary>
        private void ReportUnlessLost(InnkeepException error)
        {
            if (error.Code != "outcome_unknown" && !_room.HasLeft) _session.Report(error);
        }

        private void End(string stream, Publication publication)
        {
            if (!_publications.TryGetValue(stream, out var current) || current != publication) return;
            _publications.Remove(stream);
            _session.Callbacks.Emit(Unpublished, stream);
        }

        private sealed class Publication
        {
            public Publication(Request request) => Request = request;
            public Request Request { get; }
            public bool IsLive { get; set; } = true;
            public bool NeedsKey { get; set; }
        }
    }
}
