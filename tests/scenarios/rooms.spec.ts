// Views, calls, messages, values and inputs on a link that holds.

import { expect } from "@playwright/test";

import { bytes, codeOf, eventually, range, refusalOf } from "./player.js";
import { scenario } from "./scenario.js";

const VALUES = {
  text: ["", "naïve 日本語 🎲 e\u0301", 'a "quote", \\, \n and \u0000', "x".repeat(300)],
  bytes: [bytes([]), bytes(range(0, 255))],
  whole: [0, -1, 127, 128, -33, 65_536, 2 ** 31, -(2 ** 31) - 1, 2 ** 32, 2 ** 53 - 1, 1 - 2 ** 53],
  fractions: [0.5, 0.1, -1e-7, 123_456.789],
  others: [true, false, null, [[]], [{}]],
  emptyList: [],
  emptyMap: {},
  keys: { ["__proto__"]: { admin: true }, constructor: 1, "": 2, "1": 3, "ключ.🔑": 4 },
};

scenario("a join gives the view, and patches keep it current", async (stage) => {
  const [ann, bob] = await Promise.all([stage.connect("Ann"), stage.connect("Bob")]);
  const room = await ann.open("table", { team: "red" });
  await eventually(() => ann.heard("seated")).toEqual([{ team: "red" }]);
  await ann.do("set", {
    room,
    vars: { ready: true },
    room_vars: { deep: { kept: 1, gone: 2 }, list: [1, 2] },
  });

  expect(await bob.join(room)).toBe(room);
  const { vars, users, entities } = await bob.view(room);
  expect({ vars, entities }).toEqual({ vars: { deep: { kept: 1, gone: 2 }, list: [1, 2] }, entities: {} });
  expect(users[ann.id]).toMatchObject({ name: ann.name, vars: { ready: true } });
  expect(users[ann.id]?.secret ?? {}).toEqual({});
  expect(users[bob.id]?.secret).toEqual({ word: `for ${bob.name}` });

  await bob.do("set", { room, room_vars: { deep: { gone: null, added: 3 }, list: [4] } });
  const merged = { deep: { kept: 1, added: 3 }, list: [4] };
  expect((await bob.view(room)).vars).toEqual(merged);
  await eventually(async () => (await ann.view(room)).vars).toEqual(merged);
  expect((await ann.view(room)).users[bob.id]?.name).toBe(bob.name);

  await bob.do("leave", { room });
  await eventually(async () => Object.keys((await ann.view(room)).users)).toEqual([ann.id]);
});

scenario("a refused join has its code", async (stage) => {
  const { room } = await stage.meet("table");
  const cat = await stage.connect("Cat");

  expect(await codeOf(cat.join(room))).toBe("room_full");
  expect(await codeOf(cat.join("nowhere"))).toBe("not_found");
  expect(await codeOf(cat.open("table", { team: 7 }))).toBe("bad_arguments");
});

scenario("a call gives its result or its failure, and the view shows what it did", async (stage) => {
  const ann = await stage.connect("Ann");
  const room = await ann.open("table");

  expect(await ann.call(room, "count")).toBe(1);
  expect((await ann.view(room)).vars).toEqual({ count: 1 });
  expect(await ann.call(room, "recite", { up_to: 0 })).toBeNull();
  expect(await ann.call(undefined, "echo", { to: "the zone" })).toEqual({ to: "the zone" });

  const { code, reason } = await refusalOf(ann.call(room, "refuse"));
  expect(code).toBe("not_your_turn");
  expect(reason).toContain("Wait for your turn");
  expect(await codeOf(ann.call(room, "juggle"))).toBe("unknown_command");
});

scenario("values survive a script, a relay and a view", async (stage) => {
  const { ann, bob, room } = await stage.meet("table");

  expect(await ann.call(room, "echo", VALUES)).toEqual(VALUES);
  expect(await ann.call(room, "extremes")).toEqual([2 ** 53, -(2 ** 53)]);
  await ann.do("relay", { room, name: "values", data: VALUES });
  await eventually(() => bob.heard("values")).toEqual([VALUES]);
  await ann.do("set", { room, room_vars: VALUES });
  await eventually(async () => (await bob.view(room)).vars).toEqual(VALUES);
});

scenario("a large message arrives whole, and one over the limit is refused", async (stage) => {
  const ann = await stage.connect("Ann");
  const room = await ann.open("table");
  const large = bytes(range(1, 60_000).map((number) => number % 251));

  expect(await ann.call(room, "echo", { large })).toEqual({ large });
  expect(await codeOf(ann.call(room, "echo", { text: "x".repeat(70_000) }))).toBe("too_large");
  await ann.call(room, "shout", { word: "añ🎲", times: 50_000 });
  await eventually(() => ann.heard("shout").map((text) => text === "añ🎲".repeat(50_000))).toEqual([true]);
});

scenario("messages, chat and calls keep their order", async (stage) => {
  const { ann, bob, room } = await stage.meet("table");
  const turns = range(1, 30);

  const outcomes = turns.map((turn) =>
    Promise.all([
      ann.call(room, "count"),
      ann.do("relay", { room, name: "turn", data: turn }),
      ann.do("chat", { room, text: `Line ${turn}` }),
    ]),
  );
  expect((await Promise.all(outcomes)).map(([count]) => count)).toEqual(turns);
  await ann.call(room, "recite", { up_to: 200 });

  await eventually(() => bob.heard("number")).toEqual(range(1, 200));
  const inRoom = bob.events("message", "chat").filter((event) => event.room === room);
  expect(inRoom.slice(1, -200)).toEqual(
    turns.flatMap((turn) => [
      { event: "message", room, name: "counted", data: turn },
      { event: "message", room, name: "turn", data: turn, from: ann.id },
      { event: "chat", room, from: ann.login.user, text: `Line ${turn}` },
    ]),
  );
  expect(ann.heard("turn")).toEqual([]);
});

scenario("inputs run once and in order, and moving entities come to rest in every view", async (stage) => {
  const { ann, bob, room } = await stage.meet("field");
  const body = (await ann.view(room)).users[ann.id]?.vars.body as string;
  const steps = range(1, 12).map((number) => number / 4);

  const ball = (await bob.call(room, "roll")) as string;
  for (const dx of steps) await ann.do("input", { room, input: { dx } });

  await eventually(() => ann.heard("stepped")).toEqual(steps);
  for (const player of [ann, bob]) {
    await eventually(async () => (await player.view(room)).entities).toMatchObject({
      [body]: { kind: "player", owner: ann.id, x: 19.5, y: 0 },
      [ball]: { kind: "ball", x: 10, y: -20 },
    });
  }

  await ann.do("input", { room, input: { dx: "far" } });
  expect(await ann.first("error")).toMatchObject({ code: "bad_arguments" });
  await ann.do("leave", { room });
  await eventually(async () => Object.keys((await bob.view(room)).entities)).not.toContain(body);
});
