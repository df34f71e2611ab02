// Dungeon. The page sends inputs and draws what it is told; the NPCs think in extensions/dungeon/.

import { byId } from "../kit/dom.js";
import { enter, showDeparture } from "../kit/door.js";
import { eachFrame, Pen } from "../kit/pen.js";
import { watchControls } from "./controls.js";
import { drawGround, lookAt } from "./ground.js";
import { showPanels, showPhase } from "./hud.js";
import { step } from "./step.js";
import { drawThings, watchHits } from "./things.js";

/** @import { Scene } from "/sdk/innkeep.js" */
/** @import { DungeonRoom, Hero, Thing } from "./types.js" */

const pen = new Pen(byId("dungeon", HTMLCanvasElement));

enter("dungeon", async (client) => {
  const seat = client.rooms[0] ?? (await client.joinType("dungeon")); // after a reload, the seat is still ours
  const room = /** @type {DungeonRoom} */ (seat);
  const readInput = watchControls(pen, byId("swing", HTMLButtonElement));
  const drawHits = watchHits(pen, room);

  // The scene moves my hero at once, and everyone else glides between patches.
  /** @type {Scene<Thing>} */
  const scene = room.createScene({
    predict: {
      kind: "hero",
      input: () => readInput(scene.me),
      step: (me, input, dt) => step(/** @type {Hero} */ (me), input, dt, room.view.vars),
    },
  });

  byId("start", HTMLButtonElement).addEventListener("click", () => {
    room.call("start").catch(console.warn);
  });
  room.on("left", showDeparture);
  room.on("change", () => showPanels(room.view, client.user.id));
  showPanels(room.view, client.user.id);

  eachFrame(() => {
    scene.update();
    const me = /** @type {Hero | undefined} */ (scene.me);
    if (!me) return;
    lookAt(pen, room.view.vars.map, me);
    drawGround(pen, room.view.vars.map, scene.time);
    drawThings(pen, Object.values(scene.entities), room.view, scene.time);
    drawHits();
    showPhase(room.view.vars, me, room.time);
  });
});
