// The round trip to the server: the median of the last three pings, which one stall does not move.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class RoundTrip
    {
        private double _last;
        private double _beforeLast;
        private int _samples;

        public double Ms { get; private set; }

        /// <summary>Forgets the samples. The guess stands until the next one.</summary>
        public void Restart(double guessMs) => (_samples, Ms) = (0, guessMs);

        public void Note(double ms)
        {
            Ms = _samples switch
            {
                0 => ms,
                1 => Math.Min(ms, _last),
                _ => Math.Clamp(ms, Math.Min(_last, _beforeLast), Math.Max(_last, _beforeLast)),
            };
            (_beforeLast, _last, _samples) = (_last, ms, Math.Min(_samples + 1, 2));
        }
    }
}
