// `innkeep.v2`: the server's compact patches give the SDK what JSON gives it, with motion in 32 bits.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { join } from "node:path";

import { connect } from "../../sdk/typescript/src/index.js";
import { binary } from "../../sdk/typescript/src/wire/binary.js";
import { Expander, shorten, type CompactPatch } from "../../sdk/typescript/src/wire/compact.js";
import { REPOSITORY } from "../server.js";
import { expect, test } from "./fixture.js";
import { Tunnel } from "./tunnel.js";

/** Shared with the tests of the server's own reader. */
const MALFORMED = JSON.parse(
  readFileSync(join(REPOSITORY, "server/innkeep/tests/server/compact/malformed.json"), "utf8"),
) as [message: string, reason: string][];

const EDITOR = `
function cmd_edit(room, user, edits)
  for _, edit in edits do
    local entity = room:entities()[edit.index] or room:add_entity("crate", {}, { owner = user })
    if edit.remove then room:remove_entity(entity) continue end
    for _, field in edit.fields do entity[field.name] = field.value end
  end
  room.vars.edits = #edits
end`;

const NAMES = ["vx", "angle", "hp", "é", "__proto__", "constructor"];
const MOTION = ["x", "y", "z", "vx", "vy", "vz", "angle"];
const EDGES = [0, 1e-6, 1e-7, 0.1 + 0.2, 2147483647.999999, -2147483647.999999, 2 ** 31, 2 ** 53 - 1, 1e300];
const OTHERS = [null, true, "naïve", Uint8Array.of(0, 1), [1, null], { a: 1 }, { b: 0.5 }];

/** A linear congruential generator, so that a failure can be repeated. */
function seeded(state: number): (below: number) => number {
  return (below) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * below);
}

function randomEdit(random: (below: number) => number) {
  const pick = <T>(choices: T[]) => choices[random(choices.length)] as T;
  const hundredths = () => (random(600_000) - 300_000) / 100;
  const number = () =>
    pick([hundredths(), hundredths(), random(9), Math.fround(hundredths()), hundredths() / 7]);
  const position = ["x", "y"].filter(() => random(5) > 0).map((name) => ({ name, value: number() }));
  const rest = NAMES.filter(() => random(5) === 0).map((name) => ({
    name,
    value: pick<unknown>([number(), pick(EDGES), pick<unknown>(OTHERS)]),
  }));
  return { index: 1 + random(20), remove: random(12) === 0, fields: [...position, ...rest] };
}

/** What arrives in `innkeep.v2` of entities whose kinds declare no precision. */
function asCompact(entities: Record<string, object>): Record<string, object> {
  const sent = ([name, value]: [string, unknown]): [string, unknown] => {
    if (!MOTION.includes(name) || typeof value !== "number") return [name, value];
    const isDecimal = Math.round(value * 1e6) / 1e6 === value && Math.abs(value) < 2 ** 31;
    return [name, !isDecimal && Math.abs(Math.fround(value) - value) <= 0.001 ? Math.fround(value) : value];
  };
  return Object.fromEntries(
    Object.entries(entities).map(([id, entity]) => [
      id,
      Object.fromEntries(Object.entries(entity).map(sent)),
    ]),
  );
}

function read(hex: string): CompactPatch {
  const [message] = binary.decode(Uint8Array.from(Buffer.from(hex.replaceAll(" ", ""), "hex")).buffer);
  return message as CompactPatch;
}

test("after any edits, and across resumes, the view is the one that JSON gives", async ({ serve }) => {
  const zone = "[limits]\nmessages_per_second = 100000\n[rooms.yard]\nextension = 'editor'\n";
  const server = await serve({ files: { "zones/test.toml": zone, "extensions/editor.lua": EDITOR } });
  const tunnel = await Tunnel.to(server.url);
  const plain = await connect({ url: server.url, zone: "test", dialect: "json" });
  const compact = await connect({ url: tunnel.url, zone: "test", dialect: "binary" });
  try {
    const [expected, actual] = [await plain.join("yard"), await compact.join("yard")];
    const random = seeded(2);
    for (let round = 1; round <= 120; round++) {
      if (round % 50 === 0) tunnel.cut();
      await expected.call(
        "edit",
        Array.from({ length: random(16) }, () => randomEdit(random)),
      );
      await actual.call("edit", []);
      // `toStrictEqual` takes a key named `constructor` for the class.
      expect(actual.view.entities, `round ${round}`).toEqual(asCompact(expected.view.entities));
    }
    expect(Object.keys(actual.view.entities).length).toBeGreaterThan(5);
  } finally {
    await Promise.all([plain.close(), compact.close()]);
    tunnel.close();
  }
});

test("the server takes up the SDK's offer of innkeep.v2", async ({ server }) => {
  const headers = {
    connection: "upgrade",
    upgrade: "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": Buffer.alloc(16).toString("base64"),
    "sec-websocket-protocol": binary.subprotocols.join(", "),
  };
  const upgrade = await once(get(`${server.url}/ws`, { headers }), "upgrade");
  const [response, socket] = upgrade as [IncomingMessage, Socket];
  socket.destroy();
  expect(response.headers["sec-websocket-protocol"]).toBe("innkeep.v2");
});

test("the manual's example reads as it says, even with a malformed patch in between", () => {
  const expander = new Expander();
  const first = "99 03 02 cd12c0 c0 c0 c40e 01 03 14 26 07 a413 0a 01 03 06 0b 09 06 a26870 a3736179 a26869";
  expect(expander.expand(read(first))).toStrictEqual({
    ev: "patch",
    room: "r.2",
    time: 4.8,
    patch: { entities: { "e.7": { x: 12.34, y: 5 }, "e.9": { hp: 3, say: "hi" } } },
  });
  expect(() => expander.expand(read("96 03 c0 32 29 c0 c408 01 03 14 24 07 0c 01 01"))).toThrow("cut short");
  expect(expander.expand(read("96 03 c0 32 29 c0 c40a 01 03 14 24 07 0c 01 01 00 09"))).toStrictEqual({
    ev: "patch",
    room: "r.2",
    time: 4.85,
    patch: { entities: { "e.7": { x: 12.4, y: 4.99 }, "e.9": null } },
    ack: 41,
  });
});

test("malformed patches are refused with their reason", () => {
  expect(MALFORMED).not.toEqual([]);
  for (const [message, reason] of MALFORMED) {
    expect(() => new Expander().expand(read(message)), message).toThrow(`malformed: ${reason}`);
  }
});

test("an input is short only where that says the same", () => {
  const input = { op: "input", room: "r.2", seq: 7, input: { dx: 1 } };
  expect(shorten(input)).toEqual([0, 2, 7, { dx: 1 }]);
  expect(shorten({ ...input, id: undefined, seen: 4.814 })).toEqual([0, 2, 7, { dx: 1 }, 4814]);
  for (const change of [{ id: 1 }, { op: "call" }, { room: "lobby" }, { seen: 4.8145 }, { seen: "now" }]) {
    expect(shorten({ ...input, ...change })).toEqual({ ...input, ...change });
  }
  expect(binary.encode(input, "innkeep.v2")[0]).toBe(0x94);
  expect(binary.encode(input, "innkeep.v1")[0]).toBe(0x84);
});
