// The C# console client and a browser player, in one match of tag.

import { spawn } from "node:child_process";

import { csharpProgram } from "../csharp.js";
import { expect } from "../server.js";
import { enter, examplesWith, test } from "./players.js";

test("a C# player and a browser player meet, and one tags the other", async ({ serve, open }) => {
  const game = await examplesWith("extensions/tag.lua", { SAFE_SECONDS: 3600 });
  const server = await serve({ ...game, tcp: true });
  const page = await enter(await open(), `${server.url}/tag/`, "Ada");
  await expect(page.getByRole("status")).toHaveText(/Waiting for a second player/);

  // With no keyboard it runs at the other player, whoever is it. Ada stands still, so only its inputs can tag.
  const program = spawn(...csharpProgram("Tag", server.url, "Sharp"));
  let output = "";
  for (const stream of [program.stdout, program.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => (output += text));
  }
  try {
    await expect.poll(() => output).toContain("You are it.");
    await expect.poll(() => output).toContain("Run! Ada is it.");
    expect(output).toContain("Joined as Sharp over");
    const isSharpIt = output.lastIndexOf("You are it.") > output.lastIndexOf("Run!");
    await expect(page.getByRole("status")).toHaveText(isSharpIt ? "Run! Sharp is it." : /You are it/);
    await expect(page.locator("#scores li")).toHaveCount(2);
  } finally {
    program.kill("SIGKILL");
  }
});
