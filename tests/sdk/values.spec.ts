// What survives the wire, and what is refused before it gets there.

import { expect, inBothDialects, refusal, test } from "./fixture.js";

function nested(depth: number): unknown {
  return depth === 0 ? "core" : [nested(depth - 1)];
}

const cycle: Record<string, unknown> = {};
cycle.self = cycle;

const UNCHANGED = [
  [true, false, null, 0, -1, 0.1, 1.5, 1e300, 2 ** 32, Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER],
  ["", "naïve 🍺", "$bytes", "\0", "🍺".repeat(200)],
  { list: [], map: {}, bytes: Uint8Array.of(0, 255), none: new Uint8Array() },
  { constructor: 1, toJSON: 2, ninebyté: 3, "": 4 },
  nested(64),
];

const CONVERTED = [
  [{ gone: undefined, also: null }, {}],
  [[undefined], [null]],
  [["🍺".slice(0, 1)], ["\uFFFD"]],
  [[Buffer.from("ale").subarray(1)], [Uint8Array.of(108, 101)]],
  [[Uint8Array.of(7).buffer], [Uint8Array.of(7)]],
];

const REFUSED: [args: unknown, code: string, message: string][] = [
  [{ at: [1, NaN] }, "bad_request", "`args.at.1` is NaN"],
  [{ x: -Infinity }, "bad_request", "`args.x` is -Infinity"],
  [{ id: 2 ** 53 + 2 }, "bad_request", "`args.id` is an integer too large"],
  [{ id: 1n }, "bad_request", "`args.id` is a BigInt"],
  [{ when: new Date() }, "bad_request", "`args.when` is a Date"],
  [{ all: new Set() }, "bad_request", "`args.all` is a Set"],
  [{ run: nested }, "bad_request", "`args.run` is a Function"],
  [{ $bytes: "AA==" }, "bad_request", "`args` has the reserved key"],
  [nested(65), "too_large", "nested more than 64 deep"],
  [cycle, "too_large", "holds itself"],
  ["é".repeat(2048), "too_large", "the zone takes 4096"],
];

inBothDialects(() => {
  test("values come back from a script as they went", async ({ login }) => {
    const room = await (await login("Ann")).joinType("probe");
    for (const value of UNCHANGED) expect(await room.call("echo", value)).toEqual(value);
    for (const [value, back] of CONVERTED) expect(await room.call("echo", value)).toStrictEqual(back);
  });

  test("bytes that arrive have a buffer to themselves", async ({ login }) => {
    const bytes = await (await login("Ann")).call("echo", Uint8Array.of(1, 2));
    expect((bytes as Uint8Array).buffer.byteLength).toBe(2);
  });

  test("what cannot be sent is refused by its path, without the server's help", async ({ login, tunnel }) => {
    const room = await (await login("Ann", { url: tunnel.url })).joinType("probe");
    tunnel.silence();
    for (const [args, code, message] of REFUSED) {
      const error = await refusal(room.call("echo", args));
      expect(error).toMatchObject({ code, message: expect.stringContaining(message) });
    }
    tunnel.cut();
  });

  test("__proto__ is just a key, in patches and in a late joiner's view", async ({ login }) => {
    const room = await (await login("Ann")).join("lobby");
    const set = (json: string) => room.set({ roomVars: JSON.parse(json) as Record<string, unknown> });
    await set('{"__proto__": {"polluted": 1}}');
    await set('{"__proto__": {"list": [{"__proto__": 2}]}}');

    const late = await (await login("Bob")).join("lobby");
    for (const { vars } of [room.view, late.view]) {
      expect(JSON.stringify(Object.keys(vars))).toBe('["__proto__"]');
      expect(JSON.stringify(vars)).toContain('"list":[{"__proto__":2}]');
      expect(JSON.stringify(vars)).toContain('"polluted":1');
      expect("polluted" in vars).toBe(false);
    }
    await set('{"__proto__": null}');
    expect(Object.keys(room.view.vars)).toEqual([]);
  });

  test("a var may change from any kind to any other", async ({ login }) => {
    const room = await (await login("Ann")).join("lobby");
    const kinds = [Uint8Array.of(1), { a: 1 }, {}, [], "text"];
    for (const from of kinds) {
      for (const to of kinds.filter((kind) => kind !== from)) {
        await room.set({ roomVars: { it: null } });
        await room.set({ roomVars: { it: from } });
        // A map merges into a map, so its old key has to be named.
        const isMap = (value: unknown) => Object.getPrototypeOf(value) === Object.prototype;
        await room.set({ roomVars: { it: isMap(to) ? { a: null, ...(to as object) } : to } });
        expect(room.view.vars).toStrictEqual({ it: to });
      }
    }
  });
});
