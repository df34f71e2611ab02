// A map with text keys. An entity has few, so a small map is one array, which is quick to search and to copy.

#nullable enable

using System;
using System.Collections;
using System.Collections.Generic;

namespace Innkeep
{
    public sealed class ValueMap : IReadOnlyCollection<KeyValuePair<string, Value>>
    {
        private const int MaxUnindexed = 12;

        private KeyValuePair<string, Value>[] _entries = Array.Empty<KeyValuePair<string, Value>>();
        /// <summary>Holds every key while there are over <see cref="MaxUnindexed"/>, and else none.</summary>
        private Dictionary<string, int>? _index;

        public int Count { get; private set; }

        /// <summary>
        /// A missing key reads as null. A null that is set stays, since in a patch it deletes the key.
        /// </summary>
        public Value this[string key]
        {
            get
            {
                int at = Find(key);
                return at < 0 ? Value.Null : _entries[at].Value;
            }
            set
            {
                int at = Find(key);
                if (at < 0) Append(key, value);
                else _entries[at] = new KeyValuePair<string, Value>(key, value);
            }
        }

        /// <summary>For readers only.</summary>
        internal static ValueMap Empty { get; } = new ValueMap();

        public bool ContainsKey(string key) => Find(key) >= 0;

        /// <summary>The last entry takes the place of the one that goes.</summary>
        public bool Remove(string key)
        {
            int at = Find(key);
            if (at < 0) return false;
            var last = _entries[at] = _entries[--Count];
            _entries[Count] = default;
            if (Count == MaxUnindexed) _index!.Clear();
            if (Count <= MaxUnindexed) return true;
            _index![last.Key] = at;
            return _index.Remove(key);
        }

        public void Clear()
        {
            Array.Clear(_entries, 0, Count);
            _index?.Clear();
            Count = 0;
        }

        public Enumerator GetEnumerator() => new Enumerator(this);

        IEnumerator<KeyValuePair<string, Value>> IEnumerable<KeyValuePair<string, Value>>.GetEnumerator() =>
            GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        public override string ToString() => JsonWriter.Write(this);

        /// <summary>Takes the other's entries in place of its own, sharing the maps and lists among them.</summary>
        internal void Mirror(ValueMap other)
        {
            Clear();
            foreach (var entry in other) Append(entry.Key, entry.Value);
        }

        internal bool HasSameEntries(ValueMap other)
        {
            if (Count != other.Count) return false;
            foreach (var entry in this)
            {
                if (!other.ContainsKey(entry.Key) || other[entry.Key] != entry.Value) return false;
            }
            return true;
        }

        private int Find(string key)
        {
            if (Count > MaxUnindexed) return _index!.TryGetValue(key, out int found) ? found : -1;
            for (int at = 0; at < Count; at++)
            {
                if (_entries[at].Key == key) return at;
            }
            return -1;
        }

        private void Append(string key, Value value)
        {
            if (Count == _entries.Length) Array.Resize(ref _entries, Math.Max(6, Count * 2));
            _entries[Count++] = new KeyValuePair<string, Value>(key, value);
            if (Count <= MaxUnindexed) return;
            _index ??= new Dictionary<string, int>();
            for (int at = _index.Count; at < Count; at++) _index[_entries[at].Key] = at;
        }

        public struct Enumerator : IEnumerator<KeyValuePair<string, Value>>
        {
            private readonly ValueMap _map;
            private int _at;

            internal Enumerator(ValueMap map)
            {
                _map = map;
                _at = -1;
            }

            public readonly KeyValuePair<string, Value> Current => _map._entries[_at];

            readonly object IEnumerator.Current => Current;

            public bool MoveNext() => ++_at < _map.Count;

            public void Reset() => _at = -1;

            public readonly void Dispose() { }
        }
    }
}
