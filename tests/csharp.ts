// How to run the programs in sdk/csharp, which scripts/test-csharp builds.

import { existsSync } from "node:fs";
import { join } from "node:path";

import { REPOSITORY } from "./server.js";

const INSTALLED = join(REPOSITORY, ".dotnet/lib/dotnet/dotnet");

/** A command and its arguments. It takes the `dotnet` that the script installed, or else the one on PATH. */
export function csharpProgram(name: "Puppet" | "Tag", ...args: string[]): [string, string[]] {
  const program = join(REPOSITORY, `sdk/csharp/DotNet~/artifacts/bin/${name}/debug/${name}.dll`);
  if (!existsSync(program)) throw new Error(`${program} is missing: run scripts/test-csharp build`);
  return [existsSync(INSTALLED) ? INSTALLED : "dotnet", [program, ...args]];
}
