// Chat with the players who are within the zone file's `chat_radius`.

import { byId, element } from "../kit/dom.js";
import { explain } from "../kit/door.js";

/** @import { ArenaRoom } from "./types.js" */

const MAX_LINES = 4;

const log = byId("log", HTMLElement);
const field = byId("say", HTMLInputElement);
const world = byId("world", HTMLCanvasElement);

/** @param {ArenaRoom} room */
export function startChat(room) {
  room.on("chat", ({ from, text }) =>
    addLine(element("bdi", {}, from.name), " ", element("span", { dir: "auto" }, text)),
  );

  byId("chat", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    const text = field.value.trim();
    if (text)
      room.chat(text, { nearby: true }).catch((/** @type {unknown} */ error) => addLine(explain(error)));
    field.value = "";
    world.focus();
  });
  world.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    field.focus();
  });
}

/** @param {(Node | string)[]} parts */
function addLine(...parts) {
  log.append(element("p", {}, ...parts));
  if (log.children.length > MAX_LINES) log.firstElementChild?.remove();
}
