// Opens one blocking socket, with TLS if that is wanted. Any thread can close it, at any stage.

#nullable enable

using System;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;

namespace Innkeep
{
    [System.Diagnostics.CodeAnalysis.SuppressMessage("Design", "CA1001", Justification = "Close disposes of it.")]
    internal sealed class SocketOpener
    {
        private const int SendTimeoutMs = 30_000;

        private readonly object _gate = new object();
        private Socket? _socket;
        private bool _isClosed;

        public Stream Open(Endpoint endpoint)
        {
            var plain = new NetworkStream(Connect(endpoint));
            if (!endpoint.HasTls) return plain;
            var secure = new SslStream(plain, false, endpoint.Validation);
            secure.AuthenticateAsClient(endpoint.Host);
            return secure;
        }

        public void Close()
        {
            lock (_gate)
            {
                _isClosed = true;
                _socket?.Dispose();
            }
        }

        private Socket Connect(Endpoint endpoint)
        {
            var addresses = IPAddress.TryParse(endpoint.Host, out var literal)
                ? new[] { literal }
                : Dns.GetHostAddresses(endpoint.Host);
            var failure = new SocketException((int)SocketError.HostNotFound);
            // IPv4 first: where IPv6 is broken it is often silent, while a network without IPv4 says so at once.
            foreach (var address in addresses.OrderBy(address => address.AddressFamily != AddressFamily.InterNetwork))
            {
                try
                {
                    var socket = NextSocket(address.AddressFamily);
                    socket.Connect(address, endpoint.Port);
                    return socket;
                }
                catch (SocketException error)
                {
                    failure = error;
                }
            }
            throw failure;
        }

        private Socket NextSocket(AddressFamily family)
        {
            lock (_gate)
            {
                if (_isClosed) throw new OperationCanceledException();
                _socket?.Dispose();
                return _socket = new Socket(family, SocketType.Stream, ProtocolType.Tcp)
                {
                    NoDelay = true,
                    SendTimeout = SendTimeoutMs,
                };
            }
        }
    }
}
