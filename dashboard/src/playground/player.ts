// A test player: their login, their seats with a live view of each, and what they have heard.

import { child, merged, type Fields } from "../value/json";
import { preview } from "../value/spell";
import { FrameLog } from "./frames";
import { Link, type Joined, type Reply, type ServerEvent } from "./link";
import { BYE_TITLES, DROPPING_BYES, type Ending, type Status, type User } from "./status";

/** However fast a room ticks, the page is told of it no more often than this. */
const REDRAW_MS = 200;
const KEPT_LINES = 50;
/** The server takes a user's seats before it says `bye`. Those taken this shortly before went with the login. */
const WITH_THE_LOGIN_MS = 1000;

export const ZONE_TAB = "";

/** The requests whose reply is a seat, apart from `join`. A declined invitation, or one to a party, gives none. */
const SEATING = ["quick_join", "create_room", "answer_invitation"];

export interface Login {
  zone: string;
  name?: string;
  data?: unknown;
  /** With neither this nor `device`, the player is a guest. */
  password?: string;
  device?: string;
  /** The account is still to be made. */
  register?: boolean;
}

export const isAccount = ({ password, device }: Login) => (password ?? device) !== undefined;

export interface Seat {
  id: string;
  name: string;
  view: unknown;
  /** What the room tells clients of its ticks and entities, if anything. */
  rules?: unknown;
  /** The number of the last input that has run. */
  ack?: number;
  /** The fields of the `join` that won it. A seat that a script gave has none. */
  asked?: Fields;
}

/** A chat line or a message. Without `room`, it is private or from the zone's script. */
export interface Heard {
  serial: number;
  room?: string;
  from: string;
  text: string;
}

export class Player {
  status: Status = { is: "connecting" };
  /** While offline, the seats as they last were. */
  seats: Seat[] = [];
  /** The tab on show: a seat's id, `ZONE_TAB`, or none for the form that joins. */
  shown: string | undefined;
  /** The last thing that went wrong outside a request, such as a lost seat. */
  notice: string | undefined;
  /** The queue that they wait in. */
  queue: string | undefined;
  role = "guest";
  heard: Heard[] = [];
  readonly frames = new FrameLog();
  /** What is typed into this player's forms, which outlives the page. */
  readonly drafts = new Map<string, unknown>();

  #link: Link | undefined;
  #user: User | undefined;
  /** Seats to ask for again, once a login succeeds. */
  #lostSeats: Seat[] = [];
  #justTaken: { seat: Seat; at: number }[] = [];
  #version = 0;
  #redraw: ReturnType<typeof setTimeout> | undefined;
  readonly #watchers = new Set<() => void>();

  constructor(
    readonly serial: number,
    public login: Login,
    private readonly onStatus: () => void,
  ) {}

  get userId(): string | undefined {
    return this.#user?.id;
  }

  readonly version = () => this.#version;

  readonly watch = (watcher: () => void) => {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  };

  /** Logs in anew, and asks again for the seats that the last login had. */
  connect(): void {
    const old = this.#link;
    // A dropped login is left to the server, as that of a client that crashed would be.
    const ended = this.status.is === "online" ? old?.logOut() : old?.close();
    if (this.seats.length > 0) this.#lostSeats = this.seats;
    this.seats = [];
    this.notice = undefined;
    this.queue = undefined;
    const isCurrent = () => this.#link === link;
    const link: Link = new Link(this.frames, {
      succeeded: (request, ok) => isCurrent() && this.#succeeded(request, ok),
      event: (event) => isCurrent() && this.#event(event),
      logged: () => (this.#redraw ??= setTimeout(() => this.changed(), REDRAW_MS)),
      lost: (hadOpened) =>
        isCurrent() && this.#drop({ title: hadOpened ? "Lost the server" : "Could not reach the server" }),
    });
    this.#link = link;
    this.#become({ is: "connecting" });
    void Promise.resolve(ended).then(() => this.#logIn(link));
  }

  /** Closes the connection with no `logout`, which scripts see as a drop. */
  drop(): void {
    this.#drop({ title: "Link dropped" });
  }

  /** Goes on as the same user, in the same seats, with all that was missed. */
  async resume(): Promise<void> {
    const link = this.#link;
    this.#become({ is: "connecting" });
    const reply = await link?.resume();
    if (this.#link === link && reply?.error) this.#end({ title: "Resume refused", refusal: reply.error });
  }

  /** Logs out, as a well-behaved client does, and closes the connection. */
  quit(): void {
    void this.#link?.logOut();
    this.#link = undefined;
  }

  async request(op: string, fields?: Fields): Promise<Reply | undefined> {
    return this.#link?.request(op, fields);
  }

  async send(text: string): Promise<Reply | undefined> {
    return this.#link?.send(text);
  }

  show(seat: string | undefined): void {
    this.shown = seat;
    this.changed();
  }

  tell(notice: string | undefined): void {
    this.notice = notice;
    this.changed();
  }

  changed(): void {
    clearTimeout(this.#redraw);
    this.#redraw = undefined;
    this.#version++;
    for (const watcher of this.#watchers) watcher();
  }

  async #logIn(link: Link): Promise<void> {
    if (this.#link !== link || !(await link.open())) return;
    const { register, ...fields } = this.login;
    const { error } = await link.request(register ? "register" : "login", fields);
    if (this.#link !== link) return;
    if (error) return this.#end({ title: "Login refused", refusal: error });
    for (const { id, name, asked } of this.#lostSeats.splice(0)) {
      // The same room if it is still open, and otherwise whatever the first request gives now.
      let reply = await link.request("join", { room: id, options: asked?.options });
      if (reply.error?.code === "not_found" && asked) reply = await link.request("join", asked);
      if (this.#link !== link) return;
      if (reply.error) this.tell(`Could not rejoin ${name}: ${reply.error.message}`);
      this.seats = this.seats.map((seat) => (seat.id === id ? { ...seat, asked } : seat));
    }
  }

  /** Raw frames come this way too, so a `join` typed by hand gives a seat like any other. */
  #succeeded(request: Fields, ok: unknown): void {
    const { op, room, type, create, options } = request;
    if (op === "login" || op === "register") {
      const { user, role } = ok as { user: User; role: string };
      const { name, password = this.login.password, device = this.login.device } = request as Partial<Login>;
      this.#user = user;
      this.role = role;
      this.login = {
        zone: this.login.zone,
        data: this.login.data,
        // `on_login` may rename a user, but a password goes with the account's own name.
        name: password === undefined ? user.name : (name ?? user.name),
        ...(password === undefined ? { device } : { password }),
      };
      this.#become({ is: "online", user });
    } else if (op === "change_password") {
      this.login = { ...this.login, password: request.new_password as string };
    } else if (op === "resume" && this.#user) {
      const { rooms } = ok as { rooms?: string[] };
      if (rooms) {
        this.seats = this.seats.filter(({ id }) => rooms.includes(id));
        this.notice = "The server could not send what was missed, so this was a fresh resume.";
      }
      this.#become({ is: "online", user: this.#user });
    } else if (op === "join") {
      this.#seat(ok as Joined, { room, type, create, options });
    } else if (SEATING.includes(op as string) && child(ok, "view") !== undefined) {
      this.#seat(ok as Joined);
    } else if (op === "leave") {
      this.#unseat(room);
    } else if (op === "logout") {
      this.seats = [];
      this.#end({ title: "Logged out" });
    }
  }

  #event(event: ServerEvent): void {
    switch (event.ev) {
      case "patch":
        this.seats = this.seats.map((seat) =>
          seat.id === event.room
            ? { ...seat, view: merged(seat.view, event.patch), ack: event.ack ?? seat.ack }
            : seat,
        );
        return;
      case "rules":
        this.seats = this.seats.map((seat) =>
          seat.id === event.room ? { ...seat, rules: event.rules } : seat,
        );
        return;
      case "joined":
        return this.#seat(event);
      case "left": {
        const seat = this.seats.find(({ id }) => id === event.room);
        if (!seat) return;
        if (event.reason !== "moved") this.#justTaken = [...this.#recentlyTaken(), { seat, at: Date.now() }];
        const { name } = seat;
        const what = {
          kicked: `Kicked from ${name}`,
          closed: `${name} was closed`,
          timeout: `Away for too long from ${name}`,
        }[event.reason];
        this.#unseat(event.room);
        return this.tell(`${what ?? `Moved out of ${name}`}${event.message ? `: ${event.message}` : "."}`);
      }
      case "queue":
        this.queue = event.state === "waiting" ? event.queue : undefined;
        if (event.state === "timeout") return this.tell(`No match was found in ${event.queue} in time.`);
        if (event.state === "failed") return this.tell(`No match in ${event.queue}: ${event.message}`);
        return this.changed();
      case "account":
        this.role = event.role;
        return;
      case "chat":
        return this.#hear(event.room, event.from.name, event.text);
      case "message":
        return this.#hear(event.room, event.name, preview(event.data, 200));
      case "error":
        return this.tell(`${event.code}: ${event.message}`);
      case "bye":
        if (DROPPING_BYES.includes(event.code)) {
          return this.#drop({ title: "Disconnected by the server", refusal: event });
        }
        for (const { seat } of this.#recentlyTaken()) this.#seat({ ...seat, room: seat.id }, seat.asked);
        this.#justTaken = [];
        return this.#end({ title: BYE_TITLES[event.code] ?? "Disconnected by the server", refusal: event });
    }
  }

  #recentlyTaken() {
    return this.#justTaken.filter(({ at }) => Date.now() - at < WITH_THE_LOGIN_MS);
  }

  #seat({ room, name, view: given, rules }: Joined, asked?: Fields): void {
    // In the order that they are best read in.
    const view = merged({ vars: {}, users: {}, entities: {} }, given);
    const kept = this.seats.find(({ id }) => id === room);
    if (kept) {
      this.seats = this.seats.map((seat) =>
        seat === kept ? { ...kept, view, rules, ack: undefined } : seat,
      );
      return this.changed();
    }
    this.seats = [...this.seats, { id: room, name, view, rules, asked }];
    this.notice = undefined;
    this.show(room);
  }

  #unseat(room: unknown): void {
    this.seats = this.seats.filter(({ id }) => id !== room);
    this.show(this.shown === room ? this.seats.at(-1)?.id : this.shown);
  }

  #hear(room: string | undefined, from: string, text: string): void {
    const line = { serial: this.frames.totals.frames, room, from, text };
    this.heard = [line, ...this.heard.slice(0, KEPT_LINES - 1)];
  }

  #drop(ending: Ending): void {
    if (!this.#link?.hasLogin) return this.#end(ending);
    this.#link.drop();
    this.#become({ is: "dropped", ...ending });
  }

  #end(ending: Ending): void {
    const link = this.#link;
    this.#link = undefined;
    this.queue = undefined;
    // Not at once: the reply that ends a login is still to be handed over.
    queueMicrotask(() => link?.close());
    this.#become({ is: "offline", ...ending });
  }

  #become(status: Status): void {
    this.status = status;
    this.changed();
    this.onStatus();
  }
}
