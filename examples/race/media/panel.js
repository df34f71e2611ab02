// The lobby's voice and video: its buttons, and the key to talk. All is off until the player asks, and goes
// off again when they leave.

import { byId, setText } from "../../kit/dom.js";
import { isDown } from "../../kit/keys.js";
import { camera } from "./camera.js";
import { microphone } from "./microphone.js";
import { publishersIn, tuneIn } from "./receiving.js";
import { makeSender, MUTED } from "./sending.js";

/** @import { Client } from "/sdk/innkeep.js" */
/** @import { LobbyRoom } from "../types.js" */

const TALK_KEY = "KeyV";
const BUTTON_KEYS = ["Space", "Enter"];

/**
 * @param {Client} client
 * @param {LobbyRoom} room
 */
export function offerMedia(client, room) {
  const panel = byId("media", HTMLElement);
  const tune = byId("tune-in", HTMLButtonElement);
  const talk = byId("push-to-talk", HTMLButtonElement);
  /** @type {ReturnType<typeof tuneIn> | undefined} */
  let reception;
  let isTalkHeld = false;

  const isTalking = () => isTalkHeld || isDown(TALK_KEY);
  const senders = [
    microphone(isTalking, () => reception?.myTile()?.speak()),
    camera((picture) => reception?.myTile()?.draw(picture)),
  ].map((source) => ({
    button: byId(source.device, HTMLButtonElement),
    ...makeSender(client, room, source, show),
  }));

  function show() {
    tune.ariaPressed = String(reception !== undefined);
    tune.disabled = !isSecureContext;
    for (const { button, isOn } of senders) {
      button.ariaPressed = String(isOn());
      button.disabled = !isSecureContext || client.account.muted;
    }
    talk.hidden = !senders[0]?.isOn();
    isTalkHeld &&= !talk.hidden;
    setText(byId("media-note", HTMLElement), note());
  }

  function note() {
    if (!isSecureContext) return "Browsers allow these only over HTTPS, or on localhost.";
    if (client.account.muted) return MUTED;
    const { length } = publishersIn(room);
    if (length === 0) return reception ? "Nobody is on air yet." : "";
    return reception ? "" : `${length} on air`;
  }

  function tuneOut() {
    reception?.stop();
    reception = undefined;
    for (const { stop } of senders) stop();
  }

  // Properties, so that each stay in the lobby replaces those of the one before.
  tune.onclick = () => {
    if (reception) return tuneOut();
    reception = tuneIn(client, room);
    show();
  };
  for (const { button, isOn, start, stop } of senders) {
    button.onclick = () => {
      reception ??= tuneIn(client, room);
      if (isOn()) stop();
      else start();
    };
  }
  talk.onpointerdown = ({ pointerId }) => {
    talk.setPointerCapture(pointerId);
    isTalkHeld = true;
  };
  talk.onkeydown = ({ code }) => void (isTalkHeld ||= BUTTON_KEYS.includes(code));
  talk.onlostpointercapture = talk.onkeyup = talk.onblur = () => void (isTalkHeld = false);
  talk.oncontextmenu = (event) => event.preventDefault(); // a long press would open it

  const stopWatching = client.account.on("change", show);
  room.on("change", (_view, patch) => "streams" in patch && show());
  room.on("left", () => {
    stopWatching();
    tuneOut();
    panel.hidden = true;
  });
  panel.hidden = false;
  show();
}
