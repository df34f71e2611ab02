// The protocol over a channel: numbers requests, matches their replies, and hands on events in order.

#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Innkeep
{
    internal sealed class Session : IChannelOwner
    {
        private const int MaxMessagesPerPoll = 10_000;
        private const int CompactInputTag = 0;

        private readonly IChannelOwner _owner;
        private readonly Action<InnkeepException> _report;
        private readonly Dictionary<long, Pending> _pending = new Dictionary<long, Pending>();
        private readonly ByteBuffer _frame = new ByteBuffer();
        /// <summary>Events that the owner has held back. They come before any that is unread.</summary>
        private readonly Queue<ValueMap> _held = new Queue<ValueMap>();
        private long _nextId = Channel.FirstRequestId;
        private bool _isPaused;

        /// <summary>
        /// The owner's messages are only events. It gets failures that nobody awaits by <paramref name="report"/>.
        /// </summary>
        public Session(ClientOptions options, IChannelOwner owner, Action<InnkeepException> report)
        {
            (_owner, _report, Clock) = (owner, report, options.Clock);
            Callbacks = new Callbacks(options.Log);
            Channel = new Channel(options, this);
        }

        public Func<double> Clock { get; }

        public Callbacks Callbacks { get; }

        public Channel Channel { get; }

        public bool HasEnded { get; private set; }

        /// <summary>The greatest number that an input to any room has had.</summary>
        public long HighestSeq { get; private set; }

        public int MaxMessageBytes { get; private set; } = int.MaxValue;

        public void Poll()
        {
            _isPaused = false;
            Callbacks.CompleteTasks();
            for (int count = 0; count < MaxMessagesPerPoll && !_isPaused && !HasEnded; count++)
            {
                if (_held.TryDequeue(out var message)) _owner.OnMessage(message);
                else if (!Channel.ReadOne()) break;
                Callbacks.CompleteTasks();
            }
            if (!_isPaused && !HasEnded) Channel.Tick();
            Callbacks.CompleteTasks();
        }

        /// <summary>
        /// Holds later messages back until the next poll, so that whoever awaits this reply can add listeners.
        /// </summary>
        public void PauseForCaller(IEnumerable<ValueMap>? held = null)
        {
            _isPaused = true;
            foreach (var message in held ?? Array.Empty<ValueMap>()) _held.Enqueue(message);
        }

        /// <summary>
        /// <paramref name="accept"/> runs as the reply is handled, and so before any later message is.
        /// </summary>
        public void Submit(Request request, Action<Value> accept, Action<InnkeepException> reject)
        {
            var pending = new Pending(accept, reject);
            long id = _nextId++;
            try
            {
                if (HasEnded) throw new InnkeepException("disconnected", "this client is closed");
                _frame.Clear();
                _frame.Pack(request.With("id", id).Fields);
                Write(pending, isPerishable: false);
                _pending[id] = pending;
            }
            catch (InnkeepException error)
            {
                reject(error);
            }
        }

        public Task<T> Ask<T>(Request request, Func<Value, T> read, Action? failed = null)
        {
            if (HasEnded) return Task.FromException<T>(new InnkeepException("disconnected", "this client is closed"));
            var task = new TaskCompletionSource<T>();
            Submit(request, ok => Callbacks.Resolve(task, read(ok)), error =>
            {
                Callbacks.Reject(task, error);
                failed?.Invoke();
            });
            return task.Task;
        }

        public Task Perform(Request request, Action<Value>? then = null) => Ask(request, ok =>
        {
            then?.Invoke(ok);
            return true;
        });

        /// <summary>
        /// For the SDK's own requests, which are safe to repeat. A refusal is reported, and is `done` too.
        /// </summary>
        public void Refresh(Request request, Action<Value> read, Action? done = null)
        {
            void Accept(Value ok)
            {
                read(ok);
                done?.Invoke();
            }
            void Reject(InnkeepException error)
            {
                if (!HasEnded && error.Code == "outcome_unknown")
                {
                    Refresh(request, read, done);
                    return;
                }
                Report(error);
                done?.Invoke();
            }
            Submit(request, Accept, Reject);
        }

        public void Report(InnkeepException error)
        {
            if (!HasEnded) _report(error);
        }

        /// <summary>Asks for no reply.</summary>
        public void Notify(Request request)
        {
            if (HasEnded) return;
            try
            {
                _frame.Clear();
                _frame.Pack(request.Fields);
                Write(null, isPerishable: false);
            }
            catch (InnkeepException error)
            {
                Report(error);
            }
        }

        /// <summary>An input never waits for a link. Returns whether it is on its way.</summary>
        public bool Input(long room, long seq, Value input, long? seenMs)
        {
            HighestSeq = Math.Max(HighestSeq, seq);
            if (!Channel.IsOpen) return false;
            try
            {
                _frame.Clear();
                _frame.PackListHead(seenMs == null ? 4 : 5);
                _frame.Pack(CompactInputTag);
                _frame.Pack(room);
                _frame.Pack(seq);
                _frame.Pack(input, "input", 1);
                if (seenMs is { } seen) _frame.Pack(seen);
                Write(null, isPerishable: true);
                return true;
            }
            catch (InnkeepException error)
            {
                Report(error);
                return false;
            }
        }

        public void OnEnd(InnkeepException? cause)
        {
            if (HasEnded) return;
            HasEnded = true;
            Channel.Close();
            string why = cause?.Message ?? "the client was closed";
            foreach (var pending in _pending.Values.ToArray())
            {
                pending.Reject(pending.IsSent ? Unanswered(why, cause) : new InnkeepException("disconnected",
                    $"this was never sent: {why}", cause));
            }
            _pending.Clear();
            _owner.OnEnd(cause);
        }

        public void OnLogin(Value login)
        {
            MaxMessageBytes = login["limits"]["message_bytes"].AsInt(int.MaxValue);
            var cause = new InnkeepException("resume_expired", "the server could not resume without a gap");
            foreach (var (id, pending) in _pending.Where(entry => entry.Value.IsSent).ToArray())
            {
                if (_pending.Remove(id)) pending.Reject(Unanswered(cause.Message, cause));
            }
            if (!HasEnded) _owner.OnLogin(login);
        }

        public void OnMessage(ValueMap message)
        {
            if (message["ev"] == "error") Report(InnkeepException.From(message));
            else if (message["re"].IsNull) _owner.OnMessage(message);
            else if (!_pending.Remove(message["re"].AsLong(), out var pending)) return;
            else if (message["error"].IsNull) pending.Accept(message["ok"]);
            else pending.Reject(InnkeepException.From(message["error"]));
        }

        public void OnMedia(string room, MediaFrame frame) => _owner.OnMedia(room, frame);

        public void OnDrop(InnkeepException cause) => _owner.OnDrop(cause);

        public void OnResume() => _owner.OnResume();

        private static InnkeepException Unanswered(string why, Exception? cause) =>
            new InnkeepException("outcome_unknown", $"no reply came: {why}", cause);

        private void Write(Pending? pending, bool isPerishable)
        {
            if (_frame.Length > MaxMessageBytes)
            {
                throw new InnkeepException("too_large",
                    $"this message is {_frame.Length} bytes, and the zone takes {MaxMessageBytes} at most");
            }
            Channel.Send(_frame.Span, pending, isPerishable);
        }
    }
}
