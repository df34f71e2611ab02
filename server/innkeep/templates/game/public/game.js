// The page: it draws what the server says, and tells the server which cell was clicked.

import { connect } from "/sdk/innkeep.js";

/**
 * What the script in extensions/ shows to players.
 * @typedef {object} View
 * @property {{ size: number, star: number }} vars
 * @property {Record<string, { name: string, vars: { score: number } }>} users
 */

const status = /** @type {HTMLElement} */ (document.querySelector("#status"));
const grid = /** @type {HTMLElement} */ (document.querySelector("#grid"));
const scores = /** @type {HTMLElement} */ (document.querySelector("#scores"));

play().catch(showError);

async function play() {
  const client = await connect({ zone: "stars" });
  client.on("close", () => {
    status.textContent = "The connection was lost. Reload the page to play again.";
    grid.inert = true;
  });

  const room = await client.joinType("match");
  status.textContent = "Catch the star! Open this page in another window for a rival.";

  /** @param {number} cell */
  async function tryCell(cell) {
    await room.call("catch", { cell });
    status.textContent = "Caught it!";
  }

  function draw() {
    const view = /** @type {View} */ (room.view);
    drawGrid(view.vars, (cell) => void tryCell(cell).catch(showError));
    drawScores(view.users, client.user.id);
  }
  room.on("change", draw);
  draw();
}

/**
 * @param {View["vars"]} vars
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
 * @param {View["users"]} users
 * @param {string} myId
 */
function drawScores(users, myId) {
  scores.replaceChildren();
  for (const [id, user] of Object.entries(users).sort(([, a], [, b]) => b.vars.score - a.vars.score)) {
    const row = scores.appendChild(document.createElement("li"));
    row.textContent = `${user.name}: ${user.vars.score}`; // never innerHTML: players choose their names
    row.classList.toggle("me", id === myId);
  }
}

/** @param {unknown} error */
function showError(error) {
  status.textContent = error instanceof Error ? error.message : String(error);
}
