// Long polling, and the SDK's way round a firewall, against the real server.

import type { Transport } from "../../sdk/typescript/src/index.js";
import { codeOf, expect, inBothDialects, next, reaches, refusal, statesOf, test } from "./fixture.js";

const POLLING = { transports: ["http"] } as const;

inBothDialects(() => {
  test("long polling carries calls, patches, bytes and a goodbye", async ({ login }) => {
    const ann = await login("Ann", POLLING);
    const room = await ann.joinType("probe");
    expect(ann.transport).toBe("http");
    expect(await Promise.all([1, 2, 3].map((by) => room.call("count", { by })))).toEqual([1, 3, 6]);
    expect(room.view.vars.count).toBe(6);
    const value = { text: "naïve 🎲", bytes: Uint8Array.of(0xc1, 0) };
    expect(await room.call("echo", value)).toEqual(value);

    const states = statesOf(ann);
    ann.call("kick").catch(() => undefined);
    await reaches(ann, "closed");
    expect(states).toEqual(["closed: kicked"]);
  });

  test("a login moves between transports, and loses nothing", async ({ login, tunnel }) => {
    const [ann, bob] = [await login("Ann", { url: tunnel.url }), await login("Bob")];
    const [room, bobs] = [await ann.join("annex"), await bob.join("annex")];
    const counts: unknown[] = [];
    room.onMessage("counted", (count) => counts.push(count));
    ann.on("missed", () => counts.push("missed"));

    for (const transport of ["http", "ws", "http"]) {
      tunnel.block();
      await reaches(ann, "reconnecting");
      await bobs.call("count", { by: 1 });
      const waiting = room.call("count", { by: 10 });
      tunnel.screen = (path) => ((path === "/ws") === (transport === "ws") ? "pass" : "refuse");
      tunnel.mend();
      await waiting;
      expect(ann.transport).toBe(transport);
    }
    expect(counts).toEqual([1, 11, 12, 22, 23, 33]);
  });
});

test("long polling carries more than one request can, each way", async ({ login }) => {
  const room = await (await login("Ann", { zone: "busy", ...POLLING })).join("track");
  const texts = Array.from({ length: 40 }, (_, at) => String(at).padEnd(60_000, "a"));
  const echoes = await Promise.all(texts.map((text) => room.call("echo", text)));
  expect(echoes.every((echo, at) => echo === texts[at])).toBe(true);
});

test("long polling outlives a restart", async ({ login, server }) => {
  const ann = await login("Ann", POLLING);
  const room = await ann.joinType("probe");
  await room.call("count", { by: 1 });
  await server.restart();
  expect(await room.call("count", { by: 1 })).toBe(2);
});

for (const verdict of ["refuse", "swallow", "missing"] as const) {
  test(`with WebSockets blocked (${verdict}), the SDK polls`, async ({ login, tunnel }) => {
    tunnel.screen = (path) => (path === "/ws" ? verdict : "pass");
    const ann = await login("Ann", { url: tunnel.url });
    expect([ann.transport, await ann.call("echo", "in")]).toEqual(["http", "in"]);
  });

  test(`with nothing but /ws passed (${verdict}), the SDK gets in`, async ({ login, tunnel }) => {
    tunnel.screen = (path) => (path === "/ws" ? "pass" : verdict);
    const ann = await login("Ann", { url: tunnel.url });
    expect([ann.transport, await ann.call("echo", "in")]).toEqual(["ws", "in"]);
  });
}

test("a client with only WebSockets asks nothing", async ({ login, tunnel }) => {
  await login("Ann", { url: tunnel.url, transports: ["ws"] });
  expect(tunnel.paths).toEqual(["/ws"]);
});

test("when every transport is blocked, the error names each", async ({ login, tunnel }) => {
  tunnel.screen = () => "missing";
  expect(await refusal(login("Ann", { url: tunnel.url }))).toMatchObject({
    code: "connection_failed",
    message: expect.stringMatching(/by ws, .*404.*; by http, .*404/),
  });
});

test("transports that cannot work are refused in words", async ({ login }) => {
  for (const transports of [[], ["tcp"], "ws"] as unknown as Transport[][]) {
    expect(await codeOf(login("Ann", { transports }))).toBe("bad_request");
  }
  expect((await refusal(login("Ann", { transports: ["webtransport"] }))).message).toContain(
    "no WebTransport",
  );
});

test("without datagrams, what is unreliable goes on the stream, and never waits", async ({
  login,
  tunnel,
}) => {
  const ann = await login("Ann", { zone: "field", url: tunnel.url });
  const [room, bobs] = [await ann.join("field"), await (await login("Bob", { zone: "field" })).join("field")];
  const heard: unknown[] = [];
  bobs.on("message", ({ name, data }) => heard.push([name, data]));

  tunnel.block();
  await reaches(ann, "reconnecting");
  await room.relay("wave", "stale", { unreliable: true });
  tunnel.mend();
  await reaches(ann, "connected");
  await room.relay("wave", "fresh", { unreliable: true });
  room.send("ring", { times: 2 }, { unreliable: true });

  await next((fn) => bobs.onMessage("rung", fn));
  expect(heard).toEqual([
    ["wave", "fresh"],
    ["rung", { times: 2 }],
  ]);
});
