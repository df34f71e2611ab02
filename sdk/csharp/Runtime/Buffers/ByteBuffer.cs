// Bytes that are written at the end, in an array that is used again and again.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class ByteBuffer
    {
        private const int FirstBytes = 4096;
        private const int MaxKeptBytes = 1024 * 1024;

        public byte[] Bytes { get; private set; } = new byte[FirstBytes];

        public int Length { get; private set; }

        public ReadOnlySpan<byte> Span => Bytes.AsSpan(0, Length);

        public void Clear()
        {
            Length = 0;
            if (Bytes.Length > MaxKeptBytes) Bytes = new byte[FirstBytes];
        }

        /// <summary>Adds bytes for the caller to fill.</summary>
        public Span<byte> Extend(int count)
        {
            if (Length + count > Bytes.Length)
            {
                byte[] larger = new byte[Math.Max(Length + count, Bytes.Length * 2)];
                Span.CopyTo(larger);
                Bytes = larger;
            }
            Length += count;
            return Bytes.AsSpan(Length - count, count);
        }

        public void Add(byte one) => Extend(1)[0] = one;

        public void Add(ReadOnlySpan<byte> bytes) => bytes.CopyTo(Extend(bytes.Length));

        public void AddBigEndian(long number, int width)
        {
            var bytes = Extend(width);
            for (int at = width - 1; at >= 0; at--, number >>= 8) bytes[at] = (byte)number;
        }

        public void DropFirst(int count)
        {
            Span.Slice(count).CopyTo(Bytes);
            Length -= count;
        }
    }
}
