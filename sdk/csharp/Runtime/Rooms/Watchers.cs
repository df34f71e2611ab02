// Listeners for changes at or below paths in a view.

#nullable enable

using System;
using System.Linq;

namespace Innkeep
{
    internal sealed class Watchers
    {
        private readonly Callbacks _callbacks;
        private readonly ValuePool _oldValues = new ValuePool(4096);
        /// <summary>Replaced at each change, so that a listener can add and remove others.</summary>
        private Watcher[] _all = Array.Empty<Watcher>();

        public Watchers(Callbacks callbacks) => _callbacks = callbacks;

        /// <summary>Ids hold a dot, so the key of a user, an entity or a publisher takes two parts.</summary>
        public static string[] Split(string dotted)
        {
            var keys = dotted.Split('.').ToList();
            int at = keys[0] switch { "users" or "entities" => 1, "streams" => 2, _ => keys.Count };
            if (at + 1 < keys.Count && keys[at].Length == 1)
            {
                keys[at] += $".{keys[at + 1]}";
                keys.RemoveAt(at + 1);
            }
            return keys.ToArray();
        }

        public IDisposable Add(string[] path, Action<Value, Value> listener)
        {
            var watcher = new Watcher(path, listener);
            _all = _all.Append(watcher).ToArray();
            return new Subscription(() =>
            {
                watcher.IsReached = false;
                _all = _all.Where(other => other != watcher).ToArray();
            });
        }

        public void BeforePatch(ValueMap view, ValueMap patch)
        {
            _oldValues.Reclaim();
            foreach (var watcher in _all)
            {
                watcher.IsReached = MergePatch.Reaches(patch, watcher.Path);
                if (watcher.IsReached) watcher.Old = _oldValues.Copy(MergePatch.At(view, watcher.Path));
            }
        }

        public void AfterPatch(ValueMap view)
        {
            foreach (var watcher in _all)
            {
                if (!watcher.IsReached) continue;
                var value = MergePatch.At(view, watcher.Path);
                if (value != watcher.Old) _callbacks.Emit(watcher.Listener, value, watcher.Old);
            }
        }

        private sealed class Watcher
        {
            public Watcher(string[] path, Action<Value, Value> listener) => (Path, Listener) = (path, listener);
            public string[] Path { get; }
            public Action<Value, Value> Listener { get; }
            public bool IsReached { get; set; }
            public Value Old { get; set; }
        }
    }
}
