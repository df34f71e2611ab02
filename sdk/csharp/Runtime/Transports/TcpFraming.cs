// Frames on plain TCP: each behind its length, with side frames for the greeting and the heartbeats.

#nullable enable

using System;
using System.IO;

namespace Innkeep
{
    internal sealed class TcpFraming : Framing
    {
        private readonly Names _names = new Names();
        private readonly ByteBuffer _side = new ByteBuffer();
        private Value _heartbeat;

        public override Transport Transport => Transport.Tcp;

        public override void Greet(Stream input, Stream output, Endpoint endpoint)
        {
            var bytes = new ByteBuffer();
            Wrap(SideFrame.Write(_side, SideKind.Hello, MessageReader.Subprotocol), bytes);
            output.Write(bytes.Span);
            Read(input, bytes);
            if (SideFrame.Read(bytes.Span, _names, out var choice) != SideKind.Hello
                || choice != MessageReader.Subprotocol)
            {
                throw new IOException($"the server does not speak {MessageReader.Subprotocol}");
            }
        }

        public override bool Read(Stream input, ByteBuffer frame)
        {
            frame.Clear();
            input.ReadInto(frame, input.ReadBigEndian(4), MaxFrameBytes);
            return SideFrame.Read(frame.Span, _names, out _heartbeat) != SideKind.Heartbeat;
        }

        public override void Wrap(ReadOnlySpan<byte> frame, ByteBuffer output)
        {
            output.AddBigEndian(frame.Length, 4);
            output.Add(frame);
        }

        public override void WrapAnswer(ByteBuffer output) =>
            Wrap(SideFrame.Write(_side, SideKind.HeartbeatAnswer, _heartbeat), output);

        public override void WrapGoodbye(ByteBuffer output) => Wrap(SideFrame.Write(_side, SideKind.Goodbye), output);
    }
}
