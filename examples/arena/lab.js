// The panel that spoils the network, switches each technique off and on, and shows what comes of it.

import { byId, setText } from "../kit/dom.js";

/** @import { Client } from "/sdk/innkeep.js" */
/** @import { ArenaRoom, ArenaScene, Me } from "./types.js" */

const FIGURES_MS = 500;

/** @param {string} id */
const control = (id) => byId(id, HTMLInputElement);

/**
 * @param {Client} client
 * @param {ArenaRoom} room
 * @param {ArenaScene} scene
 */
export function startLab(client, room, scene) {
  bindNetwork(client);
  bindScene(scene);
  bindServer(room, client.user.id);
  showFigures(client, room, scene);
}

export function wantsGhosts() {
  return control("ghosts").checked;
}

/**
 * How far the server lets this player see.
 * @param {ArenaRoom} room
 */
export function viewRadius(room) {
  const switches = room.me.secret?.switches;
  return switches?.interest ? (switches.radius ?? room.rules.view_radius ?? Infinity) : Infinity;
}

/** @param {Client} client */
function bindNetwork(client) {
  const [lag, jitter, loss] = [control("lag"), control("jitter"), control("loss")];
  function apply() {
    client.simulate({
      roundTripMs: lag.valueAsNumber,
      jitterMs: jitter.valueAsNumber,
      loss: loss.valueAsNumber / 100,
    });
    for (const slider of [lag, jitter, loss]) showValue(slider);
  }
  for (const slider of [lag, jitter, loss]) slider.addEventListener("input", apply);
  apply();
}

/**
 * These techniques are the SDK's, and each is a property of the scene.
 * @param {ArenaScene} scene
 */
function bindScene(scene) {
  for (const name of /** @type {const} */ (["prediction", "smoothing", "interpolation", "extrapolation"])) {
    const box = control(name);
    scene[name] = box.checked; // a browser may keep the switches through a reload
    box.addEventListener("change", () => (scene[name] = box.checked));
  }
}

/**
 * These are the server's, so `cmd_switch` sets them and the view says how they stand.
 * @param {ArenaRoom} room
 * @param {string} myId
 */
function bindServer(room, myId) {
  const radius = control("radius");
  function show() {
    const switches = room.me.secret?.switches;
    control("rewind").checked = switches?.rewind ?? true;
    control("interest").checked = switches?.interest ?? true;
    control("reckoning").checked = room.view.vars.reckoning;
    radius.disabled = !switches?.interest;
    radius.value = String(switches?.radius ?? room.rules.view_radius);
    showValue(radius);
  }
  for (const name of ["rewind", "interest", "reckoning"]) {
    const box = control(name);
    box.addEventListener("change", () => void room.call("switch", { [name]: box.checked }).catch(show));
  }
  radius.addEventListener("input", () => showValue(radius));
  radius.addEventListener(
    "change",
    () => void room.call("switch", { radius: radius.valueAsNumber }).catch(show),
  );
  room.watch("vars.reckoning", show);
  room.watch(["users", myId, "secret"], show);
  show();
}

/** @param {HTMLInputElement} slider */
function showValue(slider) {
  setText(byId(`${slider.id}-value`, HTMLElement), slider.value);
}

/**
 * @param {Client} client
 * @param {ArenaRoom} room
 * @param {ArenaScene} scene
 */
function showFigures(client, room, scene) {
  let updates = 0;
  room.on("entityChanged", () => updates++);
  setInterval(() => {
    const me = /** @type {Me | undefined} */ (room.view.entities[scene.myId ?? ""]);
    const figures = {
      transport: client.transport,
      "round-trip": `${Math.round(client.roundTripMs)} ms`,
      corrections: scene.stats.corrections,
      pending: scene.stats.pendingInputs,
      "in-view": Object.keys(room.view.entities).length,
      updates: `${updates * (1000 / FIGURES_MS)}/s`,
      hits: `${me?.hits ?? 0} of ${me?.shots ?? 0}`,
    };
    for (const [id, value] of Object.entries(figures)) setText(byId(id, HTMLElement), String(value));
    updates = 0;
  }, FIGURES_MS);
}
