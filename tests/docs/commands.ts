// Runs programs on folders that a test writes.

import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { BINARY, expect, test } from "../server.js";

/** Writes these files, by path, into the test's own folder, and returns that. */
export function folderOf(files: Record<string, string>): string {
  const folder = test.info().outputPath();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

/** All that the program prints. It must succeed. */
export function run(program: string, ...args: string[]): string {
  // The developer's own settings must not stand in for a sample's.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith("INNKEEP_")),
  );
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    env,
    encoding: "utf8",
    timeout: 80_000,
  });
  if (error) throw error;
  expect(status, stdout + stderr).toBe(0);
  return stdout + stderr;
}

/** Passes only without warnings too. */
export function expectNoFaults(folder: string): void {
  expect(run(BINARY, "check", "--dir", folder)).toMatch(/^No faults[^\n]*\n$/);
}

/** Runs the game's tests, among which must be each one that these sources define. */
export function expectTestsToPass(folder: string, sources: string[]): void {
  const output = run(BINARY, "test", "--dir", folder);
  const names = sources.join("\n").match(/(?<=^(?:function|fn) )test_\w+/gm) ?? [];
  expect(names).not.toEqual([]);
  for (const name of names) expect(output).toMatch(new RegExp(`ok +${name}$`, "m"));
}
