// Drives a player: samples and sends inputs at the tick rate, and keeps the prediction on the right entity.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class Pilot
    {
        private readonly Room _room;
        private readonly string? _kind;
        private readonly Action<ValueMap> _sample;
        private readonly Func<long?> _sendInput;
        private readonly double _smoothing;
        private readonly Prediction _prediction;
        private readonly Pacing _pacing;
        private readonly ValueMap _input = new ValueMap();
        /// <summary>
        /// Whether the view has news for the prediction. The game's code runs only in an update, so it waits for that.
        /// </summary>
        private bool _isStale = true;

        public Pilot(Room room, Motion motion, PredictOptions options, SceneStats stats)
        {
            if (options.Input == null || options.Step == null)
            {
                throw new InnkeepException("bad_request", "`Predict` needs `Input` and `Step`");
            }
            (_room, _kind, _sample) = (room, options.Kind, options.Input);
            _sendInput = SendInput;
            _smoothing = InnkeepException.UpTo(Motion.MaxSeconds, nameof(options.Smoothing), options.Smoothing);
            _prediction = new Prediction(motion, options.Step, stats);
            _pacing = new Pacing(room);
        }

        /// <summary>Of one's own entity.</summary>
        public string? Id { get; private set; }

        public bool IsPredicting => _prediction.HasEntity;

        public void Note(ValueMap patches, long? ack)
        {
            _isStale |= ack != null || Id == null || patches.ContainsKey(Id);
            if (ack is not { } seq) return;
            _prediction.Acknowledge(seq);
            _pacing.Acknowledge(seq);
        }

        public void NoteRules() => _isStale = true;

        public void NoteResume() => _pacing.Restart();

        /// <summary>The server has forgotten every input.</summary>
        public void Restart()
        {
            _pacing.Restart();
            _prediction.Restart();
            _isStale = true;
        }

        public void Advance(double elapsed, bool mayPredict)
        {
            if (_isStale || !mayPredict) Reconcile(mayPredict);
            _pacing.Advance(elapsed, _sendInput);
        }

        public void Draw(ValueMap fields, double elapsed, bool isSmoothing) =>
            _prediction.Draw(fields, _pacing.Phase, elapsed, isSmoothing ? _smoothing : 0);

        private void Reconcile(bool mayPredict)
        {
            string? id = FindMine();
            if (id != Id || !mayPredict) _prediction.Release();
            (Id, _isStale) = (id, !mayPredict);
            if (!mayPredict || id == null) return;
            var entity = _room.Entities[id];
            _prediction.Reconcile(entity.AsMap()!, _room.RulesOf(entity)["precision"].AsMap() ?? ValueMap.Empty,
                _pacing.Tick);
        }

        private long? SendInput()
        {
            _prediction.Rest();
            if (_room.DroppedAt != null) return null;
            _input.Clear();
            _sample(_input);
            long? sent = _room.SendInput(_input);
            if (sent is { } seq) _prediction.Apply(seq, _input, _pacing.Tick);
            return sent;
        }

        private string? FindMine()
        {
            if (Id != null && IsMine(_room.Entities[Id])) return Id;
            foreach (var (id, entity) in _room.Entities)
            {
                if (IsMine(entity)) return id;
            }
            return null;
        }

        private bool IsMine(Value entity) =>
            entity["owner"] == _room.UserId
                && (_kind == null ? entity["x"].IsNumber && entity["y"].IsNumber : entity["kind"] == _kind);
    }
}
