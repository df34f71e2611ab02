// One login's messages, both ways, once and in order, over as many links as that takes.

import { Backoff } from "./backoff.js";
import { InnkeepError } from "./error.js";
import { Link, type Endpoint } from "./link.js";
import type { LocalClock } from "./local-clock.js";
import type { NetworkConditions } from "./network.js";
import { Outbox, type Outgoing } from "./outbox.js";
import { Receipts } from "./receipts.js";
import { RoundTrip } from "./round-trip.js";
import { Shortcuts } from "./shortcuts.js";
import type { Fields, Transport } from "./types.js";
import { Expander, type CompactPatch } from "./wire/compact.js";
import type { Codec, Counted, Frame, Incoming, Login, Reply } from "./wire/protocol.js";
import type { HeardMedia } from "./wire/side.js";

/** The game's requests are numbered from here, clear of the channel's own. */
export const FIRST_REQUEST_ID = 3;
const GREETING_ID = 1;
const PROBE_ID = 2;

/** The goodbyes that end a link and leave the login. */
const PASSING_BYES = [
  "shutting_down",
  "timeout",
  "too_slow",
  "rate_limited",
  "too_large",
  "bad_request",
  "server_full",
  "not_logged_in",
];
/** The refusals of a resume that a later one may not meet. */
const PASSING_REFUSALS = ["shutting_down", "rate_limited"];
/** How long a `resume` that was sent on an abandoned link may yet turn up at the server. */
const STRAY_MS = 60_000;

export interface ChannelOwner {
  /** The counts start here: at the login, and at each fresh resume. */
  onLogin(login: Login): void;
  onMessage(message: Counted): void;
  onMedia(media: HeardMedia): void;
  onDrop(error: InnkeepError): void;
  /** Nothing was lost. What was missed follows. */
  onResume(): void;
  /** Called once at most, and not after `close`. */
  onEnd(error: InnkeepError): void;
}

export interface ChannelOptions {
  endpoint: Endpoint;
  codec: Codec;
  reconnectSeconds: number;
  /** For when there is no token or it is refused. */
  loginRequest: Fields;
  token: string | undefined;
}

/** The first request on a link. Each one that is refused is followed by the next in this order. */
type Greeting = "exact" | "fresh" | "login";

export class Channel {
  readonly roundTrip = new RoundTrip();
  /** Of the newest link that has opened. */
  transport: Transport = "ws";
  /** While a link is open and logged in. */
  shortcuts: Shortcuts | undefined;
  readonly #options: ChannelOptions;
  readonly #owner: ChannelOwner;
  readonly #clock: LocalClock;
  readonly #outbox: Outbox;
  readonly #receipts: Receipts;
  readonly #expander = new Expander();
  #login: Login | undefined;
  #link: Link | undefined;
  #phase: "opening" | "greeting" | "open" = "opening";
  #greeting: Greeting;
  #greetedAt = 0;
  #backoff: Backoff | undefined;
  /** Whether the round trip is to be measured again, as soon as the rate allows. */
  #hasNewConditions = false;
  /** When `resume`s were left unanswered. One that arrives late takes the login from our own next link. */
  #strays: number[] = [];

  constructor(options: ChannelOptions, owner: ChannelOwner) {
    this.#options = options;
    this.#owner = owner;
    this.#clock = options.endpoint.clock;
    this.#outbox = new Outbox(this.#clock);
    this.#receipts = new Receipts(this.#clock);
    this.#greeting = options.token === undefined ? "login" : "fresh";
    this.#dial();
  }

  /** Whether a request would go out now, or else wait for a link. */
  get isOpen(): boolean {
    return this.#outbox.isOpen;
  }

  get subprotocol(): string | undefined {
    return this.#link?.subprotocol;
  }

  simulate(conditions: NetworkConditions): void {
    this.#options.endpoint.network.simulate(conditions);
    this.roundTrip.restart();
    this.#hasNewConditions = true;
    this.#acknowledgeIfUrgent();
  }

  send(request: Outgoing): void {
    this.#outbox.add(request);
    this.#acknowledgeIfUrgent();
  }

  close(): void {
    this.#backoff?.cancel();
    this.#outbox.close();
    this.shortcuts?.close();
    this.shortcuts = undefined;
    if (this.#phase === "open") this.#link?.close();
    else this.#link?.abandon();
    this.#link = undefined;
  }

  #dial(): void {
    this.#link = new Link(this.#options.endpoint, {
      onOpen: (transport) => {
        this.transport = transport;
        this.#greet(this.#greeting);
      },
      onFrame: (frame) => this.#read(frame),
      onDatagram: (datagram) => {
        const event = this.shortcuts?.read(datagram, this.#receipts.count);
        if (event) this.#owner.onMessage(event);
      },
      onMedia: (media) => this.#owner.onMedia(media),
      onMarked: (number) => this.shortcuts?.uplink.noteMarked(number),
      onCheck: (isQuiet) => {
        if (isQuiet || this.#receipts.isOwed || this.#outbox.isUnconfirmed) this.#acknowledge();
      },
      onLost: (error) => {
        if (this.#phase === "greeting") this.#strays = [...this.#recentStrays(), this.#clock.now()];
        this.#drop(error);
      },
    });
  }

  #greet(greeting: Greeting): void {
    this.#phase = "greeting";
    this.#greeting = greeting;
    this.#greetedAt = this.#clock.now();
    const token = this.#login?.resume ?? this.#options.token;
    const request = {
      exact: { op: "resume", token, received: this.#receipts.count, stream: this.#login?.stream ?? 0 },
      fresh: { op: "resume", token },
      login: this.#options.loginRequest,
    }[greeting];
    this.#link?.send(this.#options.codec.encode({ ...request, id: GREETING_ID }));
  }

  #read(frame: Frame): void {
    const link = this.#link;
    let messages: Incoming[];
    try {
      messages = this.#options.codec.decode(frame);
    } catch (cause) {
      return this.#endUnread(cause);
    }
    this.#receipts.noteFrame(frame.length);
    for (const message of messages) {
      if (this.#link === link) this.#take(message);
    }
    this.#acknowledgeIfUrgent();
  }

  #take(message: Incoming): void {
    if (!("re" in message) && message.ev === "bye") {
      return this.#part(new InnkeepError(message.code, message.message));
    }
    if (this.#phase !== "open") {
      if ("re" in message) this.#greeted(message);
      return;
    }
    if (!("re" in message) && message.ev === "compact") return this.#expand(message);
    const isProbe = "re" in message && message.re === PROBE_ID;
    this.#receipts.noteMessage(!isProbe);
    this.shortcuts?.noteMessage(message, this.#receipts.count);
    if (!isProbe) this.#owner.onMessage(message);
    else if (!message.error) this.#probed((message.ok as { received: number }).received);
  }

  #expand(compact: CompactPatch): void {
    let patch: Counted;
    try {
      patch = this.#expander.expand(compact);
    } catch (cause) {
      return this.#endUnread(cause);
    }
    this.#take(patch);
  }

  #probed(received: number): void {
    const probedAt = this.#outbox.probedAt(received);
    if (probedAt !== undefined) this.roundTrip.note(this.#clock.now() - probedAt);
    this.#outbox.confirm(received);
  }

  #greeted({ ok, error }: Reply): void {
    if (error) return this.#refused(new InnkeepError(error.code, error.message));
    if (this.#greeting === "exact" && !this.#outbox.confirm((ok as { received: number }).received)) {
      this.#greeting = "fresh";
      return this.#drop(new InnkeepError("disconnected", "the server counts requests that were never sent"));
    }

    const link = this.#link;
    const wasExact = this.#greeting === "exact";
    const login = wasExact && this.#login ? this.#login : (ok as Login);
    this.#login = login;
    this.#phase = "open";
    this.#greeting = "exact";
    this.#backoff = undefined;
    this.roundTrip.restart(this.#clock.now() - this.#greetedAt);
    this.shortcuts = link && new Shortcuts(link, this.#clock, this.roundTrip.ms);
    if (wasExact) {
      this.#outbox.requeue();
      this.#owner.onResume();
    } else {
      this.#outbox.restart();
      this.#receipts.count = 0;
      this.#owner.onLogin(login);
    }
    if (link && this.#link === link)
      this.#outbox.open((frame) => link.send(frame), login.limits.messages_per_second);
  }

  #refused(error: InnkeepError): void {
    if (PASSING_REFUSALS.includes(error.code)) this.#drop(error);
    else if (this.#greeting === "exact" && error.code === "resume_expired") this.#greet("fresh");
    else if (this.#greeting === "fresh" && !this.#login) this.#greet("login");
    else this.#end(error);
  }

  #part(bye: InnkeepError): void {
    this.#strays = this.#recentStrays();
    // Each stray excuses one takeover, so two holders of a token cannot fight over it for ever.
    const mayBeOurOwn = bye.code === "replaced" && this.#strays.shift() !== undefined;
    if (mayBeOurOwn || PASSING_BYES.includes(bye.code)) this.#drop(bye);
    else this.#end(bye);
  }

  #recentStrays(): number[] {
    return this.#strays.filter((at) => this.#clock.now() - at < STRAY_MS);
  }

  #drop(error: InnkeepError): void {
    const { reconnectSeconds } = this.#options;
    const wasOpen = this.#phase === "open";
    this.#phase = "opening";
    this.close();
    if (!this.#login || reconnectSeconds === 0) return this.#owner.onEnd(error);

    this.#backoff ??= new Backoff(reconnectSeconds, this.#clock);
    if (!this.#backoff.schedule(() => this.#dial())) {
      const message = `could not reconnect within ${reconnectSeconds} seconds`;
      this.#owner.onEnd(new InnkeepError("connection_failed", message, error));
    } else if (wasOpen) {
      this.#owner.onDrop(error);
    }
  }

  #end(error: InnkeepError): void {
    this.close();
    this.#owner.onEnd(error);
  }

  #endUnread(cause: unknown): void {
    this.#end(new InnkeepError("disconnected", "the server sent a frame that cannot be read", cause));
  }

  #acknowledgeIfUrgent(): void {
    const rate = this.#login?.limits.messages_per_second;
    const isWanted = this.#outbox.isFilling || this.#hasNewConditions;
    if (rate && this.#receipts.isUrgent(isWanted, rate)) this.#acknowledge();
  }

  /** Also a probe: any answer shows that the link is alive, and this one tells what the server has taken. */
  #acknowledge(): void {
    if (this.#phase !== "open") return;
    this.#hasNewConditions = false;
    const ping = { op: "ping", id: PROBE_ID, received: this.#receipts.acknowledge() };
    this.#outbox.probe(this.#options.codec.encode(ping));
  }
}
