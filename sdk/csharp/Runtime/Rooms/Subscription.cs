// Stops a listener when it is disposed of.

#nullable enable

using System;

namespace Innkeep
{
    internal sealed class Subscription : IDisposable
    {
        private Action? _stop;

        public Subscription(Action stop) => _stop = stop;

        public void Dispose()
        {
            _stop?.Invoke();
            _stop = null;
        }
    }
}
