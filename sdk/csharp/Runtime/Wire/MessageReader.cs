// Reads the server's messages from the compact dialect into the maps that the JSON dialect has.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class MessageReader
    {
        public const string Subprotocol = "innkeep.v2";

        private const int ReplyTag = 0;
        private const int PatchTag = 1;
        private const int MessageTag = 2;
        private const int CompactTag = 3;
        /// <summary>A patch with more maps than this makes garbage.</summary>
        private const int PooledMaps = 16_384;

        private static readonly string[] PatchItems = { "room", "time", "patch", "ack" };
        private static readonly string[] MessageItems = { "room", "name", "data", "from" };

        private readonly ValuePool _pool = new ValuePool(PooledMaps);
        private readonly Expander _expander;

        public MessageReader() => _expander = new Expander(Names, _pool);

        public Names Names { get; } = new Names();

        /// <summary>
        /// Reads the message at <paramref name="position"/>, and moves that past it. The map is good until the next
        /// read, and so is all in a patch or in the reply to a probe. What others hold can be kept.
        /// </summary>
        public ValueMap Read(ReadOnlySpan<byte> frame, ref int position)
        {
            _pool.Reclaim();
            var reader = new PackReader(frame, Names, position);
            var message = reader.TryReadListHead(out int items)
                ? ReadShortForm(ref reader, items)
                : reader.Read(ValuePool.None).AsMap();
            position = reader.Position;
            return message ?? throw PackReader.Malformed("a message is neither a map nor a list");
        }

        private static void ReadItems(ref PackReader reader, int items, string[] keys, ValuePool pool, ValueMap message)
        {
            for (int at = 0; at < items; at++)
            {
                var item = reader.Read(pool);
                if (at < keys.Length) message[keys[at]] = item;
            }
        }

        private ValueMap ReadShortForm(ref PackReader reader, int items)
        {
            if (items-- == 0) throw PackReader.Malformed("a message is empty");
            var message = _pool.Map();
            switch (reader.ReadWhole())
            {
                case ReplyTag when items >= 2:
                    message["re"] = reader.Read(_pool);
                    message["ok"] = reader.Read(message["re"] == Channel.ProbeId ? _pool : ValuePool.None);
                    ReadItems(ref reader, items - 2, Array.Empty<string>(), _pool, message);
                    break;
                case PatchTag:
                    message["ev"] = "patch";
                    ReadItems(ref reader, items, PatchItems, _pool, message);
                    message["time"] = message["time"].AsDouble() / 1000;
                    break;
                case MessageTag:
                    message["ev"] = "message";
                    ReadItems(ref reader, items, MessageItems, ValuePool.None, message);
                    break;
                case CompactTag:
                    message["ev"] = "patch";
                    _expander.Expand(ref reader, items, message);
                    break;
                default:
                    ReadItems(ref reader, items, Array.Empty<string>(), _pool, message);
                    break;
            }
            return message;
        }
    }
}
