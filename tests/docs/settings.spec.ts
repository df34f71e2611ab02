// The samples of `innkeep.toml`.

import { test } from "../server.js";
import { expectNoFaults, folderOf } from "./commands.js";
import { SETTINGS } from "./lists.js";
import { sample } from "./pages.js";

for (const id of SETTINGS) {
  test(`${id} has no faults`, () => {
    expectNoFaults(folderOf({ "innkeep.toml": sample(id), "zones/main.toml": "" }));
  });
}
