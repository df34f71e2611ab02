// Tag. The page sends only a direction; extensions/tag.lua does the moving, tagging and scoring.

import { byId, element, redraw, setText } from "../kit/dom.js";
import { enter, showDeparture } from "../kit/door.js";
import { clamp } from "../kit/geometry.js";
import { eachFrame, Pen, playerColor } from "../kit/pen.js";
import { watchSteering } from "../kit/steering.js";
import { Arena } from "./arena.js";

/** @import { Entity, Member, Room, Scene, View } from "/sdk/innkeep.js" */
/** @import { Point } from "../kit/geometry.js" */
/** @import { Direction } from "../kit/steering.js" */

/**
 * What extensions/tag.lua shows and sends.
 * @typedef {Record<"width" | "height" | "radius" | "speed" | "it_speed", number>} Measures
 * @typedef {{ arena: Measures, it?: string, safe?: string }} Vars
 * @typedef {Member<{ seat: number, score: number, away?: boolean }>} Player
 * @typedef {Entity<Point & { owner: string }>} Runner
 * @typedef {View<Vars, Player, Runner>} TagView
 * @typedef {{ tagged: Point }} Messages
 */

const pen = new Pen(byId("arena", HTMLCanvasElement));
const status = byId("status", HTMLElement);
const scores = byId("scores", HTMLElement);

enter("tag", async (client) => {
  const seat = client.rooms[0] ?? (await client.joinType("tag")); // after a reload, the seat is still ours
  const room = /** @type {Room<TagView, object, Messages>} */ (seat);
  const myId = client.user.id;
  const arena = new Arena(pen, myId);

  function show() {
    showStatus(room.view, myId);
    showScores(room.view, myId);
  }
  room.watch("vars", show);
  room.watch("users", show);
  room.on("left", showDeparture);
  room.onMessage("tagged", (place) => arena.burst(place, room.time));
  show();

  // The scene sends an input each tick and moves my runner at once. The others glide between patches.
  const direction = watchSteering(pen);
  /** @type {Scene<Runner>} */
  const scene = room.createScene({
    predict: {
      kind: "runner",
      input: () => direction(scene.me),
      step: (runner, input, dt) => run(runner, input, dt, room.view.vars),
    },
  });
  eachFrame(() => {
    scene.update();
    arena.draw(room.view, Object.values(scene.entities), room.time);
  });
});

/**
 * The same step as `on_input` takes in extensions/tag.lua. Where the two differ, the server's counts.
 * @param {Runner} runner
 * @param {Direction} input
 * @param {number} dt
 * @param {Vars} vars
 */
function run(runner, { dx, dy }, dt, { arena, it }) {
  const speed = runner.owner === it ? arena.it_speed : arena.speed;
  const stride = (speed * dt) / Math.max(1, Math.hypot(dx, dy));
  runner.x = clamp(runner.x + dx * stride, arena.radius, arena.width - arena.radius);
  runner.y = clamp(runner.y + dy * stride, arena.radius, arena.height - arena.radius);
}

/**
 * @param {TagView} view
 * @param {string} myId
 */
function showStatus({ vars, users }, myId) {
  const it = vars.it && users[vars.it];
  status.classList.toggle("it", vars.it === myId);
  if (!it) setText(status, "Waiting for a second player…");
  else if (vars.it === myId) setText(status, "You are it. Catch somebody!");
  else setText(status, `Run! ${it.name} is it.`);
}

/**
 * @param {TagView} view
 * @param {string} myId
 */
function showScores({ vars, users }, myId) {
  const ranked = Object.entries(users).sort(([, a], [, b]) => b.vars.score - a.vars.score);
  const rows = ranked.map(([id, user]) => {
    const dot = element("span", { className: "dot" });
    dot.style.background = playerColor(user.vars.seat);
    const row = element(
      "li",
      { className: user.vars.away ? "away" : "" },
      dot,
      element("bdi", {}, user.name),
    );
    if (id === myId) row.append(element("span", { className: "quiet" }, "you"));
    if (user.vars.away) row.append(element("span", { className: "quiet" }, "away"));
    if (id === vars.it) row.append(element("span", { className: "badge" }, "IT"));
    row.append(element("span", { className: "number" }, String(user.vars.score)));
    return row;
  });
  redraw(scores, rows);
}
