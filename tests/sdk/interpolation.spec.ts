// How a scene draws other people's entities, on a virtual clock.

import { expect, test } from "@playwright/test";

import type { SceneOptions } from "../../sdk/typescript/src/index.js";
import { farthest, ME, Model, SPEED, strides, type Setup, type Thing } from "./model.js";

/** How far `SPEED` takes an entity in one of the model's frames. */
const STRIDE = SPEED / 100;
const RECKONED = { kinds: { ball: { velocity: { x: "vx" } } } };

/** A ball, which stands still until it is told to `roll`. */
async function watchBall(options: SceneOptions<Thing> = {}, setup: Setup = {}) {
  const model = await Model.start({ entities: { "e.1": { kind: "ball", x: 0, y: 0 } }, ...setup });
  const scene = model.room.createScene(options);
  const ball = model.entity("e.1");
  const roll = (speed = SPEED) => (model.onTick = (dt) => (ball.x += speed * dt));
  const frame = () => (scene.update(), { ...scene.entities["e.1"], time: scene.time });
  const xs = (seconds: number, rate?: number) => model.play(seconds, () => frame().x ?? NaN, rate);
  return { model, scene, ball, roll, frame, xs };
}

for (const rate of [24, 60, 144]) {
  test(`steady motion is steady at ${rate} frames a second, two ticks in the past`, async () => {
    const { model, scene, roll, xs } = await watchBall({}, { network: { roundTripMs: 150 } });
    roll();
    xs(2, rate);
    expect(farthest(strides(xs(2, rate)), SPEED / rate)).toBeLessThan(1e-3);
    expect(model.time - scene.time).toBeCloseTo(0.075 + 0.1, 2);
  });
}

test("jitter within the delay does not show", async () => {
  const { roll, xs } = await watchBall({}, { network: { roundTripMs: 100, jitterMs: 40 } });
  roll();
  xs(2);
  expect(farthest(strides(xs(10)), STRIDE)).toBeLessThan(STRIDE / 10);
});

test("a change of latency or delay bends time, and never turns it back", async () => {
  const { model, scene, roll, frame } = await watchBall();
  roll();
  const times = model.play(1, () => frame().time);
  model.client.simulate({ roundTripMs: 400 });
  scene.delay = 0.3;
  times.push(...model.play(5, () => frame().time));
  expect(model.time - scene.time).toBeCloseTo(0.2 + 0.3, 2);
  model.client.simulate({});
  times.push(...model.play(3, () => frame().time));
  expect(model.time - scene.time).toBeCloseTo(0.3, 2);
  expect(farthest(strides(times), 0.01)).toBeLessThan(0.0051);
});

test("an angle turns the short way, and other fields change in a step at the drawn time", async () => {
  const entities = { "e.1": { kind: "ball", x: 0, y: 0, angle: 3, hp: 10 } };
  const { model, ball, frame } = await watchBall({ angles: ["angle"] }, { entities });
  model.play(1, frame);
  Object.assign(ball, { angle: -3, hp: 0 });
  let changedAt = NaN;
  model.onTick = () => (changedAt ||= model.time);
  const frames = model.play(1, frame);

  const angles = frames.map(({ angle = NaN }) => angle);
  expect(new Set(angles).size).toBeGreaterThan(4);
  expect(Math.max(...angles.map(Math.cos))).toBeLessThan(-0.7);
  expect(angles.at(-1)).toBe(-3);
  expect(frames.map(({ hp }) => hp)).toEqual(frames.map(({ time }) => (time < changedAt ? 10 : 0)));
});

test("entities come and go at the drawn time, and a re-entry is a new one that does not glide", async () => {
  const { model, scene, ball, frame, xs } = await watchBall();
  const events: [string, number, number][] = [];
  scene.on("added", (_, { x }) => events.push(["added", x, scene.time]));
  scene.on("removed", (_, { x }) => events.push(["removed", x, scene.time]));
  model.play(1, frame);
  const first = scene.entities["e.1"];
  const times: number[] = [];
  model.onTick = () => {
    model.entities = times.push(model.time) === 1 ? {} : { "e.1": { ...ball, x: 50 } };
  };

  expect(new Set(xs(1))).toEqual(new Set([0, NaN, 50]));
  expect(events.map(([event, x]) => `${event} ${x}`)).toEqual(["added 0", "removed 0", "added 50"]);
  expect(events[1]?.[2]).toBeCloseTo(times[0] ?? NaN, 1.6);
  expect(events[2]?.[2]).toBeCloseTo(times[1] ?? NaN, 1.6);
  expect(scene.entities["e.1"]).not.toBe(first);
});

test("one that starts after a rest does not glide across the rest", async () => {
  const { roll, xs } = await watchBall();
  xs(3);
  roll();
  const steps = strides(xs(1));
  expect(steps[0]).toBe(0);
  expect(Math.max(...steps)).toBeLessThan(STRIDE * 1.01);
  expect(steps.filter((step) => step > 0 && step < STRIDE * 0.99).length).toBeLessThan(3);
});

test("one that stops in a busy room does not overshoot, and in a silent room comes back", async () => {
  const { model, ball, roll, xs } = await watchBall();
  roll();
  xs(1);
  model.onTick = () => (model.entities["e.2"] = { kind: "ball", x: model.time, y: 0 });
  expect(Math.max(...xs(1))).toBe(ball.x);

  roll();
  xs(1);
  roll(0);
  const drawn = xs(1);
  expect(Math.max(...drawn) - ball.x).toBeCloseTo(SPEED * 0.1, 1);
  expect(drawn.at(-1)).toBe(ball.x);
});

test("a single move is not taken for motion", async () => {
  const { ball, xs } = await watchBall();
  xs(1);
  ball.x = 100;
  expect(Math.max(...xs(1))).toBe(100);
});

test("with inputs unanswered, silence is known to be a stall, and nothing turns back", async () => {
  const { model, roll, xs } = await watchBall({
    predict: { input: () => ({ dx: 0 }), step: () => undefined },
  });
  roll();
  xs(1);
  model.stall();
  expect(Math.min(...strides(xs(1)))).toBe(0);
});

test("extrapolation bridges a short stall, is bounded in a long one, and rejoins without a jump", async () => {
  const { model, ball, roll, xs } = await watchBall();
  roll();
  xs(1);
  model.stall();
  const short = xs(0.14);
  model.mend();
  expect(farthest(strides([...short, ...xs(1)]), STRIDE)).toBeLessThan(0.01);

  const stalledAt = ball.x;
  model.stall();
  const long = xs(0.6);
  model.mend();
  expect(Math.max(...long)).toBeCloseTo(stalledAt + SPEED * 0.1, 1);
  const behind = ball.x - (long.at(-1) ?? NaN);
  expect(Math.max(...strides([...long, ...xs(1)]))).toBeLessThan(behind / 3);
});

for (const [why, options, teleports] of [
  ["a change of teleports", {}, 1],
  ["a move past snapDistance", { snapDistance: 20 }, undefined],
] as const) {
  test(`nothing glides across ${why}`, async () => {
    const { ball, roll, xs } = await watchBall(options);
    roll();
    xs(1);
    Object.assign(ball, { x: 500, teleports });
    const drawn = xs(1);
    expect(drawn.filter((x) => x > 11 && x < 500)).toEqual([]);
    expect(drawn.at(-1)).toBeGreaterThan(500);
  });
}

test("a dead-reckoned entity moves on from the time of its patch, even in a later scene", async () => {
  const { model, ball, frame } = await watchBall({}, { rules: RECKONED });
  let startedAt = NaN;
  model.onTick = () => {
    startedAt ||= model.time;
    // A field that is no position or velocity must not start the reckoning again.
    Object.assign(ball, { vx: SPEED, hp: model.time });
  };
  model.play(1, frame);
  const misses = model.play(2, frame).map(({ x = NaN, time }) => x - SPEED * (time - startedAt));
  expect(farthest(misses, 0)).toBeLessThan(1e-9);

  const later = model.room.createScene();
  later.update();
  expect(later.entities["e.1"]?.x).toBeCloseTo(SPEED * (later.time - startedAt), 6);
});

test("dead reckoning glides to a new fix, stops with the link, and leaves one's own alone", async () => {
  const own = { kind: "ball", owner: ME, x: 0, y: 0, vx: SPEED };
  const entities = { "e.1": { kind: "ball", x: 0, y: 0, vx: SPEED }, "e.2": own };
  const { model, scene, ball, xs } = await watchBall({ snapDistance: 5 }, { rules: RECKONED, entities });
  const before = xs(2);
  ball.x = SPEED * 2.05 + 0.5;
  const steps = strides([...before, ...xs(1)]);
  expect(Math.min(...steps.slice(20))).toBeGreaterThan(STRIDE * 0.99);
  expect(Math.max(...steps)).toBeCloseTo(STRIDE + 0.5 / 5, 1);
  expect(scene.entities["e.2"]?.x).toBe(0);

  model.cut();
  xs(1);
  expect(new Set(xs(1)).size).toBe(1);
});

test("the sparse updates of a byte budget make steady motion", async () => {
  const { model, ball, xs } = await watchBall({}, { rules: { budget: true } });
  let ticks = 0;
  model.onTick = (dt) => ++ticks % 8 || (ball.x += 8 * SPEED * dt);
  xs(3);
  expect(farthest(strides(xs(3)), STRIDE)).toBeLessThan(0.01);
  model.onTick = () => undefined;
  expect(xs(1).at(-1)).toBe(ball.x);
});

test("interpolation and extrapolation can be switched while running", async () => {
  const { model, scene, ball, roll, frame, xs } = await watchBall();
  roll();
  xs(1);
  const object = scene.entities["e.1"];
  scene.interpolation = false;
  expect(model.play(1, () => frame().x === ball.x)).not.toContain(false);
  scene.interpolation = true;
  expect(farthest(strides(xs(1)), STRIDE)).toBeLessThan(1e-3);
  expect(scene.entities["e.1"]).toBe(object);

  scene.extrapolation = false;
  roll(0);
  expect(Math.max(...xs(1))).toBe(ball.x);
  model.changeRules(RECKONED);
  ball.vx = SPEED;
  expect(xs(1).at(-1)).toBe(ball.x);
  scene.extrapolation = true;
  expect(xs(1).at(-1)).toBeGreaterThan(ball.x + SPEED);
});

test("a hidden tab keeps little of the past, and never hears of what came and went", async () => {
  const { model, scene, ball, xs } = await watchBall();
  xs(1);
  const added: string[] = [];
  scene.on("added", (id) => added.push(id));
  let ticks = 1;
  model.onTick = (dt) => {
    ball.x += SPEED * dt;
    model.entities = { "e.1": ball, [`e.${++ticks}`]: { kind: "spark", x: 0, y: 0 } };
  };
  model.clock.advance(60_000);
  scene.update();
  expect(scene.entities["e.1"]?.x).toBeCloseTo(ball.x - SPEED * 0.1, 0);
  expect(added).toHaveLength(1);
  scene.delay = 10;
  scene.update();
  expect(scene.entities["e.1"]?.x).toBeGreaterThan(ball.x - SPEED * 2.2);
});

test("after a crash the scene follows the room back in time, and keeps its objects", async () => {
  const { model, scene, ball, roll, xs } = await watchBall();
  roll();
  xs(5);
  const object = scene.entities["e.1"];
  model.crash(0.8);
  ball.x = -100;
  model.mend();
  xs(1);
  expect(model.time - scene.time).toBeCloseTo(0.1, 2);
  expect(scene.entities["e.1"]).toBe(object);
  expect(object?.x).toBeCloseTo(ball.x - SPEED * 0.1, 0);
});

test("bad options are refused by name, and leave the earlier scene running", async () => {
  const { model, scene, roll, xs } = await watchBall();
  const bad = {
    delay: -1,
    maxExtrapolation: NaN,
    snapDistance: "far",
    fields: "x",
    angles: [1],
    predict: {},
  };
  for (const [name, value] of Object.entries(bad)) {
    expect(() => model.room.createScene({ [name]: value })).toThrow(`\`${name}\``);
  }
  expect(() => (scene.delay = Infinity)).toThrow("`delay` must be a number from 0 to 10");
  roll();
  expect(xs(1).at(-1)).toBeGreaterThan(0);
  model.room.createScene();
  expect(new Set(xs(1)).size).toBe(1);
});
