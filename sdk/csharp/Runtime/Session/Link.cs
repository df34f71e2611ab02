// One connection as the game's thread sees it: carries frames through the simulated network, and notices silence.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class Link
    {
        private const double BeatMs = 1000;
        private const int BeatsBetweenChecks = 2;
        /// <summary>Past this, frames wait in the connection before their simulated delay begins.</summary>
        private const int MaxDelayedBytes = 8 * 1024 * 1024;

        private readonly ClientOptions _options;
        private readonly Network _network;
        private readonly IConnection _connection;
        private readonly FrameQueue _up = new FrameQueue();
        private readonly FrameQueue _down = new FrameQueue();
        private readonly ByteBuffer _scratch = new ByteBuffer();
        private double _nextBeatAt;
        private int _beats;
        /// <summary>
        /// Silence is counted in beats, one a poll at most, so that a game that was paused gives up no live link.
        /// </summary>
        private int _silentBeats;

        public Link(ClientOptions options, Network network)
        {
            _options = options;
            _network = network;
            _connection = options.Dial!();
            _nextBeatAt = options.Clock() + BeatMs;
        }

        public enum Check
        {
            None,
            Routine,
            /// <summary>Send something that the server answers.</summary>
            Quiet,
        }

        public Transport? Transport => _connection.Transport;

        /// <summary>Why the link is over, once all that came before has been read.</summary>
        public InnkeepException? Loss =>
            _down.IsEmpty && _connection.Failure is { } failure ? Lost("disconnected", failure.Message, failure)
            : _silentBeats > _options.TimeoutSeconds ? Lost("timeout",
                $"the server has been silent for {_options.TimeoutSeconds} seconds", null)
            : null;

        public void NoteLife() => _silentBeats = 0;

        public void Send(ReadOnlySpan<byte> frame)
        {
            double delay = _network.NextDelayMs();
            if (delay == 0 && _up.IsEmpty) _connection.Send(frame);
            else _up.Add(frame, _options.Clock() + delay);
        }

        public bool TryReceive(ByteBuffer frame)
        {
            while (_down.Size < MaxDelayedBytes && _connection.TryReceive(frame))
            {
                double delay = _network.NextDelayMs();
                if (delay == 0 && _down.IsEmpty) return true;
                _down.Add(frame.Span, _options.Clock() + delay);
            }
            if (_down.IsEmpty || _down.FirstTime > _options.Clock()) return false;
            _down.TakeFirst(frame);
            return true;
        }

        public Check Tick()
        {
            double now = _options.Clock();
            SendDue(now);
            if (now < _nextBeatAt) return Check.None;
            _nextBeatAt = now + BeatMs;
            _beats++;
            if (++_silentBeats % BeatsBetweenChecks == 0) return Check.Quiet;
            return _silentBeats == 1 && _beats % BeatsBetweenChecks == 0 ? Check.Routine : Check.None;
        }

        public void Close(bool isOrderly)
        {
            if (isOrderly) SendDue(double.PositiveInfinity);
            _connection.Close(isOrderly);
        }

        private void SendDue(double now)
        {
            while (!_up.IsEmpty && _up.FirstTime <= now)
            {
                _up.TakeFirst(_scratch);
                _connection.Send(_scratch.Span);
            }
        }

        private InnkeepException Lost(string code, string message, Exception? cause) => Transport != null
            ? new InnkeepException(code, message, cause)
            : new InnkeepException("connection_failed", $"cannot connect to {_options.Url}: {message}", cause);
    }
}
