// Moves and inputs by datagram, against a model of the server on a virtual clock.

import type { Fields } from "../../sdk/typescript/src/index.js";
import { expect, test } from "./fixture.js";
import { LossyModel, TICK_MS } from "./lossy-model.js";
import { farthest, strides } from "./model.js";
import { seeded } from "./virtual-clock.js";

const SEEDS = Number(process.env.INNKEEP_FUZZ_SCALE ?? 1) * 60;

const sheep = (): Fields => ({ kind: "sheep", x: 0, y: 0 });

/** Runs ticks, and gives what `frame` returned, five times in each. */
function play<T>(model: LossyModel, ticks: number, onTick: (tick: number) => void, frame?: () => T): T[] {
  const frames: T[] = [];
  for (let tick = 1; tick <= ticks; tick++) {
    onTick(tick);
    model.flush();
    for (let part = 0; part < 5; part++) {
      model.clock.advance(TICK_MS / 5);
      if (frame) frames.push(frame());
    }
  }
  return frames;
}

/** Every position is the number of the tick that set it, so one that goes down is a step back in time. */
async function wander(seed: number, hasCuts: boolean): Promise<void> {
  const random = seeded(seed);
  const model = await LossyModel.start({ "e.1": sheep(), "e.2": sheep(), "e.3": sheep() });
  const { entities, room } = model;
  const [loss, lateMs] = [random() * 0.6, random() * 400];
  model.streamDelayMs = () => Math.round(random() < loss ? random() * lateMs : random() * 10);
  model.datagramDelaysMs = () =>
    [loss, 0.95].filter((odds) => random() > odds).map(() => Math.round(random() ** 3 * lateMs));

  const faults: string[] = [];
  const shown = structuredClone(room.view.entities);
  room.on("entityAdded", (id, entity) => (shown[id] = { ...entity }));
  room.on("entityChanged", (id, entity) => {
    const isBack = ["x", "y"].some((axis) => Number(entity[axis]) < Number(shown[id]?.[axis]));
    if (isBack && !hasCuts) faults.push(`${id} went back`);
    if (JSON.stringify(entity) === JSON.stringify(shown[id])) faults.push(`${id} did not change`);
    shown[id] = { ...entity };
  });
  room.on(
    "change",
    (view) => Object.values(view.entities).every((it) => "kind" in it) || faults.push("no kind"),
  );

  play(model, 60, (tick) => {
    for (const id of ["e.1", "e.2", "e.3", "e.4"]) {
      const entity = entities[id];
      if (!entity) entities[id] = { ...sheep(), x: tick, y: tick };
      else if (random() < 0.03) Reflect.deleteProperty(entities, id);
      else
        for (const field of ["x", "y", "wool"])
          if (random() < (field === "wool" ? 0.15 : 0.4)) entity[field] = tick;
    }
    if (hasCuts && random() < 0.05) model.cut();
  });
  play(model, 60, () => undefined);
  expect({ faults, entities: room.view.entities }, `seed ${seed}`).toEqual({ faults: [], entities });
}

test("under loss, repeats and reordering, a view never goes back, and converges", async () => {
  for (let seed = 1; seed <= SEEDS; seed++) await wander(seed, false);
});

test("a view converges across lost connections too", async () => {
  for (let seed = 1; seed <= SEEDS; seed++) await wander(seed, true);
});

test.describe("a scene", () => {
  async function start() {
    const runner = sheep();
    const model = await LossyModel.start({ "e.1": runner });
    const scene = model.room.createScene();
    const drawnX = () => (scene.update(), Number(scene.entities["e.1"]?.x));
    return { runner, model, scene, drawnX };
  }

  test("glides evenly over lost datagrams, and a stream that is far behind", async () => {
    const { runner, model, drawnX } = await start();
    model.datagramDelaysMs = () => (Number(runner.x) % 20 === 0 ? [] : [0]);
    model.streamDelayMs = () => 170;
    const run = (tick: number) => Object.assign(runner, { x: tick * 5 }, tick % 8 === 2 && { wool: tick });
    expect(farthest(strides(play(model, 60, run, drawnX).slice(25)), 1)).toBeLessThan(0.05);
  });

  test("stays put when the stream repeats where an entity came to rest", async () => {
    const { runner, model, scene, drawnX } = await start();
    scene.extrapolation = false;
    const xs = play(model, 30, (tick) => (runner.x = Math.min(tick, 10) * 5), drawnX);
    expect(Math.min(...strides(xs))).toBeGreaterThanOrEqual(0);
    expect(farthest(xs.slice(65), 50)).toBe(0);
  });

  test("does not glide across a teleport that datagrams have overtaken", async () => {
    const { runner, model, scene, drawnX } = await start();
    scene.delay = 0.2;
    model.streamDelayMs = () => 80;
    const run = (tick: number) =>
      Object.assign(runner, tick < 10 ? { x: tick } : { x: 1000 + tick, teleports: 1 });
    const xs = play(model, 30, run, drawnX);
    expect(xs.filter((x) => x > 20 && x < 1000)).toEqual([]);
    expect(xs.at(-1)).toBeGreaterThan(1020);
  });
});

test.describe("inputs", () => {
  const seqs = (requests: Fields[] = []) => requests.filter(({ op }) => op === "input").map(({ seq }) => seq);

  test("are repeated, oldest first, until they are acknowledged or a second old", async () => {
    const model = await LossyModel.start({});
    for (const dx of [1, 2, 3]) model.room.input({ dx });
    expect(model.datagrams.map(seqs)).toEqual([[1], [1, 2], [1, 2, 3]]);
    model.flush(2);
    model.clock.advance(1000);
    expect(seqs(model.datagrams.at(-1))).toEqual([3]);
    const count = model.datagrams.length;
    model.clock.advance(1000);
    expect([model.datagrams.length, seqs(model.requests)]).toEqual([count, []]);
  });

  test("that do not fit together leave out the oldest", async () => {
    const model = await LossyModel.start({});
    for (let count = 0; count < 3; count++) model.room.input({ note: "a".repeat(400) });
    expect(seqs(model.datagrams.at(-1))).toEqual([2, 3]);
  });

  test("do not overtake one that was too large for a datagram", async () => {
    const model = await LossyModel.start({});
    model.room.input({ note: "a".repeat(2000) });
    model.room.input({});
    model.flush(2);
    model.clock.advance(1);
    model.room.input({});
    expect([seqs(model.requests), model.datagrams.map(seqs)]).toEqual([[1, 2], [[3]]]);
  });
});

test("what is unreliable goes in a datagram if it fits, each way", async () => {
  const model = await LossyModel.start({});
  const heard: unknown[] = [];
  model.room.onMessage("wave", (data) => heard.push(data));
  for (const room of ["r.1", "r.2"]) model.sendDatagram(null, [2, room, "wave", room, null]);
  model.clock.advance(1);
  expect(heard).toEqual(["r.1"]);

  await model.room.relay("wave", 1, { unreliable: true });
  model.room.send("ring", undefined, { unreliable: true });
  model.room.send("long", "a".repeat(2000), { unreliable: true });
  expect(model.datagrams).toEqual([
    [{ op: "relay", room: "r.1", name: "wave", data: 1, unreliable: true }],
    [{ op: "call", room: "r.1", cmd: "ring" }],
  ]);
  expect(model.requests.at(-1)).toMatchObject({ cmd: "long" });
});
