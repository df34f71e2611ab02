// The audiences of media.md's script. `innkeep test` carries no frames, so this takes a server.

import { connect } from "../../sdk/typescript/src/index.js";
import { expect, test } from "./live.js";

const [SECRET, GREETING] = [1, 2];

async function listener(url: string, spectate = false) {
  const client = await connect({ url, zone: "media" });
  const room = await client.join("lobby", { spectate });
  const heard = new Set<number | undefined>();
  await room.subscribe("voice", ({ data }) => heard.add(data[0]));
  return { client, room, heard };
}

test("the fallen talk among themselves", async ({ game: { url } }) => {
  const [ann, bob, player] = await Promise.all([listener(url), listener(url), listener(url)]);
  const voice = await ann.room.publish("voice");
  const sayUntilHeard = (word: number, heard: Set<unknown>) =>
    expect.poll(() => voice.send(Uint8Array.of(word)) && heard.has(word)).toBe(true);

  await ann.room.switchSeat({ spectate: true });
  await bob.room.switchSeat({ spectate: true });
  await sayUntilHeard(SECRET, bob.heard);
  const watcher = await listener(url, true);
  await sayUntilHeard(SECRET, watcher.heard);

  await ann.room.switchSeat({ spectate: false });
  await sayUntilHeard(GREETING, player.heard);
  expect(player.heard).not.toContain(SECRET);
  await Promise.all([ann, bob, player, watcher].map(({ client }) => client.close()));
});
