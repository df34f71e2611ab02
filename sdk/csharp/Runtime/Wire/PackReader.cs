// Reads MessagePack. Nothing is set aside for a count that a value claims, so a false one only runs out of bytes.

#nullable enable

using System;

namespace Innkeep
{
    internal ref struct PackReader
    {
        private readonly ReadOnlySpan<byte> _bytes;
        private readonly Names _names;

        public PackReader(ReadOnlySpan<byte> bytes, Names names, int position = 0)
        {
            _bytes = bytes;
            _names = names;
            Position = position;
        }

        public int Position { get; private set; }

        public readonly bool IsAtEnd => Position >= _bytes.Length;

        public static FormatException Malformed(string why) => new FormatException($"a frame is malformed: {why}");

        public static long Whole(Value value)
        {
            double number = value.AsDouble(-1);
            return number >= 0 && number <= Value.MaxInteger && number == Math.Floor(number)
                ? (long)number
                : throw Malformed("an item is no whole number");
        }

        public bool TryReadListHead(out int count)
        {
            count = -1;
            if (IsAtEnd) return false;
            byte head = _bytes[Position];
            if (head is not ((>= 0x90 and <= 0x9f) or 0xdc or 0xdd)) return false;
            Position++;
            count = head <= 0x9f ? head & 0xf : ReadLength(head == 0xdc ? 2 : 4);
            return true;
        }

        public long ReadWhole() => Whole(Read(ValuePool.None));

        public ReadOnlySpan<byte> ReadBytes()
        {
            byte head = Take(1)[0];
            return head is >= 0xc4 and <= 0xc6
                ? Take(ReadLength(1 << (head - 0xc4)))
                : throw Malformed("an item is not bytes");
        }

        public Value Read(ValuePool pool, int depth = 0)
        {
            if (depth > ValuePool.MaxDepth) throw Malformed("it is nested too deep");
            if (TryReadListHead(out int count)) return ReadList(count, pool, depth);
            byte head = Take(1)[0];
            return head switch
            {
                <= 0x7f => (int)head,
                <= 0x8f => ReadMap(head & 0xf, pool, depth),
                <= 0xbf => _names.Of(Take(head & 0x1f)),
                0xc0 => Value.Null,
                0xc2 or 0xc3 => head == 0xc3,
                >= 0xc4 and <= 0xc6 => Take(ReadLength(1 << (head - 0xc4))).ToArray(),
                0xca => ReadSingle(),
                0xcb => Finite(BitConverter.Int64BitsToDouble(ReadBigEndian(8))),
                >= 0xcc and <= 0xcf => Exact((ulong)ReadBigEndian(1 << (head - 0xcc))),
                >= 0xd0 and <= 0xd3 => ReadSigned(1 << (head - 0xd0)),
                >= 0xd9 and <= 0xdb => _names.Of(Take(ReadLength(1 << (head - 0xd9)))),
                0xde or 0xdf => ReadMap(ReadLength(head == 0xde ? 2 : 4), pool, depth),
                >= 0xe0 => (int)(sbyte)head,
                _ => throw Malformed("a value is of no known type"),
            };
        }

        public double ReadSingle() => Finite(BitConverter.Int32BitsToSingle((int)ReadBigEndian(4)));

        public long ReadBigEndian(int width)
        {
            long number = 0;
            foreach (byte next in Take(width)) number = (number << 8) | next;
            return number;
        }

        private static double Finite(double number) =>
            double.IsFinite(number) ? number : throw Malformed("a number is not finite");

        private static double Exact(ulong size) =>
            size <= Value.MaxInteger ? size : throw Malformed("an integer is too large");

        private double ReadSigned(int width)
        {
            int unused = 64 - (8 * width);
            long number = (ReadBigEndian(width) << unused) >> unused;
            return number < 0 ? -Exact((ulong)-number) : Exact((ulong)number);
        }

        private ValueList ReadList(int count, ValuePool pool, int depth)
        {
            var list = pool.List();
            while (list.Count < count) list.Add(Read(pool, depth + 1));
            return list;
        }

        private ValueMap ReadMap(int count, ValuePool pool, int depth)
        {
            var map = pool.Map();
            for (; count > 0; count--)
            {
                string key = Read(pool, depth + 1).AsText() ?? throw Malformed("a key is not text");
                map[key] = Read(pool, depth + 1);
            }
            return map;
        }

        private int ReadLength(int width) => (int)Math.Min(ReadBigEndian(width), int.MaxValue);

        private ReadOnlySpan<byte> Take(int count)
        {
            if (count > _bytes.Length - Position) throw Malformed("it is cut short");
            Position += count;
            return _bytes.Slice(Position - count, count);
        }
    }
}
