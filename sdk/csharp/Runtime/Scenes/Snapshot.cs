// A deep copy of a map, which can be taken again and again without garbage.

#nullable enable

namespace Innkeep
{
    internal sealed class Snapshot
    {
        private readonly ValuePool _pool = new ValuePool(256);

        /// <summary>Null while it holds nothing.</summary>
        public ValueMap? Map { get; private set; }

        public ValueMap? Take(ValueMap? source)
        {
            _pool.Reclaim();
            return Map = _pool.Copy(source).AsMap();
        }
    }
}
