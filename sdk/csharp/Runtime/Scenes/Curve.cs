// One number of one entity over time: a chain of glides, each from wherever the one before had got to.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class Curve
    {
        private readonly bool _isAngle;
        /// <summary>By their start. The first also stands for all earlier times.</summary>
        private readonly Ring<Glide> _glides = new Ring<Glide>();
        private (double Time, double Value, int Run) _drawn = (0, 0, -1);
        /// <summary>How far the drawn value is from the curve, because it was drawn on a wrong guess.</summary>
        private double _error;

        public Curve(string field, bool isAngle) => (Field, _isAngle) = (field, isAngle);

        public string Field { get; }

        /// <summary>A velocity is for dead reckoning, in units a second from that time on.</summary>
        public void Jump(double time, double value, double? velocity) => _glides.Add(new Glide
        {
            Time = time,
            Value = value,
            Velocity = velocity,
            Start = time,
            End = time,
            From = value,
            Run = _glides.Count == 0 ? 0 : _glides.Last.Run + 1,
        });

        public void GlideTo(double time, double value, double? velocity, (double Start, double End) span, double tick)
        {
            var last = _glides.Last;
            double change = Motion.Change(_isAngle, last.ValueAt(span.Start, double.PositiveInfinity), value);
            // A server that is catching up runs whole ticks in no time.
            double pace = change / Math.Max(span.End - span.Start, tick);
            double lastPace = last.End >= span.Start ? last.Pace : 0;
            double steadyPace = Math.Min(Math.Max(pace, Math.Min(lastPace, 0)), Math.Max(lastPace, 0));
            _glides.Add(new Glide
            {
                Time = time,
                Value = value,
                Velocity = velocity,
                Start = span.Start,
                End = span.End,
                From = value - change,
                Run = last.Run,
                Pace = pace,
                SteadyPace = steadyPace,
            });
        }

        /// <summary>The newest value that was told, reckoned up to a time.</summary>
        public double Latest(double time, double? reckonUntil) => _glides.Last.Reckoned(time, reckonUntil);

        /// <summary>
        /// The value for this frame. Where news has changed what was drawn already, the difference fades out.
        /// </summary>
        public double Draw(in Outlook outlook)
        {
            int run = GlideAt(outlook.Time).Run;
            double value = ValueAt(outlook.Time, outlook);
            bool goesOn = _drawn.Run == run && _drawn.Time >= _glides[0].Start && _drawn.Time <= outlook.Time;
            double surprise = goesOn && GlideAt(_drawn.Time).Run == run
                ? Motion.Change(_isAngle, ValueAt(_drawn.Time, outlook), _drawn.Value)
                : 0;
            _error = goesOn ? Motion.Fade(_error + surprise, outlook.Elapsed, Motion.SmoothingSeconds) : 0;
            _drawn = (outlook.Time, value, run);
            return value + _error;
        }

        public void ForgetBefore(double time)
        {
            while (_glides.Count > Track.MaxStates || (_glides.Count > 1 && _glides[1].Start <= time))
            {
                _glides.TakeFirst();
            }
        }

        private ref Glide GlideAt(double time)
        {
            int at = _glides.Count - 1;
            while (at > 0 && _glides[at].Start > time) at--;
            return ref _glides[at];
        }

        private double ValueAt(double time, in Outlook outlook)
        {
            ref var glide = ref GlideAt(time);
            double late = time - glide.End;
            bool mayRunOn = glide.Velocity == null && glide.Time == outlook.Newest && late > 0;
            if (!mayRunOn) return glide.ValueAt(time, outlook.ReckonUntil);
            // Unless a patch is owed, none may ever come to put the guess right, so it is taken back again.
            double most = outlook.IsPatchOwed
                ? outlook.MaxExtrapolation
                : Math.Max(0, (2 * outlook.MaxExtrapolation) - late);
            return glide.Value + (glide.SteadyPace * Math.Min(late, most));
        }

        private struct Glide
        {
            public double Time;
            public double Value;
            public double? Velocity;
            public double Start;
            public double End;
            public double From;
            /// <summary>Glides with no jump between them have the same number.</summary>
            public int Run;
            /// <summary>In units a second: its own pace, and as much of that as the glide before had too.</summary>
            public double Pace;
            public double SteadyPace;

            public readonly double ValueAt(double time, double? reckonUntil)
            {
                if (time >= End || Start == End) return Reckoned(time, reckonUntil);
                if (Velocity != null && reckonUntil == null) return From;
                return From + ((Value - From) * Math.Clamp((time - Start) / (End - Start), 0, 1));
            }

            public readonly double Reckoned(double time, double? until) =>
                Velocity is { } velocity && until is { } last
                    ? Value + (velocity * Math.Max(0, Math.Min(time, last) - Time))
                    : Value;
        }
    }

    /// <summary>What is known and allowed when a frame is drawn.</summary>
    internal struct Outlook
    {
        /// <summary>The room time that is drawn.</summary>
        public double Time;
        public double Elapsed;
        /// <summary>The time of the room's newest patch. Past it, all is guesswork.</summary>
        public double Newest;
        public double MaxExtrapolation;
        /// <summary>
        /// Whether a patch is known to be owed. If not, silence may mean that everything has stopped.
        /// </summary>
        public bool IsPatchOwed;
        /// <summary>The time at which dead reckoning stops, if it is on at all.</summary>
        public double? ReckonUntil;
    }
}
