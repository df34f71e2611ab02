// Merge patches (RFC 7386), and paths into the values that they change.

#nullable enable

using System.Globalization;

namespace Innkeep
{
    internal static class MergePatch
    {
        /// <summary>Changes the maps of the target in place. It keeps no map or list of the patch.</summary>
        public static void Apply(ValueMap target, ValueMap patch)
        {
            foreach (var (key, change) in patch)
            {
                if (change.IsNull)
                {
                    target.Remove(key);
                }
                else if (change.AsMap() is { } changes)
                {
                    var map = target[key].AsMap();
                    if (map == null) target[key] = map = new ValueMap();
                    Apply(map, changes);
                }
                else
                {
                    target[key] = change.Clone();
                }
            }
        }

        /// <summary>The patch that turns one map into another.</summary>
        public static ValueMap Difference(ValueMap from, ValueMap to)
        {
            var patch = new ValueMap();
            foreach (var entry in from)
            {
                if (!to.ContainsKey(entry.Key)) patch[entry.Key] = Value.Null;
            }
            foreach (var (key, value) in to)
            {
                var old = from[key];
                if (old == value) continue;
                patch[key] = old.AsMap() is { } before && value.AsMap() is { } after
                    ? Difference(before, after)
                    : value;
            }
            return patch;
        }

        public static Value At(Value root, string[] path)
        {
            foreach (string key in path)
            {
                bool isIndex = root.Kind == ValueKind.List;
                root = isIndex && int.TryParse(key, NumberStyles.None, CultureInfo.InvariantCulture, out int at)
                    ? root[at]
                    : root[key];
            }
            return root;
        }

        /// <summary>Whether a patch names the path, or replaces something on the way to it.</summary>
        public static bool Reaches(Value patch, string[] path)
        {
            foreach (string key in path)
            {
                if (patch.AsMap() is not { } map) return true;
                if (!map.ContainsKey(key)) return false;
                patch = map[key];
            }
            return true;
        }
    }
}
