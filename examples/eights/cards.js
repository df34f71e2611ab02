// How cards look and what they are called. The script names a card with a text such as "Q-hearts".

import { element } from "../kit/dom.js";

/** U+FE0E asks for the plain sign, where a phone would otherwise draw an emoji. */
export const SUIT_SIGNS = new Map([
  ["clubs", "♣\uFE0E"],
  ["diamonds", "♦\uFE0E"],
  ["hearts", "♥\uFE0E"],
  ["spades", "♠\uFE0E"],
]);

/** @param {string} card */
export function parseCard(card) {
  const [rank = "", suit = ""] = card.split("-");
  return { rank, suit };
}

/**
 * @template {"button" | "div"} Tag
 * @param {Tag} tag
 * @param {string} card
 */
export function cardFace(tag, card) {
  const { rank, suit } = parseCard(card);
  const sign = SUIT_SIGNS.get(suit) ?? suit;
  const face = element(
    tag,
    {},
    element("span", { className: "rank" }, rank),
    element("span", { className: "sign" }, sign),
  );
  face.className = `card ${suit}`;
  face.ariaLabel = `${rank} of ${suit}`;
  if (tag === "div") face.role = "img";
  return face;
}
