// The chat of whichever room the player is in, private messages, and notes from the game.

import { byId, element } from "../kit/dom.js";
import { explain } from "../kit/door.js";
import { nameTag } from "./names.js";

/** @import { Chat, Client, Room, User } from "/sdk/innkeep.js" */

const MAX_LINES = 200;

const log = byId("log", HTMLElement);
const stage = byId("stage", HTMLCanvasElement);

/** @param {Client} client */
export function watchChat(client) {
  const text = byId("text", HTMLInputElement);
  const chip = byId("recipient", HTMLButtonElement);
  /** @type {Room | undefined} */
  let room;
  /** @type {User | undefined} */
  let recipient;

  /** @param {User} [user] */
  function whisperTo(user) {
    recipient = user;
    chip.hidden = !user;
    chip.replaceChildren("To ", nameTag(user?.name ?? ""), " ×");
    text.focus();
  }

  chip.addEventListener("click", () => whisperTo());
  byId("composer", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    const sent = recipient ? client.chat(recipient.id, text.value) : room?.chat(text.value);
    sent?.catch(logProblem);
    text.value = "";
    stage.focus({ preventScroll: true }); // the arrow keys move the player again
  });
  text.addEventListener("keydown", ({ key }) => key === "Escape" && stage.focus());
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || (event.target !== stage && event.target !== document.body)) return;
    event.preventDefault();
    text.focus();
  });
  client.on("chat", (chat) => add(line(chat, "private")));
  client.moderation.on("warning", ({ message }) => logProblem(message));

  return {
    whisperTo,

    /** @param {Room} next */
    follow(next) {
      room = next;
      showHistory(next.history);
      next.on("history", showHistory);
      next.on("chat", (chat) => add(line(chat, "public")));
    },
  };
}

/**
 * A room's history takes the place of all that was said in rooms. Private messages stay.
 * @param {readonly Chat[]} lines
 */
function showHistory(lines) {
  for (const old of log.querySelectorAll(":scope > :not(.private)")) old.remove();
  log.prepend(...lines.map((chat) => line(chat, "public")));
  log.scrollTop = log.scrollHeight;
}

/**
 * @param {Chat} chat shown as typed, whatever markup it holds
 * @param {"public" | "private"} className
 */
function line({ from, text }, className) {
  const verb = className === "private" ? element("span", { className: "quiet" }, " whispers") : "";
  return element("p", { className }, nameTag(from.name), verb, " ", element("span", { dir: "auto" }, text));
}

/** @param {(Node | string)[]} parts */
export function logNote(...parts) {
  add(element("p", { className: "quiet" }, ...parts));
}

/** @param {unknown} reason */
export function logProblem(reason) {
  add(element("p", { className: "problem" }, explain(reason)));
}

/**
 * Follows the newest line, unless the reader has scrolled up.
 * @param {HTMLElement} entry
 */
function add(entry) {
  const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  log.append(entry);
  if (log.children.length > MAX_LINES) log.firstElementChild?.remove();
  if (wasAtEnd) log.scrollTop = log.scrollHeight;
}
