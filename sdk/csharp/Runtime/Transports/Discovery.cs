// Asks the game's HTTP address which transports it offers, on a thread of its own.

#nullable enable

using System;
using System.IO;
using System.Threading;

namespace Innkeep
{
    internal sealed class Discovery
    {
        private readonly SocketOpener _socket = new SocketOpener();
        private volatile bool _isDone;

        public Discovery(Endpoint endpoint) =>
            new Thread(() => Ask(endpoint)) { Name = "Innkeep discovery", IsBackground = true }.Start();

        /// <summary>From then on, it has either offers or a failure.</summary>
        public bool IsDone => _isDone;

        public Value Offers { get; private set; }

        public Exception? Failure { get; private set; }

        public void Cancel() => _socket.Close();

        private void Ask(Endpoint endpoint)
        {
            try
            {
                using var stream = _socket.Open(endpoint);
                HttpResponse.Ask(stream, endpoint, "/transports", "Connection: close\r\n");
                Offers = Value.FromJson(new HttpResponse(new BufferedStream(stream), "200").ReadBody());
            }
            catch (Exception error)
            {
                Failure = error;
            }
            _socket.Close();
            _isDone = true;
        }
    }
}
