// The game that a reader of first-game.md ends up with.

import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { test, withConstants } from "../browser/players.js";
import { expect } from "../server.js";
import { expectNoFaults, expectTestsToPass } from "./commands.js";
import { finishedGame, SCRIPT, TEST_OF_THE_NEW_GAME, TESTS } from "./first-game.js";
import { sample } from "./pages.js";

const TEST_OF_THE_TRAP = `
function test_the_trap_is_secret_and_takes_the_score()
  local room, ann = start_match()
  ann:cmd("catch", { cell = room.vars.star })
  expect.equal(ann:view().vars, { size = 6, star = room.vars.star })
  expect.refused("trap", function() ann:cmd("catch", { cell = room.state.trap }) end)
  expect.equal(ann.vars.score, 0)
end
`;

test("it passes its check and its tests", () => {
  const folder = finishedGame();
  const tests = join(folder, TESTS);
  appendFileSync(tests, sample(TEST_OF_THE_NEW_GAME) + TEST_OF_THE_TRAP);
  expectNoFaults(folder);
  expectTestsToPass(folder, [readFileSync(tests, "utf8")]);
});

test("its page asks for a name, and announces the winner", async ({ serve, open }) => {
  const folder = finishedGame();
  const script = withConstants(readFileSync(join(folder, SCRIPT), "utf8"), { HOP_SECONDS: 3600, POINTS: 5 });
  const server = await serve({ copyOf: folder, files: { [SCRIPT]: script } });
  const page = await open();
  page.on("dialog", (prompt) => void prompt.accept("Ann"));
  await page.goto(server.url);
  await page.getByRole("button", { name: "Star" }).click();
  await expect(page.getByRole("status")).toHaveText("Ann wins! Wins so far: 1");
  await expect(page.getByRole("listitem")).toHaveText("Ann: 0");
});
