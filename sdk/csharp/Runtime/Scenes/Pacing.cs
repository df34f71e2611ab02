// When the next input is due: once a tick, and a little more rarely while inputs queue up at the server.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class Pacing
    {
        /// <summary>
        /// The server makes up for this many seconds of late inputs at once. More would stay in its queue.
        /// </summary>
        private const double BankSeconds = 0.25;
        /// <summary>A longer time between frames is a pause, and counts as one tick.</summary>
        private const double PauseSeconds = 1;
        private const int MaxUnanswered = 256;
        /// <summary>
        /// With too many unanswered, one still goes out this often, in case the server refused them all.
        /// </summary>
        private const double TrickleSeconds = 1;
        /// <summary>
        /// The quickest answer of this long shows how much of the wait is a standing queue, and not jitter.
        /// </summary>
        private const double WatchSeconds = 0.5;
        /// <summary>An input waits up to a tick for its turn in any case.</summary>
        private const double FairWaitTicks = 1.5;
        /// <summary>The share of time that is given up while a queue drains.</summary>
        private const double Slowdown = 0.2;

        private readonly Room _room;
        private readonly Ring<(long Seq, double SentAt)> _unanswered = new Ring<(long, double)>();
        /// <summary>Seconds that are still to be given up.</summary>
        private double _debt;
        /// <summary>Inputs from before this tell of a queue that has been dealt with.</summary>
        private double _watchFrom = double.NegativeInfinity;
        private double? _watchSince;
        private double _quickest;

        public Pacing(Room room) => _room = room;

        /// <summary>How far the time since the last input has got towards a tick. At 1 the next is due.</summary>
        public double Phase { get; private set; } = 1;

        public double Tick => _room.Tick ?? Motion.DefaultTickSeconds;

        /// <summary>
        /// Moves on by a frame, and sends each input that is due. <paramref name="send"/> returns its number.
        /// </summary>
        public void Advance(double elapsed, Func<long?> send)
        {
            double now = _room.LocalSeconds;
            double usable = elapsed > PauseSeconds ? Tick : Math.Min(elapsed, BankSeconds);
            double repaid = Math.Min(_debt, usable * Slowdown);
            _debt -= repaid;
            if (repaid > 0) _watchFrom = now;
            Phase += (usable - repaid) / Tick;
            while (Phase >= 1 && HasRoom(now))
            {
                Phase--;
                if (send() is { } seq) _unanswered.Add((seq, now));
            }
            Phase = Math.Min(Phase, 1);
            if (_unanswered.Count > MaxUnanswered) _unanswered.TakeFirst();
        }

        public void Acknowledge(long ack)
        {
            (long Seq, double SentAt) input = (-1, 0);
            while (_unanswered.Count > 0 && _unanswered[0].Seq <= ack) input = _unanswered.TakeFirst();
            if (input.Seq != ack || input.SentAt <= _watchFrom || _debt > 0) return;

            double now = _room.LocalSeconds;
            _quickest = _watchSince == null ? now - input.SentAt : Math.Min(_quickest, now - input.SentAt);
            _watchSince ??= now;
            if (now - _watchSince < WatchSeconds) return;
            double wait = _quickest - _room.RoundTripSeconds;
            if (wait > Tick * FairWaitTicks) _debt = wait - Tick;
            _watchSince = null;
        }

        /// <summary>On a new link, the inputs of the old one may never be answered.</summary>
        public void Restart()
        {
            _unanswered.Clear();
            (_debt, _watchSince) = (0, null);
        }

        private bool HasRoom(double now) =>
            _unanswered.Count < Math.Min(Math.Ceiling((_room.RoundTripSeconds + BankSeconds) / Tick) + 2, MaxUnanswered)
            || _unanswered.Count == 0 || now - _unanswered.Last.SentAt >= TrickleSeconds;
    }
}
