// The suite's end of the protocol in README.md.

import { spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

import type { Browser } from "@playwright/test";

export type Transport = "ws" | "tcp" | "webtransport" | "http";

export interface Sdk {
  /** Every scenario runs on each of these. */
  transports: Transport[];
  /** What to fall back to, for a puppet that runs the scenarios on only one transport. */
  spare?: Transport;
  start(tools: { browser: Browser }): Puppet | Promise<Puppet>;
}

export type Fields = Record<string, unknown>;

export interface PuppetEvent extends Fields {
  event: string;
}

export class Refusal extends Error {
  constructor(
    readonly code: string,
    readonly reason: string,
  ) {
    super(`${code}: ${reason}`);
  }
}

interface Line extends Fields {
  id?: number;
  ok?: unknown;
  error?: { code: string; message: string };
  client?: string;
  event?: string;
}

export class Puppet {
  readonly #waiting = new Map<number, { resolve(ok: unknown): void; reject(error: Error): void }>();
  readonly #events = new Map<string, PuppetEvent[]>();
  #lastId = 0;
  #failure: Error | undefined;

  constructor(
    private readonly write: (line: string) => void,
    readonly stop: () => Promise<void> | void,
  ) {}

  ask(command: Fields): Promise<unknown> {
    if (this.#failure) return Promise.reject(this.#failure);
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, { resolve, reject });
      this.write(JSON.stringify({ id, ...command }));
    });
  }

  /** A list that grows by each of that client's events. */
  eventsOf(client: string): PuppetEvent[] {
    if (!this.#events.has(client)) this.#events.set(client, []);
    return this.#events.get(client)!;
  }

  /** Takes a line that the puppet wrote. */
  read(text: string): void {
    const present = Object.entries(JSON.parse(text) as Fields).filter(([, value]) => value !== null);
    const { client, ...line } = Object.fromEntries(present) as Line;
    if (line.event) return void this.eventsOf(client!).push(line as PuppetEvent);

    const waiting = this.#waiting.get(line.id!);
    if (!waiting) throw new Error(`a puppet's line answers nothing: ${text}`);
    this.#waiting.delete(line.id!);
    if (line.error) waiting.reject(new Refusal(line.error.code, line.error.message));
    else waiting.resolve(line.ok ?? null);
  }

  /** Fails every command, those to come too. */
  fail(error: Error): void {
    this.#failure ??= error;
    for (const waiting of this.#waiting.values()) waiting.reject(this.#failure);
    this.#waiting.clear();
  }
}

export function spawnPuppet(program: string, args: string[] = [], options: SpawnOptions = {}): Puppet {
  const child = spawn(program, args, { ...options, stdio: "pipe" });
  const puppet = new Puppet(
    (line) => child.stdin.write(`${line}\n`),
    async () => {
      if (child.kill("SIGKILL")) await once(child, "close");
    },
  );
  let diagnostics = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (diagnostics += text));
  // A write to a puppet that has ended fails, and `close` says why.
  child.stdin.on("error", () => {});
  child.on("error", (error) => puppet.fail(error));
  child.on("close", (code) => puppet.fail(new Error(`${program} ended with ${code}:\n${diagnostics}`)));
  createInterface(child.stdout).on("line", (line) => puppet.read(line));
  return puppet;
}
