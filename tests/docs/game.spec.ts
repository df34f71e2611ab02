// The samples of zone files, behaviours and scripts.

import { test } from "../server.js";
import { expectNoFaults, expectTestsToPass, folderOf } from "./commands.js";
import { gameFiles } from "./game.js";

test("the zone files, behaviours and scripts have no faults", () => {
  expectNoFaults(folderOf(gameFiles()));
});

test("they do what their pages say", () => {
  const files = gameFiles();
  expectTestsToPass(folderOf(files), Object.values(files));
});
