// Writes a value as the JSON dialect spells it.

#nullable enable

using System;
using System.Globalization;
using System.Text;

namespace Innkeep
{
    internal static class JsonWriter
    {
        public static string Write(Value value) => Write(new StringBuilder(), value, 0).ToString();

        private static StringBuilder Write(StringBuilder json, Value value, int depth) => value.Kind switch
        {
            _ when depth > ValuePool.MaxDepth => throw InnkeepException.TooDeep(),
            ValueKind.Boolean => json.Append(value.AsBool() ? "true" : "false"),
            ValueKind.Number => json.Append(value.AsDouble().ToString("R", CultureInfo.InvariantCulture)),
            ValueKind.Text => WriteText(json, value.TextOrEmpty()),
            ValueKind.Bytes =>
                WriteMap(json, new ValueMap { [JsonReader.BytesKey] = Convert.ToBase64String(value.AsBytes()!) }, 0),
            ValueKind.List => WriteList(json, value.AsList()!, depth),
            ValueKind.Map => WriteMap(json, value.AsMap()!, depth),
            _ => json.Append("null"),
        };

        private static StringBuilder WriteList(StringBuilder json, ValueList list, int depth)
        {
            json.Append('[');
            for (int at = 0; at < list.Count; at++) Write(json.Append(at > 0 ? "," : ""), list[at], depth + 1);
            return json.Append(']');
        }

        private static StringBuilder WriteMap(StringBuilder json, ValueMap map, int depth)
        {
            json.Append('{');
            string comma = "";
            foreach (var (key, value) in map)
            {
                Write(WriteText(json.Append(comma), key).Append(':'), value, depth + 1);
                comma = ",";
            }
            return json.Append('}');
        }

        private static StringBuilder WriteText(StringBuilder json, string text)
        {
            json.Append('"');
            foreach (char letter in text)
            {
                if (letter < ' ') json.Append("\\u").Append(((int)letter).ToString("x4", CultureInfo.InvariantCulture));
                else json.Append(letter is '"' or '\\' ? "\\" : "").Append(letter);
            }
            return json.Append('"');
        }
    }
}
