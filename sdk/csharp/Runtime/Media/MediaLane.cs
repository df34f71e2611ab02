// The media that goes up one link. Marks behind it tell when the link is not keeping up, and frames are then dropped.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class MediaLane
    {
        private const double MarkEveryMs = 100;
        /// <summary>A mark is overdue this long after a round trip.</summary>
        private const double GraceMs = 200;
        private const int MaxUnansweredBytes = 256 * 1024;

        private readonly Link _link;
        private readonly RoundTrip _roundTrip;
        private readonly Func<double> _clock;
        private readonly ByteBuffer _mark = new ByteBuffer();
        private readonly Ring<(long Number, double SentAt, long SentBytes)> _marks = new Ring<(long, double, long)>();
        private long _lastMark;
        private double _markedAt = double.NegativeInfinity;
        private long _sentBytes;
        private long _markedBytes;
        private long _answeredBytes;

        public MediaLane(Link link, RoundTrip roundTrip, Func<double> clock) =>
            (_link, _roundTrip, _clock) = (link, roundTrip, clock);

        public bool TrySend(ReadOnlySpan<byte> frame)
        {
            bool isOverdue = _marks.Count > 0 && _clock() - _marks[0].SentAt > _roundTrip.Ms + GraceMs;
            if (isOverdue || _sentBytes - _answeredBytes >= MaxUnansweredBytes) return false;
            _link.Send(frame);
            _sentBytes += frame.Length;
            return true;
        }

        public void Tick()
        {
            if (_markedBytes == _sentBytes || _clock() - _markedAt < MarkEveryMs) return;
            (_markedAt, _markedBytes) = (_clock(), _sentBytes);
            _marks.Add((++_lastMark, _markedAt, _sentBytes));
            _link.Send(SideFrame.Write(_mark, SideKind.Mark, _lastMark));
        }

        public void NoteAnswer(long number)
        {
            while (_marks.Count > 0 && _marks[0].Number <= number) _answeredBytes = _marks.TakeFirst().SentBytes;
        }
    }
}
