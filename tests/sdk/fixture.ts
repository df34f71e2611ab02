// What every SDK scenario starts from: a server with the game in ./game, and a way to log in to it.

import { fileURLToPath } from "node:url";

import {
  connect,
  InnkeepError,
  type Client,
  type ClientState,
  type ConnectOptions,
  type Dialect,
  type TokenStorage,
  type Unsubscribe,
} from "../../sdk/typescript/src/index.js";
import { test as base, type Server } from "../server.js";
import { Tunnel } from "./tunnel.js";

interface Fixtures {
  dialect: Dialect;
  server: Server;
  login: (name?: string, options?: Partial<ConnectOptions>) => Promise<Client>;
  /** In front of `server`. */
  tunnel: Tunnel;
}

export const test = base.extend<Fixtures>({
  dialect: ["binary", { option: true }],
  server: async ({ serve }, use) =>
    use(await serve({ copyOf: fileURLToPath(new URL("game", import.meta.url)) })),
  login: async ({ server, dialect }, use) => {
    const clients: Client[] = [];
    await use(async (name, options) => {
      const client = await connect({ url: server.url, zone: "test", name, dialect, ...options });
      clients.push(client);
      return client;
    });
    await Promise.all(clients.map((client) => client.close()));
  },
  tunnel: async ({ server }, use) => {
    const tunnel = await Tunnel.to(server.url);
    await use(tunnel);
    tunnel.close();
  },
});

export { expect } from "@playwright/test";

export function inBothDialects(declareScenarios: () => void): void {
  for (const dialect of ["binary", "json"] as const) {
    test.describe(dialect, () => {
      test.use({ dialect });
      declareScenarios();
    });
  }
}

/** The arguments of the next event that `listen` subscribes to. */
export function next<Args extends unknown[]>(listen: (listener: (...args: Args) => void) => Unsubscribe) {
  return new Promise<Args>((resolve) => {
    const unsubscribe = listen((...args) => {
      unsubscribe();
      resolve(args);
    });
  });
}

/** A list that grows by each of the client's changes of state, with the code of its cause. */
export function statesOf(client: Client): string[] {
  const states: string[] = [];
  client.on("state", (state, cause) => states.push(cause ? `${state}: ${cause.code}` : state));
  return states;
}

export async function reaches(client: Client, state: ClientState): Promise<void> {
  while (client.state !== state) await next((fn) => client.on("state", fn));
}

export function storageOf(items = new Map<string, string>()): TokenStorage & { items: Map<string, string> } {
  return {
    items,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, value),
    removeItem: (key) => void items.delete(key),
  };
}

export async function refusal(request: Promise<unknown>): Promise<InnkeepError> {
  const outcome = await request.catch((error: unknown) => error);
  if (outcome instanceof InnkeepError) return outcome;
  throw new Error("expected an InnkeepError", { cause: outcome });
}

export async function codeOf(request: Promise<unknown>): Promise<string> {
  return (await refusal(request)).code;
}
