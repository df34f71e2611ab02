// One stay of one entity in the view: its states over time, and a curve for each field that glides.

#nullable enable

namespace Innkeep
{
    internal sealed class Track
    {
        /// <summary>Bounds the past that is kept, however close together patches come.</summary>
        public const int MaxStates = 4096;

        private static readonly string[] ReckonedKeys = { "x", "y", "z", "owner" };

        private readonly Motion _motion;
        private readonly Ring<(double Time, ValueMap Fields)> _states = new Ring<(double, ValueMap)>();
        private readonly Ring<ValueMap> _spares = new Ring<ValueMap>();
        private readonly ValueMap _before = new ValueMap();
        private readonly ValueMap _after = new ValueMap();
        private readonly Curves _plain;
        private readonly Curves _reckoned;

        /// <summary><paramref name="time"/> is when the entity was where it says.</summary>
        public Track(Motion motion, ValueMap entity, double since, double time, Cadence cadence)
        {
            (_motion, Since) = (motion, since);
            _states.Add((time, ((Value)entity).Clone().AsMap()!));
            (_plain, _reckoned) = (new Curves(motion, isReckoned: false), new Curves(motion, isReckoned: true));
            _plain.Renew(entity, time, cadence, isJump: true);
            _reckoned.Renew(entity, time, cadence, isJump: true);
        }

        public double Since { get; }

        /// <summary>When it left the view.</summary>
        public double Until { get; set; } = double.PositiveInfinity;

        /// <summary>Whether dead reckoning starts again at this patch of an entity.</summary>
        public static bool MovesReckoned(ValueMap patch, ValueMap? velocity)
        {
            if (velocity == null) return false;
            foreach (var axis in velocity)
            {
                if (patch.ContainsKey(axis.Value.TextOrEmpty())) return true;
            }
            return NamesAny(patch, ReckonedKeys, ValueMap.Empty);
        }

        /// <summary>The entity has the patch in it already.</summary>
        public void Change(ValueMap entity, ValueMap patch, double time, Cadence cadence)
        {
            DrawLatest(_before, time, double.PositiveInfinity);
            Note(entity, patch, time);
            DrawLatest(_after, time, double.PositiveInfinity);
            bool isRenewed = MovesReckoned(patch, cadence.Velocity);
            bool isJump = _motion.IsJump(_before, isRenewed ? entity : _after);
            if (isJump || patch.ContainsKey("owner")
                || NamesAny(patch, _motion.Fields, cadence.Velocity ?? ValueMap.Empty))
            {
                _plain.Renew(entity, time, cadence, isJump);
            }
            if (isRenewed || cadence.Velocity == null) _reckoned.Renew(entity, time, cadence, isJump);
        }

        public void Draw(ValueMap fields, in Outlook outlook)
        {
            int at = _states.Count - 1;
            while (at > 0 && _states[at].Time > outlook.Time) at--;
            fields.Mirror(_states[at].Fields);
            _plain.Draw(fields, outlook);
            _reckoned.Draw(fields, outlook);
        }

        /// <summary>As the newest patch has it.</summary>
        public void DrawLatest(ValueMap fields, double time, double? reckonUntil)
        {
            fields.Mirror(_states.Last.Fields);
            _reckoned.DrawLatest(fields, time, reckonUntil);
        }

        public void ForgetBefore(double time)
        {
            while (_states.Count > MaxStates || (_states.Count > 1 && _states[1].Time <= time))
            {
                _spares.Add(_states.TakeFirst().Fields);
            }
            _plain.ForgetBefore(time);
            _reckoned.ForgetBefore(time);
        }

        private static bool NamesAny(ValueMap patch, string[] fields, ValueMap except)
        {
            foreach (string field in fields)
            {
                if (patch.ContainsKey(field) && !except.ContainsKey(field)) return true;
            }
            return false;
        }

        private void Note(ValueMap entity, ValueMap patch, double time)
        {
            var fields = _spares.Count > 0 ? _spares.TakeFirst() : new ValueMap();
            fields.Mirror(_states.Last.Fields);
            foreach (var (key, _) in patch)
            {
                if (entity[key].IsNull) fields.Remove(key);
                else fields[key] = entity[key].Clone();
            }
            _states.Add((time, fields));
        }
    }
}
