// Counts the server's messages, and says when to acknowledge them, which lets the server forget them.

#nullable enable

namespace Innkeep
{
    internal sealed class Receipts
    {
        private const int PromptBytes = 32 * 1024;
        /// <summary>Acknowledgements are requests, so the prompt ones keep to this part of the zone's rate.</summary>
        private const double PromptShare = 0.1;

        private long _newBytes;
        private double _acknowledgedAt = double.NegativeInfinity;

        /// <summary>Messages read since the login, or since the last fresh resume.</summary>
        public long Count { get; set; }

        /// <summary>Whether anything but the answers to acknowledgements has come since the last one.</summary>
        public bool IsOwed { get; private set; }

        public void Note(int bytes, bool isNews)
        {
            Count++;
            _newBytes += bytes;
            IsOwed |= isNews;
        }

        public bool IsUrgent(bool isWanted, double messagesPerSecond, double nowMs) =>
            (isWanted || _newBytes >= PromptBytes)
                && nowMs - _acknowledgedAt >= 1000 / (messagesPerSecond * PromptShare);

        public long Acknowledge(double nowMs)
        {
            (_newBytes, IsOwed, _acknowledgedAt) = (0, false, nowMs);
            return Count;
        }
    }
}
