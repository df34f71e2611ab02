// How a player is shown: in a colour that follows from their name, and with the name as plain text.

import { element } from "../kit/dom.js";

/** @param {string} name */
export function colorOf(name) {
  let hue = 0;
  for (let index = 0; index < name.length; index++) hue = (hue * 31 + name.charCodeAt(index) * 47) % 360;
  return `hsl(${hue} 85% 74%)`;
}

/** @param {string} name */
export function nameTag(name) {
  const tag = element("bdi", {}, name);
  tag.style.color = colorOf(name);
  return tag;
}

/** @param {number} seconds */
export function timeText(seconds) {
  return `${seconds.toFixed(2)} s`;
}
