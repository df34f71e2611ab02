// Arena. The page sends inputs and draws what is near; extensions/arena/ decides all that happens.

import { byId } from "../kit/dom.js";
import { enter, showDeparture } from "../kit/door.js";
import { eachFrame, Pen } from "../kit/pen.js";
import { startChat } from "./chat.js";
import { Controls } from "./controls.js";
import { Effects } from "./effects.js";
import { drawFog, drawGround, lookAt } from "./ground.js";
import { showCondition, watchScores } from "./hud.js";
import { startLab, viewRadius, wantsGhosts } from "./lab.js";
import { drawMinimap } from "./minimap.js";
import { step } from "./step.js";
import { drawGhosts, drawThings } from "./things.js";

/** @import { ArenaRoom, ArenaScene, Me } from "./types.js" */

const pen = new Pen(byId("world", HTMLCanvasElement));

enter("arena", async (client) => {
  const seat = client.rooms[0] ?? (await client.join("arena")); // after a reload, the seat is still ours
  const room = /** @type {ArenaRoom} */ (seat);
  const controls = new Controls(pen);
  const effects = new Effects(room);

  // The scene is the view as it should be drawn: my player a little ahead of the server, and the rest a
  // little behind. Each input says how far behind, which is what `room:rewind` goes by.
  /** @type {ArenaScene} */
  const scene = room.createScene({
    angles: ["aim"],
    predict: {
      kind: "player",
      input: () => controls.read(scene.me),
      step: (me, input, dt) => step(/** @type {Me} */ (me), input, dt, room.view.vars),
    },
  });

  room.on("left", showDeparture);
  watchScores(room);
  startChat(room);
  startLab(client, room, scene);

  eachFrame(() => {
    scene.update();
    const me = /** @type {Me | undefined} */ (scene.me);
    if (!me) return;
    const { map, tuning } = room.view.vars;
    const things = Object.values(scene.entities);

    lookAt(pen, me);
    drawGround(pen, map);
    drawFog(pen, me, viewRadius(room));
    drawThings(pen, things, room);
    effects.draw(pen, things);
    if (wantsGhosts()) drawGhosts(pen, room);
    controls.draw();
    drawMinimap(map, things, me, viewRadius(room));
    showCondition(me, tuning);
  });
});
