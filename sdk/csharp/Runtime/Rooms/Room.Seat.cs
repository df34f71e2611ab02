// A room as the client drives it: keeps the view current, and tells the scene and the listeners.

#nullable enable

using System;
using System.Collections.Generic;

namespace Innkeep
{
    public sealed partial class Room
    {
        private readonly RoomClock _clock;
        /// <summary>
        /// For each dead-reckoned entity, when it was where the view has it. A scene may be made at any time.
        /// </summary>
        private readonly Dictionary<string, double> _reckonedFrom = new Dictionary<string, double>();
        /// <summary>The users and then the entities that a patch names, as they were before it.</summary>
        private readonly Ring<Value> _before = new Ring<Value>();
        /// <summary>
        /// It never goes back: an input still on its way from before would make the server ignore lower numbers.
        /// </summary>
        private long _seq;

        /// <summary>What follows `r.` in the id.</summary>
        internal long Number { get; }
        internal string UserId { get; }
        internal double PatchedAt { get; private set; }
        /// <summary>While the link is down, the room time at which that was noticed.</summary>
        internal double? DroppedAt { get; private set; }
        internal double? Tick =>
            Rules["tick"].AsDouble() > 0 ? Math.Max(Rules["tick"].AsDouble(), 0.001) : (double?)null;
        internal double RoundTripSeconds => _session.Channel.RoundTrip.Ms / 1000;
        internal double LocalSeconds => _clock.LocalSeconds;

        internal Value RulesOf(Value entity) => Rules["kinds"][entity["kind"].TextOrEmpty()];

        internal double ReckonedFrom(string id) => _reckonedFrom.TryGetValue(id, out double time) ? time : PatchedAt;

        /// <summary>Returns the input's number, if it was sent.</summary>
        internal long? SendInput(Value input) =>
            !HasLeft && DroppedAt == null && _session.Input(Number, _seq + 1, input, _scene?.SeenMs)
                ? ++_seq
                : (long?)null;

        internal void Drop(bool isServerDown)
        {
            DroppedAt ??= Time;
            if (isServerDown) _clock.Stop();
        }

        internal void Resume()
        {
            DroppedAt = null;
            _clock.Resume();
            _scene?.NoteResume();
            Media.NoteResume();
        }

        /// <summary>Takes a whole new view as one patch, so that references and watchers carry on.</summary>
        internal void Reseat(Value seat)
        {
            bool hasNewRules = Rules != seat["rules"];
            Rules = seat["rules"];
            History = seat["history"].Each(line => new Chat(line));
            DroppedAt = null;
            _clock.Set(seat["time"].AsDouble());
            var patch = MergePatch.Difference(View, seat["view"].AsMap() ?? ValueMap.Empty);
            Merge(seat["time"].AsDouble(), patch);
            _reckonedFrom.Clear();
            NoteReckoning(Entities);
            _scene?.Restart();
            Media.Renew();
            Announce(patch);
            if (hasNewRules) _session.Callbacks.Emit(RulesChanged, Rules);
            if (!seat["history"].IsNull) _session.Callbacks.Emit(HistoryRenewed, History);
        }

        internal void ApplyPatch(double time, ValueMap patch, double? ack)
        {
            var entities = Part(patch, "entities");
            _clock.Follow(time);
            Merge(time, patch);
            NoteReckoning(entities);
            _scene?.NotePatch(time, entities, (long?)ack);
            if (patch.ContainsKey("streams")) Media.NoteStreams();
            Announce(patch);
        }

        internal void ChangeRules(Value rules)
        {
            Rules = rules;
            _scene?.NoteRules();
            _session.Callbacks.Emit(RulesChanged, rules);
        }

        internal void Deliver(Message message) => _session.Callbacks.Emit(MessageReceived, message);

        internal void Deliver(Chat chat) => _session.Callbacks.Emit(ChatReceived, chat);

        internal void Depart(string reason, string? message = null)
        {
            if (HasLeft) return;
            HasLeft = true;
            _scene?.Stop();
            _onLeft(Id);
            _session.Callbacks.Emit(Left, reason, message);
        }

        private static ValueMap Part(ValueMap patch, string key) => patch[key].AsMap() ?? ValueMap.Empty;

        private void Merge(double time, ValueMap patch)
        {
            foreach (var user in Part(patch, "users")) _before.Add(Users[user.Key]);
            foreach (var entity in Part(patch, "entities")) _before.Add(Entities[entity.Key]);
            _watchers.BeforePatch(View, patch);
            MergePatch.Apply(View, patch);
            PatchedAt = time;
        }

        private void Announce(ValueMap patch)
        {
            var callbacks = _session.Callbacks;
            foreach (var (id, _) in Part(patch, "users"))
            {
                var (old, user) = (_before.TakeFirst(), Users[id]);
                if (old.IsNull && !user.IsNull) callbacks.Emit(UserJoined, id, user);
                if (user.IsNull && !old.IsNull) callbacks.Emit(UserLeft, id, old);
            }
            foreach (var (id, change) in Part(patch, "entities"))
            {
                var (old, entity) = (_before.TakeFirst(), Entities[id]);
                if (!entity.IsNull && !old.IsNull) callbacks.Emit(EntityChanged, id, entity, change);
                else if (!entity.IsNull) callbacks.Emit(EntityAdded, id, entity);
                else if (!old.IsNull) callbacks.Emit(EntityRemoved, id, old);
            }
            _watchers.AfterPatch(View);
            // A patch may be there only for its `ack`.
            if (patch.Count > 0) callbacks.Emit(Changed, patch);
        }

        private void NoteReckoning(ValueMap patches)
        {
            foreach (var (id, patch) in patches)
            {
                if (patch.AsMap() is not { } fields)
                {
                    _reckonedFrom.Remove(id);
                }
                else if (Track.MovesReckoned(fields, RulesOf(Entities[id])["velocity"].AsMap()))
                {
                    _reckonedFrom[id] = PatchedAt;
                }
            }
        }
    }
}
