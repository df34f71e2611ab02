// Exact reads from a blocking stream. Memory is taken as bytes arrive, and not as a length claims.

#nullable enable

using System;
using System.IO;

namespace Innkeep
{
    internal static class StreamReading
    {
        private const int StepBytes = 64 * 1024;

        public static long ReadBigEndian(this Stream input, int width)
        {
            long number = 0;
            for (; width > 0; width--)
            {
                int next = input.ReadByte();
                number = next >= 0 ? (number << 8) | (byte)next : throw Ended();
            }
            return number;
        }

        /// <summary>Adds to a buffer, which may hold <paramref name="most"/> bytes in all.</summary>
        public static void ReadInto(this Stream input, ByteBuffer buffer, long count, int most)
        {
            if (count < 0 || count > most - buffer.Length)
            {
                throw new FormatException($"the server sent over {most} bytes in one piece");
            }
            while (count > 0)
            {
                int step = (int)Math.Min(count, StepBytes);
                buffer.Extend(step);
                count -= step;
                while (step > 0)
                {
                    int read = input.Read(buffer.Bytes, buffer.Length - step, step);
                    step -= read > 0 ? read : throw Ended();
                }
            }
        }

        private static EndOfStreamException Ended() => new EndOfStreamException("the connection was closed");
    }
}
