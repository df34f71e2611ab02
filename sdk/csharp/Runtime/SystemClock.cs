// The steady clock that a client goes by unless it is given another.

#nullable enable

using System.Diagnostics;

namespace Innkeep
{
    internal static class SystemClock
    {
        public static double NowMs() => Stopwatch.GetTimestamp() * (1000.0 / Stopwatch.Frequency);
    }
}
