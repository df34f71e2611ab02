// The one value model of the wire, in a struct, so that numbers are never boxed.

#nullable enable

using System;
using System.Linq;

namespace Innkeep
{
    public enum ValueKind
    {
        Null,
        Boolean,
        Number,
        Text,
        Bytes,
        List,
        Map,
    }

    /// <summary>Reading never throws: a missing key is null, and a value of another kind gives the fallback.</summary>
    public readonly struct Value : IEquatable<Value>
    {
        internal const long MaxInteger = 1L << 53;

        private readonly object? _reference;
        private readonly double _number;

        private Value(ValueKind kind, double number, object? reference)
        {
            Kind = kind;
            _number = number;
            _reference = reference;
        }

        public static Value Null => default;

        public ValueKind Kind { get; }

        public bool IsNull => Kind == ValueKind.Null;

        public bool IsNumber => Kind == ValueKind.Number;

        public Value this[string key] => _reference is ValueMap map ? map[key] : Null;

        public Value this[int index] => _reference is ValueList list && (uint)index < list.Count ? list[index] : Null;

        public static implicit operator Value(bool flag) => new Value(ValueKind.Boolean, flag ? 1 : 0, null);

        public static implicit operator Value(bool? flag) => flag.HasValue ? flag.Value : Null;

        public static implicit operator Value(double number) => new Value(ValueKind.Number, number, null);

        public static implicit operator Value(double? number) => number.HasValue ? number.Value : Null;

        public static implicit operator Value(long number) =>
            Exact(number >= -MaxInteger && number <= MaxInteger, number);

        public static implicit operator Value(int number) => (double)number;

        public static implicit operator Value(uint number) => (double)number;

        public static implicit operator Value(ulong number) => Exact(number <= MaxInteger, number);

        public static implicit operator Value(string? text) => Refer(ValueKind.Text, text);

        public static implicit operator Value(byte[]? bytes) => Refer(ValueKind.Bytes, bytes);

        public static implicit operator Value(ValueList? list) => Refer(ValueKind.List, list);

        public static implicit operator Value(ValueMap? map) => Refer(ValueKind.Map, map);

        public static bool operator ==(Value left, Value right) => left.Equals(right);

        public static bool operator !=(Value left, Value right) => !left.Equals(right);

        /// <summary>Throws <see cref="FormatException"/> for anything but one JSON value.</summary>
        public static Value FromJson(string json) => JsonReader.Read(json);

        public bool AsBool(bool fallback = false) => Kind == ValueKind.Boolean ? _number != 0 : fallback;

        public double AsDouble(double fallback = 0) => IsNumber ? _number : fallback;

        public float AsFloat(float fallback = 0) => IsNumber ? (float)_number : fallback;

        public long AsLong(long fallback = 0) => IsNumber ? (long)_number : fallback;

        public int AsInt(int fallback = 0) => IsNumber ? (int)_number : fallback;

        public string? AsText() => _reference as string;

        public byte[]? AsBytes() => _reference as byte[];

        public ValueList? AsList() => _reference as ValueList;

        public ValueMap? AsMap() => _reference as ValueMap;

        /// <summary>A copy that shares nothing but bytes with this.</summary>
        public Value Clone() => ValuePool.None.Copy(this);

        /// <summary>Compares contents, at every depth.</summary>
        public bool Equals(Value other) => Kind == other.Kind && _reference switch
        {
            string text => text == other.AsText(),
            byte[] bytes => bytes.AsSpan().SequenceEqual(other.AsBytes()),
            ValueList list => list.HasSameItems(other.AsList()!),
            ValueMap map => map.HasSameEntries(other.AsMap()!),
            _ => _number.Equals(other._number),
        };

        public override bool Equals(object? obj) => obj is Value other && Equals(other);

        public override int GetHashCode() => AsText()?.GetHashCode() ?? (_number.GetHashCode() ^ (int)Kind);

        /// <summary>The value as JSON.</summary>
        public override string ToString() => JsonWriter.Write(this);

        internal double? AsOptional() => IsNumber ? _number : (double?)null;

        internal string TextOrEmpty() => AsText() ?? "";

        /// <summary>Converts each item of a list. Any other value has none.</summary>
        internal T[] Each<T>(Func<Value, T> convert) => AsList()?.Select(convert).ToArray() ?? Array.Empty<T>();

        private static Value Refer(ValueKind kind, object? reference) =>
            reference == null ? Null : new Value(kind, 0, reference);

        private static Value Exact(bool isExact, double number) =>
            isExact
                ? number
                : throw new InnkeepException("bad_request", "an integer beyond 2^53 is not exact; send it as text");
    }
}
