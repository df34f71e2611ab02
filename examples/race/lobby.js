// A stay in the inn's lobby.

import { logNote, logProblem } from "./chat.js";
import { drawFigures } from "./figures.js";
import { drawInn, FLOOR, INN_WIDTH } from "./inn.js";
import { nameTag, timeText } from "./names.js";
import { announce, lookAt, secondsUntil, setStage, showControls } from "./stage.js";
import { stroll } from "./step.js";

/** @import { Scene } from "/sdk/innkeep.js" */
/** @import { Pen } from "../kit/pen.js" */
/** @import { ReadInput } from "./controls.js" */
/** @import { LobbyRoom, Walker } from "./types.js" */

/**
 * @param {LobbyRoom} room
 * @param {Pen} pen
 * @param {ReadInput} readInput
 * @param {() => void} onNewTimes
 * @returns {() => void} draws a frame
 */
export function playLobby(room, pen, readInput, onNewTimes) {
  /** @type {Scene<Walker>} */
  const scene = room.createScene({
    predict: {
      input: () => ({ dx: readInput(scene.me && { x: scene.me.x, y: FLOOR + scene.me.y }).dx }),
      step: (me, { dx }) => stroll(me, dx, room.view.vars.hall),
    },
  });

  setStage("The inn");
  showControls("walking");
  room.onMessage("no_race", () => logProblem("The race could not start. Try the door again."));
  room.onMessage("results", ([first]) => {
    if (first?.seconds === undefined) logNote("A race has ended, and nobody finished.");
    else logNote(nameTag(first.name), ` has won a race in ${timeText(first.seconds)}.`);
    onNewTimes();
  });

  return () => {
    scene.update();
    const { vars, users } = room.view;
    lookAt(pen, scene.me?.x ?? 0, INN_WIDTH);
    drawInn(pen, vars.hall, vars.starts_at !== undefined, room.time);
    pen.context.translate(0, FLOOR);
    const farToNear = Object.values(scene.entities).sort((a, b) => a.y - b.y);
    drawFigures(pen, farToNear, scene.me, users);
    showCountdown(room);
  };
}

/** @param {LobbyRoom} room */
function showCountdown({ view: { vars, users }, me, time }) {
  if (me.vars.place === "leaving") return announce("Off you go!");
  if (vars.starts_at === undefined) return announce("Step into the door on the right to race");
  const waiting = Object.values(users).filter((user) => user.vars.place === "door").length;
  const advice = me.vars.place === "door" ? "Stay there to race" : "Step in to join them";
  announce(`${waiting} in the door. ${advice}`, String(secondsUntil(vars.starts_at, time)));
}
