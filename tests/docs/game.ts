// The game folder in ./game gives the samples their context. A comment `@sample ID` there stands for that block.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { sample } from "./pages.js";

const FOLDER = fileURLToPath(new URL("game", import.meta.url));
const MARK = /^.*@sample (.+?)(?: -->)?$/gm;

const TEMPLATES = readdirSync(FOLDER, { recursive: true, encoding: "utf8" })
  .filter((path) => statSync(join(FOLDER, path)).isFile())
  .map((path) => ({ path, text: readFileSync(join(FOLDER, path), "utf8") }));

export const GAME_SAMPLES = TEMPLATES.flatMap(({ text }) => [...text.matchAll(MARK)].map(([, id]) => id!));

/** By path, with the samples in place. */
export function gameFiles(): Record<string, string> {
  return Object.fromEntries(
    TEMPLATES.map(({ path, text }) => [path, text.replace(MARK, (_, id: string) => sample(id))]),
  );
}
