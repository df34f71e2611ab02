// The requests that the server is not known to have taken, in order, so that each is taken exactly once.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class Outbox
    {
        private const int MaxRequests = 10_000;
        private const int MaxBytes = 8 * 1024 * 1024;
        /// <summary>The part of the zone's rate at which a backlog goes out. The rest is left for pings.</summary>
        private const double BacklogShare = 0.8;

        private readonly Func<double> _clock;
        private Ring<Outgoing> _sent = new Ring<Outgoing>();
        /// <summary>What waits for a link, or for its turn on a new one.</summary>
        private Ring<Outgoing> _backlog = new Ring<Outgoing>();
        /// <summary>
        /// The server's last word on how many requests it has taken. The sent ones begin with the next.
        /// </summary>
        private long _taken;
        private int _bytes;
        private Link? _link;
        private double _rate;
        /// <summary>
        /// How much of a backlog may go out at once. Like the server's, it carries over from link to link.
        /// </summary>
        private double _allowance = double.PositiveInfinity;
        private double _allowedAt;

        public Outbox(Func<double> clock) => _clock = clock;

        public bool IsOpen => _link != null;

        public bool IsFilling => _sent.Count > MaxRequests / 8 || _bytes > MaxBytes / 8;

        /// <summary>Whether the server's count would let any request of the game's be forgotten.</summary>
        public bool IsUnconfirmed
        {
            get
            {
                for (int at = 0; at < _sent.Count; at++)
                {
                    if (_sent[at].ProbedAt == null) return true;
                }
                return false;
            }
        }

        /// <summary>
        /// An input <paramref name="isPerishable"/>: it is worth nothing on a later link, so no copy is kept.
        /// </summary>
        public void Add(ReadOnlySpan<byte> frame, Pending? pending, bool isPerishable)
        {
            if (_sent.Count + _backlog.Count >= MaxRequests || _bytes >= MaxBytes)
            {
                throw new InnkeepException("queue_full",
                    $"{MaxRequests} requests, or {MaxBytes} bytes of them, are waiting for the server already");
            }
            _bytes += frame.Length;
            bool waits = _link == null || _backlog.Count > 0;
            var request = new Outgoing
            {
                Frame = waits || !isPerishable ? frame.ToArray() : null,
                Bytes = frame.Length,
                IsPerishable = isPerishable,
                Pending = pending,
            };
            if (waits) _backlog.Add(request);
            else Send(request, frame);
        }

        /// <summary>
        /// A ping of the SDK's own goes ahead of any backlog. The server counts it like any other request.
        /// </summary>
        public void Probe(ReadOnlySpan<byte> frame) =>
            Send(new Outgoing { IsPerishable = true, ProbedAt = _clock() }, frame);

        /// <summary>When the probe went out that brings the server's count to <paramref name="taken"/>.</summary>
        public double? ProbedAt(long taken) =>
            taken > _taken && taken - _taken <= _sent.Count ? _sent[(int)(taken - _taken - 1)].ProbedAt : null;

        /// <summary>
        /// Forgets what the server has taken. Returns false for a count that cannot be of these requests.
        /// </summary>
        public bool Confirm(long taken)
        {
            if (taken < _taken || taken - _taken > _sent.Count) return false;
            for (; _taken < taken; _taken++) _bytes -= _sent.TakeFirst().Bytes;
            return true;
        }

        /// <summary>After a resume has been confirmed: the rest never arrived, and so goes out again.</summary>
        public void Requeue()
        {
            while (_backlog.Count > 0) _sent.Add(_backlog.TakeFirst());
            (_backlog, _sent) = (_sent, _backlog);
            HoldBacklog();
        }

        /// <summary>
        /// After a fresh resume: nobody knows what became of the sent requests, so they are never sent again.
        /// </summary>
        public void Restart()
        {
            Confirm(_taken + _sent.Count);
            _taken = 0;
        }

        public void Open(Link link, double messagesPerSecond)
        {
            _link = link;
            _rate = messagesPerSecond * BacklogShare;
            Tick();
        }

        /// <summary>A backlog keeps to the zone's rate, past which the server would refuse it.</summary>
        public void Tick()
        {
            if (_link == null || _backlog.Count == 0) return;
            double now = _clock();
            _allowance = Math.Min(_allowance + ((now - _allowedAt) / 1000 * _rate), Math.Max(_rate, 1));
            _allowedAt = now;
            for (; _allowance >= 1 && _backlog.Count > 0; _allowance--)
            {
                var request = _backlog.TakeFirst();
                Send(request, request.Frame);
            }
        }

        /// <summary>Holds everything back until it is opened again.</summary>
        public void Close()
        {
            _link = null;
            HoldBacklog();
        }

        private void HoldBacklog()
        {
            for (int left = _backlog.Count; left > 0; left--)
            {
                var request = _backlog.TakeFirst();
                if (request.Pending != null) request.Pending.IsSent = false;
                if (request.IsPerishable) _bytes -= request.Bytes;
                else _backlog.Add(request);
            }
        }

        private void Send(Outgoing request, ReadOnlySpan<byte> frame)
        {
            if (request.Pending != null) request.Pending.IsSent = true;
            _sent.Add(request);
            _link!.Send(frame);
        }

        private struct Outgoing
        {
            public byte[]? Frame;
            public int Bytes;
            public bool IsPerishable;
            public double? ProbedAt;
            public Pending? Pending;
        }
    }
}
