// The page: it draws what the server says, and tells the server which cell was clicked.

import { connect } from "/sdk/innkeep.js";

/** @import { Member, Room, View } from "/sdk/innkeep.js" */

/**
 * What the script in extensions/ shows to players: the room's vars, and each user's.
 * @typedef {View<{ size: number, star: number }, Member<{ score: number, away?: boolean }>>} StarsView
 */

const status = /** @type {HTMLElement} */ (document.querySelector("#status"));
const connection = /** @type {HTMLElement} */ (document.querySelector("#connection"));
const grid = /** @type {HTMLElement} */ (document.querySelector("#grid"));
const scores = /** @type {HTMLElement} */ (document.querySelector("#scores"));

play().catch(showError);

async function play() {
  // The SDK mends a lost connection by itself. With `storage`, the login outlives a reload of the page too.
  const client = await connect({ zone: "stars", storage: sessionStorage });
  client.on("state", (state) => (connection.textContent = state === "reconnecting" ? "Reconnecting…" : ""));

  const seat = client.rooms[0] ?? (await client.joinType("match")); // after a reload, the seat is still ours
  const room = /** @type {Room<StarsView>} */ (seat);
  room.on("left", () => {
    status.textContent = "You are out of the match. Reload the page to play again.";
    grid.inert = true;
  });
  status.textContent = "Catch the star! Open this page in another window for a rival.";

  /** @param {number} cell */
  function tryCell(cell) {
    status.textContent = "";
    room.call("catch", { cell }).catch(showError); // runs cmd_catch in the script
  }

  function draw() {
    drawGrid(room.view.vars, tryCell);
    drawScores(room.view.users, client.user.id);
  }
  room.on("change", draw);
  draw();
}

/**
 * @param {StarsView["vars"]} vars
 * @param {(cell: number) => void} onClick
 */
function drawGrid({ size, star }, onClick) {
  // The buttons are kept between changes, so that the keyboard's focus stays where it is.
  if (grid.children.length !== size * size) {
    grid.style.setProperty("--size", String(size));
    grid.replaceChildren();
    for (let cell = 0; cell < size * size; cell++) {
      const button = grid.appendChild(document.createElement("button"));
      button.addEventListener("click", () => onClick(cell));
    }
  }
  for (const [cell, button] of [...grid.children].entries()) {
    button.textContent = cell === star ? "★" : "";
    button.ariaLabel = cell === star ? "Star" : "Empty";
  }
}

/**
 * @param {StarsView["users"]} users
 * @param {string} myId
 */
function drawScores(users, myId) {
  scores.replaceChildren();
  for (const [id, user] of Object.entries(users).sort(([, a], [, b]) => b.vars.score - a.vars.score)) {
    const row = scores.appendChild(document.createElement("li"));
    row.textContent = `${user.name}: ${user.vars.score}`; // never innerHTML: players choose their names
    if (user.vars.away) row.append(" (away)");
    row.classList.toggle("me", id === myId);
  }
}

/** @param {unknown} error */
function showError(error) {
  status.textContent = error instanceof Error ? error.message : String(error);
}
