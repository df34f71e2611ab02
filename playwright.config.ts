// Runs the projects in tests/ against the real server, in the Chromium that is already installed.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { defineConfig } from "@playwright/test";

const BROWSER_NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** `INNKEEP_CHROMIUM` names a browser that is not on PATH. */
function findChromium(): string | undefined {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const candidates = BROWSER_NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env.INNKEEP_CHROMIUM ?? candidates.find((path) => existsSync(path));
}

export default defineConfig({
  // Each run has its own folder, since a run begins by emptying it.
  outputDir: `test-results/${(process.env.INNKEEP_TEST_RUN ??= String(process.pid))}`,
  forbidOnly: true,
  workers: 2,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: {
    screenshot: "only-on-failure",
    launchOptions: { executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] },
  },
  projects: [
    { name: "sdk", testDir: "tests/sdk" },
    { name: "browser", testDir: "tests/browser" },
    { name: "scenarios", testDir: "tests/scenarios", fullyParallel: true },
    { name: "docs", testDir: "tests/docs" },
  ],
});
