// The leaderboard, and the results of one race.

import { byId, element, redraw } from "../kit/dom.js";
import { logProblem } from "./chat.js";
import { makeTabs } from "./forms.js";
import { nameTag, timeText } from "./names.js";

/** @import { Client } from "/sdk/innkeep.js" */
/** @import { Result } from "./types.js" */

const VIEWS = /** @type {const} */ ({ Top: "top", "Near me": "around", Friends: "friends" });
const LINES = 5;

/**
 * @param {Client} client
 * @returns {() => void} reads the board again
 */
export function watchBoard(client) {
  /** @type {keyof typeof VIEWS} */
  let chosen = "Top";
  let latest = 0;

  async function show() {
    const turn = ++latest;
    const { entries, own } = await client.leaderboards.read("fastest", { view: VIEWS[chosen], limit: LINES });
    if (turn !== latest) return;
    const scores = own && !entries.some(({ id }) => id === own.id) ? [...entries, own] : entries;
    redraw(
      byId("board", HTMLElement),
      scores.map(({ rank, id, name, score }) =>
        row(rank, name, id === own?.id ? "you" : "", timeText(score)),
      ),
    );
  }

  const refresh = () => void show().catch(logProblem);
  const tabs = makeTabs(["Top", "Near me", "Friends"], (label) => {
    chosen = label;
    refresh();
  });
  byId("board-head", HTMLElement).append(tabs);
  client.friends.on("tie", refresh);
  return refresh;
}

/** @param {Result[]} results */
export function showResults(results) {
  const rows = results.map(({ name, seconds, is_best, percent }, index) =>
    seconds === undefined
      ? row("–", name, "", `fell at ${percent}%`)
      : row(index + 1, name, is_best ? "personal best" : "", timeText(seconds)),
  );
  redraw(byId("results", HTMLElement), rows);
}

/**
 * @param {number | string} rank
 * @param {string} name
 * @param {string} note
 * @param {string} outcome
 */
function row(rank, name, note, outcome) {
  return element(
    "li",
    { className: rank === 1 ? "winner" : "" },
    element("span", { className: "rank" }, String(rank)),
    nameTag(name),
    element("span", { className: "quiet" }, note),
    element("span", { className: "number" }, outcome),
  );
}
