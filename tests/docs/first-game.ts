// The edits that first-game.md asks of its reader, to the game that `innkeep new` writes.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { BINARY, expect, test } from "../server.js";
import { run } from "./commands.js";
import { sample } from "./pages.js";

export const SCRIPT = "extensions/stars.lua";
export const TESTS = "extensions/stars/tests/rules.lua";
const PAGE = "public/game.js";

const END = /$/;

/** Each sample takes the place of what `at` matches, which is nothing where it is only added. */
export const STEPS = [
  { id: "lua first-game.md#2-change-a-rule-in-mid-match", file: SCRIPT, at: /^local SIZE.*\n/m },
  { id: "lua first-game.md#3-keep-a-secret", file: SCRIPT, at: /(?<=^function hop.*\n(?: .*\n)+)(?=end)/m },
  { id: "lua first-game.md#3-keep-a-secret 2", file: SCRIPT, at: /(?<=^function cmd_catch.*\n)/m },
  { id: "lua first-game.md#4-declare-a-winner-and-store-the-win", file: SCRIPT, at: END },
  { id: "lua first-game.md#4-declare-a-winner-and-store-the-win 2", file: SCRIPT, at: /(?<=\+= POINTS\n)/ },
  {
    id: "js first-game.md#4-declare-a-winner-and-store-the-win",
    file: PAGE,
    at: /^(?= +room.on\("change", draw\);)/m,
  },
  {
    id: "js first-game.md#4-declare-a-winner-and-store-the-win 2",
    file: PAGE,
    at: /^.*await connect\(.*\n/m,
  },
  { id: "lua first-game.md#5-test-the-new-rule", file: TESTS, at: END },
];

/** Another page's test of the same game. */
export const TEST_OF_THE_NEW_GAME = "lua testing.md#testing-a-game";

/** The folder of a new game, after all the steps. */
export function finishedGame(): string {
  const folder = test.info().outputPath("stars");
  run(BINARY, "new", folder);
  for (const { id, file, at } of STEPS) {
    const source = readFileSync(join(folder, file), "utf8");
    expect(source, `the place for ${id}`).toMatch(at);
    writeFileSync(
      join(folder, file),
      source.replace(at, () => `${sample(id)}\n`),
    );
  }
  return folder;
}
