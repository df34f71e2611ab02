// Crazy Eights. The page shows the view and passes clicks on; the rules are all in extensions/eights/.

import { byId, element, redraw, setText } from "../kit/dom.js";
import { enter, explain, showDeparture } from "../kit/door.js";
import { cardFace, parseCard, SUIT_SIGNS } from "./cards.js";

/** @import { Member, Room, View } from "/sdk/innkeep.js" */

/**
 * What extensions/eights/main.rhai shows to one player.
 * @typedef {{ players: string[], top: string, suit: string, wild_rank: string }} Round
 * @typedef {{ winner: string, card?: string }} Result
 * @typedef {{ name: string, wins: number }} Winner
 * @typedef {{ round?: Round, result?: Result, deadline?: number, winners: Winner[] }} Vars
 * @typedef {{ ready: boolean, cards?: number, away?: boolean }} Shown
 * @typedef {Member<Shown, { hand?: string[], playable?: string[] }>} Player
 * @typedef {View<Vars, Player>} TableView
 */

const MAX_BACKS_SHOWN = 10;

const page = {
  table: byId("table", HTMLElement),
  seats: byId("seats", HTMLElement),
  draw: byId("draw", HTMLButtonElement),
  pile: byId("pile", HTMLElement),
  follow: byId("follow", HTMLElement),
  status: byId("status", HTMLElement),
  clock: byId("clock", HTMLElement),
  problem: byId("problem", HTMLElement),
  suits: byId("suits", HTMLElement),
  hand: byId("hand", HTMLElement),
  ready: byId("ready", HTMLButtonElement),
  winners: byId("winners", HTMLElement),
};

enter("eights", async (client) => {
  const seat = client.rooms[0] ?? (await client.joinType("table")); // after a reload, the seat is still ours
  const room = /** @type {Room<TableView>} */ (seat);
  const myId = client.user.id;

  /**
   * The page changes nothing by itself: if the script agrees, the view changes.
   * @param {string} command
   * @param {Record<string, string>} [args]
   */
  function ask(command, args) {
    page.problem.textContent = "";
    page.suits.hidden = true;
    room.call(command, args).catch((/** @type {unknown} */ error) => {
      page.problem.textContent = explain(error);
    });
  }

  /** @param {string} card */
  function play(card) {
    const isWild = parseCard(card).rank === room.view.vars.round?.wild_rank;
    if (isWild) offerSuits((suit) => ask("play", { card, suit }));
    else ask("play", { card });
  }

  function show() {
    showSeats(room.view, myId);
    showMiddle(room.view);
    showHand(room.view, myId, play);
    showWinners(room.view.vars.winners);
    setText(page.status, statusText(room.view, myId));
    showClock(room.view.vars.deadline, room.time);
  }

  page.ready.addEventListener("click", () => ask("ready"));
  page.draw.addEventListener("click", () => ask("draw"));
  room.on("change", show);
  room.on("left", showDeparture);
  setInterval(() => showClock(room.view.vars.deadline, room.time), 250);
  show();
});

/**
 * @param {TableView} view
 * @param {string} myId
 */
function statusText({ vars: { round, result }, users }, myId) {
  if (round) {
    const [turn = ""] = round.players;
    if (turn === myId) return "Your turn";
    if (round.players.includes(myId)) return `Waiting for ${users[turn]?.name ?? "the next player"}`;
    return "You can join the next round";
  }
  if (result && !users[myId]?.vars.ready) {
    return result.card ? `${result.winner} wins!` : `${result.winner} is the last one playing`;
  }
  if (Object.keys(users).length < 2) return "Waiting for a second player…";
  return users[myId]?.vars.ready ? "Waiting for the others…" : "Ready to play?";
}

/**
 * Of another player's hand, the page knows only the size.
 * @param {TableView} view
 * @param {string} myId
 */
function showSeats({ vars: { round }, users }, myId) {
  const seats = Object.entries(users).map(([id, { name, vars }]) => {
    const cards = vars.cards ?? 0;
    const backs = Array.from({ length: Math.min(cards, MAX_BACKS_SHOWN) }, () =>
      element("i", { className: "back" }),
    );
    let note = vars.ready ? "ready" : "not ready";
    if (round) note = round.players.includes(id) ? `${cards} ${cards === 1 ? "card" : "cards"}` : "watching";
    if (vars.away) note = `away, ${note}`;
    return element(
      "li",
      { className: `${round?.players[0] === id ? "turn" : ""} ${vars.away ? "away" : ""}` },
      element("bdi", {}, name),
      element("span", { className: "backs" }, ...backs),
      element("small", {}, id === myId ? `you, ${note}` : note),
    );
  });
  redraw(page.seats, seats);
}

/** @param {TableView} view */
function showMiddle({ vars: { round, result } }) {
  const top = round?.top ?? result?.card;
  redraw(page.pile, top ? [cardFace("div", top)] : []);
  page.draw.hidden = !round;
  page.follow.hidden = !round;
  if (round) setText(page.follow, `Follow ${round.suit} ${SUIT_SIGNS.get(round.suit) ?? ""}`);
}

/**
 * @param {TableView} view
 * @param {string} myId
 * @param {(card: string) => void} play
 */
function showHand({ vars: { round, result }, users }, myId, play) {
  const { hand = [], playable = [] } = users[myId]?.secret ?? {};
  const cards = hand.map((card) => {
    const face = cardFace("button", card);
    face.disabled = !playable.includes(card);
    face.addEventListener("click", () => play(card));
    return face;
  });
  redraw(page.hand, cards);

  const isMyTurn = round?.players[0] === myId;
  page.table.classList.toggle("my-turn", isMyTurn);
  page.draw.disabled = !isMyTurn;
  page.suits.hidden ||= !isMyTurn;
  page.ready.hidden = Boolean(round ?? users[myId]?.vars.ready);
  page.ready.textContent = result ? "Play again" : "I'm ready";
  // The card that had the keyboard's focus may have just been played.
  if (isMyTurn && document.activeElement === document.body) page.hand.focus({ preventScroll: true });
}

/** @param {(suit: string) => void} choose */
function offerSuits(choose) {
  const buttons = [...SUIT_SIGNS].map(([suit, sign]) =>
    element("button", { className: suit, ariaLabel: suit, onclick: () => choose(suit) }, sign),
  );
  page.suits.replaceChildren("Name a suit", ...buttons);
  page.suits.hidden = false;
  buttons[0]?.focus();
}

/**
 * The script sets a deadline once, in room time, and the page does the counting down.
 * @param {number | undefined} deadline
 * @param {number} now
 */
function showClock(deadline, now) {
  setText(page.clock, deadline === undefined ? "" : `${Math.max(0, Math.round(deadline - now))} s`);
}

/** @param {Winner[]} winners */
function showWinners(winners) {
  const rows = winners.map(({ name, wins }) =>
    element("li", {}, element("bdi", {}, name), element("span", { className: "number" }, String(wins))),
  );
  redraw(
    page.winners,
    rows.length > 0 ? rows : [element("li", { className: "quiet" }, "Nobody has won yet.")],
  );
}
