// Media streams. Any one frame may be dropped as late, so a publisher here speaks until it has been heard.

import { expect } from "@playwright/test";

import { bytes, codeOf, eventually, range, type Player } from "./player.js";
import { scenario } from "./scenario.js";

const stream = "voice";

let clock = 2 ** 40;

function frameAt(time: number) {
  return { time, key: true, data: bytes(range(time, time + 2047).map((number) => number % 251)) };
}

function framesOf(listener: Player, speaker: Player, after = 0) {
  return listener.events("media").filter(({ from, time }) => from === speaker.id && (time as number) > after);
}

async function speak(speaker: Player, room: string, listener: Player): Promise<void> {
  const start = clock;
  await eventually(async () => {
    await speaker.do("frame", { room, stream, ...frameAt(++clock) });
    return framesOf(listener, speaker, start).length;
  }).toBeGreaterThan(0);
}

/** A room learns of a block a moment after the reply. By then it passes on no relay either, and those are never late. */
async function block(blocker: Player, blocked: Player, room: string): Promise<void> {
  await blocker.do("block", { user: blocked.id });
  await eventually(async () => {
    const data = ++clock;
    await blocked.do("relay", { room, name: "knock", data });
    await blocker.do("set", { room, vars: { listening: data } });
    return blocker.heard("knock").includes(data);
  }).toBe(false);
}

scenario("media reaches subscribers, but not one who has blocked the publisher", async (stage) => {
  const { ann, bob, room } = await stage.meet("studio");
  const cat = await stage.connect("Cat");
  await cat.join(room);
  expect(await codeOf(ann.do("publish", { room, stream: "smell" }))).toBe("not_found");
  for (const player of [ann, bob, cat]) await player.do("subscribe", { room, stream });
  await ann.do("publish", { room, stream, info: { codec: "opus" } });
  await eventually(async () => (await cat.view(room)).streams).toEqual({
    voice: { [ann.id]: { codec: "opus" } },
  });

  await speak(ann, room, cat);
  const [frame] = framesOf(cat, ann);
  expect(frame).toEqual({ event: "media", room, stream, from: ann.id, ...frameAt(frame?.time as number) });

  await block(cat, ann, room);
  await bob.do("publish", { room, stream });
  const blockedAt = clock;
  await speak(ann, room, bob);
  // Whatever of Ann's was on its way to Cat is ahead of this.
  await speak(bob, room, cat);
  expect(framesOf(cat, ann, blockedAt)).toEqual([]);
  expect(framesOf(ann, ann)).toEqual([]);

  await ann.do("unpublish", { room, stream });
  await eventually(async () => Object.keys((await cat.view(room)).streams?.voice ?? {})).toEqual([bob.id]);
});
