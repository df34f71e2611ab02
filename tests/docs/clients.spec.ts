// The main JavaScript samples, in a browser, against the scripts that the same pages show.

import { expect, test } from "./live.js";
import { sample } from "./pages.js";

const IMPORT = `import { connect } from "/sdk/innkeep.js";`;

test("the README's client hears that it has won", async ({ run }) => {
  const logged = await run(`
    const lines = [];
    const console = { log: (line) => lines.push(line) };
    ${sample("js README.md#make-a-game")}
    export default lines;
  `);
  expect(logged).toEqual(["Ann won"]);
});

test("the SDK's first client draws, listens and calls, and knows a refusal by its code", async ({ run }) => {
  const effects = await run(`
    import { InnkeepError } from "/sdk/innkeep.js";
    const effects = [];
    const draw = (view) => effects.push(view.vars.top ?? "no card");
    const playSound = () => effects.push("sound");
    ${sample("js sdk.md#the-typescript-sdk")}
    const card = "9H";
    const shake = (card) => effects.push("shake " + card);
    ${sample("js sdk.md#errors")}
    export default effects;
  `);
  expect(effects).toEqual(["no card", "8H", "sound", "shake 9H"]);
});

test("the token of a new account logs in to it again", async ({ run }) => {
  const user = await run(`
    ${IMPORT}
    const password = "a long password";
    ${sample("js accounts.md#accounts-and-roles")}
    export default (await connect({ zone: "arcade", token: localStorage.token })).user;
  `);
  expect(user).toMatchObject({ name: "Ann" });
});

test("the smooth game's client predicts just what its script does", async ({ run }) => {
  const corrections = await run(`
    ${IMPORT}
    const room = await (await connect({ zone: "real-time" })).joinType("field");
    const SPEED = 8;
    const keys = { left: 0, right: 1, up: 1, down: 0 };
    const { promise: drawn, resolve: draw } = Promise.withResolvers();
    ${sample("js real-time.md#a-smooth-game")}
    await drawn;
    while (room.view.entities[scene.myId].x < 2) await new Promise(requestAnimationFrame);
    export default scene.stats.corrections;
  `);
  expect(corrections).toBe(0);
});

test("an owner whose write is refused goes back to where the server has it", async ({ run }) => {
  const cart = await run(`
    ${IMPORT}
    const client = await connect({ zone: "real-time" });
    const room = await client.joinType("track");
    const cartId = Object.keys(room.view.entities).find((id) => room.view.entities[id].kind === "cart");
    const cart = { x: 1000, y: 1000 };
    await ${sample("js real-time.md#owner-writes")}
    export default cart;
  `);
  expect(cart).toEqual({ x: 0, y: 0 });
});
