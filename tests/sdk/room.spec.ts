// Seats, views, calls and a room's events.

import type { InnkeepError, Member, Room, View } from "../../sdk/typescript/src/index.js";
import { codeOf, expect, inBothDialects, next, refusal, test } from "./fixture.js";

inBothDialects(() => {
  test("what follows a join reply waits for a listener", async ({ login }) => {
    const ann = await login("Ann");
    const join = async (team: string) => {
      const room = await ann.joinType("probe", { options: { team }, create: true });
      return (await next((fn) => room.onMessage("seated", fn)))[0];
    };
    expect(await Promise.all(["red", "blue"].map(join))).toEqual([{ team: "red" }, { team: "blue" }]);
  });

  test("a type fills its rooms in turn, and a refused join says why", async ({ login }) => {
    const [ann, bob, cy] = [await login("Ann"), await login("Bob"), await login("Cy")];
    const { id } = await ann.joinType("probe");
    expect((await bob.joinType("probe")).id).toBe(id);
    expect((await cy.joinType("probe")).id).not.toBe(id);
    expect(await codeOf(cy.join(id))).toBe("room_full");
    expect(await codeOf(ann.join(id))).toBe("already_joined");
    expect(await codeOf(ann.join("nowhere"))).toBe("not_found");
    expect(await codeOf(ann.join("annex", { options: { team: 5 } }))).toBe("bad_arguments");
  });

  test("a reply finds the view changed, in place, and is typed", async ({ login }) => {
    type Probe = View<{ count?: number }, Member<object, { word: string }>>;
    interface Commands {
      count(args: { by: number }): number;
      place(args: { x: number; y: number }): string;
    }
    const ann = await login("Ann");
    const room = await ann.joinType<Probe, Commands, { counted: number }>("probe");
    const { vars, entities } = room.view;
    const seen: (number | undefined)[] = [];
    room.watch("vars.count", (count) => seen.push(count));
    room.onMessage("counted", (count) => seen.push(-count));

    expect((await room.call("count", { by: 2 })) satisfies number).toBe(2);
    expect(vars.count).toBe(2);
    expect(seen).toEqual([2, -2]);
    const crate = await room.call("place", { x: 1.5, y: -2 });
    expect(entities[crate]).toEqual({ kind: "crate", owner: ann.user.id, x: 1.5, y: -2 });
    expect(room.me.secret.word).toBe("for Ann");
    // @ts-expect-error: the compiler knows the commands.
    expect(await codeOf(room.call("missing"))).toBe("unknown_command");
  });

  test("a failed call rejects, and a failed send is an error event", async ({ login }) => {
    const ann = await login("Ann");
    const room = await ann.joinType("probe");
    const turn = { code: "not_your_turn", message: "Wait for your turn" };
    expect(await refusal(room.call("refuse"))).toMatchObject(turn);
    expect(await codeOf(room.call("crash"))).toBe("script_error");
    expect(await codeOf(room.set({ vars: { score: 99 } }))).toBe("denied");

    const errors: InnkeepError[] = [];
    ann.on("error", (error) => errors.push(error));
    room.send("echo", NaN);
    room.send("refuse");
    await room.call("echo");
    expect(errors).toMatchObject([{ code: "bad_request" }, turn]);
  });

  test("members see each other come, set, relay, chat and go", async ({ login }) => {
    const [ann, bob] = [await login("Ann"), await login("Bob")];
    const room = await ann.join("lobby");
    const events: unknown[] = [];
    room.on("userJoined", (id, user) => events.push(["joined", id, user.name]));
    room.on("message", (message) => events.push(message));
    room.on("chat", (chat) => events.push(chat));
    const left = next((fn) => room.on("userLeft", fn));

    const bobs = await bob.join("lobby");
    await bobs.set({ vars: { ready: true }, roomVars: { topic: "ale" } });
    await bobs.relay("wave", [1]);
    await bobs.chat("hello");
    await bobs.leave();

    expect(await left).toEqual([bob.user.id, { name: "Bob", vars: { ready: true }, profile: {} }]);
    await expect
      .poll(() => events)
      .toEqual([
        ["joined", bob.user.id, "Bob"],
        { name: "wave", data: [1], from: bob.user.id },
        { from: bob.user, text: "hello" },
      ]);
    expect(room.view).toEqual({ vars: { topic: "ale" }, users: { [ann.user.id]: room.me }, entities: {} });
  });

  test("a watcher hears of changes at its path, with the old value, until it unsubscribes", async ({
    login,
  }) => {
    const ann = await login("Ann");
    const room = await ann.join("lobby");
    const record = (path: string | (string | number)[]) => {
      const calls: unknown[] = [];
      return { calls, stop: room.watch(path, (...args) => calls.push(structuredClone(args))) };
    };
    const board = record("vars.board");
    const first = record(["vars", "board", "row", 0]);
    const mood = record(`users.${ann.user.id}.vars.mood`);
    const inherited = record("vars.board.constructor");

    await room.set({ roomVars: { board: { row: [1, 2] } } });
    await room.set({ roomVars: { board: { row: [1, 3] } } });
    await room.set({ roomVars: { other: 1 }, vars: { mood: "merry" } });
    board.stop();
    await room.set({ roomVars: { board: null } });

    expect(board.calls).toEqual([
      [{ row: [1, 2] }, undefined],
      [{ row: [1, 3] }, { row: [1, 2] }],
    ]);
    expect(first.calls).toEqual([
      [1, undefined],
      [undefined, 1],
    ]);
    expect(mood.calls).toEqual([["merry", undefined]]);
    expect(inherited.calls).toEqual([]);
  });

  test("room time is in seconds, and runs on between patches", async ({ login }) => {
    const started = performance.now();
    const room = await (await login("Ann")).joinType("probe");
    const joined = room.time;
    await expect.poll(() => room.time).toBeGreaterThan(joined + 0.2);
    await room.call("count", { by: 1 });
    expect(room.time).toBeGreaterThan(joined + 0.2);
    expect(room.time).toBeLessThan((performance.now() - started) / 1000 + 1);
  });

  test("a move gives a new room whose first message is heard", async ({ login }) => {
    const ann = await login("Ann");
    const room = await ann.joinType("probe");
    const left = next((fn) => room.on("left", fn));
    const seated = new Promise<Room>((resolve) => {
      ann.on("joined", (annex) => annex.onMessage("seated", () => resolve(annex)));
    });
    room.send("move", { to: "annex" });
    expect(await left).toEqual([{ reason: "moved" }]);
    expect(await (await seated).call("count", { by: 1 })).toBe(1);
    expect((await seated).name).toBe("annex");
  });

  test("every end of a seat is one left event, after which the room is inert", async ({ login }) => {
    const ann = await login("Ann");
    const cases: [end: (room: Room) => unknown, departure: object][] = [
      [(room) => Promise.all([room.leave(), room.leave()]), { reason: "left" }],
      [(room) => room.send("kick"), { reason: "kicked", message: "Out you go" }],
      [(room) => room.send("close"), { reason: "closed" }],
    ];
    for (const [end, departure] of cases) {
      const room = await ann.joinType("probe", { create: true });
      const departures: unknown[] = [];
      room.on("left", (departure) => departures.push(departure));
      await Promise.all([next((fn) => room.on("left", fn)), end(room)]);
      await room.leave();
      expect(await codeOf(room.call("echo"))).toBe("denied");
      expect(departures).toEqual([departure]);
    }
  });

  test("a listener that throws or rejects is reported, and breaks nothing", async ({ login }) => {
    const room = await (await login("Ann")).joinType("probe");
    const [reported, heard]: [unknown[], unknown[]] = [[], []];
    const fault = new Error("a listener's own fault");
    const raise = () => {
      throw fault;
    };
    room.watch("vars", raise);
    room.on("change", raise);
    room.on("change", () => Promise.reject(fault));
    room.on("change", (_view, patch) => heard.push(patch));

    const { error } = console;
    console.error = (_text, cause) => reported.push(cause);
    const count = await room.call("count", { by: 1 }).finally(() => (console.error = error));

    expect(count).toBe(1);
    expect(heard).toEqual([{ vars: { count: 1 } }]);
    expect(reported).toEqual([fault, fault, fault]);
  });
});
