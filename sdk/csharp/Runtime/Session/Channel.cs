// One login's messages, both ways, once and in order, over as many links as that takes.

#nullable enable

using System;
using System.Collections.Generic;

namespace Innkeep
{
    internal interface IChannelOwner
    {
        /// <summary>The counts start here: at the login, and at each fresh resume.</summary>
        void OnLogin(Value login);
        void OnMessage(ValueMap message);
        void OnMedia(string room, MediaFrame frame);
        void OnDrop(InnkeepException cause);
        /// <summary>Nothing was lost. What was missed follows.</summary>
        void OnResume();
        void OnEnd(InnkeepException? cause);
    }

    internal sealed class Channel
    {
        public const int ProbeId = 2;
        /// <summary>The game's requests are numbered from here, clear of the channel's own.</summary>
        public const int FirstRequestId = 3;

        private const int GreetingId = 1;
        /// <summary>How long a `resume` that was sent on an abandoned link may yet turn up at the server.</summary>
        private const double StrayMs = 60_000;

        private readonly ClientOptions _options;
        private readonly IChannelOwner _owner;
        private readonly Network _network = new Network();
        private readonly Outbox _outbox;
        private readonly Receipts _receipts = new Receipts();
        private readonly MessageReader _reader = new MessageReader();
        private readonly ByteBuffer _frame = new ByteBuffer();
        private readonly ByteBuffer _scratch = new ByteBuffer();
        private readonly ValueMap _probe = new ValueMap { ["op"] = "ping", ["id"] = ProbeId };
        /// <summary>
        /// When `resume`s were left unanswered. One that arrives late takes the login from our own next link.
        /// </summary>
        private readonly Queue<double> _strays = new Queue<double>();
        private int _position;
        private Link? _link;
        private Phase _phase;
        private Greeting _greeting;
        private double _greetedAt;
        private Backoff? _backoff;
        /// <summary>Whether the round trip is to be measured again, as soon as the rate allows.</summary>
        private bool _hasNewConditions;

        public Channel(ClientOptions options, IChannelOwner owner)
        {
            _options = options;
            _owner = owner;
            _outbox = new Outbox(options.Clock);
            _network.Conditions = options.Simulate;
            _greeting = options.ResumeToken == null ? Greeting.Login : Greeting.Fresh;
        }

        private enum Phase { Opening, Greeting, Open }

        /// <summary>
        /// The first request on a link. Each one that is refused is followed by the next in this order.
        /// </summary>
        private enum Greeting { Exact, Fresh, Login }

        public RoundTrip RoundTrip { get; } = new RoundTrip();

        public Value Login { get; private set; }

        /// <summary>While a link is open.</summary>
        public MediaLane? Media { get; private set; }

        /// <summary>That of the open link, or of the last.</summary>
        public Transport? Transport { get; private set; }

        /// <summary>Whether a request would go out now, or else wait for a link.</summary>
        public bool IsOpen => _outbox.IsOpen;

        private double Rate => Login["limits"]["messages_per_second"].AsDouble(1);

        public void Dial() => _link = new Link(_options, _network);

        public void Simulate(NetworkConditions conditions)
        {
            _network.Conditions = conditions;
            RoundTrip.Restart(RoundTrip.Ms);
            _hasNewConditions = true;
        }

        public void Send(ReadOnlySpan<byte> frame, Pending? pending, bool isPerishable) =>
            _outbox.Add(frame, pending, isPerishable);

        public void Close() => Hang(isOrderly: _phase == Phase.Open);

        /// <summary>Handles one message or side frame, or returns false if none has come.</summary>
        public bool ReadOne()
        {
            if (_link == null) return false;
            if (_position >= _frame.Length)
            {
                _position = 0;
                _frame.Clear();
                if (!_link.TryReceive(_frame))
                {
                    _frame.Clear();
                    return false;
                }
                _link.NoteLife();
            }
            try
            {
                if (_position == 0 && SideFrame.Is(_frame.Span)) ReadSideFrame();
                else if (_frame.Length > 0) ReadMessage();
            }
            catch (FormatException cause)
            {
                _owner.OnEnd(new InnkeepException("disconnected", "the server sent a frame that cannot be read",
                    cause));
            }
            return true;
        }

        /// <summary>Does all that time brings about.</summary>
        public void Tick()
        {
            if (_link == null)
            {
                if (_options.Clock() >= _backoff?.DueAt) Dial();
                return;
            }
            if (_phase == Phase.Opening && _link.Transport != null) Greet(_greeting);
            var check = _link.Tick();
            if (_position >= _frame.Length && _link.Loss is { } loss)
            {
                ForgetOldStrays();
                if (_phase == Phase.Greeting) _strays.Enqueue(_options.Clock());
                Drop(loss);
            }
            if (!IsOpen) return;
            _outbox.Tick();
            Media!.Tick();
            bool isDue = check == Link.Check.Quiet
                || (check == Link.Check.Routine && (_receipts.IsOwed || _outbox.IsUnconfirmed));
            if (isDue || _receipts.IsUrgent(_outbox.IsFilling || _hasNewConditions, Rate, _options.Clock()))
            {
                Acknowledge();
            }
        }

        private void Greet(Greeting greeting)
        {
            (_phase, _greeting, _greetedAt) = (Phase.Greeting, greeting, _options.Clock());
            var request = greeting == Greeting.Login
                ? _options.LoginRequest()
                : new Request("resume").With("token", Login["resume"].AsText() ?? _options.ResumeToken);
            if (greeting == Greeting.Exact)
            {
                request.With("received", _receipts.Count).With("stream", Login["stream"].AsDouble());
            }
            _link!.NoteLife();
            _link.Send(Encode(request.With("id", GreetingId).Fields));
        }

        private void ReadSideFrame()
        {
            _position = _frame.Length;
            switch (SideFrame.Read(_frame.Span, _reader.Names, out var item))
            {
                case SideKind.Media:
                    var frame = SideFrame.ReadMedia(_frame, _reader.Names, out string room);
                    _owner.OnMedia(room, frame);
                    break;
                case SideKind.Mark:
                    _link!.Send(SideFrame.Write(_scratch, SideKind.MarkAnswer, item));
                    break;
                case SideKind.MarkAnswer:
                    Media?.NoteAnswer(item.AsLong());
                    break;
            }
        }

        private void ReadMessage()
        {
            int start = _position;
            var message = _reader.Read(_frame.Span, ref _position);
            if (message["ev"] == "bye")
            {
                Part(InnkeepException.From(message));
            }
            else if (_phase == Phase.Open)
            {
                bool isProbe = message["re"] == ProbeId;
                _receipts.Note(_position - start, !isProbe);
                if (isProbe) Probed(message["ok"]["received"].AsLong(-1));
                else _owner.OnMessage(message);
            }
            else if (_phase == Phase.Greeting && message["re"] == GreetingId)
            {
                if (message["error"].IsNull) Greeted(message["ok"]);
                else Refused(InnkeepException.From(message["error"]));
            }
        }

        private void Probed(long received)
        {
            if (_outbox.ProbedAt(received) is { } probedAt) RoundTrip.Note(_options.Clock() - probedAt);
            _outbox.Confirm(received);
        }

        private void Greeted(Value ok)
        {
            bool wasExact = _greeting == Greeting.Exact;
            if (wasExact && !_outbox.Confirm(ok["received"].AsLong(-1)))
            {
                _greeting = Greeting.Fresh;
                Drop(new InnkeepException("disconnected", "the server counts requests that were never sent"));
                return;
            }
            var link = _link!;
            (_phase, _greeting, _backoff, Transport) = (Phase.Open, Greeting.Exact, null, link.Transport);
            Media = new MediaLane(link, RoundTrip, _options.Clock);
            RoundTrip.Restart(_options.Clock() - _greetedAt);
            if (wasExact)
            {
                _outbox.Requeue();
                _owner.OnResume();
            }
            else
            {
                Login = ok;
                _outbox.Restart();
                _receipts.Count = 0;
                _owner.OnLogin(ok);
            }
            if (_link == link) _outbox.Open(link, Rate);
        }

        private void Refused(InnkeepException error)
        {
            if (error.Code is "shutting_down" or "rate_limited") Drop(error);
            else if (_greeting == Greeting.Exact && error.Code == "resume_expired") Greet(Greeting.Fresh);
            else if (_greeting == Greeting.Fresh && Login.IsNull) Greet(Greeting.Login);
            else _owner.OnEnd(error);
        }

        private void Part(InnkeepException bye)
        {
            ForgetOldStrays();
            // Each stray excuses one takeover, so two holders of a token cannot fight over it for ever.
            bool mayBeOurOwn = bye.Code == "replaced" && _strays.TryDequeue(out _);
            bool leavesLogin = bye.Code is "shutting_down" or "timeout" or "too_slow" or "rate_limited" or "too_large"
                or "bad_request" or "server_full" or "not_logged_in";
            if (mayBeOurOwn || leavesLogin) Drop(bye);
            else _owner.OnEnd(bye);
        }

        private void ForgetOldStrays()
        {
            while (_strays.Count > 0 && _options.Clock() - _strays.Peek() >= StrayMs) _strays.Dequeue();
        }

        private void Drop(InnkeepException error)
        {
            bool wasOpen = _phase == Phase.Open;
            Hang(isOrderly: false);
            double seconds = _options.ReconnectSeconds;
            _backoff ??= new Backoff(_options.Clock() + (seconds * 1000));
            if (Login.IsNull || seconds == 0)
            {
                _owner.OnEnd(error);
            }
            else if (!_backoff.Schedule(_options.Clock(), _network.Random))
            {
                _owner.OnEnd(new InnkeepException("connection_failed", $"could not reconnect within {seconds} seconds",
                    error));
            }
            else if (wasOpen)
            {
                _owner.OnDrop(error);
            }
        }

        private void Hang(bool isOrderly)
        {
            _outbox.Close();
            _link?.Close(isOrderly);
            (_link, Media, _phase, _position) = (null, null, Phase.Opening, _frame.Length);
        }

        /// <summary>
        /// Also a probe: any answer shows that the link is alive, and this one tells what the server has taken.
        /// </summary>
        private void Acknowledge()
        {
            _hasNewConditions = false;
            _probe["received"] = _receipts.Acknowledge(_options.Clock());
            _outbox.Probe(Encode(_probe));
        }

        private ReadOnlySpan<byte> Encode(ValueMap request)
        {
            _scratch.Clear();
            _scratch.Pack(request);
            return _scratch.Span;
        }
    }
}
