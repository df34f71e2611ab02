// No sample goes unchecked without a reason.

import { expect, test } from "../server.js";
import { DECLARATIONS } from "./declarations.js";
import { STEPS, TEST_OF_THE_NEW_GAME } from "./first-game.js";
import { GAME_SAMPLES } from "./game.js";
import { EXEMPT, SETTINGS, UNCHECKED_LANGUAGES } from "./lists.js";
import { BLOCKS, JSON_BLOCKS } from "./pages.js";

test("every block has a check or a reason, and no list names one that is gone", () => {
  const covered = new Set([
    ...GAME_SAMPLES,
    ...STEPS.map(({ id }) => id),
    TEST_OF_THE_NEW_GAME,
    ...SETTINGS,
    ...Object.keys(DECLARATIONS),
    ...JSON_BLOCKS.map(({ id }) => id),
    ...Object.keys(EXEMPT),
  ]);
  const blocks = BLOCKS.filter(({ language }) => !UNCHECKED_LANGUAGES.includes(language));
  const advice = "Give a new block its context in game/ or declarations.ts, or put it in lists.ts";
  expect(blocks.map(({ id }) => id).sort(), advice).toEqual([...covered].sort());
});
