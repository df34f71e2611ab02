// Publishing and subscribing, through the real server.

import type {
  ConnectOptions,
  Client,
  MediaFrame,
  Publication,
  Room,
} from "../../sdk/typescript/src/index.js";
import { Uplink } from "../../sdk/typescript/src/media/uplink.js";
import { isSide } from "../../sdk/typescript/src/wire/side.js";
import { codeOf, expect, inBothDialects, next, reaches, test } from "./fixture.js";
import { VirtualClock } from "./virtual-clock.js";

type Login = (name: string, options: Partial<ConnectOptions>) => Promise<Client>;

async function onStage(login: Login, name: string, options: Partial<ConnectOptions> = {}) {
  const client = await login(name, { zone: "studio", ...options });
  return { client, id: client.user.id, room: await client.join("stage") };
}

async function listen(room: Room, stream: string, users?: string[]) {
  const frames: MediaFrame[] = [];
  return { frames, subscription: await room.subscribe(stream, (frame) => frames.push(frame), { users }) };
}

/** Any one frame may be dropped, so this repeats it until it has arrived. */
async function getThrough(publication: Publication, frames: MediaFrame[], time: number): Promise<void> {
  const hasArrived = () => {
    publication.send(Uint8Array.of(0xc1, 7), { time });
    return frames.some((frame) => frame.time === time);
  };
  await expect.poll(hasArrived, { intervals: [20] }).toBe(true);
}

inBothDialects(() => {
  for (const transport of ["ws", "http"] as const) {
    test(`frames reach a subscriber over ${transport}, for as long as they come`, async ({ login }) => {
      const options = { transports: [transport] };
      const [ann, bob] = [await onStage(login, "Ann", options), await onStage(login, "Bob", options)];
      const { frames } = await listen(bob.room, "camera");
      const camera = await ann.room.publish("camera", { codec: "vp8" });
      expect(ann.room.view.streams).toEqual({ camera: { [ann.id]: { codec: "vp8" } } });

      await getThrough(camera, frames, 2 ** 40);
      expect(frames[0]).toEqual({ from: ann.id, time: 2 ** 40, key: true, data: Uint8Array.of(0xc1, 7) });

      // More than may be under way at once, so both ends must have their marks answered.
      const deltasHeard = () => {
        for (let burst = 0; burst < 2; burst++)
          camera.send(new Uint8Array(4000), { key: camera.needsKey || burst === 0 });
        return frames.filter(({ key }) => !key).length;
      };
      await expect.poll(deltasHeard, { intervals: [20] }).toBeGreaterThan(35);

      await camera.stop();
      expect([camera.send(new Uint8Array(1)), ann.room.view.streams]).toEqual([false, undefined]);
    });
  }
});

test("a subscription can name its users, be replaced and be stopped", async ({ login }) => {
  const [ann, bob, cy] = [
    await onStage(login, "Ann"),
    await onStage(login, "Bob"),
    await onStage(login, "Cy"),
  ];
  const [anns, bobs] = [await ann.room.publish("voice"), await bob.room.publish("voice")];
  const first = await listen(cy.room, "voice", [bob.id]);
  await getThrough(anns, (await listen(bob.room, "voice")).frames, 1);
  await getThrough(bobs, first.frames, 2);
  expect(first.frames.filter(({ from }) => from !== bob.id)).toEqual([]);

  const [second] = await Promise.all([listen(cy.room, "voice"), first.subscription.stop()]);
  await getThrough(anns, second.frames, 3);
  await second.subscription.stop();
  await getThrough(anns, (await listen(bob.room, "voice")).frames, 4);
  expect([...first.frames, ...second.frames].map(({ time }) => time)).not.toContain(4);
});

test("a publication says why it ends, unless it was stopped", async ({ login }) => {
  const { room } = await onStage(login, "Ann");
  const ends: string[] = [];
  const publish = async (stream: string) => {
    const publication = await room.publish(stream);
    publication.on("end", (reason) => ends.push(`${stream} ${reason}`));
    return publication;
  };
  await (await publish("voice")).stop();
  const [voice, camera] = [await publish("voice"), await publish("camera")];
  expect(await room.publish("camera", { again: true })).toBe(camera);
  await room.call("silence", { stream: "voice" });
  expect(voice.send(new Uint8Array(1))).toBe(false);
  await room.leave();
  await camera.stop();
  expect(ends).toEqual(["voice unpublished", "camera left"]);
});

test("what cannot be published or sent is refused", async ({ login }) => {
  const { client, room } = await onStage(login, "Ann");
  expect(await codeOf(room.publish("smell"))).toBe("not_found");
  expect(await codeOf(room.subscribe("smell", () => undefined))).toBe("not_found");
  const voice = await room.publish("voice");
  expect(() => voice.send(new Uint8Array(1), { time: -1 })).toThrow("`time`");
  expect(() => voice.send("la" as never)).toThrow("typed array");
  const error = next((fn) => client.on("error", fn));
  expect([voice.send(new Uint8Array(4097)), voice.needsKey]).toEqual([false, true]);
  expect(await error).toMatchObject([{ code: "too_large" }]);
});

test("while the link is down frames are dropped, and then a key frame is needed", async ({
  login,
  tunnel,
}) => {
  const [ann, bob] = [await onStage(login, "Ann", { url: tunnel.url }), await onStage(login, "Bob")];
  const [{ frames }, camera] = [await listen(bob.room, "camera"), await ann.room.publish("camera")];
  tunnel.block();
  await reaches(ann.client, "reconnecting");
  expect(camera.send(new Uint8Array(1))).toBe(false);
  tunnel.mend();
  await reaches(ann.client, "connected");
  expect([camera.needsKey, camera.send(new Uint8Array(1), { key: false })]).toEqual([true, false]);
  expect([camera.send(new Uint8Array(1)), camera.needsKey]).toEqual([true, false]);
  await getThrough(camera, frames, 1);
});

test("after a fresh resume the SDK asks again, and tells of a refusal", async ({ login, tunnel }) => {
  const [ann, bob] = [await onStage(login, "Ann", { url: tunnel.url }), await onStage(login, "Bob")];
  const [anns, bobs] = [await ann.room.publish("voice", { rate: 8 }), await bob.room.publish("voice")];
  const [annHears, bobHears] = [await listen(ann.room, "voice"), await listen(bob.room, "voice")];
  const missMessages = async () => {
    const missed = next((fn) => ann.client.on("missed", fn));
    tunnel.block();
    await bob.room.call("shout");
    tunnel.mend();
    await missed;
  };

  await missMessages();
  await getThrough(anns, bobHears.frames, 1);
  await getThrough(bobs, annHears.frames, 2);
  expect(ann.room.view.streams?.voice?.[ann.id]).toEqual({ rate: 8 });

  const refusals = Promise.all([next((fn) => anns.on("end", fn)), next((fn) => ann.client.on("error", fn))]);
  await bob.room.call("close_stage");
  await missMessages();
  expect(await refusals).toMatchObject([["refused", { code: "stage_closed" }], [{ code: "stage_closed" }]]);
});

test("an `info` that is given during an outage outlasts the fresh resume, unless it is refused", async ({
  login,
  tunnel,
}) => {
  const [ann, bob] = [await onStage(login, "Ann", { url: tunnel.url }), await onStage(login, "Bob")];
  const [voice, { frames }] = [await ann.room.publish("voice", { rate: 8 }), await listen(bob.room, "voice")];
  for (const [time, info] of [{ rate: 16 }, { rate: "too long".repeat(200) }].entries()) {
    tunnel.block();
    await reaches(ann.client, "reconnecting");
    await bob.room.call("shout");
    const asked = ann.room.publish("voice", info).catch(() => undefined);
    tunnel.mend();
    await asked;
    await getThrough(voice, frames, time);
    await ann.room.chat("Any renewal has been answered before this");
    expect(ann.room.view.streams?.voice?.[ann.id]).toEqual({ rate: 16 });
  }
});

test("a dotted path reaches one publisher", async ({ login }) => {
  const { id, room } = await onStage(login, "Ann");
  const codecs: unknown[] = [];
  room.watch(`streams.voice.${id}.codec`, (codec) => codecs.push(codec));
  await room.publish("voice", { codec: "opus" });
  expect(codecs).toEqual(["opus"]);
});

test.describe("a publisher's marks", () => {
  /** Sends 50 frames a second, and gives the share that went. The server answers after `tripMs`. */
  function start() {
    const clock = new VirtualClock();
    const link = { tripMs: 40, marks: 0 };
    const answer = (frame: Uint8Array<ArrayBuffer>) => {
      const number = isSide(frame) && ++link.marks;
      if (number) clock.after(link.tripMs, () => uplink.noteMarked(number));
    };
    const uplink: Uplink = new Uplink(answer, clock, link.tripMs);
    const speak = (seconds: number) => {
      const went = Array.from(
        { length: seconds * 50 },
        () => (clock.advance(20), uplink.send(new Uint8Array(100))),
      );
      return went.filter(Boolean).length / went.length;
    };
    return { link, uplink, speak };
  }

  test("go out ten times a second, and stop frames while one is overdue", () => {
    const { link, speak } = start();
    expect([speak(2), link.marks]).toEqual([1, 20]);
    link.tripMs = 60_000;
    speak(1);
    expect(speak(5)).toBe(0);
    expect(link.marks).toBeLessThan(30);
  });

  test("get used to a link that has become slower", () => {
    const { link, speak } = start();
    speak(1);
    link.tripMs = 800;
    expect(speak(4)).toBeLessThan(1);
    expect(speak(4)).toBe(1);
  });

  test("bound a burst", () => {
    const { uplink } = start();
    const went = Array.from({ length: 100 }, () => uplink.send(new Uint8Array(65_536)));
    expect(went.indexOf(false)).toBe(17);
  });
});
