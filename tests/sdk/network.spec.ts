// The simulated network, the round trip and the room's clock, on a virtual clock.

import { expect, test } from "@playwright/test";

import { DelayLine, Network, type NetworkConditions } from "../../sdk/typescript/src/network.js";
import { farthest, Model, strides } from "./model.js";
import { seeded, VirtualClock } from "./virtual-clock.js";

/** How long each of a thousand frames took, in the order of their arrival. */
function delaysUnder(conditions: NetworkConditions): number[] {
  const [clock, network] = [new VirtualClock(), new Network(seeded(3))];
  network.simulate(conditions);
  const line = new DelayLine(network, clock);
  const delays: number[] = [];
  const order: number[] = [];
  for (let index = 0; index < 1000; index++) {
    const sentAt = clock.now();
    line.pass(() => (order.push(index), delays.push(clock.now() - sentAt)));
    clock.advance(50);
  }
  clock.advance(60_000);
  expect(order).toEqual([...Array(1000).keys()]);
  return delays;
}

test("frames take half the round trip and some jitter, and keep their order", () => {
  expect(new Set(delaysUnder({}))).toEqual(new Set([0]));
  expect(new Set(delaysUnder({ roundTripMs: 150 }))).toEqual(new Set([75]));
  const jittered = delaysUnder({ roundTripMs: 150, jitterMs: 200 });
  expect(Math.min(...jittered)).toBeGreaterThanOrEqual(75);
  expect(Math.max(...jittered)).toBeCloseTo(275, -1);
});

test("a lost frame comes late and holds up those behind it, even if all are lost", () => {
  const delays = delaysUnder({ roundTripMs: 100, loss: 0.02 });
  const first = delays.findIndex((delay) => delay > 50);
  expect(delays.slice(first, first + 5)).toEqual([250, 200, 150, 100, 50]);
  expect(delays.filter((delay) => delay === 250).length).toBeGreaterThan(10);
  expect(new Set(delaysUnder({ loss: 1 }))).toEqual(new Set([500]));
});

test("bad conditions are refused by name, and change nothing", async () => {
  const { client, clock } = await Model.start({ network: { roundTripMs: 80 } });
  expect(() => client.simulate({ loss: 5 })).toThrow("`loss` must be a number from 0 to 1");
  expect(() => client.simulate({ roundTripMs: -1 })).toThrow("`roundTripMs`");
  expect(() => client.simulate({ jitterMs: NaN })).toThrow("`jitterMs`");
  expect(await clock.until(client.ping())).toBe(80);
});

test("the round trip is known from the start, follows a change, and ignores one stall", async () => {
  const model = await Model.start({ network: { roundTripMs: 150 } });
  const { client, clock } = model;
  expect(client.roundTripMs).toBe(150);
  client.simulate({ roundTripMs: 40 });
  clock.advance(200);
  expect(client.roundTripMs).toBe(40);

  clock.advance(10_000);
  model.stall();
  clock.advance(2000);
  model.mend();
  expect(new Set(model.play(10, () => client.roundTripMs))).toEqual(new Set([40]));
});

test("the room's clock is steady under jitter, and serverTime makes up for the way here", async () => {
  const model = await Model.start({ network: { roundTripMs: 200, jitterMs: 30 } });
  model.onTick = () => (model.entities["e.1"] = { kind: "ball", x: model.time, y: 0 });
  model.clock.advance(5000);
  const readings = model.play(10, () => [model.room.time, model.room.serverTime - model.time] as const);
  const [times, misses] = [readings.map(([time]) => time), readings.map(([, miss]) => miss)];
  expect(farthest(strides(times), 0.01)).toBeLessThan(0.0101);
  expect(farthest(misses, 0)).toBeLessThan(0.03);
});

test("a closed client leaves no timer, whatever was on its way", async () => {
  const { client, clock, room } = await Model.start({ network: { roundTripMs: 500 } });
  const closing = client.close();
  clock.advance(400);
  room.send("late");
  await clock.until(closing);
  clock.advance(1);
  // The one that is left is the model's tick.
  expect(clock.timers).toBe(1);
});
