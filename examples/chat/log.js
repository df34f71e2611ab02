// The list of messages.

import { byId, element } from "../kit/dom.js";

const MAX_LINES = 500;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

const log = byId("log", HTMLElement);

/**
 * @param {string} name
 * @param {string} text shown as typed, whatever markup it holds
 * @param {string} [privacy] says who a private message is for
 */
export function logMessage(name, text, privacy) {
  const author = element("bdi", {}, name);
  author.style.color = nameColor(name);
  const detail = [privacy, CLOCK.format()].filter(Boolean).join(" · ");
  const header = element("header", {}, author, element("span", { className: "quiet" }, detail));
  add(
    element("article", { className: privacy ? "private" : "" }, header, element("p", { dir: "auto" }, text)),
  );
}

/** @param {string} text */
export function logNote(text) {
  add(element("p", { className: "note quiet" }, text));
}

/**
 * Follows the newest line, unless the reader has scrolled up.
 * @param {HTMLElement} line
 */
function add(line) {
  const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  log.append(line);
  if (log.children.length > MAX_LINES) log.firstElementChild?.remove();
  if (wasAtEnd) log.scrollTop = log.scrollHeight;
}

/** @param {string} name */
function nameColor(name) {
  let hue = 0;
  for (let index = 0; index < name.length; index++) hue = (hue * 31 + name.charCodeAt(index)) % 360;
  return `hsl(${hue} 80% 78%)`;
}
