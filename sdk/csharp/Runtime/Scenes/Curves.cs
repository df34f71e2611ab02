// The curves of one entity that are renewed together: those that are dead-reckoned, or else the others.

#nullable enable

using System;
using System.Collections.Generic;

namespace Innkeep
{
    internal sealed class Curves
    {
        /// <summary>Updates more than this many ticks apart had a pause between them.</summary>
        private const double SteadyTicks = 1.5;
        /// <summary>Under a byte budget, an entity that was silent for longer is taken to have stood still.</summary>
        private const double MaxSparseSeconds = 2;

        private readonly Motion _motion;
        private readonly bool _isReckoned;
        private readonly List<Curve> _curves = new List<Curve>();
        private double _renewedAt = double.NegativeInfinity;
        private double _lastGap = double.PositiveInfinity;

        public Curves(Motion motion, bool isReckoned) => (_motion, _isReckoned) = (motion, isReckoned);

        public void Renew(ValueMap entity, double time, Cadence cadence, bool isJump)
        {
            var span = SpanTo(time, cadence.Tick, cadence.IsSparse && !_isReckoned);
            var axes = cadence.Velocity ?? ValueMap.Empty;
            for (int at = _curves.Count - 1; at >= 0; at--)
            {
                string field = _curves[at].Field;
                if (axes.ContainsKey(field) != _isReckoned || !entity[field].IsNumber) _curves.RemoveAt(at);
            }
            void RenewOne(string field, double? velocity)
            {
                if (entity[field].AsOptional() is not { } value) return;
                var curve = Find(field);
                if (curve != null && !isJump) curve.GlideTo(time, value, velocity, span, cadence.Tick);
                else (curve ?? Add(field)).Jump(time, value, velocity);
            }
            if (_isReckoned)
            {
                foreach (var (axis, speed) in axes) RenewOne(axis, entity[speed.TextOrEmpty()].AsDouble());
                return;
            }
            foreach (string field in _motion.Fields)
            {
                if (!axes.ContainsKey(field)) RenewOne(field, null);
            }
        }

        public void Draw(ValueMap fields, in Outlook outlook)
        {
            foreach (var curve in _curves)
            {
                if (fields[curve.Field].IsNumber) fields[curve.Field] = curve.Draw(outlook);
            }
        }

        public void DrawLatest(ValueMap fields, double time, double? reckonUntil)
        {
            foreach (var curve in _curves) fields[curve.Field] = curve.Latest(time, reckonUntil);
        }

        public void ForgetBefore(double time)
        {
            foreach (var curve in _curves) curve.ForgetBefore(time);
        }

        private Curve? Find(string field)
        {
            foreach (var curve in _curves)
            {
                if (curve.Field == field) return curve;
            }
            return null;
        }

        private Curve Add(string field)
        {
            var curve = new Curve(field, _motion.IsAngle(field));
            _curves.Add(curve);
            return curve;
        }

        /// <summary>When the glide to an update at this time starts and ends.</summary>
        private (double Start, double End) SpanTo(double time, double tick, bool isSparse)
        {
            var (previous, lastGap, gap) = (_renewedAt, _lastGap, time - _renewedAt);
            (_renewedAt, _lastGap) = (time, Math.Max(gap, tick));
            if (gap <= tick * SteadyTicks) return (previous, time);
            double start = time - tick;
            if (!isSparse || gap > MaxSparseSeconds) return (start, time);
            // The gap has been drawn by now, so the glide comes after it, and lasts until the next update is likely.
            return (start, start + Math.Min(gap, 2 * lastGap));
        }
    }

    /// <summary>How an entity's updates come.</summary>
    internal struct Cadence
    {
        public double Tick;
        /// <summary>
        /// Whether a byte budget may hold updates back, so that silence does not mean standing still.
        /// </summary>
        public bool IsSparse;
        /// <summary>If it is dead-reckoned, the field that holds the velocity along each axis.</summary>
        public ValueMap? Velocity;
    }
}
