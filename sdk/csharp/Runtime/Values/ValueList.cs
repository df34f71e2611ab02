// A list of values.

#nullable enable

using System.Collections;
using System.Collections.Generic;

namespace Innkeep
{
    public sealed class ValueList : IReadOnlyList<Value>
    {
        private readonly List<Value> _items = new List<Value>();

        public int Count => _items.Count;

        public Value this[int index]
        {
            get => _items[index];
            set => _items[index] = value;
        }

        public void Add(Value item) => _items.Add(item);

        public void RemoveAt(int index) => _items.RemoveAt(index);

        public void Clear() => _items.Clear();

        public List<Value>.Enumerator GetEnumerator() => _items.GetEnumerator();

        IEnumerator<Value> IEnumerable<Value>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        public override string ToString() => JsonWriter.Write(this);

        internal static ValueList Of(IEnumerable<Value> items)
        {
            var list = new ValueList();
            list._items.AddRange(items);
            return list;
        }

        internal bool HasSameItems(ValueList other)
        {
            if (Count != other.Count) return false;
            for (int at = 0; at < Count; at++)
            {
                if (this[at] != other[at]) return false;
            }
            return true;
        }
    }
}
