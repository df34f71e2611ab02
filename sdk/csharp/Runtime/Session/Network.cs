// A worse network than the real one, for development: it delays frames, and keeps their order.

#nullable enable

using System;

namespace Innkeep
{
    public readonly struct NetworkConditions
    {
        private const double MaxDelayMs = 10_000;

        public NetworkConditions(double roundTripMs = 0, double jitterMs = 0, double loss = 0)
        {
            RoundTripMs = InnkeepException.UpTo(MaxDelayMs, nameof(roundTripMs), roundTripMs);
            JitterMs = InnkeepException.UpTo(MaxDelayMs, nameof(jitterMs), jitterMs);
            Loss = InnkeepException.UpTo(1, nameof(loss), loss);
        }

        /// <summary>Added to the real round trip, half each way.</summary>
        public double RoundTripMs { get; }

        /// <summary>Each frame, each way, waits up to this much longer, at random.</summary>
        public double JitterMs { get; }

        /// <summary>
        /// The share of frames that are lost. A lost frame is sent again, and holds up all behind it.
        /// </summary>
        public double Loss { get; }
    }

    internal sealed class Network
    {
        /// <summary>How long past a round trip a sender takes to notice a loss.</summary>
        private const double NoticeLossMs = 100;
        private const int MaxLossesInARow = 5;

        public NetworkConditions Conditions { get; set; }

        /// <summary>Mono seeds by the time, which would give all clients of a process the same numbers.</summary>
        public Random Random { get; } = new Random(Guid.NewGuid().GetHashCode());

        /// <summary>How long the next frame takes, one way.</summary>
        public double NextDelayMs()
        {
            int losses = 0;
            while (losses < MaxLossesInARow && Random.NextDouble() < Conditions.Loss) losses++;
            return (Conditions.RoundTripMs / 2) + (Random.NextDouble() * Conditions.JitterMs)
                + (losses * (Conditions.RoundTripMs + NoticeLossMs));
        }
    }
}
