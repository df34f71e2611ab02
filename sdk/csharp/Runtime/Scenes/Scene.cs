// Puts a frame together: moves the drawn time on, and takes each entity from the timeline or the prediction.

#nullable enable

using System;
using System.Collections.Generic;

namespace Innkeep
{
    /// <summary>A room's entities as they should be drawn: one's own predicted, and the others interpolated.</summary>
    public sealed class Scene
    {
        private const double DelayTicks = 2;
        /// <summary>
        /// The drawn time closes on where it should be at this pace, by running up to half fast or slow.
        /// </summary>
        private const double SlewSeconds = 0.25;
        private const double MaxSlew = 0.5;
        /// <summary>Any farther off, and it jumps. The timeline reaches this far behind the delay.</summary>
        private const double MaxDriftSeconds = 1;

        private readonly Room _room;
        private readonly Callbacks _callbacks;
        private readonly Timeline _timeline;
        private readonly Pilot? _pilot;
        private readonly double _maxExtrapolation;
        private readonly Dictionary<string, SceneEntity> _entities = new Dictionary<string, SceneEntity>();
        private readonly Ring<SceneEntity> _added = new Ring<SceneEntity>();
        private readonly Ring<SceneEntity> _removed = new Ring<SceneEntity>();
        private double? _delay;
        /// <summary>The drawn time while interpolation is on. It runs while that is off too.</summary>
        private double _delayedTime;
        private double? _updatedAt;
        private double _sweptAt = double.NegativeInfinity;
        private long _frame;
        private bool _isStopped;

        internal Scene(Room room, SceneOptions options, Callbacks callbacks)
        {
            var motion = new Motion(options);
            (_room, _callbacks) = (room, callbacks);
            _maxExtrapolation =
                InnkeepException.UpTo(Motion.MaxSeconds, nameof(options.MaxExtrapolation), options.MaxExtrapolation);
            if (options.Delay is { } delay) Delay = delay;
            if (options.Predict is { } predict) _pilot = new Pilot(room, motion, predict, Stats);
            _timeline = new Timeline(room, motion);
            Time = _delayedTime = room.Time - Delay;
        }

        /// <summary>From an update, when an entity is first drawn. The first update adds all there are.</summary>
        public event Action<SceneEntity>? Added;
        public event Action<SceneEntity>? Removed;

        /// <summary>As of the last update. Going through them makes no garbage.</summary>
        public Dictionary<string, SceneEntity>.ValueCollection Entities => _entities.Values;
        /// <summary>One's own entity among them. Needs <see cref="SceneOptions.Predict"/>.</summary>
        public SceneEntity? Me => MyId is { } id ? Find(id) : null;
        public string? MyId => _pilot?.Id;
        /// <summary>
        /// The room time at which others are drawn. Inputs and calls tell it to the server, for `room:rewind`.
        /// </summary>
        public double Time { get; private set; }
        public SceneStats Stats { get; } = new SceneStats();
        /// <summary>Off, others are drawn as the newest patch has them.</summary>
        public bool Interpolation { get; set; } = true;
        /// <summary>Off, nothing runs on when patches are late, and nothing is dead-reckoned.</summary>
        public bool Extrapolation { get; set; } = true;
        /// <summary>Off, inputs are still sent, and one's own entity is drawn like the others.</summary>
        public bool Prediction { get; set; } = true;
        /// <summary>Off, corrections snap.</summary>
        public bool Smoothing { get; set; } = true;

        /// <summary>In seconds.</summary>
        public double Delay
        {
            get => _delay ?? (DelayTicks * (_room.Tick ?? Motion.DefaultTickSeconds));
            set => _delay = InnkeepException.UpTo(Motion.MaxSeconds, nameof(Delay), value);
        }

        /// <summary>The room time that the player is looking at, if any.</summary>
        internal long? SeenMs =>
            _isStopped || _updatedAt == null
                ? (long?)null
                : (long)Math.Clamp(Math.Round(Time * 1000), 0, Value.MaxInteger);

        public SceneEntity? Find(string id) => _entities.TryGetValue(id, out var entity) ? entity : null;

        /// <summary>
        /// Call it once a frame, after the client's poll and before drawing. It also sends the inputs that are due.
        /// </summary>
        public void Update()
        {
            if (_isStopped) return;
            double now = _room.LocalSeconds;
            double elapsed = now - (_updatedAt ?? now);
            if (_updatedAt == null)
            {
                _delayedTime = double.NegativeInfinity;
                MoveTime(0);
            }
            _updatedAt = now;

            // Inputs go first: they answer to the frame that is on the screen, and carry its time.
            string? oldId = _pilot?.Id;
            _pilot?.Advance(elapsed, Prediction);
            if (Prediction && oldId != null && oldId != _pilot!.Id) _timeline.Forget(oldId);
            MoveTime(elapsed);
            Compose(elapsed);
            Announce();
        }

        /// <summary>From now on an update does nothing. The end of the seat does this too.</summary>
        public void Stop() => _isStopped = true;

        internal void NotePatch(double time, ValueMap patches, long? ack)
        {
            if (_isStopped) return;
            double horizon = time - Delay - MaxDriftSeconds;
            _timeline.Note(patches, time, horizon);
            _pilot?.Note(patches, ack);
            // Here and not in an update, which a game may go long without.
            if (time - _sweptAt < MaxDriftSeconds) return;
            _sweptAt = time;
            _timeline.Sweep(horizon);
        }

        internal void NoteRules() => _pilot?.NoteRules();

        internal void NoteResume() => _pilot?.NoteResume();

        /// <summary>The room has a whole new view, perhaps of an earlier time.</summary>
        internal void Restart()
        {
            if (_isStopped) return;
            _timeline.Restart();
            _pilot?.Restart();
            _sweptAt = _delayedTime = double.NegativeInfinity;
        }

        private void MoveTime(double elapsed)
        {
            double time = _room.Time;
            double goal = time - Delay;
            double drift = goal - (_delayedTime + elapsed);
            double slew =
                Math.Min(Math.Max(drift * Math.Min(elapsed / SlewSeconds, 1), -elapsed * MaxSlew), elapsed * MaxSlew);
            _delayedTime = Math.Abs(drift) > MaxDriftSeconds ? goal : _delayedTime + elapsed + slew;
            Time = Interpolation ? _delayedTime : Math.Max(_room.PatchedAt, time - (_room.Tick ?? 0));
        }

        private void Compose(double elapsed)
        {
            var outlook = new Outlook
            {
                Time = Time,
                Elapsed = elapsed,
                Newest = _room.PatchedAt,
                MaxExtrapolation = Extrapolation ? _maxExtrapolation : 0,
                IsPatchOwed = Stats.PendingInputs > 0,
                ReckonUntil = Extrapolation ? _room.DroppedAt ?? double.PositiveInfinity : (double?)null,
            };
            _frame++;
            string? predicted = _pilot?.IsPredicting == true ? _pilot.Id : null;
            foreach (var (id, stays) in _timeline.Stays)
            {
                if (id == predicted || Timeline.StayAt(stays, Interpolation ? Time : outlook.Newest) is not { } track)
                {
                    continue;
                }
                if (Interpolation) track.Draw(Figure(id, track.Since), outlook);
                else track.DrawLatest(Figure(id, track.Since), _room.Time, outlook.ReckonUntil);
            }
            if (predicted != null) _pilot!.Draw(Figure(predicted, null), elapsed, Smoothing);
        }

        /// <summary>Puts an entity in this frame, and gives the map to draw it into.</summary>
        private ValueMap Figure(string id, double? since)
        {
            var entity = Find(id);
            // After a restart, the timeline does not know since when an entity has been there.
            if (entity == null || (entity.Since != null && since > double.NegativeInfinity && entity.Since != since))
            {
                if (entity != null) _removed.Add(entity);
                _added.Add(_entities[id] = entity = new SceneEntity(id));
            }
            (entity.Since, entity.Frame) = (since, _frame);
            return entity.Fields;
        }

        /// <summary>Listeners run only once the entities are the whole frame.</summary>
        private void Announce()
        {
            int replaced = _removed.Count;
            foreach (var entity in Entities)
            {
                if (entity.Frame != _frame) _removed.Add(entity);
            }
            for (int at = replaced; at < _removed.Count; at++) _entities.Remove(_removed[at].Id);
            while (_removed.Count > 0) _callbacks.Emit(Removed, _removed.TakeFirst());
            while (_added.Count > 0) _callbacks.Emit(Added, _added.TakeFirst());
        }
    }
}
