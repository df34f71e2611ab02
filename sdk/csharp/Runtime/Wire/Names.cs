// Remembers the short texts that come again and again, such as keys and ids, so that each is made once.

#nullable enable

using System;
using System.Text;

namespace Innkeep
{
    internal sealed class Names
    {
        private const int MaxBytes = 48;
        /// <summary>When half of these are taken, all is forgotten.</summary>
        private const int MaxSlots = 1 << 16;
        private const int MaxProbes = 64;

        private string?[] _slots = new string?[256];
        private int _count;

        public string Of(ReadOnlySpan<byte> utf8)
        {
            if (utf8.Length > MaxBytes) return Encoding.UTF8.GetString(utf8);
            Span<char> text = stackalloc char[MaxBytes];
            return Of(text.Slice(0, utf8.IsEmpty ? 0 : Encoding.UTF8.GetChars(utf8, text)));
        }

        /// <summary>An id such as `e.7`, from its letter and its number.</summary>
        public string Id(char letter, long number)
        {
            Span<char> text = stackalloc char[MaxBytes];
            int at = MaxBytes;
            do
            {
                text[--at] = (char)('0' + (number % 10));
                number /= 10;
            }
            while (number > 0);
            text[--at] = '.';
            text[--at] = letter;
            return Of(text.Slice(at));
        }

        private string Of(ReadOnlySpan<char> text)
        {
            int slot = SlotOf(text);
            if (slot < 0) return text.ToString();
            if (_slots[slot] is { } known) return known;
            string name = _slots[slot] = text.ToString();
            if (++_count * 2 > _slots.Length) Grow();
            return name;
        }

        private int SlotOf(ReadOnlySpan<char> text)
        {
            uint hash = 2166136261;
            foreach (char letter in text) hash = (hash ^ letter) * 16777619;
            hash ^= hash >> 15;
            for (int probe = 0; probe < MaxProbes; probe++)
            {
                int slot = (int)(hash + probe) & (_slots.Length - 1);
                if (_slots[slot] is not { } name || text.Equals(name, StringComparison.Ordinal)) return slot;
            }
            return -1;
        }

        private void Grow()
        {
            string?[] old = _slots;
            _slots = new string?[Math.Min(old.Length * 2, MaxSlots)];
            _count = 0;
            if (old.Length == MaxSlots) return;
            foreach (string? name in old)
            {
                int slot = name == null ? -1 : SlotOf(name);
                if (slot < 0) continue;
                _slots[slot] = name;
                _count++;
            }
        }
    }
}
