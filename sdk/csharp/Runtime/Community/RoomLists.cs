// Lists of rooms that stay current. The server keeps one watch for each group, which its lists here share.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Innkeep
{
    public sealed class RoomList
    {
        private readonly RoomLists _owner;
        private readonly Callbacks _callbacks;
        private readonly List<RoomListing> _entries = new List<RoomListing>();

        internal RoomList(string? group, RoomLists owner, Callbacks callbacks) =>
            (Group, _owner, _callbacks) = (group, owner, callbacks);

        /// <summary>Gets the entries that are new or different, and the ids of those that have gone.</summary>
        public event Action<IReadOnlyList<RoomListing>, IReadOnlyList<string>>? Changed;

        public string? Group { get; }

        /// <summary>In the order in which they came into the list.</summary>
        public IReadOnlyList<RoomListing> Rooms => _entries.ToArray();

        /// <summary>From now on the list stays as it is.</summary>
        public void Stop() => _owner.Stop(this);

        internal void Replace(Value entries) =>
            Apply(entries,
                _entries.Select(old => old.Id).Except(entries.Each(entry => entry["id"].TextOrEmpty())).ToArray());

        internal void Apply(Value entries, string[] gone)
        {
            // A change may repeat what the list was loaded with.
            string[] removed = gone.Where(id => _entries.RemoveAll(old => old.Id == id) > 0).ToArray();
            var changed = entries.Each(entry => new RoomListing(entry)).Where(Put).ToArray();
            if (changed.Length + removed.Length > 0) _callbacks.Emit(Changed, changed, removed);
        }

        private bool Put(RoomListing entry)
        {
            string id = entry.Id;
            int at = _entries.FindIndex(old => old.Id == id);
            if (at < 0) _entries.Add(entry);
            else if (_entries[at].Raw != entry.Raw) _entries[at] = entry;
            else return false;
            return true;
        }
    }

    internal sealed class RoomLists
    {
        private readonly Session _session;
        private readonly List<RoomList> _lists = new List<RoomList>();

        public RoomLists(Session session) => _session = session;

        public Task<RoomList> Watch(string? group)
        {
            var list = new RoomList(group, this, _session.Callbacks);
            if (_session.HasEnded) return _session.Ask(WatchRequest(group), _ => list);
            var task = new TaskCompletionSource<RoomList>();
            // Already, so that another list of the group that stops meanwhile leaves the watch on.
            _lists.Add(list);
            void Accept(Value entries)
            {
                _session.PauseForCaller();
                Fill(group, entries);
                _session.Callbacks.Resolve(task, list);
            }
            void Reject(InnkeepException error)
            {
                _lists.Remove(list);
                _session.Callbacks.Reject(task, error);
            }
            _session.Submit(WatchRequest(group), Accept, Reject);
            return task.Task;
        }

        public void Receive(Value change)
        {
            foreach (var list in Of(change["group"].AsText()))
            {
                list.Apply(change["changed"], change["removed"].Each(id => id.TextOrEmpty()));
            }
        }

        public void CatchUp()
        {
            foreach (string? group in _lists.Select(list => list.Group).Distinct().ToArray())
            {
                _session.Refresh(WatchRequest(group), entries => Fill(group, entries));
            }
        }

        public void Stop(RoomList list)
        {
            // If this fails and the watch stays on, its changes are ignored.
            if (_lists.Remove(list) && Of(list.Group).Length == 0)
            {
                _session.Submit(new Request("unwatch_rooms").With("group", list.Group), _ => { }, _ => { });
            }
        }

        private static Request WatchRequest(string? group) => new Request("watch_rooms").With("group", group);

        private void Fill(string? group, Value entries)
        {
            foreach (var list in Of(group)) list.Replace(entries);
        }

        private RoomList[] Of(string? group) => _lists.Where(list => list.Group == group).ToArray();
    }
}
