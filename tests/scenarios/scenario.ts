// The ways to declare a scenario. Each runs it for every pair, and a worker's tests share a server and puppets.

import { fileURLToPath } from "node:url";

import { Server, test as base, type ServerOptions } from "../server.js";
import { Gate } from "./gate.js";
import { PAIRS, type Pair } from "./pairs.js";
import type { Puppet, Sdk } from "./puppet.js";
import { Stage } from "./stage.js";

function game(env: Record<string, string> = {}): ServerOptions {
  return {
    copyOf: fileURLToPath(new URL("game", import.meta.url)),
    env: { INNKEEP_TCP: "127.0.0.1:0", INNKEEP_WEBTRANSPORT: "127.0.0.1:0", ...env },
  };
}

const test = base.extend<
  { stageFor: (pair: Pair, server?: Server) => Promise<Stage> },
  { sharedServer: Server; puppetOf: (sdk: Sdk) => Promise<Puppet> }
>({
  sharedServer: [
    async ({}, use) => {
      const server = await Server.start(game());
      await use(server);
      await server.stop();
    },
    { scope: "worker" },
  ],
  puppetOf: [
    async ({ browser }, use) => {
      const puppets = new Map<Sdk, Promise<Puppet>>();
      const start = async (sdk: Sdk) => sdk.start({ browser });
      await use((sdk) => puppets.get(sdk) ?? puppets.set(sdk, start(sdk)).get(sdk)!);
      await Promise.allSettled([...puppets.values()].map(async (puppet) => (await puppet).stop()));
    },
    { scope: "worker" },
  ],
  stageFor: async ({ sharedServer, puppetOf }, use, info) => {
    const stages: Stage[] = [];
    const printed = sharedServer.output.length;
    await use(async (pair, server = sharedServer) => {
      const stage = new Stage(pair, await puppetOf(pair.sdk), server);
      stages.push(stage);
      return stage;
    });
    // A failure ends the worker, and with it whatever is left open.
    if (info.status === info.expectedStatus) await Promise.all(stages.map((stage) => stage.end()));
    else await info.attach("shared server's output", { body: sharedServer.output.slice(printed) });
  },
});

/** Runs `play` for all `parts` at once. One that fails, fails the test under its pair's name, and the rest go on. */
async function together<Part extends { pair: Pair }, Result>(
  parts: Part[],
  play: (part: Part) => Promise<Result>,
) {
  const outcomes = await Promise.allSettled(
    parts.map((part) => test.step(part.pair.title, () => play(part))),
  );
  return outcomes.flatMap((outcome, index) => {
    if (outcome.status === "fulfilled") return [outcome.value];
    const { stack } = outcome.reason as Error;
    test.expect.soft(outcome.status, `${parts[index]!.pair.title}: ${stack}`).toBe("fulfilled");
    return [];
  });
}

/** A test for each pair. */
export function scenario(title: string, play: (stage: Stage) => Promise<void>): void {
  for (const pair of PAIRS)
    test(`${title}: ${pair.title}`, async ({ stageFor }) => play(await stageFor(pair)));
}

/** For one that mostly waits: a single test, in which all pairs wait together. */
export function slowScenario(title: string, play: (stage: Stage) => Promise<void>): void {
  test(`${title}: every pair`, async ({ stageFor }) => {
    const parts = PAIRS.map((pair) => ({ pair }));
    await together(parts, async ({ pair }) => play(await stageFor(pair)));
  });
}

/**
 * A single test, in which one restart by `signal` serves all pairs. `before` returns what to do after it.
 * The server names a gate as its public TCP and WebTransport address, which thus outlasts its own ports.
 */
export function restartScenario(
  title: string,
  signal: NodeJS.Signals,
  before: (stage: Stage) => Promise<() => Promise<void>>,
): void {
  const withFront = test.extend<{ server: Server }>({
    server: async ({ serve }, use) => {
      const front = await Gate.open();
      await use((front.server = await serve(game(front.settings))));
      front.close();
    },
  });
  withFront(`${title}: every pair`, async ({ server, stageFor }) => {
    const parts = PAIRS.map((pair) => ({ pair }));
    const sequels = await together(parts, async ({ pair }) => ({
      pair,
      after: await before(await stageFor(pair, server)),
    }));
    await server.restart(signal);
    await together(sequels, ({ after }) => after());
  });
}
