// What a link needs of a transport. No member blocks.

#nullable enable

using System;

namespace Innkeep
{
    public enum Transport
    {
        Tcp,
        WebSocket,
    }

    internal interface IConnection
    {
        /// <summary>Set once it has opened.</summary>
        Transport? Transport { get; }

        /// <summary>Set once it has ended, and every frame has been taken.</summary>
        Exception? Failure { get; }

        bool TryReceive(ByteBuffer frame);

        /// <summary>Side frames wait for all others.</summary>
        void Send(ReadOnlySpan<byte> frame);

        /// <summary>If it <paramref name="isOrderly"/>, what was sent still goes out, and then a goodbye.</summary>
        void Close(bool isOrderly);
    }
}
