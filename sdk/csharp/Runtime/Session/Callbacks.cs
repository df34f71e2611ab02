// The way out to the game's code: events whose listeners cannot break the SDK, and tasks that end between messages.

#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

namespace Innkeep
{
    internal sealed class Callbacks
    {
        private readonly Action<Exception> _log;
        private readonly Queue<Action> _completions = new Queue<Action>();
        /// <summary>Asking a delegate for its listeners makes an array each time.</summary>
        private readonly ConditionalWeakTable<Delegate, Delegate[]> _listeners = new ConditionalWeakTable<Delegate,
            Delegate[]>();

        public Callbacks(Action<Exception> log) => _log = log;

        /// <summary>Set after the last event, since a listener may close the client before others have run.</summary>
        public bool IsSilenced { get; set; }

        public void Log(Exception error) => _log(error);

        public void Emit(Action? listeners) => Emit(listeners, 0, static (each, _) => ((Action)each)());

        public void Emit<T>(Action<T>? listeners, T first) =>
            Emit(listeners, first, static (each, value) => ((Action<T>)each)(value));

        public void Emit<T1, T2>(Action<T1, T2>? listeners, T1 first, T2 second) =>
            Emit(listeners, (first, second),
                static (each, values) => ((Action<T1, T2>)each)(values.first, values.second));

        public void Emit<T1, T2, T3>(Action<T1, T2, T3>? listeners, T1 first, T2 second, T3 third) =>
            Emit(listeners, (first, second, third),
                static (each, values) => ((Action<T1, T2, T3>)each)(values.first, values.second, values.third));

        public void Later(Action complete) => _completions.Enqueue(complete);

        public void Resolve<T>(TaskCompletionSource<T> task, T result) => Later(() => task.TrySetResult(result));

        public void Reject<T>(TaskCompletionSource<T> task, InnkeepException error) =>
            Later(() => task.TrySetException(error));

        /// <summary>The code that awaits each task runs in here, on this thread.</summary>
        public void CompleteTasks()
        {
            while (_completions.TryDequeue(out var complete)) complete();
        }

        private void Emit<T>(Delegate? listeners, T values, Action<Delegate, T> call)
        {
            if (listeners == null) return;
            foreach (var each in _listeners.GetValue(listeners, static all => all.GetInvocationList()))
            {
                if (IsSilenced) return;
                try
                {
                    call(each, values);
                }
                catch (Exception error)
                {
                    _log(error);
                }
            }
        }
    }
}
