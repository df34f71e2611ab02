// When to try the server again during one outage: ever more rarely, and at random.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class Backoff
    {
        private const double FirstDelayMs = 100;
        private const double LongestDelayMs = 5000;

        private readonly double _deadline;
        private int _attempts;

        public Backoff(double deadline) => _deadline = deadline;

        public double DueAt { get; private set; }

        /// <summary>Plans an attempt, unless the time is up: then it returns false. The first is always made.</summary>
        public bool Schedule(double now, Random random)
        {
            if (now >= _deadline && _attempts > 0) return false;
            // Random, so that the players of a restarted server do not all come back in the same instant.
            double delay = random.NextDouble() * Math.Min(FirstDelayMs * Math.Pow(2, _attempts++), LongestDelayMs);
            DueAt = Math.Min(now + delay, _deadline);
            return true;
        }
    }
}
