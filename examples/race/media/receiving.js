// Tuning in: subscribes to the lobby's streams, and keeps a tile for each player who publishes one.

import { byId } from "../../kit/dom.js";
import { logProblem } from "../chat.js";
import { isSupported, OPUS, VP8 } from "./codecs.js";
import { Tile } from "./tile.js";

/** @import { Client } from "/sdk/innkeep.js" */
/** @import { LobbyRoom } from "../types.js" */
/** @import { StreamName } from "./tile.js" */

/** @param {LobbyRoom} room */
export function publishersIn({ view: { streams } }) {
  return [...new Set(Object.keys({ ...streams?.voice, ...streams?.camera }))];
}

/**
 * Call it from a click: a browser plays no sound unasked.
 * @param {Client} client
 * @param {LobbyRoom} room
 */
export function tuneIn(client, room) {
  const speakers = new AudioContext({ sampleRate: OPUS.sampleRate });
  /** @type {Map<string, Tile>} by user id */
  const tiles = new Map();
  /** @type {(() => unknown)[]} */
  const endings = [
    room.on("change", (_view, patch) => (patch.users || "streams" in patch) && showTiles()),
    client.friends.on("change", showTiles),
    () => speakers.close(),
  ];
  let isOver = false;

  function showTiles() {
    const { streams, users } = room.view;
    const { lists } = client.friends;
    const publishers = publishersIn(room);
    for (const [id, tile] of tiles) {
      if (!publishers.includes(id) && tiles.delete(id)) tile.remove();
    }
    for (const id of publishers) {
      (tiles.get(id) ?? addTile(id)).update({
        name: users[id]?.name ?? "",
        infos: { voice: streams?.voice?.[id], camera: streams?.camera?.[id] },
        isMe: id === client.user.id,
        isBlocked: lists?.blocked.some((foe) => foe.id === id) ?? false,
        canBlock: client.account.exists,
      });
    }
  }

  /** @param {string} id */
  function addTile(id) {
    const tile = new Tile(speakers, () => void client.friends.block(id).catch(logProblem));
    tiles.set(id, tile);
    byId("tiles", HTMLElement)[id === client.user.id ? "prepend" : "append"](tile.element);
    return tile;
  }

  /**
   * @param {StreamName} stream
   * @param {Promise<boolean>} canDecode
   * @param {string} lack
   */
  async function subscribe(stream, canDecode, lack) {
    if (!(await canDecode)) throw new Error(lack);
    if (isOver) return;
    const subscription = await room.subscribe(stream, (frame) => tiles.get(frame.from)?.take(stream, frame));
    const end = () => subscription.stop().catch(() => undefined); // it may have gone with the seat
    if (isOver) await end();
    else endings.push(end);
  }

  const report = (/** @type {unknown} */ problem) => isOver || logProblem(problem);
  subscribe("voice", isSupported("AudioDecoder", OPUS), "This browser cannot play Opus voices.").catch(
    report,
  );
  subscribe("camera", isSupported("VideoDecoder", VP8), "This browser cannot show VP8 pictures.").catch(
    report,
  );
  showTiles();

  return {
    myTile: () => tiles.get(client.user.id),
    stop() {
      isOver = true;
      for (const end of endings) end();
      for (const tile of tiles.values()) tile.remove();
      tiles.clear();
    },
  };
}
