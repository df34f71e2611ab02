// The interpolation buffer: the recent past of every entity in a room's view.

#nullable enable

using System.Collections.Generic;

namespace Innkeep
{
    internal sealed class Timeline
    {
        /// <summary>Where only clients' writes move entities, they are taken to come this often.</summary>
        private const double UntickedSeconds = 0.1;

        private readonly Room _room;
        private readonly Motion _motion;
        private readonly Ring<string> _gone = new Ring<string>();

        public Timeline(Room room, Motion motion)
        {
            (_room, _motion) = (room, motion);
            Restart();
        }

        /// <summary>Each entity's stays in the view, oldest first.</summary>
        public Dictionary<string, Ring<Track>> Stays { get; } = new Dictionary<string, Ring<Track>>();

        public static Track? StayAt(Ring<Track> stays, double time)
        {
            for (int at = 0; at < stays.Count; at++)
            {
                if (stays[at].Since <= time && time < stays[at].Until) return stays[at];
            }
            return null;
        }

        /// <summary>Forgets the past. What is in the view counts as having always been there.</summary>
        public void Restart()
        {
            Stays.Clear();
            foreach (var (id, value) in _room.Entities)
            {
                if (value.AsMap() is { } entity) Begin(id, entity, double.NegativeInfinity, _room.ReckonedFrom(id));
            }
        }

        /// <summary>
        /// The view has the patch in it already. No entity that it names keeps what is before the horizon.
        /// </summary>
        public void Note(ValueMap patches, double time, double horizon)
        {
            foreach (var (id, patch) in patches)
            {
                var entity = _room.Entities[id].AsMap();
                var track = Stays.TryGetValue(id, out var stays) && double.IsInfinity(stays.Last.Until)
                    ? stays.Last
                    : null;
                track?.ForgetBefore(horizon);
                if (entity != null && track != null) track.Change(entity, patch.AsMap()!, time, CadenceOf(entity));
                else if (entity != null) Begin(id, entity, time, time);
                else if (track != null) track.Until = time;
            }
        }

        /// <summary>Drops the past of an entity that has left the view, so that it is not drawn again.</summary>
        public void Forget(string id)
        {
            if (!_room.Entities.ContainsKey(id)) Stays.Remove(id);
        }

        /// <summary>Drops the stays that ended before this time.</summary>
        public void Sweep(double time)
        {
            foreach (var (id, stays) in Stays)
            {
                while (stays.Count > 0 && stays[0].Until <= time) stays.TakeFirst();
                if (stays.Count == 0) _gone.Add(id);
            }
            while (_gone.Count > 0) Stays.Remove(_gone.TakeFirst());
        }

        private void Begin(string id, ValueMap entity, double since, double time)
        {
            if (!Stays.TryGetValue(id, out var stays)) Stays[id] = stays = new Ring<Track>();
            stays.Add(new Track(_motion, entity, since, time, CadenceOf(entity)));
        }

        private Cadence CadenceOf(ValueMap entity)
        {
            double tick = _room.Tick ?? UntickedSeconds;
            // The server sends one's own entities at once and as they are.
            if (entity["owner"] == _room.UserId) return new Cadence { Tick = tick };
            return new Cadence
            {
                Tick = tick,
                IsSparse = _room.Rules["budget"].AsBool(),
                Velocity = _room.RulesOf(entity)["velocity"].AsMap(),
            };
        }
    }
}
