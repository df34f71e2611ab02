// Writes MessagePack, and refuses what the server's value model lacks, so that nothing is silently changed.

#nullable enable

using System;
using System.Text;

namespace Innkeep
{
    internal static class PackWriter
    {
        private const int MaxDepth = 64;

        public static void Pack(this ByteBuffer buffer, Value value, string key = "", int depth = 0)
        {
            switch (value.Kind)
            {
                case ValueKind.Null:
                    buffer.Add(0xc0);
                    break;
                case ValueKind.Boolean:
                    buffer.Add(value.AsBool() ? (byte)0xc3 : (byte)0xc2);
                    break;
                case ValueKind.Number:
                    PackNumber(buffer, value.AsDouble(), key);
                    break;
                case ValueKind.Text:
                    PackText(buffer, value.TextOrEmpty());
                    break;
                case ValueKind.Bytes:
                    buffer.PackBytes(value.AsBytes());
                    break;
                case ValueKind.List when depth <= MaxDepth:
                    var list = value.AsList()!;
                    buffer.PackListHead(list.Count);
                    foreach (var item in list) buffer.Pack(item, key, depth + 1);
                    break;
                case ValueKind.Map when depth <= MaxDepth:
                    PackMap(buffer, value.AsMap()!, key, depth);
                    break;
                default:
                    throw InnkeepException.TooDeep();
            }
        }

        public static void PackListHead(this ByteBuffer buffer, int count) => PackCount(buffer, count, 0x90, 0xdc);

        public static void PackBytes(this ByteBuffer buffer, ReadOnlySpan<byte> bytes)
        {
            PackUnsigned(buffer, bytes.Length, 0xc4);
            buffer.Add(bytes);
        }

        private static void PackMap(ByteBuffer buffer, ValueMap map, string name, int depth)
        {
            if (map.ContainsKey(JsonReader.BytesKey))
            {
                throw new InnkeepException("bad_request", $"`{name}` has the reserved key {JsonReader.BytesKey}");
            }
            PackCount(buffer, map.Count, 0x80, 0xde);
            foreach (var (key, value) in map)
            {
                PackText(buffer, key);
                buffer.Pack(value, key, depth + 1);
            }
        }

        private static void PackText(ByteBuffer buffer, string text)
        {
            int length = Encoding.UTF8.GetByteCount(text);
            if (length < 32) buffer.Add((byte)(0xa0 | length));
            else PackUnsigned(buffer, length, 0xd9);
            buffer.Extend(length);
            Encoding.UTF8.GetBytes(text, 0, text.Length, buffer.Bytes, buffer.Length - length);
        }

        private static void PackNumber(ByteBuffer buffer, double number, string key)
        {
            if (!double.IsFinite(number))
            {
                throw new InnkeepException("bad_request", $"`{key}` is {number}, which cannot be sent");
            }
            long whole = (long)number;
            if (Math.Abs(number) > Value.MaxInteger || whole != number)
            {
                if ((float)number == number) PackHead(buffer, 0xca, BitConverter.SingleToInt32Bits((float)number), 4);
                else PackHead(buffer, 0xcb, BitConverter.DoubleToInt64Bits(number), 8);
            }
            else if (whole is >= -32 and < 128)
            {
                buffer.Add((byte)whole);
            }
            else if (whole > 0)
            {
                PackUnsigned(buffer, whole, 0xcc);
            }
            else if (whole >= short.MinValue)
            {
                PackHead(buffer, 0xd1, whole, 2);
            }
            else if (whole >= int.MinValue)
            {
                PackHead(buffer, 0xd2, whole, 4);
            }
            else
            {
                PackHead(buffer, 0xd3, whole, 8);
            }
        }

        private static void PackCount(ByteBuffer buffer, int count, int shortHead, int longHead)
        {
            if (count < 16) buffer.Add((byte)(shortHead | count));
            else if (count <= ushort.MaxValue) PackHead(buffer, longHead, count, 2);
            else PackHead(buffer, longHead + 1, count, 4);
        }

        /// <summary>The heads for 1, 2, 4 and 8 bytes follow each other.</summary>
        private static void PackUnsigned(ByteBuffer buffer, long number, int firstHead)
        {
            int step = number <= byte.MaxValue ? 0 : number <= ushort.MaxValue ? 1 : number <= uint.MaxValue ? 2 : 3;
            PackHead(buffer, firstHead + step, number, 1 << step);
        }

        private static void PackHead(ByteBuffer buffer, int head, long number, int width)
        {
            buffer.Add((byte)head);
            buffer.AddBigEndian(number, width);
        }
    }
}
