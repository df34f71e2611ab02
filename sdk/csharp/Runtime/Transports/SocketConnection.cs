// One socket, with a thread that reads and one that writes. They meet the game's thread only at the queues here.
// Blocking calls make no garbage, and heartbeats are answered even while the game does not poll.

#nullable enable

using System;
using System.IO;
using System.Threading;

namespace Innkeep
{
    internal sealed class SocketConnection : IConnection
    {
        /// <summary>Past this, nothing is read until the game has polled.</summary>
        private const int MaxUnreadBytes = 8 * 1024 * 1024;
        /// <summary>Past this, the connection has failed.</summary>
        private const int MaxUnsentBytes = 16 * 1024 * 1024;
        /// <summary>
        /// A game that is further behind answers marks itself, as it gets to them, and so is sent less media.
        /// </summary>
        private const double KeepingUpMs = 100;
        /// <summary>How long the server has to close in its turn. Closing first could lose the last frames.</summary>
        private const int LingerMs = 2000;

        private readonly object _gate = new object();
        private readonly SocketOpener _socket = new SocketOpener();
        private readonly Framing _framing;
        private readonly FrameQueue _unread = new FrameQueue();
        private readonly Thread _reader;
        private ByteBuffer _unsent = new ByteBuffer();
        private ByteBuffer _unsentSide = new ByteBuffer();
        private volatile bool _isOpen;
        private bool _isClosing;
        private Exception? _failure;

        public SocketConnection(Endpoint endpoint, Framing framing)
        {
            _framing = framing;
            _reader = NewThread("Innkeep reader", () => Read(endpoint));
            _reader.Start();
        }

        public Transport? Transport => _isOpen ? _framing.Transport : (Transport?)null;

        public Exception? Failure
        {
            get
            {
                lock (_gate) return _unread.IsEmpty ? _failure : null;
            }
        }

        private bool IsOver => _isClosing || _failure != null;

        public bool TryReceive(ByteBuffer frame)
        {
            lock (_gate)
            {
                if (_unread.IsEmpty) return false;
                if (_unread.Size >= MaxUnreadBytes) Monitor.PulseAll(_gate);
                _unread.TakeFirst(frame);
                return true;
            }
        }

        public void Send(ReadOnlySpan<byte> frame)
        {
            lock (_gate)
            {
                if (IsOver) return;
                _framing.Wrap(frame, SideFrame.Is(frame) ? _unsentSide : _unsent);
                WakeWriter();
            }
        }

        public void Close(bool isOrderly)
        {
            lock (_gate)
            {
                if (isOrderly && _isOpen && !IsOver)
                {
                    _framing.WrapGoodbye(_unsent);
                    _unsentSide.Clear();
                    _isClosing = true;
                    WakeWriter();
                    return;
                }
            }
            Fail(new OperationCanceledException());
        }

        private Thread NewThread(string name, Action work)
        {
            void Run()
            {
                try
                {
                    work();
                }
                catch (Exception error)
                {
                    Fail(error);
                }
            }
            return new Thread(Run) { Name = name, IsBackground = true };
        }

        private void Read(Endpoint endpoint)
        {
            using var output = _socket.Open(endpoint);
            var input = new BufferedStream(output, 16 * 1024);
            _framing.Greet(input, output, endpoint);
            _isOpen = true;
            NewThread("Innkeep writer", () => Write(output)).Start();

            var (frame, answer, names) = (new ByteBuffer(), new ByteBuffer(), new Names());
            while (true)
            {
                if (!_framing.Read(input, frame))
                {
                    AnswerHeartbeat();
                }
                else if (SideFrame.Read(frame.Span, names, out var mark) == SideKind.Mark && IsGameKeepingUp())
                {
                    Send(SideFrame.Write(answer, SideKind.MarkAnswer, mark));
                }
                else
                {
                    Deliver(frame);
                }
            }
        }

        private void AnswerHeartbeat()
        {
            lock (_gate)
            {
                if (IsOver) return;
                _framing.WrapAnswer(_unsent);
                WakeWriter();
            }
        }

        private bool IsGameKeepingUp()
        {
            lock (_gate) return _unread.IsEmpty || SystemClock.NowMs() - _unread.FirstTime < KeepingUpMs;
        }

        private void Deliver(ByteBuffer frame)
        {
            lock (_gate)
            {
                while (_unread.Size >= MaxUnreadBytes && !IsOver) Monitor.Wait(_gate);
                if (!IsOver) _unread.Add(frame.Span, SystemClock.NowMs());
            }
        }

        private void Write(Stream output)
        {
            var bytes = new ByteBuffer();
            try
            {
                while (TakeUnsent(ref bytes)) output.Write(bytes.Bytes, 0, bytes.Length);
            }
            finally
            {
                // After a failed write too: the server's last frames say why it closed.
                _reader.Join(LingerMs);
            }
            _socket.Close();
        }

        private bool TakeUnsent(ref ByteBuffer bytes)
        {
            bytes.Clear();
            lock (_gate)
            {
                while (_unsent.Length + _unsentSide.Length == 0 && !IsOver) Monitor.Wait(_gate);
                if (_unsent.Length > 0) (bytes, _unsent) = (_unsent, bytes);
                else (bytes, _unsentSide) = (_unsentSide, bytes);
                return bytes.Length > 0 && _failure == null;
            }
        }

        private void WakeWriter()
        {
            if (_unsent.Length + _unsentSide.Length > MaxUnsentBytes)
            {
                Fail(new IOException("the server does not read what is sent"));
            }
            Monitor.PulseAll(_gate);
        }

        private void Fail(Exception error)
        {
            lock (_gate)
            {
                _failure ??= error;
                Monitor.PulseAll(_gate);
            }
            _socket.Close();
        }
    }
}
