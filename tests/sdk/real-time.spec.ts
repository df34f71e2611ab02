// Scenes, inputs and nearness against the real server, over a simulated round trip of 150 ms.

import type { Client, Entity, Member, Scene, View } from "../../sdk/typescript/src/index.js";
import { codeOf, expect, inBothDialects, next, statesOf, test } from "./fixture.js";

type Body = Entity<{ x: number; y: number; fired?: number }>;
type Verdict = { rewound: boolean; present: boolean };
interface Commands {
  launch(): string;
  fire(): string;
  shoot(args: { aim: number }): Verdict;
  push(args: { by: number }): void;
  teleport(args: { x: number }): void;
}

const SPEED = 10;
const FRAME_MS = 16;
const LAGGED = { zone: "range", simulate: { roundTripMs: 150 } };

function enter(client: Client, options: { kind?: string; x?: number } = {}) {
  type RangeView = View<object, Member<{ body: string }>, Body>;
  return client.join<RangeView, Commands, { verdict: Verdict; wave: number }>("range", { options });
}

function step(body: Body, { dx }: { dx: number }, dt: number): void {
  body.x += dx * SPEED * dt;
}

/** Draws frames until `isDone`. */
async function play(scene: Scene<Body>, isDone: () => unknown): Promise<void> {
  for (scene.update(); !isDone(); scene.update()) {
    await new Promise((resolve) => setTimeout(resolve, FRAME_MS));
  }
}

inBothDialects(() => {
  test("a shot at where a moving target is drawn hits with rewind, and misses without", async ({ login }) => {
    const room = await enter(await login("Ann", LAGGED));
    const target = await room.call("launch");
    const verdicts: Verdict[] = [];
    room.onMessage("verdict", (verdict) => verdicts.push(verdict));

    // On a busy machine a patch may be late. The target is then drawn on a guess, so hold fire a while.
    let [newest, steadyFrom, shots] = [0, 0, 0];
    room.on("entityChanged", (id, { x }) => id === target && (newest = x));
    const aim = () => {
      const x = scene.entities[target]?.x ?? 0;
      if (x > newest - 2) steadyFrom = scene.time + 0.3;
      return scene.time > steadyFrom ? x : undefined;
    };
    const input = () => {
      const at = shots < 5 ? aim() : undefined;
      if (at !== undefined) shots += 1;
      return { dx: 0, aim: at };
    };
    const scene: Scene<Body> = room.createScene({ maxExtrapolation: 0, predict: { input, step } });

    await play(scene, () => verdicts.length === 5);
    await play(scene, aim);
    verdicts.push(await room.call("shoot", { aim: aim() ?? 0 }));
    expect(verdicts).toEqual(Array(6).fill({ rewound: true, present: false }));
  });

  for (const kind of ["player", "rounded"]) {
    test(`a predicted ${kind} needs no correction, until a push causes one`, async ({ login }) => {
      const room = await enter(await login("Ann", LAGGED), { kind, x: 500 });
      let inputs = 0;
      const input = () => ({ dx: ++inputs <= 20 ? Math.cos(inputs / 10) : 0 });
      const scene = room.createScene({ predict: { kind, input, step } });
      const told = () => room.view.entities[room.me.vars.body]?.x ?? NaN;
      const precision = room.rules.kinds[kind]?.precision?.x ?? 2e-4; // as a 32-bit float has near 500
      const isSettled = () => Math.abs((scene.me?.x ?? NaN) - told()) <= precision / 2 + 1e-9;

      await play(scene, () => inputs - scene.stats.pendingInputs > 20 && isSettled());
      expect(told()).toBeGreaterThan(504);
      expect(scene.stats.corrections).toBe(0);

      room.send("push", { by: 3 });
      await play(scene, () => told() > 507 && isSettled());
      expect(scene.stats.corrections).toBe(1);
      expect(Math.abs(scene.stats.lastCorrection - 3)).toBeLessThanOrEqual(precision + 1e-9);
    });
  }

  test("entities come, change and go with the view, and nearby means near", async ({ login }) => {
    const [ann, bob] = [await login("Ann", { zone: "range" }), await login("Bob", { zone: "range" })];
    const anns = await enter(ann);
    const heard: unknown[] = [];
    anns.on("entityAdded", (_, { x }) => heard.push(["added", x]));
    anns.on("entityChanged", (_, { x }, patch) => heard.push(["changed", x, patch]));
    anns.on("entityRemoved", (_, { x }) => heard.push(["removed", x]));
    anns.on("chat", ({ text }) => heard.push(text));
    anns.onMessage("wave", (times) => heard.push(times));

    const bobs = await enter(bob, { kind: "cart", x: 10 });
    const cart = bobs.me.vars.body;
    expect(await codeOf(bobs.set({ entities: { [cart]: { x: 900 } } }))).toBe("too_fast");
    expect(await codeOf(anns.set({ entities: { [cart]: { x: 11 } } }))).toBe("denied");
    await bobs.set({ entities: { [cart]: { x: 11 } } });
    await bobs.chat("near", { nearby: true });
    await bobs.relay("wave", 1, { nearby: true });
    await bobs.call("teleport", { x: 500 });
    await bobs.chat("far", { nearby: true });
    await bobs.relay("wave", 2, { nearby: true });
    await bobs.chat("all");

    await expect.poll(() => heard.at(-1)).toBe("all");
    expect(heard).toEqual([["added", 10], ["changed", 11, { x: 11 }], "near", 1, ["removed", 11], "all"]);
  });
});

test("a dead-reckoned shot flies in the scene while the view stands still", async ({ login }) => {
  const room = await enter(await login("Ann", LAGGED));
  const scene = room.createScene();
  const id = await room.call("fire");
  await play(scene, () => (scene.entities[id]?.x ?? 0) > 5);
  const { x, fired = NaN } = scene.entities[id] ?? {};
  expect(room.view.entities[id]?.x).toBeLessThan(5);
  expect(Math.abs((x ?? NaN) - SPEED * (scene.time - fired))).toBeLessThan(1);
});

test("bare inputs run, their acks are no change, and new rules are told", async ({ login, server }) => {
  const client = await login("Ann", { zone: "range" });
  const room = await enter(client, { x: 0 });
  expect(room.rules).toMatchObject({ tick: 0.05, view_radius: 100 });
  const patches: unknown[] = [];
  room.on("change", (_, patch) => patches.push(patch));
  const refused = next((fn) => client.on("error", fn));
  for (const dx of [0, 7, 0, 1]) room.input({ dx });
  expect(await refused).toMatchObject([{ code: "bad_arguments" }]);
  await expect.poll(() => patches).toEqual([{ entities: { [room.me.vars.body]: { x: 0.5 } } }]);

  const changed = next((fn) => room.on("rules", fn));
  await server.write("zones/range.toml", `${await server.read("zones/range.toml")}tick_rate = 10\n`);
  expect(await changed).toEqual([room.rules]);
  expect(room.rules.tick).toBe(0.1);
});

test("prediction goes on after a drop and a restart", async ({ login, server, tunnel }) => {
  const client = await login("Ann", { ...LAGGED, url: tunnel.url });
  const room = await enter(client);
  const keys = { dx: 1 };
  const scene = room.createScene({ predict: { input: () => keys, step } });
  const told = () => room.view.entities[room.me.vars.body]?.x ?? NaN;
  const walkOn = () => {
    const goal = told() + 4;
    return play(scene, () => told() > goal);
  };

  for (const interrupt of [() => tunnel.cut(), () => server.restart()]) {
    await walkOn();
    const states = statesOf(client);
    await Promise.all([Promise.resolve(interrupt()), play(scene, () => states.includes("connected"))]);
  }
  await walkOn();
  keys.dx = 0;
  await play(scene, () => scene.me?.x === told());
  expect(scene.stats.corrections).toBeLessThanOrEqual(2);
});
