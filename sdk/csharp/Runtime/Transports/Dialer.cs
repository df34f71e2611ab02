// Finds a transport that works. Each starts when the one before has failed or is slow, and the first to open is kept.

#nullable enable

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Innkeep
{
    internal sealed class Dialer : IConnection
    {
        private const double PatienceMs = 1000;

        private readonly Endpoint _endpoint;
        private readonly Func<double> _clock;
        private readonly bool _isForced;
        private readonly List<Transport> _untried;
        private readonly List<IConnection> _attempts = new List<IConnection>();
        private readonly Discovery? _discovery;
        private IConnection? _chosen;
        private Exception? _lastFailure;
        private double _waitingSince;

        public Dialer(Endpoint endpoint, IReadOnlyList<Transport>? transports, Func<double> clock)
        {
            _endpoint = endpoint;
            _clock = clock;
            _isForced = transports != null;
            _untried = (transports ?? new[] { Innkeep.Transport.Tcp, Innkeep.Transport.WebSocket }).Distinct().ToList();
            _waitingSince = clock();
            if (_untried.Contains(Innkeep.Transport.Tcp)) _discovery = new Discovery(endpoint);
        }

        public Transport? Transport => _chosen?.Transport;

        public Exception? Failure =>
            _chosen != null ? _chosen.Failure : _untried.Count + _attempts.Count == 0 ? _lastFailure : null;

        public bool TryReceive(ByteBuffer frame)
        {
            if (_chosen != null) return _chosen.TryReceive(frame);
            ReviewAttempts();
            if (_chosen == null) StartNext();
            return false;
        }

        public void Send(ReadOnlySpan<byte> frame) => _chosen?.Send(frame);

        public void Close(bool isOrderly)
        {
            CancelAttempts();
            _chosen?.Close(isOrderly);
        }

        private void ReviewAttempts()
        {
            for (int at = 0; at < _attempts.Count; at++)
            {
                var attempt = _attempts[at];
                if (attempt.Failure is { } failure)
                {
                    _lastFailure = failure;
                    _attempts.RemoveAt(at--);
                }
                else if (attempt.Transport != null)
                {
                    _chosen = attempt;
                    _attempts.RemoveAt(at);
                    CancelAttempts();
                }
            }
        }

        private void StartNext()
        {
            bool isOverdue = _clock() - _waitingSince >= PatienceMs;
            if (_untried.Count == 0 || (_attempts.Count > 0 && !isOverdue)) return;
            // TCP has no port until the discovery gives one. If that is late, TCP keeps its turn for afterwards.
            int next = _untried[0] == Innkeep.Transport.Tcp && !_discovery!.IsDone ? 1 : 0;
            if (next == _untried.Count || (next > 0 && !isOverdue)) return;
            var transport = _untried[next];
            _untried.RemoveAt(next);
            if (transport == Innkeep.Transport.WebSocket)
            {
                _attempts.Add(new SocketConnection(_endpoint, new WebSocketFraming()));
            }
            else if (TcpEndpoint() is { } tcp)
            {
                _attempts.Add(new SocketConnection(tcp, new TcpFraming()));
            }
            else
            {
                _lastFailure ??= _discovery!.Failure ?? new IOException("the server offers no TCP");
            }
            _waitingSince = _clock();
        }

        private Endpoint? TcpEndpoint()
        {
            var offered = _endpoint.Offered(_discovery!.Offers["tcp"]);
            // Behind a proxy that ends TLS, TCP would carry in the clear what the address promised to hide.
            bool isWeaker = _endpoint.HasTls && offered?.HasTls == false;
            return isWeaker && !_isForced ? null : offered;
        }

        private void CancelAttempts()
        {
            _discovery?.Cancel();
            foreach (var attempt in _attempts) attempt.Close(isOrderly: false);
            _attempts.Clear();
        }
    }
}
