// One server of the samples' game for all of a worker's tests.

import { randomUUID } from "node:crypto";

import { test as base } from "../browser/players.js";
import { Server } from "../server.js";
import { gameFiles } from "./game.js";

export const test = base.extend<{ run: (module: string) => Promise<unknown> }, { game: Server }>({
  game: [
    async ({}, use) => {
      const server = await Server.start({
        files: { ...gameFiles(), "public/index.html": "<!doctype html>" },
      });
      await use(server);
      await server.stop();
    },
    { scope: "worker" },
  ],
  /** Runs a module in a page of the game, and gives its default export. */
  run: async ({ game, open }, use) => {
    await use(async (module) => {
      const name = `${randomUUID()}.js`;
      await game.write(`public/${name}`, module);
      const page = await open();
      await page.goto(game.url);
      return page.evaluate(`import("/${name}").then((module) => module.default)`);
    });
  },
});

export { expect } from "../server.js";
