// The npm package, as a game's developer gets it.

import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

import { REPOSITORY } from "../server.js";
import { expect, test } from "./fixture.js";

const SDK = join(REPOSITORY, "sdk/typescript");

const BOT = `
import { connect, type Room, type View } from "innkeep";

export async function play(url: string): Promise<number | undefined> {
  const client = await connect({ url, zone: "test" });
  const room: Room<View<{ count?: number }>> = await client.joinType("probe");
  await room.call("count", { by: 7 });
  await client.close();
  return room.view.vars.count;
}
`;

test("the packed SDK installs, type-checks and runs outside the repository", async ({ server }) => {
  const cwd = join(server.dir, "bot");
  const run = async (program: string, ...args: string[]) =>
    (await promisify(execFile)(program, args, { cwd })).stdout;
  await server.write("bot/package.json", '{ "type": "module" }');
  await server.write("bot/bot.ts", BOT);

  const tarball = (await run("npm", "pack", "--silent", SDK)).trim().split("\n").at(-1);
  await run("npm", "install", "--prefer-offline", "--no-audit", `./${tarball}`);
  await run(join(REPOSITORY, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "bot.ts");

  // It ends by itself, so the SDK leaves no timer or socket behind.
  const main = `import { play } from "./bot.js"; console.log(String(await play("${server.url}")))`;
  expect(await run(process.execPath, "--input-type=module", "--eval", main)).toBe("7\n");
});

test("the SDK's types and the protocol page know every error code of the server", async () => {
  const find = async (path: string, pattern: RegExp) => {
    const text = await readFile(join(REPOSITORY, path), "utf8");
    return Array.from(text.matchAll(pattern), ([, code]) => code).sort();
  };
  const codes = await find("server/core/src/refusal.rs", /^ +[A-Z_]+ = "(\w+)",$/gm);
  expect(codes).toContain("room_full");
  expect(await find("sdk/typescript/src/error.ts", /^ +\| "(\w+)"/gm)).toEqual(expect.arrayContaining(codes));
  expect(await find("docs/protocol.md", /^\| `(\w+)` \|/gm)).toEqual(expect.arrayContaining(codes));
});
