// Feeds each decoder seeded mutations of good input. `INNKEEP_FUZZ_SCALE=100` runs a hundred times as many.

import { isDeepStrictEqual } from "node:util";

import { isMap } from "../../sdk/typescript/src/patch.js";
import { binary, packValue } from "../../sdk/typescript/src/wire/binary.js";
import { Expander } from "../../sdk/typescript/src/wire/compact.js";
import { readDatagram } from "../../sdk/typescript/src/wire/datagram.js";
import { framed, FrameReader, joined, MAX_FRAME_BYTES } from "../../sdk/typescript/src/wire/frames.js";
import type { Bytes } from "../../sdk/typescript/src/wire/protocol.js";
import { readSide } from "../../sdk/typescript/src/wire/side.js";
import { expect, test } from "./fixture.js";
import { LossyModel } from "./lossy-model.js";
import { seeded } from "./virtual-clock.js";

const SCALE = Number(process.env.INNKEEP_FUZZ_SCALE ?? 1);
const ROUNDS = 4000 * SCALE;
/** Bytes that begin MessagePack's lengths, floats and extensions, or end a varint. */
const TELLING_BYTES = [
  0, 1, 0x7f, 0x80, 0x81, 0x91, 0xc0, 0xc1, 0xc4, 0xc6, 0xca, 0xcb, 0xcf, 0xd6, 0xdd, 0xdf, 0xff,
];

const hex = (text: string): Bytes => Uint8Array.from(Buffer.from(text.replaceAll(" ", ""), "hex"));
const values = (...all: unknown[]) => joined(all.map(packValue));
const sideFrame = (...items: unknown[]) => joined([hex("c1"), packValue(items)]);

const COMPACT = [
  hex("99 03 01 cd12c0 c0 c0 c40e 01 03 14 26 07 a413 0a 01 03 06 0b 09 06 a26870 a3736179 a26869"),
  hex("96 03 c0 32 29 c0 c40a 01 03 14 24 07 0c 01 01 00 09"),
  hex("96 03 01 32 c0 c0 c40a 01 03 1a 24 07 3fc00000 02"),
];
const SIDES = [
  sideFrame(0, "innkeep.v2"),
  sideFrame(1, 300),
  sideFrame(4, 2, "voice", 2 ** 40, true, hex("0102"), 7),
  sideFrame(5, 1),
];
const DATAGRAMS = [
  values(null, [2, "r.1", "wave", { at: [1.5, null] }, "u.2"]),
  values(9000, [1, "r.1", 4814, { entities: { "e.7": { x: 1.5, y: -2 }, ["__proto__"]: { x: 1 } } }]),
  ...COMPACT.map((patch) => joined([packValue(9000), patch])),
];

test.describe.configure({ timeout: 90_000 * SCALE });

/** `check` returns whether the input was taken. Some must be, and some not, or the run has shown nothing. */
function fuzz(corpus: Bytes[], check: (bytes: Bytes, below: (limit: number) => number) => boolean): void {
  const random = seeded(1);
  const below = (limit: number) => Math.floor(random() * limit);
  const pick = () => [...(corpus[below(corpus.length)] ?? [])];
  const outcomes = new Set<boolean>();
  for (let round = 0; round < ROUNDS; round++) {
    const bytes = pick();
    for (let edits = 1 + below(3); edits > 0; edits--) {
      const at = below(bytes.length);
      const news = [
        [],
        [below(256)],
        [TELLING_BYTES[below(TELLING_BYTES.length)] ?? 0],
        pick().slice(below(30)),
      ];
      bytes.splice(at, below(10) === 0 ? bytes.length : below(2), ...(news[below(news.length)] ?? []));
    }
    try {
      outcomes.add(check(Uint8Array.from(bytes), below));
    } catch (cause) {
      throw new Error(`round ${round} failed on ${Buffer.from(bytes).toString("hex")}`, { cause });
    }
  }
  expect(outcomes.size).toBe(2);
}

/** Playwright's `expect` is too slow for so many. */
function must(holds: boolean, what: string): void {
  if (!holds) throw new Error(`it is not so that ${what}`);
}

function readFrames(chunks: Bytes[]): { frames: Bytes[]; isRefused: boolean } {
  const [reader, frames] = [new FrameReader(), [] as Bytes[]];
  try {
    for (const chunk of chunks) for (const frame of reader.read(chunk)) frames.push(frame);
    return { frames, isRefused: false };
  } catch (error) {
    must(String(error).includes("claims"), "only a length is refused");
    return { frames, isRefused: true };
  }
}

test("a stream gives the same frames however it is cut up", () => {
  fuzz([joined([...SIDES, hex(""), ...COMPACT].map(framed))], (bytes, below) => {
    const chunks: Bytes[] = [];
    for (let at = 0; at < bytes.length;) chunks.push(bytes.subarray(at, (at += below(24))));
    const whole = readFrames([bytes]);
    must(isDeepStrictEqual(readFrames(chunks), whole), "cuts change nothing");
    const again = joined(whole.frames.map(framed));
    must(isDeepStrictEqual(again, bytes.subarray(0, again.length)), "the frames are the stream's");
    return !whole.isRefused;
  });
});

test("a frame that is too long is refused by its head", () => {
  const head = Buffer.alloc(4);
  head.writeUInt32BE(MAX_FRAME_BYTES + 1);
  expect(readFrames([framed("a"), Uint8Array.from(head)])).toEqual({ frames: [hex("61")], isRefused: true });
});

test("a side frame is read whole or ignored", () => {
  fuzz(SIDES, (bytes) => {
    const side = readSide(bytes);
    if (side?.kind === "media") {
      must(/^r\.\d+ u\.\d+ \d+$/.test(`${side.room} ${side.from} ${side.time}`), "its numbers are whole");
      must(side.data.buffer.byteLength === side.data.length, "its bytes are its own");
    } else if (side && side.kind !== "hello") {
      must(/^\d+$/.test(String(side.number)), "its number is whole");
    }
    return side !== undefined;
  });
});

test("a datagram is read whole or ignored, and harms no client", async () => {
  const model = await LossyModel.start({ "e.7": { kind: "sheep", x: 0, y: 0 } });
  fuzz(DATAGRAMS, (bytes, below) => {
    const datagram = readDatagram(bytes);
    if (datagram?.ev === "moves") {
      must(Object.values(datagram.entities).every(isMap), "it removes no entity");
      must(datagram.time >= 0, "it has a time");
    }
    model.deliver(bytes);
    must(isDeepStrictEqual(Object.keys(model.room.view.entities), ["e.7"]), "it adds no entity");
    // One that claims a late time shuts out all others, for as long as the connection lasts.
    if (below(10) === 0) {
      model.cut();
      model.clock.advance(200);
    }
    return datagram !== undefined;
  });
  expect(Object.keys(Object.prototype)).toEqual([]);
});

test("a compact patch is expanded, or refused with a reason and no harm done", () => {
  const [first, second] = COMPACT.flatMap((bytes) => binary.decode(bytes));
  const expand = (expander: Expander, message: unknown) => expander.expand(message as never);
  const primed = () => {
    const expander = new Expander();
    expand(expander, first);
    return expander;
  };
  const unharmed = expand(primed(), second);
  fuzz(COMPACT, (bytes) => {
    let message;
    try {
      [message] = binary.decode(bytes);
    } catch {
      return false;
    }
    if (!message || !("ev" in message) || message.ev !== "compact") return false;
    const expander = primed();
    try {
      const { room, time, patch } = expander.expand(message);
      must(/^r\.\d+$/.test(room) && time >= 0 && isMap(patch.entities), "it is a patch");
      return true;
    } catch (error) {
      if (!String(error).includes("a compact patch is malformed")) throw error;
      must(isDeepStrictEqual(expand(expander, second), unharmed), "a refusal changes nothing");
      return false;
    }
  });
});
