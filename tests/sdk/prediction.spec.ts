// How a scene sends inputs and predicts one's own entity, on a virtual clock.

import { expect, test } from "@playwright/test";

import type { Scene } from "../../sdk/typescript/src/index.js";
import { farthest, ME, Model, SPEED, strides, walk, type Setup, type Thing } from "./model.js";
import { seeded } from "./virtual-clock.js";

const STRIDE = SPEED / 100;
/** The inputs that a round trip of 150 ms leaves unacknowledged at 20 ticks a second. */
const IN_FLIGHT = 5;

function newPlayer(x = 0): Thing {
  return { kind: "player", owner: ME, x, y: 0 };
}

/** A player who walks to the right until `keys` say otherwise. */
async function drive(setup: Setup = {}) {
  const entities = { "e.1": { ...newPlayer(), kind: "pet" }, "e.2": newPlayer() };
  const model = await Model.start({ entities, network: { roundTripMs: 150 }, ...setup });
  const keys = { dx: 1 };
  const scene = model.room.createScene({ predict: { kind: "player", input: () => keys, step: walk } });
  const frame = () => (scene.update(), scene.me?.x ?? NaN);
  const xs = (seconds: number, rate?: number) => model.play(seconds, frame, rate);
  /** Stands still, and returns how far from the truth that is drawn. */
  const settle = (id = "e.2") => {
    keys.dx = 0;
    return Math.abs((xs(3).at(-1) ?? NaN) - model.entity(id).x);
  };
  return { model, scene, keys, player: model.entity("e.2"), frame, xs, settle };
}

for (const rate of [8, 60, 144]) {
  test(`at ${rate} frames a second the player moves at once and evenly, on one input a tick`, async () => {
    const { model, scene, xs, settle } = await drive();
    expect(farthest(strides(xs(5, rate)), SPEED / rate)).toBeLessThan(1e-6);
    expect(model.inputs.length).toBeGreaterThanOrEqual(100 - IN_FLIGHT);
    expect(model.inputs.length).toBeLessThanOrEqual(100);
    expect(settle()).toBeLessThan(1e-9);
    expect(scene.stats.corrections).toBe(0);
  });
}

for (const precision of [0.001, 0.3, 2]) {
  test(`a precision of ${precision}, jitter and loss cause no correction`, async () => {
    const { model, scene, keys, frame, settle } = await drive({
      entities: { "e.2": newPlayer(0.1499) },
      rules: { kinds: { player: { precision: { x: precision } } } },
      network: { roundTripMs: 150, jitterMs: 60, loss: 0.05 },
    });
    const random = seeded(2);
    model.play(20, () => ((keys.dx = random() * 2 - 1), frame()));
    expect(settle()).toBeLessThanOrEqual(precision / 2);
    expect(scene.stats.corrections).toBe(0);
  });
}

test("a push is one correction, which is blended out, or snaps with smoothing off", async () => {
  const { scene, player, xs, settle } = await drive();
  xs(1);
  player.x += 3;
  expect(Math.max(...strides(xs(1)))).toBeLessThan(1);
  expect(scene.stats).toMatchObject({ corrections: 1, lastCorrection: expect.closeTo(3) });

  scene.smoothing = false;
  player.x += 2;
  expect(Math.max(...strides(xs(1)))).toBeCloseTo(2 + STRIDE);
  expect(scene.stats).toMatchObject({ corrections: 2, largestCorrection: expect.closeTo(3) });
  expect(settle()).toBeLessThan(1e-9);
});

test("a teleport snaps, and is no correction", async () => {
  const { scene, player, xs } = await drive();
  xs(1);
  Object.assign(player, { x: 500, teleports: 1, hp: 3 });
  expect(xs(1).filter((x) => x > 15 && x < 500)).toEqual([]);
  expect(scene.me).toMatchObject({ hp: 3, teleports: 1 });
  expect(scene.stats.corrections).toBe(0);
});

test("a respawn is followed, and the dead entity is not drawn again in the past", async () => {
  const { model, scene, xs, settle } = await drive();
  xs(1);
  const events: string[] = [];
  scene.on("added", (id) => events.push(`added ${id}`));
  scene.on("removed", (id) => events.push(`removed ${id}`));
  delete model.entities["e.2"];
  const drawn = xs(1).filter((x) => !Number.isNaN(x));
  expect(scene.myId).toBeUndefined();
  expect(Math.min(...strides(drawn))).toBeGreaterThan(0);

  model.entities["e.3"] = newPlayer(-500);
  expect(xs(1).filter((x) => x > -480)).toEqual([]);
  expect(events).toEqual(["removed e.2", "added e.3"]);
  expect(settle("e.3")).toBeLessThan(1e-9);
  expect(scene.stats.corrections).toBe(0);
});

test("with prediction off the player is drawn in the past, and still moves", async () => {
  const { scene, player, xs } = await drive();
  xs(1);
  const object = scene.me;
  scene.prediction = false;
  expect(xs(1).at(-1)).toBeLessThan(player.x - 1);
  scene.prediction = true;
  expect(xs(0.01).at(-1)).toBeGreaterThan(player.x);
  xs(1);
  expect(scene.me).toBe(object);
  expect(scene.stats.corrections).toBe(0);
});

test("a long stall holds the player back, and leaves no queue at the server", async () => {
  const { model, scene, xs, settle } = await drive();
  xs(3);
  model.stall();
  xs(5);
  expect(scene.stats.pendingInputs).toBeLessThan(20);
  model.mend();
  xs(6);
  expect(Math.max(...model.play(2, () => (scene.update(), model.queue.length)))).toBeLessThanOrEqual(2);
  expect(settle()).toBeLessThan(1e-9);
  expect(scene.stats.corrections).toBe(0);
});

for (const slowness of [0.98, 1.02, 1.1]) {
  test(`no queue builds up when a tick takes ${slowness} times as long as it should`, async () => {
    const { model, scene, xs } = await drive();
    model.slowness = slowness;
    const steps = strides(xs(60));
    expect(Math.min(...steps)).toBeGreaterThan(STRIDE * 0.79);
    expect(scene.stats.pendingInputs).toBeLessThanOrEqual(IN_FLIGHT + 3);
    expect(scene.stats.corrections).toBe(0);
  });
}

test("a rise in latency is not taken for a queue for long", async () => {
  const { model, xs } = await drive();
  xs(2);
  model.client.simulate({ roundTripMs: 600 });
  xs(5);
  expect(farthest(strides(xs(3)), STRIDE)).toBeLessThan(1e-6);
});

test("a hidden tab sends nothing, and one input when it is shown again", async () => {
  const { model, scene, xs, settle } = await drive();
  xs(1);
  model.clock.advance(1000);
  const sent = model.inputs.length;
  model.clock.advance(60_000);
  scene.update();
  expect(model.inputs).toHaveLength(sent);
  expect(scene.stats.pendingInputs).toBe(1);
  expect(settle()).toBeLessThan(1e-9);
});

for (const outage of ["cut", "crash"] as const) {
  test(`inputs do not pile up during a ${outage}, and the prediction is right after it`, async () => {
    const { model, scene, player, xs, settle } = await drive();
    xs(2);
    model.stall();
    xs(0.3);
    model[outage](1);
    xs(0.5);
    const [sent, stoppedAt] = [model.inputs.length, player.x];
    const drawn = model.play(10, () => (model.room.input({ dx: 1 }), scene.update(), scene.me?.x));
    expect(new Set(drawn).size).toBe(1);

    model.mend();
    while (model.client.state !== "connected") xs(0.01);
    xs(1);
    expect(model.inputs.length - sent).toBeLessThanOrEqual(20);
    expect(player.x).toBeGreaterThan(stoppedAt + SPEED / 2);
    expect(scene.stats.pendingInputs).toBeLessThanOrEqual(IN_FLIGHT);
    expect(settle()).toBeLessThan(1e-9);
  });
}

test("a new tick rate changes the steps and the delay", async () => {
  const { model, scene, xs, settle } = await drive();
  xs(1);
  model.changeRules({ tick: 0.02 });
  xs(3);
  const [sent, { corrections }] = [model.inputs.length, scene.stats];
  expect(farthest(strides(xs(2)), STRIDE)).toBeLessThan(1e-6);
  expect(Math.abs(model.inputs.length - sent - 100)).toBeLessThan(2);
  expect(scene.delay).toBe(0.04);
  expect(settle()).toBeLessThan(1e-9);
  expect(scene.stats.corrections).toBe(corrections);
});

test("refused inputs are reported and slow to a trickle, and play goes on once they are taken", async () => {
  const { model, xs, settle, player } = await drive();
  const codes: string[] = [];
  model.client.on("error", ({ code }) => codes.push(code));
  model.refusesInputs = true;
  xs(10);
  expect(new Set(codes)).toEqual(new Set(["bad_arguments"]));
  expect(codes.length).toBeLessThan(25);
  model.refusesInputs = false;
  xs(3);
  expect(player.x).toBeGreaterThan(SPEED);
  expect(settle()).toBeLessThan(1e-9);
});

test("an input that cannot be sent is reported, and not predicted", async () => {
  const { model, keys, xs } = await drive();
  const messages = new Set<string>();
  model.client.on("error", ({ message }) => messages.add(message));
  keys.dx = NaN;
  expect(new Set(xs(1))).toEqual(new Set([0]));
  expect([...messages]).toEqual(["`input.dx` is NaN, which cannot be sent"]);
});

test("inputs and calls tell the time of the frame that the player was looking at", async () => {
  const model = await Model.start();
  model.clock.advance(1000);
  const looks: number[] = [];
  const input = () => (looks.push(scene.time), { dx: 0 });
  const scene: Scene<Thing> = model.room.createScene({ predict: { input, step: walk } });
  model.play(1, () => scene.update());
  model.room.send("fire");
  looks.push(scene.time);
  scene.stop();
  model.room.send("fire");
  model.clock.advance(1);

  const seen = model.requests.filter(({ op }) => op === "input" || op === "call").map(({ seen }) => seen);
  expect(seen).toEqual([...looks.map((time) => expect.closeTo(time, 2.9)), undefined]);
});
