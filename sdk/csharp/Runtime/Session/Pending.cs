// A request that awaits its reply.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class Pending
    {
        public Pending(Action<Value> accept, Action<InnkeepException> reject) => (Accept, Reject) = (accept, reject);

        public Action<Value> Accept { get; }

        public Action<InnkeepException> Reject { get; }

        /// <summary>Whether the server may have taken it.</summary>
        public bool IsSent { get; set; }
    }
}
