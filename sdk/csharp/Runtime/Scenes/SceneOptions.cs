// How a scene draws, and what it predicts.

#nullable enable

using System;
using System.Collections.Generic;

namespace Innkeep
{
    public sealed class SceneOptions
    {
        /// <summary>The numeric fields that glide. The others change in a step.</summary>
        public IReadOnlyList<string> Fields { get; set; } = new[] { "x", "y", "z" };
        /// <summary>Fields in radians, which glide the short way round.</summary>
        public IReadOnlyList<string> Angles { get; set; } = Array.Empty<string>();
        /// <summary>
        /// How many seconds in the past others are drawn. The default is two ticks, or 0.1 without ticks.
        /// </summary>
        public double? Delay { get; set; }
        /// <summary>For how many seconds an entity runs on when patches are late.</summary>
        public double MaxExtrapolation { get; set; } = 0.1;
        /// <summary>A longer move or correction is a jump. A change of `teleports` always is.</summary>
        public double SnapDistance { get; set; } = double.PositiveInfinity;
        public PredictOptions? Predict { get; set; }
    }

    /// <summary>
    /// Changes the entity as `on_input` does. An input is replayed many times, so this must do nothing else.
    /// </summary>
    public delegate void PredictStep(ValueMap entity, ValueMap input, double dt);

    public sealed class PredictOptions
    {
        /// <summary>The kind of one's own entity. Without it, the first owned entity that has `x` and `y`.</summary>
        public string? Kind { get; set; }
        /// <summary>Called once a tick, to fill an empty map for the script's `on_input`.</summary>
        public Action<ValueMap>? Input { get; set; }
        public PredictStep? Step { get; set; }
        /// <summary>Over how many seconds a correction is blended out.</summary>
        public double Smoothing { get; set; } = Motion.SmoothingSeconds;
    }

    public sealed class SceneStats
    {
        /// <summary>How often the server has disagreed with the prediction.</summary>
        public int Corrections { get; internal set; }
        /// <summary>In the units of the fields.</summary>
        public double LastCorrection { get; internal set; }
        public double LargestCorrection { get; internal set; }
        /// <summary>Inputs that are sent and not yet acknowledged.</summary>
        public int PendingInputs { get; internal set; }
    }
}
