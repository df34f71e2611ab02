// One race: running it, or watching once one has fallen or finished, and then its results.

import { byId } from "../kit/dom.js";
import { along } from "../kit/geometry.js";
import { showResults } from "./board.js";
import { logProblem } from "./chat.js";
import { drawFigures } from "./figures.js";
import { drawCourse, drawProgress, drawSky, drawStorm } from "./landscape.js";
import { colorOf, timeText } from "./names.js";
import { announce, at, HEIGHT, lookAt, secondsUntil, setStage, showControls } from "./stage.js";
import { run } from "./step.js";

/** @import { Scene } from "/sdk/innkeep.js" */
/** @import { Point } from "../kit/geometry.js" */
/** @import { Pen } from "../kit/pen.js" */
/** @import { ReadInput } from "./controls.js" */
/** @import { RaceRoom, RaceVars, Runner } from "./types.js" */

const BURST_SECONDS = 0.8;

/**
 * @param {RaceRoom} room
 * @param {string} myId
 * @param {Pen} pen
 * @param {ReadInput} readInput
 * @param {() => void} onNewTimes
 * @returns {() => void} draws a frame
 */
export function playRace(room, myId, pen, readInput, onNewTimes) {
  const { vars, users } = room.view;
  // A spectator sends no inputs, and so has a scene that predicts nothing.
  /** @type {Scene<Runner>} */
  let scene = room.me.spectator
    ? room.createScene()
    : room.createScene({
        predict: { input: () => readInput(scene.me), step: (me, input) => run(me, input, vars) },
      });
  room.watch(["users", myId, "spectator"], () => (scene = room.createScene()));

  setStage("The race");
  showStanding(vars, myId);
  room.watch("vars", () => showStanding(vars, myId));
  room.watch("vars.results", onNewTimes);
  byId("back", HTMLButtonElement).onclick = () => room.call("back").catch(logProblem);
  const drawBursts = watchFalls(room, pen);
  const follow = makeCamera();

  return () => {
    scene.update();
    const runners = Object.values(scene.entities);
    const width = (vars.course.rows[0]?.length ?? 0) * vars.course.tile;
    const sight = lookAt(pen, follow(scene.me, runners, room.time), width);
    const seconds = Math.max(0, room.time - vars.starts_at);
    const stormX = vars.storm.start + vars.storm.speed * seconds;

    drawSky(pen, sight);
    drawCourse(pen, vars.course, sight, room.time);
    drawFigures(pen, runners, scene.me, users);
    if (vars.phase === "running") drawStorm(pen, stormX, sight, room.time);
    drawBursts();
    if (vars.phase !== "results") {
      const marks = runners.map(({ x, owner }) => ({ x, color: colorOf(users[owner]?.name ?? "") }));
      drawProgress(pen, sight, vars.course.finish.x, stormX, marks);
      pen.label(at(sight.right - 60, 50), `${seconds.toFixed(1)} s`);
    }
    showPhase(vars, myId, room.time);
  };
}

/** Stays on one's own runner during their race, and afterwards glides to whoever leads. */
function makeCamera() {
  /** @type {number | undefined} */
  let x;
  let lastTime = 0;
  return (
    /** @type {Runner | undefined} */ me,
    /** @type {Runner[]} */ runners,
    /** @type {number} */ time,
  ) => {
    const leaders = runners.filter((runner) => runner.is_racing).toSorted((a, b) => b.x - a.x);
    const target = me?.is_racing ? me : (leaders[0] ?? me ?? runners[0]);
    const pull = me?.is_racing ? 1 : 1 - Math.exp(-4 * Math.max(0, time - lastTime));
    lastTime = time;
    if (target) x = x === undefined ? target.x : x + (target.x - x) * pull;
    return x ?? 0;
  };
}

/**
 * @param {RaceRoom} room
 * @param {Pen} pen
 * @returns {() => void} draws a burst where each runner has just fallen
 */
function watchFalls(room, pen) {
  /** @type {{ place: Point, color: string, since: number }[]} */
  const bursts = [];
  room.onMessage("fell", ({ id, x, y }) => {
    const color = colorOf(room.view.users[id]?.name ?? "");
    bursts.push({ place: at(x, Math.min(y, HEIGHT) - 16), color, since: room.time });
  });
  return () => {
    for (const { place, color, since } of bursts) {
      const age = (room.time - since) / BURST_SECONDS;
      if (age < 0 || age >= 1) continue;
      for (let spark = 0; spark < 10; spark++) {
        pen.disc(along(place, spark * 0.63, 70 * Math.sqrt(age)), 7 * (1 - age), color);
      }
    }
  };
}

/**
 * @param {RaceVars} vars
 * @param {string} myId
 */
function showStanding({ phase, results }, myId) {
  const isDone = results.some(({ id }) => id === myId);
  showResults(results);
  showControls(isDone ? "watching" : "running");
  byId("finish", HTMLElement).hidden = phase !== "results";
  byId("back", HTMLButtonElement).hidden = !isDone;
}

/**
 * @param {RaceVars} vars
 * @param {string} myId
 * @param {number} time
 */
function showPhase({ phase, starts_at, ends_at, results }, myId, time) {
  const mine = results.find(({ id }) => id === myId);
  if (phase === "ready") announce("Get ready", String(secondsUntil(starts_at, time)));
  else if (phase === "results") announce(`The race is over. All return in ${secondsUntil(ends_at, time)} s`);
  else if (!mine) announce("Run! The storm is behind you", time < starts_at + 0.7 ? "Go!" : "");
  else if (mine.seconds === undefined) announce("You fell. Watch the others");
  else announce(`You finished in ${timeText(mine.seconds)}`);
}
