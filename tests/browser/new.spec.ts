// The game that `innkeep new` writes, in each language.

import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

import { BINARY, expect } from "../server.js";
import { setConstants, test, withConstants } from "./players.js";

const run = promisify(execFile);

for (const language of ["lua", "rhai"]) {
  test(`a new ${language} game passes its check, plays, and outlasts an edit, a reload and a restart`, async ({
    serve,
    open,
  }, info) => {
    const dir = info.outputPath("my game");
    const script = `extensions/stars.${language}`;
    const { stdout } = await run(BINARY, ["new", dir, "--lang", language]);
    expect(stdout).toContain(script);
    await run(BINARY, ["check", "--dir", dir]);

    const source = await readFile(join(dir, script), "utf8");
    await writeFile(join(dir, script), withConstants(source, { HOP_SECONDS: 3600 }));
    const server = await serve({ copyOf: dir });
    const [player, rival] = [await open(), await open()];
    for (const page of [player, rival]) await page.goto(server.url);
    await expect(player.getByRole("listitem")).toHaveCount(2);

    await player.getByRole("button", { name: "Empty" }).first().click();
    await expect(player.getByRole("status")).toHaveText("Missed!");
    await player.getByRole("button", { name: "Star" }).click();
    await expect(rival.getByRole("listitem")).toHaveText([/: 1$/, /: 0$/]);

    await setConstants(server, script, { SIZE: 6 });
    await expect(rival.getByRole("button")).toHaveCount(36);
    await expect(rival.getByRole("listitem")).toHaveText([/: 1$/, /: 0$/]);

    await player.reload();
    await expect(player.locator(".me")).toHaveText(/: 1$/);
    await server.kill();
    await expect(player.getByText("Reconnecting…")).toBeVisible();
    await player.getByRole("button", { name: "Star" }).click();
    await server.restart();
    await expect(player.locator(".me")).toHaveText(/: 2$/);
  });
}
