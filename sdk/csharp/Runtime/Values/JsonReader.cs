// Reads JSON, in which the server lists its transports. Bytes are spelled as in the JSON dialect.

#nullable enable

using System;
using System.Globalization;
using System.Text;

namespace Innkeep
{
    internal sealed class JsonReader
    {
        public const string BytesKey = "$bytes";

        private readonly string _text;
        private int _at;

        private JsonReader(string text) => _text = text;

        public static Value Read(string text)
        {
            var reader = new JsonReader(text);
            var value = reader.ReadValue(0);
            reader.SkipSpace();
            return reader._at == text.Length ? value : throw reader.Malformed();
        }

        private Value ReadValue(int depth)
        {
            if (depth > ValuePool.MaxDepth) throw Malformed();
            if (Take("{")) return ReadMap(depth);
            if (Take("[")) return ReadList(depth);
            if (Take("\"")) return ReadText();
            if (Take("true")) return true;
            if (Take("false")) return false;
            return Take("null") ? Value.Null : ReadNumber();
        }

        private Value ReadMap(int depth)
        {
            var map = new ValueMap();
            for (bool isFirst = true; !Take("}"); isFirst = false)
            {
                if (!isFirst) Expect(",");
                Expect("\"");
                string key = ReadText();
                Expect(":");
                map[key] = ReadValue(depth + 1);
            }
            return map.Count == 1 && map[BytesKey].AsText() is { } base64
                ? Convert.FromBase64String(base64)
                : (Value)map;
        }

        private ValueList ReadList(int depth)
        {
            var list = new ValueList();
            while (!Take("]"))
            {
                if (list.Count > 0) Expect(",");
                list.Add(ReadValue(depth + 1));
            }
            return list;
        }

        private string ReadText()
        {
            var text = new StringBuilder();
            for (char next = Next(); next != '"'; next = Next())
            {
                if (next < ' ') throw Malformed();
                text.Append(next == '\\' ? ReadEscape() : next);
            }
            return text.ToString();
        }

        private char ReadEscape()
        {
            char letter = Next();
            int known = "\"\\/bfnrt".IndexOf(letter);
            if (known >= 0) return "\"\\/\b\f\n\r\t"[known];
            if (letter != 'u' || _at + 4 > _text.Length) throw Malformed();
            _at += 4;
            return (char)ushort.Parse(_text.AsSpan(_at - 4, 4), NumberStyles.AllowHexSpecifier,
                CultureInfo.InvariantCulture);
        }

        private Value ReadNumber()
        {
            int start = _at;
            while (_at < _text.Length && "+-.eE0123456789".Contains(_text[_at])) _at++;
            bool isNumber = double.TryParse(_text.AsSpan(start, _at - start), NumberStyles.Float,
                CultureInfo.InvariantCulture, out double number);
            return isNumber && double.IsFinite(number) ? number : throw Malformed();
        }

        private char Next() => _at < _text.Length ? _text[_at++] : throw Malformed();

        private bool Take(string word)
        {
            SkipSpace();
            if (string.CompareOrdinal(_text, _at, word, 0, word.Length) != 0) return false;
            _at += word.Length;
            return true;
        }

        private void Expect(string word)
        {
            if (!Take(word)) throw Malformed();
        }

        private void SkipSpace()
        {
            while (_at < _text.Length && _text[_at] is ' ' or '\t' or '\r' or '\n') _at++;
        }

        private FormatException Malformed() => new FormatException($"the JSON is malformed at character {_at}");
    }
}
