// The JavaScript and TypeScript samples, checked as TypeScript against the SDK's source.

import { join } from "node:path";

import { REPOSITORY, test } from "../server.js";
import { folderOf, run } from "./commands.js";
import { DECLARATIONS, GLOBALS } from "./declarations.js";
import { sample } from "./pages.js";

const SDK = [join(REPOSITORY, "sdk/typescript/src/index.ts")];

const CONFIG = {
  extends: join(REPOSITORY, "tsconfig.json"),
  compilerOptions: {
    types: [],
    moduleDetection: "force",
    noUncheckedIndexedAccess: false,
    paths: { innkeep: SDK, "/sdk/innkeep.js": SDK },
  },
  include: ["."],
};

test("the clients' samples fit the SDK's types", () => {
  const files: Record<string, string> = { "tsconfig.json": JSON.stringify(CONFIG), "globals.ts": GLOBALS };
  for (const [id, declarations] of Object.entries(DECLARATIONS)) {
    files[`${id}.ts`] = `${sample(id)}\n${declarations.replace(/^ *(?=\S)/gm, "declare ")}`;
  }
  run(process.execPath, join(REPOSITORY, "node_modules/typescript/bin/tsc"), "-p", folderOf(files));
});
