// How a transport puts frames on a stream of bytes. One thread reads, and one at a time wraps.

#nullable enable

using System;
using System.IO;

namespace Innkeep
{
    internal abstract class Framing
    {
        public const int MaxFrameBytes = 32 * 1024 * 1024;

        public abstract Transport Transport { get; }

        /// <summary>Returns once the server has agreed to the dialect.</summary>
        public abstract void Greet(Stream input, Stream output, Endpoint endpoint);

        /// <summary>Reads until there is a whole frame, or else a heartbeat: then it returns false.</summary>
        public abstract bool Read(Stream input, ByteBuffer frame);

        public abstract void Wrap(ReadOnlySpan<byte> frame, ByteBuffer output);

        /// <summary>Answers the heartbeat that was just read.</summary>
        public abstract void WrapAnswer(ByteBuffer output);

        public abstract void WrapGoodbye(ByteBuffer output);
    }
}
