// A queue whose items can be read and changed in place.

#nullable enable

namespace Innkeep
{
    internal sealed class Ring<T>
    {
        private T[] _items = new T[4];
        private int _first;

        public int Count { get; private set; }

        public ref T Last => ref this[Count - 1];

        public ref T this[int index] => ref _items[(_first + index) & (_items.Length - 1)];

        public void Add(T item)
        {
            if (Count == _items.Length)
            {
                var larger = new T[Count * 2];
                for (int at = 0; at < Count; at++) larger[at] = this[at];
                (_items, _first) = (larger, 0);
            }
            this[Count++] = item;
        }

        public T TakeFirst()
        {
            var item = this[0];
            this[0] = default!;
            _first = (_first + 1) & (_items.Length - 1);
            Count--;
            return item;
        }

        public void DropLast() => this[--Count] = default!;

        public void Clear()
        {
            while (Count > 0) DropLast();
        }
    }
}
