// Race. A player is always in one room, the inn's lobby or a race, and the server moves them between the two.

import { byId } from "../kit/dom.js";
import { showDeparture } from "../kit/door.js";
import { eachFrame, Pen } from "../kit/pen.js";
import { enter } from "./account.js";
import { watchBoard } from "./board.js";
import { logProblem, watchChat } from "./chat.js";
import { watchControls } from "./controls.js";
import { playLobby } from "./lobby.js";
import { offerMedia } from "./media/panel.js";
import { watchPeople } from "./people.js";
import { playRace } from "./race.js";

/** @import { Room } from "/sdk/innkeep.js" */
/** @import { LobbyRoom, RaceRoom } from "./types.js" */

const pen = new Pen(byId("stage", HTMLCanvasElement));

enter(async (client) => {
  const readInput = watchControls(pen, byId("jump", HTMLButtonElement));
  const chat = watchChat(client);
  const showPeopleOf = watchPeople(client, chat.whisperTo);
  const refreshBoard = watchBoard(client);
  /** @type {(() => void) | undefined} */
  let drawFrame;

  /** @param {Room<any, any, any>} room */
  function takeSeat(room) {
    const isRace = room.name !== "lobby";
    drawFrame = isRace
      ? playRace(/** @type {RaceRoom} */ (room), client.user.id, pen, readInput, refreshBoard)
      : playLobby(/** @type {LobbyRoom} */ (room), pen, readInput, refreshBoard);
    if (!isRace) offerMedia(client, /** @type {LobbyRoom} */ (room));
    room.on("left", showDeparture);
    chat.follow(room);
    showPeopleOf(room);
    refreshBoard();
    if (isRace) pen.canvas.focus(); // a button or the chat line would keep the keys
    // A muted player can have no status, and needs no telling.
    client.friends.setPresence({ status: isRace ? "Racing" : "At the inn" }).catch(() => undefined);
  }

  client.on("joined", takeSeat);
  // Inputs that were on their way as a runner fell, or changed rooms, are refused. That is no news.
  client.on("error", (error) => error.code === "denied" || logProblem(error));
  takeSeat(client.rooms[0] ?? (await client.join("lobby"))); // after a reload, the seat is still ours
  eachFrame(() => drawFrame?.());
});
