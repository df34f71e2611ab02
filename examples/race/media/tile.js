// One publisher on the page: their picture or their initial, their name, and whether they are speaking.

import { element, setText } from "../../kit/dom.js";
import { colorOf, nameTag } from "../names.js";
import { OPUS, VP8 } from "./codecs.js";
import { makeFeed } from "./feed.js";
import { picture } from "./picture.js";
import { voice } from "./voice.js";

/** @import { MediaFrame } from "/sdk/innkeep.js" */

/**
 * @typedef {"voice" | "camera"} StreamName
 * @typedef {object} Standing
 * @property {string} name
 * @property {Partial<Record<StreamName, { codec?: unknown }>>} infos of what they publish, in their own words
 * @property {boolean} isMe
 * @property {boolean} isBlocked
 * @property {boolean} canBlock
 */

const CODECS = { voice: OPUS.codec, camera: VP8.codec };
const FAULTS = { voice: "Cannot be heard", camera: "Cannot be shown" };
const STREAMS = /** @type {const} */ (["voice", "camera"]);
/** For how long after their last sound someone counts as speaking. */
const PAUSE_MS = 400;

export class Tile {
  #canvas = element("canvas", { width: VP8.width, height: VP8.height, hidden: true });
  #initial = element("span", { className: "initial", ariaHidden: "true" });
  #speaking = element("span", { className: "speaking", hidden: true }, "Speaking");
  #note = element("span", { className: "note" });
  #name = nameTag("");
  #block = element("button", { className: "small" }, "Block");
  element = element("li", {}, this.#initial, this.#canvas, this.#speaking, this.#note);

  #feeds;
  /** @type {Set<StreamName>} */
  #playable = new Set();
  /** @type {Set<StreamName>} */
  #faulty = new Set();
  #isBlocked = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #pause;

  /**
   * @param {AudioContext} speakers
   * @param {() => void} onBlock
   */
  constructor(speakers, onBlock) {
    this.#block.addEventListener("click", onBlock);
    this.element.append(element("footer", {}, this.#name, this.#block));
    const [sound, sight] = [voice(speakers, () => this.speak()), picture((frame) => this.draw(frame))];
    this.#feeds = {
      voice: makeFeed(sound, () => this.#mark("voice", true)),
      camera: makeFeed(sight, () => this.#mark("camera", true)),
    };
  }

  /** @param {Standing} standing */
  update({ name, infos, isMe, isBlocked, canBlock }) {
    const [initial = ""] = name;
    setText(this.#initial, initial);
    setText(this.#name, isMe ? "You" : name);
    this.#initial.style.background = this.#name.style.color = colorOf(name);
    this.element.classList.toggle("mine", isMe);
    this.#block.hidden = isMe || isBlocked || !canBlock;
    this.#isBlocked = isBlocked;

    for (const stream of STREAMS) {
      const info = isBlocked ? undefined : infos[stream];
      if (info?.codec === CODECS[stream]) {
        this.#playable.add(stream);
      } else {
        this.#playable.delete(stream);
        this.#feeds[stream].close();
        this.#mark(stream, info !== undefined);
      }
    }
    if (!this.#playable.has("camera")) this.#canvas.hidden = true;
  }

  /**
   * @param {StreamName} stream
   * @param {MediaFrame} frame
   */
  take(stream, frame) {
    if (this.#playable.has(stream)) this.#feeds[stream].take(frame);
  }

  speak() {
    this.#mark("voice", false);
    this.#speaking.hidden = false;
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => (this.#speaking.hidden = true), PAUSE_MS);
  }

  /** @param {CanvasImageSource} frame */
  draw(frame) {
    this.#mark("camera", false);
    this.#canvas.hidden = false;
    this.#canvas.getContext("2d")?.drawImage(frame, 0, 0, VP8.width, VP8.height);
  }

  remove() {
    for (const stream of STREAMS) this.#feeds[stream].close();
    this.element.remove();
  }

  /**
   * @param {StreamName} stream
   * @param {boolean} isFaulty
   */
  #mark(stream, isFaulty) {
    if (isFaulty) this.#faulty.add(stream);
    else this.#faulty.delete(stream);
    if (this.#faulty.has("camera")) this.#canvas.hidden = true;
    const faults = STREAMS.filter((name) => this.#faulty.has(name)).map((name) => FAULTS[name]);
    setText(this.#note, this.#isBlocked ? "Blocked" : faults.join("\n"));
  }
}
