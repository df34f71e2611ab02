// The puppet of the TypeScript SDK, the same in Node.js and in a browser.

import {
  connect,
  InnkeepError,
  type Client,
  type ConnectOptions,
  type Room,
} from "../../../../sdk/typescript/src/index.js";

type Values = Record<string, unknown>;
type Publication = Awaited<ReturnType<Room["publish"]>>;

/** The fields of all commands; each has only its own. */
interface Command extends Pick<
  ConnectOptions,
  "url" | "zone" | "transports" | "password" | "register" | "token"
> {
  id: number;
  client: string;
  do: string;
  timeout_seconds?: number;
  name: string;
  data: Values & Uint8Array;
  room: string;
  type?: string;
  options?: Values;
  cmd: string;
  args?: unknown;
  vars?: Values;
  room_vars?: Values;
  text: string;
  input: Values;
  user: string;
  stream: string;
  info?: Values;
  time: number;
  key: boolean;
}

class Actor {
  readonly #rooms = new Map<string, Room>();
  readonly #publications = new Map<string, Publication>();

  constructor(
    private readonly client: Client,
    private readonly emit: (event: string, fields?: object) => void,
  ) {
    client.on("message", (message) => emit("message", message));
    client.on("state", (state) => state === "closed" || emit(state === "connected" ? "resume" : "drop"));
    client.on("missed", () => emit("missed"));
    client.on("error", ({ code }) => emit("error", { code }));
    client.on("close", (error) => emit("close", { code: error?.code }));
  }

  async run(command: Command): Promise<unknown> {
    const { client } = this;
    const { room: id, type, options, stream } = command;
    const room = this.#rooms.get(id)!;
    const publicationKey = `${id} ${stream}`;
    switch (command.do) {
      case "transport":
        return client.transport;
      case "join":
        return this.#seat(
          await (type ? client.joinType(type, { create: true, options }) : client.join(id, { options })),
        );
      case "leave":
        return room.leave();
      case "view":
        return room.view;
      case "call":
        return id ? room.call(command.cmd, command.args) : client.call(command.cmd, command.args);
      case "set":
        return room.set({ vars: command.vars, roomVars: command.room_vars });
      case "relay":
        return room.relay(command.name, command.data);
      case "chat":
        return room.chat(command.text);
      case "input":
        return room.input(command.input);
      case "block":
        return client.friends.block(command.user);
      case "publish":
        return void this.#publications.set(publicationKey, await room.publish(stream, command.info));
      case "frame":
        return void this.#publications
          .get(publicationKey)!
          .send(command.data, { time: command.time, key: command.key });
      case "unpublish":
        return this.#publications.get(publicationKey)!.stop();
      case "subscribe":
        return void (await room.subscribe(stream, ({ from, time, key, data }) =>
          this.emit("media", { room: id, stream, from, time, key, data }),
        ));
      case "logout":
        return client.close();
      default:
        throw new Error(`there is no command ${command.do}`);
    }
  }

  #seat(room: Room): string {
    this.#rooms.set(room.id, room);
    room.on("message", (message) => this.emit("message", { room: room.id, ...message }));
    room.on("chat", ({ from, text }) => this.emit("chat", { room: room.id, from, text }));
    room.on("left", ({ reason }) => this.emit("left", { room: room.id, reason }));
    return room.id;
  }
}

function reviveBytes(_key: string, value: unknown): unknown {
  const base64 = (value as { $bytes?: string } | null)?.$bytes;
  return base64 === undefined ? value : Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}

function spellBytes(this: Values, key: string, value: unknown): unknown {
  // By now `value` has been through a Buffer's `toJSON`.
  const original = this[key];
  if (!(original instanceof Uint8Array)) return value;
  return { $bytes: btoa(Array.from(original, (byte) => String.fromCharCode(byte)).join("")) };
}

/** Returns the function that takes each command's line. */
export function perform(writeLine: (line: string) => void): (line: string) => void {
  const actors = new Map<string, Actor>();
  const write = (line: object) => writeLine(JSON.stringify(line, spellBytes));

  async function run(command: Command): Promise<unknown> {
    if (command.do !== "connect") return actors.get(command.client)!.run(command);
    const { url, zone, transports, name, password, register, token, data } = command;
    const timeoutSeconds = command.timeout_seconds;
    const client = await connect({
      url,
      zone,
      transports,
      name,
      password,
      register,
      token,
      data,
      timeoutSeconds,
    });
    const emit = (event: string, fields?: object) => write({ client: command.client, event, ...fields });
    actors.set(command.client, new Actor(client, emit));
    return { user: client.user, token: client.token, transport: client.transport };
  }

  return (line) => {
    const command = JSON.parse(line, reviveBytes) as Command;
    run(command).then(
      (ok) => write({ id: command.id, ok }),
      (error: Error) => {
        const code = error instanceof InnkeepError ? error.code : "puppet_failed";
        write({ id: command.id, error: { code, message: error.message } });
      },
    );
  };
}
