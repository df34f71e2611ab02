// Lends out maps and lists, and takes them all back at once, so that short-lived values leave no garbage.

#nullable enable

using System.Collections.Generic;

namespace Innkeep
{
    internal sealed class ValuePool
    {
        /// <summary>Deeper than anything that the server sends. It stops a value that holds itself.</summary>
        public const int MaxDepth = 128;

        private readonly int _capacity;
        private readonly List<ValueMap> _maps = new List<ValueMap>();
        private readonly List<ValueList> _lists = new List<ValueList>();
        private int _mapsLent;
        private int _listsLent;

        /// <summary>Past <paramref name="capacity"/> of a kind, it makes ones that it does not take back.</summary>
        public ValuePool(int capacity) => _capacity = capacity;

        /// <summary>Makes values to keep.</summary>
        public static ValuePool None { get; } = new ValuePool(0);

        public ValueMap Map()
        {
            if (_mapsLent == _capacity) return new ValueMap();
            if (_mapsLent == _maps.Count) _maps.Add(new ValueMap());
            return _maps[_mapsLent++];
        }

        public ValueList List()
        {
            if (_listsLent == _capacity) return new ValueList();
            if (_listsLent == _lists.Count) _lists.Add(new ValueList());
            return _lists[_listsLent++];
        }

        public void Reclaim()
        {
            while (_mapsLent > 0) _maps[--_mapsLent].Clear();
            while (_listsLent > 0) _lists[--_listsLent].Clear();
        }

        public Value Copy(Value value, int depth = 0)
        {
            if (depth > MaxDepth) throw InnkeepException.TooDeep();
            if (value.AsMap() is { } map)
            {
                var copy = Map();
                foreach (var entry in map) copy[entry.Key] = Copy(entry.Value, depth + 1);
                return copy;
            }
            if (value.AsList() is { } list)
            {
                var copy = List();
                foreach (var item in list) copy.Add(Copy(item, depth + 1));
                return copy;
            }
            return value;
        }
    }
}
