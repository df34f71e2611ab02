// As much of HTTP/1.1 as it takes to ask for the transports and to open a WebSocket.

#nullable enable

using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Text;

namespace Innkeep
{
    internal sealed class HttpResponse
    {
        /// <summary>For all lines together, and for the body.</summary>
        private const int MaxBytes = 64 * 1024;

        private readonly Stream _input;
        private readonly Dictionary<string, string> _headers = new Dictionary<string,
            string>(StringComparer.OrdinalIgnoreCase);
        private int _lineBytes;

        /// <summary>Reads the head, and nothing past it.</summary>
        public HttpResponse(Stream input, string status)
        {
            _input = input;
            string[] words = ReadLine().Split(' ', 3);
            if (words.Length < 2 || !words[0].StartsWith("HTTP/1.", StringComparison.Ordinal))
            {
                throw new FormatException("the answer is not HTTP");
            }
            if (words[1] != status) throw new IOException($"the answer has the status {words[1]}");
            for (string line = ReadLine(); line.Length > 0; line = ReadLine())
            {
                string[] parts = line.Split(':', 2);
                if (parts.Length == 2) _headers[parts[0]] = parts[1].Trim();
            }
        }

        public static void Ask(Stream output, Endpoint endpoint, string path, string headers)
        {
            string request = $"GET {endpoint.BasePath}{path}{endpoint.Query} HTTP/1.1\r\n"
                + $"Host: {endpoint.Authority}\r\n{headers}\r\n";
            output.Write(Encoding.UTF8.GetBytes(request));
        }

        public string? Header(string name) => _headers.TryGetValue(name, out string? value) ? value : null;

        public string ReadBody()
        {
            var body = new ByteBuffer();
            if (Header("Transfer-Encoding") != null)
            {
                for (long size; (size = Number(ReadLine().Split(';')[0], NumberStyles.HexNumber)) != 0; ReadLine())
                {
                    _input.ReadInto(body, size, MaxBytes);
                }
            }
            else if (Header("Content-Length") is { } length)
            {
                _input.ReadInto(body, Number(length, NumberStyles.None), MaxBytes);
            }
            else
            {
                for (int next; body.Length < MaxBytes && (next = _input.ReadByte()) >= 0;) body.Add((byte)next);
            }
            return Encoding.UTF8.GetString(body.Span);
        }

        private static long Number(string text, NumberStyles style) =>
            long.TryParse(text, style, CultureInfo.InvariantCulture, out long number)
                ? number
                : throw new FormatException("a length is no number");

        private string ReadLine()
        {
            var line = new StringBuilder();
            while (++_lineBytes <= MaxBytes)
            {
                char next = (char)_input.ReadBigEndian(1);
                if (next == '\n') return line.ToString();
                if (next != '\r') line.Append(next);
            }
            throw new FormatException("the answer's head is too long");
        }
    }
}
