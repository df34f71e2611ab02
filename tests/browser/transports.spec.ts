// A browser on each transport: on a good network, behind a firewall, and with packets lost and reordered.

import { join } from "node:path";

import type { Page } from "@playwright/test";

import type * as Sdk from "../../sdk/typescript/src/index.js";
import { connect } from "../../sdk/typescript/src/index.js";
import { expect, REPOSITORY, type Server } from "../server.js";
import { enter, test as base } from "./players.js";
import { UdpProxy } from "./udp-proxy.js";

const MODULE = "/sdk/innkeep.js";
const STEPS = 60;

/** The SDK tests' game, whose offer of WebTransport points at a proxy. */
const test = base.extend<{ udp: UdpProxy; server: Server }>({
  udp: async ({}, use) => {
    const udp = await UdpProxy.start();
    await use(udp);
    udp.close();
  },
  server: async ({ serve, udp }, use) => {
    const args = ["--webtransport-public", udp.address];
    const server = await serve({ copyOf: join(REPOSITORY, "tests/sdk/game"), webtransport: true, args });
    udp.forwardTo(server.webtransportAddress);
    await use(server);
  },
});

async function seat(page: Page, server: Server, roomName: string, options: Sdk.ConnectOptions) {
  await page.goto(server.url);
  return page.evaluateHandle(
    async ([module, roomName, options]) => {
      const client = await ((await import(module)) as typeof Sdk).connect(options);
      const room = await client.join(roomName);
      const heard: Record<string, unknown[]> = {};
      room.on("message", ({ name, data }) => (heard[name] ??= []).push(data));
      client.on("error", (error) => (heard.error ??= []).push(error.message));
      return { client, room, heard };
    },
    [MODULE, roomName, options] as const,
  );
}

/** With a choice, a busy machine could let a later transport win. */
async function onlyWebTransport(page: Page): Promise<Page> {
  await page.route("**/transports/http", (route) => route.abort());
  return blockWebSockets(page);
}

async function blockWebSockets(page: Page): Promise<Page> {
  // Playwright's own `routeWebSocket` would let one open first.
  await page.addInitScript(() => {
    globalThis.WebSocket = class extends WebSocket {
      constructor(url: string | URL, protocols?: string | string[]) {
        super(`${String(url)}-blocked`, protocols);
      }
    };
  });
  return page;
}

test("tag is played between WebTransport and a page whose WebSockets are blocked", async ({
  serve,
  open,
}) => {
  const server = await serve({ copyOf: "repository", webtransport: true });
  const bob = await blockWebSockets(await open());
  await bob.addInitScript(() => Reflect.deleteProperty(globalThis, "WebTransport"));
  const ada = await enter(await onlyWebTransport(await open()), `${server.url}/tag/`, "Ada");
  await enter(bob, `${server.url}/tag/`, "Bob");
  await expect(ada.getByRole("status")).toHaveText(/is it|are it/);

  // Both run into the top left corner, which takes the inputs of both.
  const status = await ada.getByRole("status").textContent();
  for (const page of [ada, bob]) for (const key of ["ArrowUp", "ArrowLeft"]) await page.keyboard.down(key);
  await expect(ada.getByRole("status")).not.toHaveText(status ?? "");
});

test("the arena shows its transport, and resumes on it after a restart", async ({ serve, open }) => {
  const server = await serve({ copyOf: "repository", webtransport: true });
  const page = await enter(await onlyWebTransport(await open()), `${server.url}/arena/`, "Ada");
  await expect(page.locator("#transport")).toHaveText("webtransport");
  await server.kill();
  await expect(page.getByText("Reconnecting…")).toBeVisible();
  await server.restart();
  await expect(page.getByText("Reconnecting…")).toBeHidden();
});

test("when UDP is swallowed, before a login or during one, the SDK falls back", async ({
  server,
  udp,
  open,
}) => {
  const page = await open();
  udp.loss = 1;
  const ann = await seat(page, server, "annex", { zone: "test" });
  expect(await ann.evaluate(({ client }) => client.transport)).not.toBe("webtransport");
  await expect.poll(() => udp.counts.lost).toBeGreaterThan(0);

  udp.loss = 0;
  const bob = await seat(await onlyWebTransport(page), server, "annex", {
    zone: "test",
    timeoutSeconds: 4,
  });
  expect(await bob.evaluate(({ client }) => client.transport)).toBe("webtransport");
  await page.unrouteAll();
  udp.loss = 1;
  expect(await bob.evaluate(({ room }) => room.call("count", { by: 1 }))).toBe(1);
  expect(await bob.evaluate(({ client, heard }) => [client.transport, heard.counted])).toEqual(["http", [1]]);
});

test("with 10% loss and reordering, views converge and nothing reliable is lost", async ({
  server,
  udp,
  open,
}) => {
  const ann = await seat(await open(), server, "field", { zone: "field", transports: ["webtransport"] });
  const witness = await connect({ url: server.url, zone: "field", transports: ["ws"] });
  const truth = await witness.join("field");
  [udp.loss, udp.reordering] = [0.1, 0.2];

  // A step for each tick, with the herd's moves as the clock.
  const replies = await ann.evaluate(async ({ room }, steps) => {
    const replies: Promise<unknown>[] = [];
    await room.call("wander", { ticks: 1e6 });
    for (let step = 1; step <= steps; step++) {
      const { time } = room;
      replies.push(room.call("step", { step }));
      room.input({ dx: 1 });
      room.send("ring", { step }, { unreliable: true });
      await new Promise<void>((resolve) => {
        const stop = room.on("change", () => {
          if (room.time - time < 0.03) return;
          stop();
          resolve();
        });
      });
    }
    await room.call("wander", { ticks: 1 });
    return Promise.all(replies);
  }, STEPS);

  await expect.poll(() => truth.view.vars.resting).toBe(true);
  await expect(async () => {
    expect(await ann.evaluate(({ room }) => room.view.entities)).toEqual(truth.view.entities);
  }).toPass({ timeout: 20_000 });
  const { heard, walker } = await ann.evaluate(({ room, heard }) => ({ heard, walker: room.me.vars.walker }));
  const steps = Array.from({ length: STEPS }, (_, at) => at + 1);
  expect([replies, heard.stepped, heard.error]).toEqual([steps, steps, undefined]);
  // An input is given up after a second, which a busy machine can take. None runs twice.
  const walked = truth.view.entities[String(walker)]?.x;
  expect(walked).toBeGreaterThan(0);
  expect(walked).toBeLessThanOrEqual(STEPS);
  // Each had two chances to be lost, so these did go by datagram.
  expect(heard.rung?.length).toBeLessThan(STEPS);
  expect(Math.min(udp.counts.lost, udp.counts.held)).toBeGreaterThan(0);
  await witness.close();
});

test("a page that polls says goodbye as it goes, which frees its name", async ({ server, open }) => {
  const page = await open();
  await seat(page, server, "annex", { zone: "test", name: "Ann", transports: ["http"] });
  await page.goto("about:blank");
  await expect(async () => {
    await (await connect({ url: server.url, zone: "test", name: "Ann" })).close();
  }).toPass({ timeout: 20_000 });
});

for (const dialect of ["binary", "json"] as const) {
  test(`media and a goodbye come over WebTransport in ${dialect}`, async ({ server, open }) => {
    const options = { zone: "studio", dialect, transports: ["webtransport"] } as const;
    const ann = await seat(await open(), server, "stage", options);
    const [frame, end] = await ann.evaluate(
      async ({ client, room }, [module, options]) => {
        const { connect } = (await import(module)) as typeof Sdk;
        const bobs = await (await connect(options)).join("stage");
        const frames: Sdk.MediaFrame[] = [];
        await bobs.subscribe("voice", (frame) => frames.push(frame));
        const voice = await room.publish("voice");
        // More than may be under way at first, so the marks must be answered.
        while (frames.length < 70) {
          voice.send(new Uint8Array(4000).fill(7), { time: 5 });
          await new Promise(requestAnimationFrame);
        }
        const closed = new Promise((resolve) => client.on("close", (error) => resolve(error?.code)));
        await connect({ ...options, resumeToken: client.resumeToken });
        const { from, time, data } = frames[0] ?? {};
        return [
          { isAnns: from === client.user.id, time, bytes: data?.length, first: data?.[0] },
          await closed,
        ];
      },
      [MODULE, options] as const,
    );
    expect([frame, end]).toEqual([{ isAnns: true, time: 5, bytes: 4000, first: 7 }, "replaced"]);
  });
}
