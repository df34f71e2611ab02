// Exact resumes: nothing is lost, repeated or reordered, whatever becomes of the link.

import type { Room } from "../../sdk/typescript/src/index.js";
import { codeOf, expect, inBothDialects, next, reaches, statesOf, test } from "./fixture.js";

const CUTS = 40;

/** A linear congruential generator, from 0 up to 1. */
function seeded(seed: number): () => number {
  let state = seed;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

function stepsHeard(room: Room): Record<string, number[]> {
  const heard: Record<string, number[]> = {};
  room.onMessage("stepped", (data) => {
    const { by, step } = data as { by: string; step: number };
    (heard[by] ??= []).push(step);
  });
  return heard;
}

const upTo = (count: number) => Array.from({ length: count }, (_, at) => at + 1);

inBothDialects(() => {
  test("seeded cuts under traffic lose, repeat and reorder nothing", async ({ login, tunnel, dialect }) => {
    const random = seeded(dialect === "json" ? 1 : 2);
    const ann = await login("Ann", { zone: "busy", url: tunnel.url, transports: ["ws"] });
    const bob = await login("Bob", { zone: "busy" });
    const [anns, bobs] = [await ann.join("track"), await bob.join("track")];
    const heard = [stepsHeard(anns), stepsHeard(bobs)];
    const faults: unknown[] = [];
    ann.on("missed", () => faults.push("missed"));
    ann.on("error", (error) => faults.push(error));

    const breaks = seeded(dialect === "json" ? 3 : 4);
    tunnel.nextFault = () => ({
      direction: breaks() < 0.5 ? "up" : "down",
      after: Math.floor(breaks() * 16),
      part: [0, breaks(), 1][Math.floor(breaks() * 3)] ?? 0,
      halfOpen: breaks() < 0.5,
    });
    tunnel.cut();

    // Bob's calls set the pace, so Ann goes on sending while she reconnects.
    const replies: Promise<unknown>[] = [];
    const called: number[] = [];
    let [annSteps, bobSteps] = [0, 0];
    while (tunnel.faults < CUTS) {
      for (let burst = Math.floor(random() * 3); burst > 0; burst--) {
        const step = ++annSteps;
        if (random() < 0.5) anns.send("step", { step });
        else replies[called.push(step) - 1] = anns.call("step", { step });
      }
      await bobs.call("step", { step: ++bobSteps });
      if (bobSteps % 16 === 0) await replies.at(-1);
      if (random() < 0.05) tunnel.release();
    }
    tunnel.nextFault = () => undefined;

    expect(await Promise.all(replies)).toEqual(called);
    tunnel.cut();
    await anns.call("echo");
    await bobs.call("echo");
    for (const each of heard) expect(each).toEqual({ Ann: upTo(annSteps), Bob: upTo(bobSteps) });
    expect(anns.view.users[bob.user.id]?.vars).toEqual({ steps: bobSteps });
    expect(anns.me.vars).toEqual({ steps: annSteps });
    expect(faults).toEqual([]);
  });

  test("a client says that it is back before it delivers what was missed", async ({ login, tunnel }) => {
    const [ann, bob] = [await login("Ann", { url: tunnel.url }), await login("Bob")];
    const [room, bobs] = [await ann.join("annex"), await bob.join("annex")];
    const events: unknown[] = statesOf(ann);
    room.onMessage("counted", (count) => events.push([ann.state, count]));
    const away = next((fn) => bobs.watch(["users", ann.user.id, "vars", "away"], fn));

    tunnel.block();
    await Promise.all([reaches(ann, "reconnecting"), away]);
    await bobs.call("count", { by: 1 });
    const meanwhile = room.call("count", { by: 10 });
    tunnel.mend();

    expect(await meanwhile).toBe(11);
    expect(events).toEqual(["reconnecting: disconnected", "connected", ["connected", 1], ["connected", 11]]);
    expect(ann.rooms).toEqual([room]);
  });

  test("a restart is ridden out, with room time standing still", async ({ login, server }) => {
    const ann = await login("Ann");
    const room = await ann.joinType("probe");
    const states = statesOf(ann);
    ann.on("missed", () => states.push("missed"));

    const during = upTo(20).map((step) => room.call("step", { step }));
    await server.kill("SIGTERM");
    await reaches(ann, "reconnecting");
    const stoppedAt = room.time;
    const meanwhile = room.call("step", { step: 21 });
    const resumedAt = next((fn) => ann.on("state", () => fn(room.time)));
    await server.restart();

    expect(await Promise.all([...during, meanwhile])).toEqual(upTo(21));
    expect(states).toEqual(["reconnecting: shutting_down", "connected"]);
    expect((await resumedAt)[0]).toBeCloseTo(stoppedAt, 1);
  });
});

test("a backlog keeps to the zone's rate", async ({ login, tunnel }) => {
  const ann = await login("Ann", { url: tunnel.url });
  const room = await ann.joinType("probe");
  tunnel.block();
  await reaches(ann, "reconnecting");
  const steps = upTo(2.5 * ann.limits.messages_per_second);
  const replies = Promise.all(steps.map((step) => room.call("step", { step })));
  tunnel.mend();
  expect(await replies).toEqual(steps);
});

test("the queue is bounded, and what it took still arrives", async ({ login, tunnel }) => {
  const ann = await login("Ann", { zone: "busy", url: tunnel.url });
  const room = await ann.join("track");
  const errors: string[] = [];
  ann.on("error", ({ code }) => errors.push(code));
  tunnel.block();
  await reaches(ann, "reconnecting");

  const ballast = "a".repeat(60_000);
  let taken = -1;
  for (; errors.length === 0; taken++) room.send("count", { by: 1, ballast });
  expect(errors).toEqual(["queue_full"]);
  expect(taken).toBe(Math.ceil((8 * 2 ** 20) / 60_050));
  expect(await codeOf(room.call("echo"))).toBe("queue_full");

  tunnel.mend();
  await expect.poll(() => room.view.vars.count).toBe(taken);
  await expect.poll(() => room.call("echo", "room again").catch(String)).toBe("room again");
});

test("a resume that turns up late does not cost the login", async ({ login, tunnel }) => {
  const ann = await login("Ann", { url: tunnel.url, transports: ["ws"] });
  const states = statesOf(ann);
  await ann.ping();
  const faults = [{ direction: "up", after: 1, part: 0, halfOpen: true } as const];
  tunnel.nextFault = () => faults.pop();
  tunnel.cut();
  await expect.poll(() => states, { intervals: [10] }).toContain("connected");

  tunnel.release();
  await expect.poll(() => states).toContain("reconnecting: replaced");
  expect(await ann.call("echo", "mine")).toBe("mine");
});

test("a seat that ran out meanwhile says so", async ({ login, tunnel }) => {
  const [ann, bob] = [
    await login("Ann", { zone: "busy", url: tunnel.url }),
    await login("Bob", { zone: "busy" }),
  ];
  const [brief, track] = [await ann.joinType("brief"), await ann.join("track")];
  const bobs = await bob.joinType("brief");
  const left = next((fn) => brief.on("left", fn));
  const gone = next((fn) => bobs.onMessage("gone", fn));
  tunnel.block();
  await gone;
  tunnel.mend();
  expect(await left).toEqual([{ reason: "timeout" }]);
  expect(ann.rooms).toEqual([track]);
});

test("requests that the server has taken leave the queue", async ({ login }) => {
  const room = await (await login("Ann", { zone: "busy" })).join("track");
  const ballast = "a".repeat(60_000);
  // Twice what may wait for the server's count.
  for (let count = 1; count <= 280; count++) expect(await room.call("count", { by: 1, ballast })).toBe(count);
});
