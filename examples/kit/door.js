// The way in and the way out of every example: asking for a name, and saying that the connection is gone.

import { connect, InnkeepError } from "/sdk/innkeep.js";
import { element } from "./dom.js";

/** @import { Client, Departure } from "/sdk/innkeep.js" */

/**
 * Asks for a name until the zone accepts one, and then runs the game.
 * @param {string} zone
 * @param {(client: Client) => Promise<void>} play
 */
export function enter(zone, play) {
  const name = element("input", {
    required: true,
    maxLength: 20,
    value: sessionStorage.getItem("name") ?? "",
  });
  const problem = element("p", { role: "alert", hidden: true });
  const button = element("button", { className: "primary" }, "Join");
  const dialog = showDialog(
    document.title,
    [element("label", {}, "Your name", name), problem, button],
    () => {
      logIn().catch(showEnd);
    },
  );

  async function logIn() {
    problem.hidden = true;
    button.disabled = true;
    button.textContent = "Connecting…";
    const client = await connect({ zone, name: name.value.trim() }).catch(askAgain);
    if (!client) return;

    sessionStorage.setItem("name", client.user.name);
    client.on("close", () => showEnd("The connection was lost."));
    await play(client);
    dialog.remove();
    // Nothing behind a dialog can take the focus, so the page has had no chance to.
    /** @type {HTMLElement | null} */ (document.querySelector("[autofocus]"))?.focus();
  }

  /** @param {unknown} error */
  function askAgain(error) {
    const isTaken = error instanceof InnkeepError && error.code === "name_taken";
    problem.textContent = isTaken ? "Somebody here has that name. Try another." : explain(error);
    problem.hidden = false;
    button.disabled = false;
    button.textContent = "Join";
    name.select();
  }
}

/**
 * For a room's `left` event.
 * @param {Departure} departure
 */
export function showDeparture({ reason, message }) {
  if (reason === "kicked") showEnd(message ?? "You were removed from the room.");
  if (reason === "closed") showEnd("The room was closed.");
}

/**
 * Covers a game that cannot go on, and offers to start again.
 * @param {unknown} reason
 */
function showEnd(reason) {
  const button = element("button", { className: "primary" }, "Join again");
  showDialog("Disconnected", [element("p", {}, explain(reason)), button], () => location.reload());
}

/**
 * An error or a text, as a sentence for the player.
 * @param {unknown} reason
 */
export function explain(reason) {
  const text = reason instanceof Error ? reason.message : String(reason);
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * Shows a form that cannot be dismissed, in place of any other dialog.
 * @param {string} title
 * @param {HTMLElement[]} contents
 * @param {() => void} onSubmit
 */
function showDialog(title, contents, onSubmit) {
  const back = element("a", { href: "/" }, "All examples");
  const form = element("form", {}, element("h2", {}, title), ...contents, back);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit();
  });

  const dialog = element("dialog", { ariaLabel: title }, form);
  dialog.addEventListener("close", () => dialog.showModal());
  document.querySelector("dialog")?.remove();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
