// A request as it is put together.

#nullable enable

namespace Innkeep
{
    internal sealed class Request
    {
        public Request(string op) => Fields["op"] = op;

        public ValueMap Fields { get; } = new ValueMap();

        /// <summary>A null is left out.</summary>
        public Request With(string key, Value value)
        {
            if (!value.IsNull) Fields[key] = value;
            return this;
        }

        /// <summary>For a flag whose default is false.</summary>
        public Request Flag(string key, bool isSet) => isSet ? With(key, true) : this;
    }
}
