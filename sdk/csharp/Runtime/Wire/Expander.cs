// Turns compact patches, whose entities are rows of tables, back into merge patches. Each builds on the one before.

#nullable enable

using System;
using System.Collections.Generic;

namespace Innkeep
{
    internal sealed class Expander
    {
        private const int FixedItems = 5;
        private const int SingleType = 10;
        private const int ValueType = 11;
        private const double MaxMillionths = 2147483648e6;
        private const int MaxVarintBytes = 8;

        private static readonly string[] ShortNames = { "x", "y", "z", "vx", "vy", "vz", "angle", "kind", "owner" };
        private static readonly double[] Units = { 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9 };

        private readonly Names _names;
        private readonly ValuePool _pool;
        /// <summary>The millionths in the decimal cells of the previous patch, and of this one.</summary>
        private Dictionary<Cell, double> _old = new Dictionary<Cell, double>();
        private Dictionary<Cell, double> _new = new Dictionary<Cell, double>();
        private string? _room;
        private long _timeMs;
        private bool _followsOn;
        private int _valuesLeft;

        public Expander(Names names, ValuePool pool)
        {
            _names = names;
            _pool = pool;
        }

        /// <summary>Reads the items after the array's first into a `patch` event.</summary>
        public void Expand(ref PackReader reader, int items, ValueMap message)
        {
            if (items < FixedItems) throw PackReader.Malformed("an item is missing");
            var number = reader.Read(_pool);
            _followsOn = number.IsNull;
            string room = (_followsOn ? _room : _names.Id('r', PackReader.Whole(number)))
                ?? throw PackReader.Malformed("it follows a patch that was not read");
            long timeMs = PackReader.Whole((double)((_followsOn ? _timeMs : 0) + reader.ReadWhole()));
            var ack = reader.Read(_pool);
            var rest = reader.Read(_pool);
            var patch = rest.IsNull ? _pool.Map() : rest.AsMap();
            if (patch == null || patch.ContainsKey("entities"))
            {
                throw PackReader.Malformed("the rest of the patch is no map of other parts");
            }

            var tables = new PackReader(reader.ReadBytes(), _names);
            var entities = _pool.Map();
            _valuesLeft = items - FixedItems;
            _new.Clear();
            while (!tables.IsAtEnd) ReadTable(ref tables, ref reader, entities);
            if (_valuesLeft > 0) throw PackReader.Malformed("a value is left over");

            patch["entities"] = entities;
            message["room"] = room;
            message["time"] = timeMs / 1000.0;
            message["patch"] = patch;
            if (!ack.IsNull) message["ack"] = PackReader.Whole(ack);
            (_room, _timeMs, _old, _new) = (room, timeMs, _new, _old);
        }

        private static long ReadVarint(ref PackReader tables)
        {
            long number = 0;
            for (int index = 0; index < MaxVarintBytes; index++)
            {
                long next = tables.ReadBigEndian(1);
                number |= (next & 0x7f) << (7 * index);
                if (next < 0x80 && number <= Value.MaxInteger) return number;
            }
            throw PackReader.Malformed("a number is too large");
        }

        /// <summary>Every column, row and cell takes at least a byte, so a false count soon runs out of them.</summary>
        private void ReadTable(ref PackReader tables, ref PackReader values, ValueMap entities)
        {
            long rows = ReadVarint(ref tables);
            long width = ReadVarint(ref tables);
            var columns = _pool.Map();
            while (columns.Count + 1 < width)
            {
                int head = (int)tables.ReadBigEndian(1);
                int known = head >> 4;
                string? name = known == 0 ? ReadValue(ref values).AsText()
                    : known <= ShortNames.Length ? ShortNames[known - 1] : null;
                if (name == null || columns.ContainsKey(name))
                {
                    throw PackReader.Malformed("a column has no name of its own");
                }
                columns[name] = head & 0xf;
            }
            for (long row = 0, entity = 0; row < rows; row++)
            {
                entity += ReadVarint(ref tables);
                string id = _names.Id('e', entity);
                if (entity > Value.MaxInteger || entities.ContainsKey(id))
                {
                    throw PackReader.Malformed("an entity has no id of its own");
                }
                var fields = width == 0 ? null : _pool.Map();
                foreach (var (name, type) in columns)
                {
                    fields![name] = ReadCell(ref tables, ref values, new Cell(entity, name), type.AsInt());
                }
                entities[id] = fields;
            }
        }

        private Value ReadCell(ref PackReader tables, ref PackReader values, Cell cell, int type)
        {
            if (type == ValueType) return ReadValue(ref values);
            if (type == SingleType) return tables.ReadSingle();
            if (type >= Units.Length) throw PackReader.Malformed("a column has no known type");
            long zigzag = ReadVarint(ref tables);
            double millionths = ((zigzag >> 1) ^ -(zigzag & 1)) * Units[type];
            if (_followsOn && _old.TryGetValue(cell, out double before)) millionths += before;
            if (Math.Abs(millionths) >= MaxMillionths) throw PackReader.Malformed("a number is too large");
            _new[cell] = millionths;
            return millionths / 1e6;
        }

        private Value ReadValue(ref PackReader values) =>
            _valuesLeft-- > 0 ? values.Read(_pool) : throw PackReader.Malformed("a value is missing");

        private readonly struct Cell : IEquatable<Cell>
        {
            private readonly long _entity;
            private readonly string _field;

            public Cell(long entity, string field) => (_entity, _field) = (entity, field);

            public bool Equals(Cell other) => _entity == other._entity && _field == other._field;

            public override bool Equals(object? obj) => obj is Cell other && Equals(other);

            public override int GetHashCode() => (_entity.GetHashCode() * 31) + _field.GetHashCode();
        }
    }
}
