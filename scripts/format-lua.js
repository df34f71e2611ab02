// Formats the repository's Lua with StyLua, whose npm package has no command. With --check, only reports.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { Config, formatCode, IndentType, LuaVersion, OutputVerification } from "@johnnymorganz/stylua";

const FOLDERS = [
  "bench/game",
  "extensions",
  "sdk/csharp",
  "server/innkeep/templates",
  "server/store/src",
  "tests",
  "zones",
];

/** @param {string} source */
function format(source) {
  const config = Config.new();
  config.syntax = LuaVersion.Luau;
  config.indent_type = IndentType.Spaces;
  config.indent_width = 2;
  config.column_width = 110;
  return formatCode(source, config, undefined, OutputVerification.Full);
}

/**
 * @param {string} file
 * @returns {string | undefined} what is wrong with it
 */
function visit(file) {
  const source = readFileSync(file, "utf8");
  try {
    const formatted = format(source);
    if (formatted === source) return;
    if (process.argv.includes("--check")) return "is not formatted: run `npm run format`";
    writeFileSync(file, formatted);
  } catch (error) {
    return String(error);
  }
}

const files = FOLDERS.flatMap((folder) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).map((path) => join(folder, path)),
);
for (const file of files.filter((path) => path.endsWith(".lua"))) {
  const fault = visit(file);
  if (fault) {
    console.error(`${file}: ${fault}`);
    process.exitCode = 1;
  }
}
