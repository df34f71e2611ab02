// What the tests of the example games share: players in browser windows, and edits to a running game.

import { readFile } from "node:fs/promises";
import { join } from "node:path";

import type { BrowserContext, Page } from "@playwright/test";

import { expect, REPOSITORY, test as base, type Server, type ServerOptions } from "../server.js";

/**
 * Adds `open`, which gives a blank page. Each has a window of its own, since a busy machine gives a tab in
 * the background too few frames to play in. An uncaught error in any of them fails the test.
 */
export const test = base.extend<{ open: () => Promise<Page> }>({
  open: async ({ browser }, use) => {
    const errors: Error[] = [];
    const windows: BrowserContext[] = [];
    await use(async () => {
      const window = await browser.newContext();
      windows.push(window);
      window.on("weberror", (event) => errors.push(event.error()));
      return window.newPage();
    });
    for (const window of windows) await window.close();
    expect(errors).toEqual([]);
  },
});

export async function giveName(page: Page, name: string): Promise<void> {
  await page.getByLabel("Your name").fill(name);
  await page.getByLabel("Your name").press("Enter");
}

/** Goes to an example, and through its door. */
export async function enter(page: Page, url: string, name: string): Promise<Page> {
  await page.goto(url);
  await giveName(page, name);
  await expect(page.getByRole("dialog")).toHaveCount(0);
  return page;
}

/** A script's source with other numbers in its constants. */
export function withConstants(source: string, constants: Record<string, number>): string {
  return Object.entries(constants).reduce((text, [name, value]) => {
    const declaration = new RegExp(`^((?:local|const) ${name} = )[\\d.]+`, "m");
    expect(text).toMatch(declaration);
    return text.replace(declaration, `$1${value}`);
  }, source);
}

export async function setConstants(
  server: Server,
  script: string,
  constants: Record<string, number>,
): Promise<void> {
  await server.write(script, withConstants(await server.read(script), constants));
}

/** The same game, but a player of this zone who drops is gone at once. */
export async function withoutResume(zone: string, game: ServerOptions): Promise<ServerOptions> {
  const path = `zones/${zone}.toml`;
  const source = (await readFile(join(REPOSITORY, path), "utf8")).replace(/^resume_seconds.*$/gm, "");
  return { ...game, files: { ...game.files, [path]: `resume_seconds = 0\n${source}` } };
}

/** The repository's own game, with other constants in one script from the start. */
export async function examplesWith(
  script: string,
  constants: Record<string, number>,
): Promise<ServerOptions> {
  const source = await readFile(join(REPOSITORY, script), "utf8");
  return { copyOf: "repository", files: { [script]: withConstants(source, constants) } };
}
