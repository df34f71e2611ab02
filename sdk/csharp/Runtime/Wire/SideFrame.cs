// Frames beside the protocol's messages, which no resume counts: hello, heartbeats, media and its marks.

#nullable enable

using System;

namespace Innkeep
{
    internal enum SideKind
    {
        Unknown = -1,
        Hello,
        Heartbeat,
        HeartbeatAnswer,
        Goodbye,
        Media,
        Mark,
        MarkAnswer,
    }

    internal static class SideFrame
    {
        private const byte Lead = 0xc1;
        private const int MediaItems = 6;

        public static bool Is(ReadOnlySpan<byte> frame) => frame.Length > 0 && frame[0] == Lead;

        /// <summary>Gives the kind of any frame, and its first item if it is of a kind that has only one.</summary>
        public static SideKind Read(ReadOnlySpan<byte> frame, Names names, out Value item)
        {
            item = Value.Null;
            if (!Is(frame)) return SideKind.Unknown;
            var reader = new PackReader(frame, names, 1);
            if (!reader.TryReadListHead(out int count) || count == 0)
            {
                throw PackReader.Malformed("a side frame has no kind");
            }
            long number = reader.ReadWhole();
            var kind = number <= (long)SideKind.MarkAnswer ? (SideKind)number : SideKind.Unknown;
            if (count > 1 && kind != SideKind.Media) item = reader.Read(ValuePool.None);
            if (kind is SideKind.Heartbeat or SideKind.Mark or SideKind.MarkAnswer) PackReader.Whole(item);
            return kind;
        }

        public static MediaFrame ReadMedia(ByteBuffer frame, Names names, out string room)
        {
            var reader = new PackReader(frame.Span, names, 1);
            if (!reader.TryReadListHead(out int count) || count <= MediaItems)
            {
                throw PackReader.Malformed("an item is missing");
            }
            reader.ReadWhole();
            room = names.Id('r', reader.ReadWhole());
            string stream = reader.Read(ValuePool.None).TextOrEmpty();
            long time = reader.Read(ValuePool.None).AsLong();
            bool isKey = reader.Read(ValuePool.None).AsBool();
            int length = reader.ReadBytes().Length;
            var bytes = new ReadOnlyMemory<byte>(frame.Bytes, reader.Position - length, length);
            return new MediaFrame(stream, names.Id('u', reader.ReadWhole()), time, isKey, bytes);
        }

        public static ReadOnlySpan<byte> Write(ByteBuffer frame, SideKind kind, Value item = default)
        {
            Begin(frame, kind, item.IsNull ? 0 : 1);
            if (!item.IsNull) frame.Pack(item);
            return frame.Span;
        }

        public static ReadOnlySpan<byte> WriteMedia(ByteBuffer frame, long room, string stream, long time, bool isKey,
            ReadOnlySpan<byte> bytes)
        {
            Begin(frame, SideKind.Media, MediaItems - 1);
            frame.Pack(room);
            frame.Pack(stream);
            frame.Pack(time);
            frame.Pack(isKey);
            frame.PackBytes(bytes);
            return frame.Span;
        }

        private static void Begin(ByteBuffer frame, SideKind kind, int items)
        {
            frame.Clear();
            frame.Add(Lead);
            frame.PackListHead(1 + items);
            frame.Pack((int)kind);
        }
    }
}
