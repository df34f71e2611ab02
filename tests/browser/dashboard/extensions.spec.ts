// The extension pages and the editor, as an owner, an operator and a viewer use them.

import { mkdir, writeFile } from "node:fs/promises";

import type { Page } from "@playwright/test";

import { expect, test } from "./fixture.js";

const [MAIN, RULES] = ["extensions/tag/main.lua", "extensions/tag/rules.lua"];

test.use({
  game: {
    files: {
      "zones/arcade.toml": "[room_types.tag]\nextension = 'tag'\n",
      [MAIN]: "local rules = require('./rules')\n\nfunction cmd_points()\n  return rules.points + 0\nend\n",
      [RULES]: "return { points = 1 }\n",
    },
  },
});

const editor = (page: Page, file: string) => page.getByRole("textbox", { name: file });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const confirm = (page: Page, name: string) =>
  page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
const openFile = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Files" }).getByRole("link", { name }).click();

test("a script is made, attached, checked, saved, broken in play and rolled back", async ({
  page,
  open,
  login,
  server,
}) => {
  await open("/extensions");
  await button(page, "New extension").click();
  await page.getByLabel("Name").fill("quiz night");
  await confirm(page, "Create");
  const code = editor(page, "quiz night.lua");
  await expect(code).toContainText("guessing game");

  await button(page, "Attach to a zone").click();
  await confirm(page, "Attach");
  await expect(page.getByRole("link", { name: "Try it in the playground" })).toHaveAttribute(
    "href",
    "/playground?zone=arcade",
  );
  await confirm(page, "Done");
  const room = await (await login("arcade", "Ada")).joinType("quiz night");

  await code.fill("function cmd_guess()\n  return 1 +\nend\n");
  await expect(page.getByRole("status").filter({ hasText: "1 fault" })).toBeVisible();
  await expect(code).toContainText("Expected identifier");
  await code.press("Control+s");
  await expect(page.getByRole("alert")).toContainText("Not saved");

  await code.fill("function cmd_guess(room)\n  return room.state.nothing.here\nend\n");
  await expect(page.getByText("It would load")).toBeVisible();
  await button(page, "Save").click();
  await expect
    .poll(() => room.call("guess", { number: 1 }).catch((error: { code: string }) => error.code))
    .toBe("script_error");
  await page
    .getByRole("region", { name: "Errors in rooms" })
    .getByRole("link", { name: "quiz night.lua:2" })
    .click();
  await expect(page.locator(".cm-activeLine")).toContainText("nothing.here");

  await page.getByRole("link", { name: "History" }).click();
  await expect(editor(page, "Changes in quiz night.lua")).toContainText("nothing.here");
  await expect(page.getByRole("button", { name: /^Roll back to #\d/ })).toBeVisible();
  await page.getByRole("link", { name: "Created by owner" }).click();
  await button(page, "Roll back to this").click();
  await confirm(page, "Roll back");
  await expect.poll(() => room.call("guess", { number: 1 }).catch(String)).toMatch(/^(Higher|Right!)$/);
  await page.getByRole("link", { name: "Usage" }).click();
  await expect(page.getByRole("link", { name: "1 room" })).toHaveAttribute(
    "href",
    /extension=quiz\+night&version=\w{12}/,
  );

  await page.getByRole("link", { name: "Code" }).click();
  await code.fill("-- a draft follows its script into a folder");
  await button(page, "New file").click();
  await page.getByLabel("Path").fill("questions.json");
  await confirm(page, "Add file");
  await expect(editor(page, "questions.json")).toBeVisible();
  await button(page, "Save").click();
  await expect.poll(() => server.read("extensions/quiz night/main.lua")).toContain("a draft follows");
});

test("drafts outlast leaving, and someone else's save is followed or is a conflict", async ({
  page,
  open,
  server,
}) => {
  await open(`/extensions/tag?file=${RULES}&line=1`);
  const rules = editor(page, "rules.lua");
  await expect(rules).toBeFocused();
  await page.keyboard.press("End");
  await server.write(RULES, "-- theirs\nreturn { points = 2 }\n");
  await expect(rules).toContainText("theirs");
  await page.keyboard.press("Control+z");
  await page.keyboard.type(" -- mine");
  await expect(rules).toContainText("-- theirsreturn { points = 2 } -- mine");

  await openFile(page, "main.lua");
  await editor(page, "main.lua").press("Control+End");
  await page.keyboard.type("function on_joi");
  await page.getByRole("option", { name: "on_join" }).click();
  await page.keyboard.type("room:broad");
  await page.getByRole("option", { name: "broadcast" }).click();
  await page.keyboard.type('("hello")');
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Tab");
  await expect(editor(page, "main.lua")).not.toBeFocused();

  await page.reload();
  await server.write(RULES, "return { points = 3 }\n");
  await button(page, "Save 2 files").click();
  await expect(page.getByText("has been changed by someone else")).toBeVisible();
  await openFile(page, "rules.lua");
  await button(page, "Compare").click();
  await expect(page.getByRole("dialog")).toContainText("points = 3");
  await confirm(page, "Keep mine");
  await button(page, "Save 2 files").click();
  await expect(button(page, "Save")).toBeDisabled();
  expect(await server.read(RULES)).toBe("-- theirs\nreturn { points = 2 } -- mine\n");
  expect(await server.read(MAIN)).toContain(
    'function on_join(room, user, options, data)\n  room:broadcast("hello")\nend',
  );
});

test("files are uploaded, added, renamed and deleted, and a deleted extension comes back", async ({
  page,
  open,
  server,
}, info) => {
  const folder = info.outputPath("maze");
  await mkdir(`${folder}/maps`, { recursive: true });
  const files = { "main.rhai": "fn cmd_map() { 1 }", "maps/cave.json": "[]", ".DS_Store": "" };
  for (const [path, text] of Object.entries(files)) await writeFile(`${folder}/${path}`, text);

  await open("/extensions");
  await button(page, "Upload").click();
  await page.locator("input[webkitdirectory]").setInputFiles(folder);
  await confirm(page, "Upload");
  await expect(editor(page, "main.rhai")).toContainText("cmd_map");

  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["{"], "items.json"));
    return transfer;
  });
  await editor(page, "main.rhai").dispatchEvent("drop", { dataTransfer });
  await confirm(page, "Upload");
  await page.getByLabel("even though it does not load").check();
  await confirm(page, "Upload");
  await page.getByRole("alert").getByRole("link", { name: "items.json:1" }).click();
  await button(page, "Actions for items.json").click();
  await page.getByRole("menuitem", { name: "Delete file" }).click();
  await confirm(page, "Delete");
  await expect(page.getByText("Loaded", { exact: true })).toBeVisible();

  await button(page, "New file").click();
  await page.getByLabel("Path").fill("../other.rhai");
  await confirm(page, "Add file");
  await expect(page.getByLabel("Path")).toHaveAttribute("aria-invalid", "true");
  await page.getByLabel("Path").fill("notes.txt");
  await confirm(page, "Add file");
  await editor(page, "notes.txt").fill("unsaved");
  await button(page, "Actions for notes.txt").click();
  await page.getByRole("menuitem", { name: "Rename" }).click();
  await page.getByLabel("Path").fill("docs/notes.txt");
  await confirm(page, "Rename");
  await expect(editor(page, "docs/notes.txt")).toHaveText("unsaved");

  await button(page, "Actions for maze").click();
  await page.getByRole("menuitem", { name: "Delete extension" }).click();
  await confirm(page, "Delete");
  await page.getByRole("region", { name: "Deleted" }).getByRole("link", { name: "maze" }).click();
  await button(page, "Bring back").click();
  await confirm(page, "Bring back");
  await expect(editor(page, "main.rhai")).toBeVisible();
  expect(await server.read("extensions/maze/maps/cave.json")).toBe("[]");
});

test("an operator reads and reloads, and a viewer sees no code", async ({ page, open, server, api }) => {
  await server.write("zones/arcade.toml", "reload = 'manual'\n[rooms.hall]\nextension = 'tag'\n");
  await api("POST /api/reload");
  await open("/extensions/tag", "operator");
  await expect(editor(page, "main.lua")).toHaveAttribute("aria-readonly", "true");
  await expect(page.getByText("Read-only")).toContainText("for owners");
  await server.write(RULES, "return { points = 2 }\n");
  await button(page, "Reload arcade").click();
  await expect(page.getByText("runs an older version")).toBeHidden();

  await open("/extensions/tag", "viewer");
  await expect(page.getByText("This is for operators and owners")).toBeVisible();
  await expect(button(page, "Attach to a zone")).toBeHidden();
});
