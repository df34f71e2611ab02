// All that is not on the canvas: the phase, the party, and the live states in the legend.

import { byId, element, redraw, setText } from "../kit/dom.js";
import { playerColor } from "../kit/pen.js";
import { ROLES } from "./figures.js";

/** @import { DungeonView, Hero, Vars } from "./types.js" */

const status = byId("status", HTMLElement);
const start = byId("start", HTMLButtonElement);
const gold = byId("gold", HTMLElement);
const party = byId("party", HTMLElement);

/**
 * @param {Vars} vars
 * @param {Hero} me
 * @param {number} now
 */
export function showPhase({ phase, opens_at, outcome }, me, now) {
  const texts = {
    waiting: "Is everyone here?",
    countdown: `The gate opens in ${Math.max(1, Math.ceil(opens_at - now))}…`,
    playing:
      me.health > 0 ? "Slay the ogre. Keep out of the red!" : "You are down. A friend's swing revives you.",
    results: outcome === "victory" ? "Victory! The ogre is slain." : "The party has fallen.",
  };
  setText(status, texts[phase]);
  status.className = outcome ?? "";
  start.hidden = phase !== "waiting";
}

/**
 * @param {DungeonView} view
 * @param {string} myId
 */
export function showPanels(view, myId) {
  const things = Object.values(view.entities);
  const heroes = things.filter((thing) => thing.kind === "hero");
  redraw(
    party,
    heroes.map((hero) => partyRow(hero, view, myId)),
  );
  setText(gold, `${view.vars.gold} gold`);

  setText(byId("room-state", HTMLElement), view.vars.phase);
  for (const role of Object.keys(ROLES)) {
    const npc = things.find((thing) => thing.kind === role);
    setText(byId(`${role}-state`, HTMLElement), npc && "state" in npc ? npc.state : "slain");
  }
}

/**
 * @param {Hero} hero
 * @param {DungeonView} view
 * @param {string} myId
 */
function partyRow({ owner, seat, health }, { users, vars }, myId) {
  const dot = element("span", { className: "dot" });
  dot.style.background = playerColor(seat);
  const hearts = element(
    "span",
    { className: "number hearts", role: "img", ariaLabel: `${health} of ${vars.hero.health} hearts` },
    "♥\uFE0E".repeat(health).padEnd(vars.hero.health + health, "♡"),
  );
  const you = element("span", { className: "quiet" }, owner === myId ? "you" : "");
  return element("li", {}, dot, element("bdi", {}, users[owner]?.name ?? ""), you, hearts);
}
