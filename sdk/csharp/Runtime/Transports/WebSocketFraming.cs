// The client's side of RFC 6455. `ClientWebSocket` would make garbage for each message.

#nullable enable

using System;
using System.IO;
using System.Security.Cryptography;
using System.Text;

namespace Innkeep
{
    internal sealed class WebSocketFraming : Framing
    {
        private const int Continuation = 0;
        private const int Binary = 2;
        private const int Close = 8;
        private const int Ping = 9;
        private const int Pong = 10;
        private const int Final = 0x80;
        private const int Masked = 0x80;
        private const int MaxShortBytes = 125;

        private static readonly byte[] NormalClosure = { 0x03, 0xe8 };

        private readonly ByteBuffer _control = new ByteBuffer();
        private readonly byte[] _masks = new byte[1024];
        private int _masksLeft;
        private bool _isMidMessage;

        public override Transport Transport => Transport.WebSocket;

        [System.Diagnostics.CodeAnalysis.SuppressMessage("Security", "CA5350",
            Justification = "The handshake prescribes SHA-1, and keeps no secret by it.")]
        public static string AcceptanceOf(string key)
        {
            // `SHA1.Create` finds its class by reflection on Mono.
            using var sha1 = new SHA1Managed();
            return Convert.ToBase64String(sha1.ComputeHash(Encoding.ASCII.GetBytes(key
                + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")));
        }

        public override void Greet(Stream input, Stream output, Endpoint endpoint)
        {
            byte[] nonce = new byte[16];
            RandomNumberGenerator.Fill(nonce);
            string key = Convert.ToBase64String(nonce);
            string headers = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                + $"Sec-WebSocket-Key: {key}\r\nSec-WebSocket-Protocol: {MessageReader.Subprotocol}\r\n";
            HttpResponse.Ask(output, endpoint, "/ws", headers);
            var response = new HttpResponse(input, "101");
            if (response.Header("Sec-WebSocket-Accept") != AcceptanceOf(key))
            {
                throw new IOException("the answer is not to this WebSocket");
            }
            if (response.Header("Sec-WebSocket-Protocol") != MessageReader.Subprotocol)
            {
                throw new IOException($"the server does not speak {MessageReader.Subprotocol}");
            }
        }

        public override bool Read(Stream input, ByteBuffer frame)
        {
            if (!_isMidMessage) frame.Clear();
            while (true)
            {
                int head = (int)input.ReadBigEndian(1);
                int opcode = head & ~Final;
                long length = input.ReadBigEndian(1);
                if (length >= Masked) throw new FormatException("a WebSocket frame from the server is masked");
                if (length > MaxShortBytes) length = input.ReadBigEndian(length == 126 ? 2 : 8);
                if (opcode == (_isMidMessage ? Continuation : Binary))
                {
                    input.ReadInto(frame, length, MaxFrameBytes);
                    _isMidMessage = head < Final;
                    if (!_isMidMessage) return true;
                    continue;
                }
                if (opcode == Close) throw new EndOfStreamException("the connection was closed");
                if (head is not ((Final | Ping) or (Final | Pong)))
                {
                    throw new FormatException("a WebSocket frame is of the wrong kind");
                }
                _control.Clear();
                input.ReadInto(_control, length, MaxShortBytes);
                if (opcode == Ping) return false;
            }
        }

        public override void Wrap(ReadOnlySpan<byte> frame, ByteBuffer output) => Wrap(Binary, frame, output);

        public override void WrapAnswer(ByteBuffer output) => Wrap(Pong, _control.Span, output);

        public override void WrapGoodbye(ByteBuffer output) => Wrap(Close, NormalClosure, output);

        private void Wrap(int opcode, ReadOnlySpan<byte> payload, ByteBuffer output)
        {
            int length = payload.Length;
            int width = length <= MaxShortBytes ? 0 : length <= ushort.MaxValue ? 2 : 8;
            output.Add((byte)(Final | opcode));
            output.Add((byte)(Masked | (width == 0 ? length : width == 2 ? 126 : 127)));
            output.AddBigEndian(length, width);
            var mask = NextMask();
            output.Add(mask);
            var bytes = output.Extend(length);
            for (int at = 0; at < length; at++) bytes[at] = (byte)(payload[at] ^ mask[at & 3]);
        }

        private ReadOnlySpan<byte> NextMask()
        {
            if (_masksLeft == 0)
            {
                RandomNumberGenerator.Fill(_masks);
                _masksLeft = _masks.Length;
            }
            return _masks.AsSpan(_masksLeft -= 4, 4);
        }
    }
}
