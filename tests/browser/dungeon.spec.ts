// The dungeon example, played in two windows.

import { expect } from "../server.js";
import { enter, examplesWith, test } from "./players.js";

test("two players meet the shopkeeper, open the gate and draw the guard", async ({ serve, open }) => {
  const { url } = await serve(await examplesWith("extensions/dungeon/phases.lua", { COUNTDOWN_SECONDS: 0 }));
  const ada = await enter(await open(), `${url}/dungeon/`, "Ada");
  const bob = await enter(await open(), `${url}/dungeon/`, "Bob");
  await expect(ada.locator("#party li")).toHaveText([/Ada.*you/, /Bob/]);
  await expect(ada.locator("#shopkeeper-state")).toHaveText("sweep");
  await expect(ada.locator("#bat-state")).toHaveText(/^roam\+(flap|glide)$/);

  // Bob runs up to the wall behind the shopkeeper, and Ada sees him greeted.
  await bob.keyboard.down("ArrowUp");
  await expect(ada.locator("#shopkeeper-state")).toHaveText("greet");

  await ada.getByRole("button", { name: "Open the gate" }).click();
  await expect(bob.getByRole("status")).toHaveText(/Slay the ogre/);

  // Ada holds the pointer on a place beyond the gate, and stands there until the guard has hurt her.
  const canvas = ada.getByRole("img", { name: "The dungeon" });
  const tile = (await canvas.evaluate((element) => element.clientWidth)) / 22;
  await canvas.hover({ position: { x: 8.5 * tile, y: 4.8 * tile } });
  await ada.mouse.down();
  await expect(bob.locator("#party li", { hasText: "Ada" })).toContainText("♡");
});
