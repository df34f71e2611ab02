// What the page says in words and numbers: health, ammo, chests and scores.

import { byId, element, redraw, setText } from "../kit/dom.js";

/** @import { ArenaRoom, Me, Tuning } from "./types.js" */

const status = byId("status", HTMLElement);

/**
 * @param {Me} me as predicted, so a shot costs its ammo at once
 * @param {Tuning} tuning
 */
export function showCondition(me, tuning) {
  for (const name of /** @type {const} */ (["health", "ammo"])) {
    const gauge = byId(name, HTMLElement);
    setText(gauge, String(me[name]));
    gauge.style.setProperty("--part", String(me[name] / tuning[name]));
  }
  if (me.health === 0) setText(status, "Knocked out! Back in a moment…");
  else if (me.ammo === 0) setText(status, "Out of ammo. Find a blue pick-up.");
  else setText(status, "");
}

/** @param {ArenaRoom} room */
export function watchScores(room) {
  function show() {
    const { vars, users } = room.view;
    setText(byId("chests", HTMLElement), `${vars.chests.open} of ${vars.chests.total}`);
    redraw(
      byId("best", HTMLElement),
      vars.best.map(({ name, score }) => row(name, score)),
    );
    // With `user_list = "visible"`, these are the users whose players are in view.
    const near = Object.values(users).sort((a, b) => b.vars.score - a.vars.score);
    redraw(
      byId("near", HTMLElement),
      near.map((user) =>
        row(user.name, user.vars.score, user === room.me ? "you" : user.vars.away && "away"),
      ),
    );
  }
  room.watch("vars", show);
  room.watch("users", show);
  show();
}

/**
 * @param {string} name
 * @param {number} score
 * @param {string} [note]
 */
function row(name, score, note = "") {
  return element(
    "li",
    {},
    element("bdi", {}, name),
    element("span", { className: "quiet" }, note),
    element("span", { className: "number" }, String(score)),
  );
}
