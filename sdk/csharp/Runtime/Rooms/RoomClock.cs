// A room's clock, kept running between the patches that tell its time.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class RoomClock
    {
        /// <summary>
        /// For this long after a resume, a patch may be one that was missed, and so tell of a time long past.
        /// </summary>
        private const double CatchUpSeconds = 1;
        /// <summary>
        /// The clock follows the least delayed patch of this long, since jitter only ever makes one late.
        /// </summary>
        private const double WindowSeconds = 1;

        private readonly Func<double> _localMs;
        /// <summary>The offsets of recent patches that no later one has beaten, so the greatest is first.</summary>
        private readonly Ring<(double At, double Offset)> _recent = new Ring<(double, double)>();
        /// <summary>The room's clock less the local one.</summary>
        private double _offset;
        private double _latest;
        private bool _isStopped;
        /// <summary>Set from a resume until the first patch that is surely new.</summary>
        private double? _resumedAt;

        public RoomClock(double time, Func<double> localMs)
        {
            _localMs = localMs;
            Set(time);
        }

        public double LocalSeconds => _localMs() / 1000;

        public double Now() => _isStopped ? _latest : _latest = Math.Max(_latest, LocalSeconds + _offset);

        public void Set(double time)
        {
            _recent.Clear();
            (_offset, _latest, _isStopped, _resumedAt) = (time - LocalSeconds, time, false, null);
        }

        public void Follow(double time)
        {
            double at = LocalSeconds;
            double offset = time - at;
            if (_resumedAt == null) _offset = BestWith(at, offset);
            else if (at - _resumedAt < CatchUpSeconds) _offset = Math.Max(_offset, offset);
            // The server may have been down unannounced, and its rooms standing still while this ran on.
            else if (Now() - time > CatchUpSeconds) Set(time);
            else (_offset, _resumedAt) = (offset, null);
        }

        /// <summary>Room time stands still while the server is down.</summary>
        public void Stop()
        {
            Now();
            _isStopped = true;
        }

        public void Resume()
        {
            if (_isStopped) Set(_latest);
            _resumedAt = LocalSeconds;
        }

        private double BestWith(double at, double offset)
        {
            while (_recent.Count > 0 && at - _recent[0].At >= WindowSeconds) _recent.TakeFirst();
            while (_recent.Count > 0 && _recent.Last.Offset <= offset) _recent.DropLast();
            _recent.Add((at, offset));
            return _recent[0].Offset;
        }
    }
}
