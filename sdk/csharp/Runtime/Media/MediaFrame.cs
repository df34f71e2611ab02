// One frame of a stream that this user subscribes to.

#nullable enable

using System;

namespace Innkeep
{
    public readonly struct MediaFrame
    {
        internal MediaFrame(string stream, string from, long time, bool isKey, ReadOnlyMemory<byte> data) =>
            (Stream, From, Time, IsKey, Data) = (stream, from, time, isKey, data);

        public string Stream { get; }
        /// <summary>The publisher's id.</summary>
        public string From { get; }
        /// <summary>By the publisher's own clock.</summary>
        public long Time { get; }
        /// <summary>Whether it can be decoded alone.</summary>
        public bool IsKey { get; }
        /// <summary>Good only during the event.</summary>
        public ReadOnlyMemory<byte> Data { get; }
    }
}
