// The backups page: taking one, carrying it out and in again, and going back to it.

import { readFile } from "node:fs/promises";

import { AxeBuilder } from "@axe-core/playwright";

import { expect, test } from "./fixture.js";

const SCRIPT = `function cmd_visit(room, user)
  local visits = (store.get("counts", "visits") or 0) + 1
  store.set("counts", "visits", visits)
  return visits
end`;

test.use({
  game: { files: { "zones/inn.toml": "[rooms.hall]\nextension = 'door'\n", "extensions/door.lua": SCRIPT } },
});

test("an owner takes a backup, downloads it, uploads it and restores it", async ({ page, open, login }) => {
  const hall = await (await login("inn", "ann")).join("hall");
  expect(await hall.call("visit")).toBe(1);
  const row = (origin: string) => page.getByRole("row").filter({ hasText: origin });
  const choose = async (origin: string, action: string) => {
    await row(origin).getByRole("button", { name: "Actions for" }).click();
    await page.getByRole("menuitem", { name: action }).click();
  };
  const dialog = page.getByRole("dialog");
  const upload = async (buffer: Buffer) => {
    const file = { name: "mine.backup", mimeType: "application/octet-stream", buffer };
    await dialog.getByLabel("Backup file").setInputFiles(file);
    await dialog.getByRole("button", { name: "Upload" }).click();
  };

  await open("/backups");
  await expect(page.getByText("No backups yet")).toBeVisible();
  await page.getByRole("button", { name: "Back up now" }).click();
  const downloading = page.waitForEvent("download");
  await choose("On request", "Download");
  const whole = await readFile(await (await downloading).path());
  expect(await hall.call("visit")).toBe(2);

  await choose("On request", "Delete");
  await dialog.getByRole("button", { name: "Delete backup" }).click();
  await expect(page.getByText("No backups yet")).toBeVisible();

  await page.getByRole("button", { name: "Upload" }).click();
  await upload(whole.subarray(0, -1));
  await expect(dialog.getByRole("alert")).toContainText("damaged or cut short");
  await upload(whole);

  await choose("Uploaded", "Restore");
  await expect(dialog).toContainText("All that games have stored since then is lost");
  await dialog.getByLabel("Type restore to confirm").fill("yes");
  await dialog.getByRole("button", { name: "Restore" }).click();
  await expect(dialog.getByText("Type the word restore.")).toBeVisible();
  await dialog.getByLabel("Type restore to confirm").fill("restore");
  await dialog.getByRole("button", { name: "Restore" }).click();
  await expect(page.getByText(/^Restored /)).toBeVisible();
  await expect(row("Before a restore")).toBeVisible();
  expect(await (await (await login("inn", "ann")).join("hall")).call("visit")).toBe(2);

  await page.setViewportSize({ width: 360, height: 800 });
  expect(await page.locator("html").evaluate((html) => html.scrollWidth - html.clientWidth)).toBe(0);
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().exclude(".toasts").analyze();
  expect(violations).toEqual([]);
});

test("an operator may only take one, and sees why that failed", async ({ page, open, server }) => {
  await server.write("data/backups", "a file where the folder should be");
  await open("/backups", "operator");
  await page.getByRole("button", { name: "Back up now" }).click();
  await expect(page.getByRole("alert")).toContainText("cannot write to `backups`");
  await expect(page.getByRole("button", { name: "Upload" })).toHaveCount(0);
});
