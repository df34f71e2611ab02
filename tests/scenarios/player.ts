// One client in a puppet, as a scenario sees it.

import { expect } from "@playwright/test";

import { Refusal, type Fields, type Puppet, type PuppetEvent, type Transport } from "./puppet.js";

export interface Login {
  user: { id: string; name: string };
  token?: string | null;
  transport: Transport;
}

export interface View {
  vars: Fields;
  users: Record<string, { name: string; vars: Fields; secret?: Fields }>;
  entities: Record<string, Fields>;
  streams?: Record<string, Fields> | null;
}

export class Player {
  #logout: Promise<unknown> | undefined;

  constructor(
    private readonly puppet: Puppet,
    private readonly client: string,
    readonly login: Login,
  ) {}

  get id(): string {
    return this.login.user.id;
  }

  get name(): string {
    return this.login.user.name;
  }

  do(command: string, fields: Fields = {}): Promise<unknown> {
    return this.puppet.ask({ client: this.client, do: command, ...fields });
  }

  /** Makes a room, and gives its id. */
  open(type: string, options?: Fields): Promise<string> {
    return this.do("join", { type, options }) as Promise<string>;
  }

  join(room: string): Promise<string> {
    return this.do("join", { room }) as Promise<string>;
  }

  view(room: string): Promise<View> {
    return this.do("view", { room }) as Promise<View>;
  }

  call(room: string | undefined, cmd: string, args?: unknown): Promise<unknown> {
    return this.do("call", { room, cmd, args });
  }

  /** Only the first call asks the puppet, which then forgets the client. */
  logout(): Promise<unknown> {
    return (this.#logout ??= this.do("logout"));
  }

  /** The events of those kinds so far. */
  events(...kinds: string[]): PuppetEvent[] {
    return this.puppet.eventsOf(this.client).filter(({ event }) => kinds.includes(event));
  }

  /** The data of the messages of that name so far. */
  heard(name: string): unknown[] {
    return this.events("message").flatMap((message) => (message.name === name ? [message.data] : []));
  }

  /** Waits until there has been an event of that kind, and gives the first. */
  async first(kind: string): Promise<PuppetEvent> {
    await eventually(() => this.events(kind), `${this.name} waits for ${kind}`).not.toEqual([]);
    return this.events(kind)[0]!;
  }
}

export function eventually<T>(read: () => T | Promise<T>, message?: string) {
  return expect.poll(read, { message, intervals: [5, 10, 20, 50, 100], timeout: 40_000 });
}

export async function refusalOf(request: Promise<unknown>): Promise<Refusal> {
  const outcome = await request.catch((error: unknown) => error);
  if (outcome instanceof Refusal) return outcome;
  throw new Error("expected a refusal", { cause: outcome });
}

export async function codeOf(request: Promise<unknown>): Promise<string> {
  return (await refusalOf(request)).code;
}

/** `first`, `last` and the whole numbers between. */
export function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

export function bytes(values: number[]): { $bytes: string } {
  return { $bytes: Buffer.from(values).toString("base64") };
}
