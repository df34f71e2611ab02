// The list of recordings: finding, downloading and deleting one.

import { readFile } from "node:fs/promises";

import { expect, test } from "./fixture.js";

const zone = (record: boolean) => `[rooms.hall]\nrecord = ${record}\n[rooms.yard]\nrecord = ${record}\n`;

test.use({ game: { files: { "zones/inn.toml": zone(false) } } });

test("an owner is told how to record, and then finds, downloads and deletes a recording", async ({
  page,
  open,
  server,
  login,
}) => {
  await open("/recordings");
  await expect(page.getByText("record = true")).toBeVisible();

  await server.write("zones/inn.toml", zone(true));
  const rows = page.locator("tbody tr");
  await expect(rows).toHaveCount(2);
  const hall = await (await login("inn", "Ada")).join("hall");
  await open(`/recordings?room=${hall.id}`);
  await expect(rows).toHaveCount(1);
  await expect(rows).toContainText(/hall.*Recording.*inn.*Relay room/);
  await expect(page.getByRole("button", { name: /^Delete/ })).toBeDisabled();

  const downloading = page.waitForEvent("download");
  await page.getByRole("link", { name: /^Download/ }).click();
  const download = await downloading;
  expect(download.suggestedFilename()).toContain(`-${hall.id}.rec`);
  expect(await readFile(await download.path(), "latin1")).toMatch(/^INNKEEP-REC\n/);

  await server.write("zones/inn.toml", zone(false));
  await page.getByRole("button", { name: /^Delete/ }).click();
  await page.getByRole("button", { name: "Delete recording" }).click();
  await expect(page.getByText("No recording matches")).toBeVisible();
  await page.getByRole("button", { name: "Clear the filters" }).click();
  await expect(rows).toHaveText([/yard/]);
});

test("an operator is not shown the recordings", async ({ page, open }) => {
  await open("/recordings", "operator");
  await expect(page.getByRole("main")).toContainText(/owner/i);
  await expect(page.getByRole("searchbox")).toHaveCount(0);
  await expect(page.getByRole("link", { name: "Recordings" })).toHaveCount(0);
});
