// The way in and the way out of every example: asking for a name, and saying how the connection stands.

import { connect, InnkeepError } from "/sdk/innkeep.js";
import { element } from "./dom.js";

/** @import { Client, Departure } from "/sdk/innkeep.js" */

/**
 * Asks for a name until the zone accepts one, and then runs the game. After a reload of the page it asks
 * nothing, and the game finds the seats that it had in `client.rooms`.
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

  if (name.value && wasReloaded()) logIn().catch(showEnd);

  async function logIn() {
    problem.hidden = true;
    button.disabled = true;
    button.textContent = "Connecting…";
    const given = name.value.trim();
    const client = await connect({ zone, name: given, storage: sessionStorage }).catch(askAgain);
    if (!client) return;

    sessionStorage.setItem("name", given);
    showConnection(client);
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

export function wasReloaded() {
  const [visit] = performance.getEntriesByType("navigation");
  return visit instanceof PerformanceNavigationTiming && visit.type === "reload";
}

/**
 * The SDK reconnects by itself, and the game goes on where it was. This only keeps the player informed.
 * @param {Client} client
 */
export function showConnection(client) {
  const note = element("p", { id: "connection", ariaLive: "polite" });
  document.body.append(note);
  client.on("state", (state) => (note.textContent = state === "reconnecting" ? "Reconnecting…" : ""));
  client.on("close", (error) => {
    if (!error) return;
    if (error.code === "replaced") showEnd("You are now playing in another tab.");
    else showEnd(["kicked", "banned"].includes(error.code) ? error : "The connection was lost.");
  });
}

/**
 * For a room's `left` event.
 * @param {Departure} departure
 */
export function showDeparture({ reason, message }) {
  if (reason === "kicked") showEnd(message ?? "You were removed from the room.");
  if (reason === "closed") showEnd("The room was closed.");
  if (reason === "timeout") showEnd("You were away for too long, and lost your seat.");
  if (reason === "lost") showEnd("Your seat is gone.");
}

/**
 * Covers a game that cannot go on, and offers to start again.
 * @param {unknown} reason
 */
export function showEnd(reason) {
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
export function showDialog(title, contents, onSubmit) {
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
