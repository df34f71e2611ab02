// Tag. The page sends only a direction; extensions/tag.lua does the moving, tagging and scoring.

import { byId, element, redraw, setText } from "../kit/dom.js";
import { enter, showDeparture } from "../kit/door.js";
import { Arena, seatColor } from "./arena.js";
import { watchSteering } from "./steering.js";

/** @import { Entity, Member, Room, View } from "/sdk/innkeep.js" */
/** @import { Point } from "./trail.js" */

/**
 * What extensions/tag.lua shows, takes and sends.
 * @typedef {{ arena: { width: number, height: number, radius: number }, it?: string, safe?: string }} Vars
 * @typedef {Member<{ seat: number, score: number, away?: boolean }>} Player
 * @typedef {View<Vars, Player, Entity<Point & { owner: string }>>} TagView
 * @typedef {{ steer(args: { dx: number, dy: number }): void }} Commands
 * @typedef {{ tagged: Point }} Messages
 */

const STEERING_MS = 20;

const canvas = byId("arena", HTMLCanvasElement);
const status = byId("status", HTMLElement);
const scores = byId("scores", HTMLElement);

enter("tag", async (client) => {
  const seat = client.rooms[0] ?? (await client.joinType("tag")); // after a reload, the seat is still ours
  const room = /** @type {Room<TagView, Commands, Messages>} */ (seat);
  const myId = client.user.id;
  const arena = new Arena(canvas, myId);

  function show() {
    arena.record(room.view, room.time);
    showStatus(room.view, myId);
    showScores(room.view, myId);
  }
  room.on("change", show);
  room.on("left", showDeparture);
  room.onMessage("tagged", (place) => arena.burst(place, room.time));
  show();

  const direction = watchSteering(canvas, (pointer) => arena.offsetFromMe(pointer));
  /** @type {{ dx: number, dy: number } | undefined} */
  let sent;
  client.on("state", () => (sent = undefined));
  setInterval(() => {
    // The SDK would keep each turn until the connection is back, and by then only the last one matters.
    if (client.state !== "connected") return;
    const { dx, dy } = direction();
    if (dx === sent?.dx && dy === sent.dy) return;
    sent = { dx, dy };
    room.send("steer", sent); // unlike `call`, this asks for no reply
  }, STEERING_MS);

  requestAnimationFrame(function frame() {
    arena.draw(room.view, room.time);
    requestAnimationFrame(frame);
  });
});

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
    dot.style.background = seatColor(user.vars.seat);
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
