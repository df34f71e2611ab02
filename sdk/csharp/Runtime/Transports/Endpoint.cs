// Where a socket goes.

#nullable enable

using System;
using System.Net.Security;

namespace Innkeep
{
    internal sealed class Endpoint
    {
        private Endpoint(string host, int port, bool hasTls, string path, string query,
            RemoteCertificateValidationCallback? validation)
        {
            (Host, Port, HasTls, BasePath, Query, Validation) = (host, port, hasTls, path, query, validation);
        }

        public string Host { get; }

        public int Port { get; }

        public bool HasTls { get; }

        /// <summary>What comes before `/ws`, behind a proxy that serves the game under a path.</summary>
        public string BasePath { get; }

        public string Query { get; }

        public RemoteCertificateValidationCallback? Validation { get; }

        public string Authority =>
            (Host.Contains(':') ? $"[{Host}]" : Host) + (Port == (HasTls ? 443 : 80) ? "" : $":{Port}");

        /// <summary>Takes an http, https, ws or wss address, with or without the final `/ws`.</summary>
        public static Endpoint Parse(string url, RemoteCertificateValidationCallback? validation)
        {
            if (!Uri.TryCreate(url, UriKind.Absolute, out var uri)
                || uri.Scheme is not ("http" or "https" or "ws" or "wss"))
            {
                throw new InnkeepException("connection_failed", $"{url} is not an http, https, ws or wss URL");
            }
            bool hasTls = uri.Scheme is "https" or "wss";
            string path = uri.AbsolutePath.TrimEnd('/');
            if (path.EndsWith("/ws", StringComparison.Ordinal)) path = path[..^"/ws".Length];
            return new Endpoint(uri.IdnHost.Trim('[', ']'), uri.Port >= 0 ? uri.Port : hasTls ? 443 : 80, hasTls, path,
                uri.Query, validation);
        }

        /// <summary>The place that an offer in `/transports` names, if it names one.</summary>
        public Endpoint? Offered(Value offer)
        {
            double port = offer["port"].AsDouble();
            if (port is < 1 or > ushort.MaxValue) return null;
            return new Endpoint(offer["host"].AsText()?.Trim('[', ']') ?? Host, (int)port, offer["tls"].AsBool(), "",
                "", Validation);
        }
    }
}
