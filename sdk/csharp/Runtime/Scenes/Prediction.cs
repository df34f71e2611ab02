// One's own entity, ahead of the server: its last acknowledged state, with the later inputs replayed on it.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class Prediction
    {
        private const int MaxPending = 512;
        /// <summary>Two languages' floating point may differ by this much and still agree.</summary>
        private const double Rounding = 1e-6;
        /// <summary>
        /// A position with no declared precision may come as a 32-bit float. This share of it is over one step of
        /// those.
        /// </summary>
        private const double SinglePrecision = 1.0 / (1 << 22);

        private readonly Motion _motion;
        private readonly PredictStep _step;
        private readonly SceneStats _stats;
        private readonly Ring<SentInput> _pending = new Ring<SentInput>();
        private readonly Ring<SentInput> _spares = new Ring<SentInput>();
        /// <summary>What the server should say of the entity, as of the last acknowledged input.</summary>
        private readonly Snapshot _expected = new Snapshot();
        /// <summary>After every input.</summary>
        private readonly Snapshot _current = new Snapshot();
        /// <summary>The game's step gets only these, so nothing that it does to them can reach a kept state.</summary>
        private readonly Snapshot _scratch = new Snapshot();
        private readonly Snapshot _scratchInput = new Snapshot();
        private readonly ValueMap _precision = new ValueMap();
        /// <summary>For each field that glides: how far the last step took it, and how far it is drawn off.</summary>
        private readonly double[] _stride;
        private readonly double[] _error;

        public Prediction(Motion motion, PredictStep step, SceneStats stats)
        {
            (_motion, _step, _stats) = (motion, step, stats);
            (_stride, _error) = (new double[motion.Fields.Length], new double[motion.Fields.Length]);
        }

        public bool HasEntity => _current.Map != null;

        /// <summary>Takes an input that was just sent.</summary>
        public void Apply(long seq, ValueMap input, double dt)
        {
            if (_pending.Count == MaxPending) _spares.Add(_pending.TakeFirst());
            var pending = _spares.Count > 0 ? _spares.TakeFirst() : new SentInput();
            pending.Seq = seq;
            pending.Input.Take(input);
            pending.State.Take(null);
            _pending.Add(pending);
            _stats.PendingInputs = _pending.Count;
            if (_current.Map is not { } before) return;
            var after = Run(before, pending, dt);
            for (int at = 0; at < _stride.Length; at++)
            {
                _stride[at] = _motion.ChangeIn(_motion.Fields[at], before, after);
            }
            if (_motion.IsJump(before, after)) Snap();
            _current.Take(after);
        }

        /// <summary>A tick has passed with no input.</summary>
        public void Rest() => Array.Clear(_stride, 0, _stride.Length);

        public void Acknowledge(long ack)
        {
            while (_pending.Count > 0 && _pending[0].Seq <= ack)
            {
                _expected.Take(_pending[0].State.Map);
                _spares.Add(_pending.TakeFirst());
            }
            _stats.PendingInputs = _pending.Count;
        }

        /// <summary>Starts again from what the server says, which is as of the last acknowledged input.</summary>
        public void Reconcile(ValueMap told, ValueMap declared, double dt)
        {
            FindPrecision(told, declared);
            if (_expected.Map is { } expected && expected["teleports"] == told["teleports"]) Judge(expected, told);
            var after = _expected.Take(Refine(told))!;
            for (int at = 0; at < _pending.Count; at++) after = Run(after, _pending[at], dt);

            var before = _current.Map;
            for (int at = 0; before != null && at < _error.Length; at++)
            {
                _error[at] += _motion.ChangeIn(_motion.Fields[at], after, before);
            }
            if (before == null || _motion.IsJump(before, after)) Snap();
            _current.Take(after);
        }

        /// <summary>Forgets the entity. The inputs stay, since the server will run them on the next one.</summary>
        public void Release()
        {
            _expected.Take(null);
            _current.Take(null);
            for (int at = 0; at < _pending.Count; at++) _pending[at].State.Take(null);
        }

        /// <summary>Forgets the inputs too.</summary>
        public void Restart()
        {
            Release();
            Acknowledge(long.MaxValue);
        }

        /// <summary>The entity, <paramref name="phase"/> of the way through the last step.</summary>
        public void Draw(ValueMap fields, double phase, double elapsed, double smoothing)
        {
            fields.Mirror(_current.Map!);
            for (int at = 0; at < _error.Length; at++)
            {
                string field = _motion.Fields[at];
                _error[at] = Motion.Fade(_error[at], elapsed, smoothing);
                if (fields[field].AsOptional() is { } value)
                {
                    fields[field] = value - (_stride[at] * (1 - phase)) + _error[at];
                }
            }
        }

        private ValueMap Run(ValueMap before, SentInput pending, double dt)
        {
            var state = _scratch.Take(before)!;
            _step(state, _scratchInput.Take(pending.Input.Map)!, dt);
            return pending.State.Take(state)!;
        }

        private void FindPrecision(ValueMap told, ValueMap declared)
        {
            _precision.Mirror(declared);
            foreach (string field in _motion.Fields)
            {
                if (!declared.ContainsKey(field) && told[field].AsOptional() is { } value && (float)value == value)
                {
                    _precision[field] = Math.Abs(value) * SinglePrecision;
                }
            }
        }

        private void Judge(ValueMap expected, ValueMap told)
        {
            double squares = 0;
            foreach (string field in _motion.Fields)
            {
                double miss = Math.Abs(_motion.ChangeIn(field, expected, told));
                // Half is the rounding of this state, and half that of the state that the prediction started from.
                if (miss > _precision[field].AsDouble() + Rounding) squares += miss * miss;
            }
            if (squares == 0) return;
            _stats.Corrections++;
            _stats.LastCorrection = Math.Sqrt(squares);
            _stats.LargestCorrection = Math.Max(_stats.LargestCorrection, _stats.LastCorrection);
        }

        /// <summary>
        /// A rounded number stands for a range. Where the prediction agrees, it is the better guess within that.
        /// </summary>
        private ValueMap Refine(ValueMap told)
        {
            var state = _scratch.Take(told)!;
            foreach (var (field, step) in _precision)
            {
                double unit = step.AsDouble();
                if (told[field].AsOptional() is not { } value || _expected.Map?[field].AsOptional() is not { } guess)
                {
                    continue;
                }
                if (Math.Abs(guess - value) <= unit + Rounding)
                {
                    state[field] = Math.Min(Math.Max(guess, value - (unit / 2)), value + (unit / 2));
                }
            }
            return state;
        }

        private void Snap()
        {
            Rest();
            Array.Clear(_error, 0, _error.Length);
        }

        private sealed class SentInput
        {
            public long Seq { get; set; }
            public Snapshot Input { get; } = new Snapshot();
            /// <summary>After it, if there was an entity to predict.</summary>
            public Snapshot State { get; } = new Snapshot();
        }
    }
}
