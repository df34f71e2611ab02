// Where a client connects to, as whom, and how patient it is.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Net.Security;

namespace Innkeep
{
    public sealed class ClientOptions
    {
        /// <summary>The game's http, https, ws or wss address.</summary>
        public string Url { get; set; } = "";
        public string Zone { get; set; } = "";
        /// <summary>Alone, a guest's name. Without one, the server picks it.</summary>
        public string? Name { get; set; }
        /// <summary>Logs in to the account of this <see cref="Name"/>.</summary>
        public string? Password { get; set; }
        /// <summary>Makes the account first.</summary>
        public bool Register { get; set; }
        /// <summary>An earlier <see cref="Client.Token"/>, or a JWT from the game's own back end.</summary>
        public string? Token { get; set; }
        /// <summary>A random key that the game keeps. Its account is made on first use.</summary>
        public string? Device { get; set; }
        /// <summary>For the zone script's `on_identify`, which reads the proof from <see cref="Data"/>.</summary>
        public string? Platform { get; set; }
        /// <summary>For the zone script's `on_login`.</summary>
        public Value Data { get; set; }
        /// <summary>
        /// An earlier client's. If that login lives, this client takes it over; if not, it logs in anew.
        /// </summary>
        public string? ResumeToken { get; set; }
        /// <summary>The only transports to try, in this order.</summary>
        public IReadOnlyList<Transport>? Transports { get; set; }
        /// <summary>
        /// Judges the server's certificate in place of the system. It runs on a thread of the connection.
        /// </summary>
        public RemoteCertificateValidationCallback? CertificateValidation { get; set; }
        /// <summary>How long the server may be silent before the link counts as lost. At least 3.</summary>
        public double TimeoutSeconds { get; set; } = 8;
        /// <summary>How long to keep trying once the link is lost.</summary>
        public double ReconnectSeconds { get; set; } = 120;
        public NetworkConditions Simulate { get; set; }
        /// <summary>
        /// Gets what listeners throw, and errors that have no listener. The default writes to the standard error.
        /// </summary>
        public Action<Exception> Log { get; set; } = error => Console.Error.WriteLine(error);
        /// <summary>For tests: the time in milliseconds.</summary>
        public Func<double> Clock { get; set; } = SystemClock.NowMs;

        internal Func<IConnection>? Dial { get; set; }

        /// <summary>A copy that the game's later changes leave alone.</summary>
        internal ClientOptions Checked()
        {
            const double LeastTimeoutSeconds = 3;
            if (!(TimeoutSeconds >= LeastTimeoutSeconds))
            {
                throw new InnkeepException("bad_request", $"`TimeoutSeconds` must be at least {LeastTimeoutSeconds}");
            }
            if (Transports?.Count == 0)
            {
                throw new InnkeepException("bad_request", "`Transports` must name one, or be null");
            }
            InnkeepException.UpTo(double.PositiveInfinity, nameof(ReconnectSeconds), ReconnectSeconds);
            var endpoint = Endpoint.Parse(Url, CertificateValidation);
            var transports = Transports?.ToArray();
            var copy = (ClientOptions)MemberwiseClone();
            copy.Data = Data.Clone();
            copy.Dial ??= () => new Dialer(endpoint, transports, copy.Clock);
            new ByteBuffer().Pack(copy.LoginRequest().Fields);
            return copy;
        }

        internal Request LoginRequest() => new Request(Register ? "register" : "login")
            .With("zone", Zone).With("name", Name).With("password", Password).With("token", Token)
            .With("device", Device).With("platform", Platform).With("data", Data);
    }
}
