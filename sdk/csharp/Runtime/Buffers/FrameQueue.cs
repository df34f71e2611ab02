// Frames that wait, each with a time, end to end in one buffer.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class FrameQueue
    {
        /// <summary>What each frame counts for beside its bytes, so that empty ones cannot pile up.</summary>
        private const int Overhead = 16;

        private readonly ByteBuffer _bytes = new ByteBuffer();
        private readonly Ring<(int Length, double Time)> _frames = new Ring<(int, double)>();
        private int _start;

        public bool IsEmpty => _frames.Count == 0;

        public int Size => _bytes.Length - _start + (_frames.Count * Overhead);

        public double FirstTime => _frames[0].Time;

        public void Add(ReadOnlySpan<byte> frame, double time)
        {
            _bytes.Add(frame);
            _frames.Add((frame.Length, time));
        }

        public void TakeFirst(ByteBuffer frame)
        {
            int length = _frames.TakeFirst().Length;
            frame.Clear();
            frame.Add(_bytes.Span.Slice(_start, length));
            _start += length;
            if (_start < _bytes.Length / 2) return;
            if (IsEmpty) _bytes.Clear();
            else _bytes.DropFirst(_start);
            _start = 0;
        }
    }
}
