// Which fields of an entity glide, and the arithmetic on them that interpolation and prediction share.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;

namespace Innkeep
{
    internal sealed class Motion
    {
        public const double SmoothingSeconds = 0.1;
        /// <summary>Stands in for the tick of a room that has none.</summary>
        public const double DefaultTickSeconds = 0.05;
        /// <summary>Bounds each option that is a time.</summary>
        public const double MaxSeconds = 10;

        private const double Turn = 2 * Math.PI;
        /// <summary>After this many time constants, a twentieth is left.</summary>
        private const double FadeConstants = 3;
        private const double Negligible = 1e-6;

        private readonly HashSet<string> _angles;
        private readonly double _snapDistance;

        public Motion(SceneOptions options)
        {
            _angles = new HashSet<string>(options.Angles);
            Fields = options.Fields.Union(options.Angles).ToArray();
            _snapDistance =
                InnkeepException.UpTo(double.PositiveInfinity, nameof(options.SnapDistance), options.SnapDistance);
        }

        /// <summary>The angles too.</summary>
        public string[] Fields { get; }

        /// <summary>What to add to one value to reach another; for an angle, by the short way.</summary>
        public static double Change(bool isAngle, double from, double to) =>
            to - from - (isAngle ? Turn * Math.Floor(((to - from) / Turn) + 0.5) : 0);

        /// <summary>
        /// What is left of an error after some time, if it is to be blended out over <paramref name="seconds"/>.
        /// </summary>
        public static double Fade(double error, double elapsed, double seconds)
        {
            double left = seconds > 0 ? error * Math.Exp(-FadeConstants * elapsed / seconds) : 0;
            return Math.Abs(left) > Negligible ? left : 0;
        }

        public bool IsAngle(string field) => _angles.Contains(field);

        /// <summary>The change between two states of an entity, or 0 unless both have the number.</summary>
        public double ChangeIn(string field, ValueMap from, ValueMap to) =>
            from[field].AsOptional() is { } before && to[field].AsOptional() is { } after
                ? Change(IsAngle(field), before, after)
                : 0;

        /// <summary>Whether nothing may glide between these two states.</summary>
        public bool IsJump(ValueMap from, ValueMap to)
        {
            if (from["teleports"] != to["teleports"]) return true;
            if (double.IsInfinity(_snapDistance)) return false;
            var (x, y, z) = (ChangeIn("x", from, to), ChangeIn("y", from, to), ChangeIn("z", from, to));
            return Math.Sqrt((x * x) + (y * y) + (z * z)) > _snapDistance;
        }
    }
}
