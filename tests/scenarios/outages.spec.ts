// Links that are cut or blocked, and servers that stop. Bob looks on, over a WebSocket that no gate breaks.

import { expect } from "@playwright/test";

import type { Gate } from "./gate.js";
import { codeOf, eventually, range, type Player } from "./player.js";
import { restartScenario, slowScenario } from "./scenario.js";
import { QUICK_TO_NOTICE, type Stage } from "./stage.js";

function meetThrough(gate: Gate, stage: Stage, type: string, transports = [stage.pair.transport]) {
  return stage.meet(type, { url: gate.url, transports, ...QUICK_TO_NOTICE }, { transports: ["ws"] });
}

function count(player: Player, room: string, times: number): Promise<unknown[]> {
  const counts = Promise.all(range(1, times).map(() => player.call(room, "count")));
  // Its failure is reported where it is awaited, which may be after an outage.
  counts.catch(() => {});
  return counts;
}

async function expectNothingLost(player: Player, room: string, total: number): Promise<void> {
  await eventually(() => player.heard("counted")).toEqual(range(1, total));
  expect((await player.view(room)).vars.count).toBe(total);
  expect(player.events("missed", "left", "close")).toEqual([]);
}

slowScenario("after a cut link every request has run once, and every message comes once", async (stage) => {
  const { transport } = stage.pair;
  const gate = await stage.gate();
  const { ann, bob, room } = await meetThrough(gate, stage, "table");
  expect(await count(ann, room, 3)).toEqual([1, 2, 3]);

  gate.set(transport, "deaf");
  const unanswered = count(ann, room, 3);
  await eventually(() => bob.heard("counted")).toEqual(range(1, 6));
  gate.set(transport, "blocked");
  const lost = count(ann, room, 3);
  await ann.first("drop");
  const unsent = count(ann, room, 3);
  await bob.do("chat", { room, text: "Still there?" });
  await bob.do("set", { room, room_vars: { meanwhile: true } });
  gate.set(transport, "open");

  expect((await Promise.all([unanswered, lost, unsent])).flat()).toEqual(range(4, 12));
  for (const player of [ann, bob]) await expectNothingLost(player, room, 12);
  await ann.first("resume");
  expect(ann.events("chat")).toMatchObject([{ text: "Still there?" }]);
  expect((await ann.view(room)).vars.meanwhile).toBe(true);
});

slowScenario("a login resumes on another transport", async (stage) => {
  const { transport, other } = stage.pair;
  const gate = await stage.gate();
  // Or else it would win against a first transport that was merely slow.
  gate.set(other, "blocked");
  const { ann, bob, room } = await meetThrough(gate, stage, "table", [transport, other]);
  gate.set(other, "open");
  expect(await ann.do("transport")).toBe(transport);

  gate.set(transport, "blocked");
  expect(await count(bob, room, 3)).toEqual([1, 2, 3]);

  expect(await count(ann, room, 3)).toEqual([4, 5, 6]);
  expect(await ann.do("transport")).toBe(other);
  await expectNothingLost(ann, room, 6);
});

slowScenario("a client falls back when its first transport is blocked, if it may", async (stage) => {
  const { transport, other } = stage.pair;
  const gate = await stage.gate();
  gate.set(transport, "blocked");
  const options = { url: gate.url, ...QUICK_TO_NOTICE };

  const [ann, code] = await Promise.all([
    stage.connect("Ann", { ...options, transports: [transport, other] }),
    codeOf(stage.connect("Bob", options)),
  ]);

  expect(ann.login.transport).toBe(other);
  expect(await ann.call(undefined, "echo", { through: true })).toEqual({ through: true });
  expect(code).toBe("connection_failed");
});

restartScenario("a clean restart loses nothing", "SIGTERM", async (stage) => {
  const { ann, bob, room } = await stage.meet("table", QUICK_TO_NOTICE, { transports: ["ws"] });
  expect(await count(ann, room, 3)).toEqual([1, 2, 3]);
  const underWay = count(ann, room, 3);

  return async () => {
    expect([...(await underWay), ...(await count(ann, room, 3))]).toEqual(range(4, 9));
    for (const player of [ann, bob]) await expectNothingLost(player, room, 9);
    await ann.first("resume");
    expect(await ann.do("transport")).toBe(stage.pair.transport);
  };
});

restartScenario("after a crash the resume is fresh, and no call is sent twice", "SIGKILL", async (stage) => {
  const { transport } = stage.pair;
  const gate = await stage.gate();
  const { ann, bob, room } = await meetThrough(gate, stage, "vault");
  const fleeting = await ann.open("table");

  gate.set(transport, "deaf");
  const unanswered = count(ann, room, 1);
  await eventually(() => bob.heard("counted")).toEqual([1]);

  return async () => {
    gate.set(transport, "open");
    expect(await codeOf(unanswered)).toBe("outcome_unknown");
    await ann.first("missed");
    expect(await ann.first("left")).toEqual({ event: "left", room: fleeting, reason: "lost" });
    await eventually(async () => (await ann.view(room)).vars).toEqual({ count: 1 });
    expect(await ann.call(room, "count")).toBe(2);
    await eventually(() => ann.heard("counted")).toEqual([2]);
  };
});
