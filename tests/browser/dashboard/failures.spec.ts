// What the editors and forms do while some of their requests fail, and afterwards.

import type { Page } from "@playwright/test";

import { expect, test } from "./fixture.js";

test.use({ game: { files: { "extensions/tag.lua": "" } } });

/** Cuts off the page's requests to `path`. Gives what mends that, once one has failed. */
async function cut(page: Page, path: string) {
  const failed = page.waitForEvent("requestfailed", (request) => request.url().endsWith(path));
  await page.route(`**${path}`, (route) => route.abort());
  return () => failed.then(() => page.unrouteAll());
}

test("a script's check says that it has failed, and is made again", async ({ page, open }) => {
  const mend = await cut(page, "/api/extensions/tag/check");
  await open("/extensions/tag");
  await page.getByRole("textbox", { name: "tag.lua" }).fill("return 1 +");
  await expect(page.getByText("Not checked: ")).toBeVisible();
  await mend();
  await expect(page.getByRole("status").filter({ hasText: "1 fault" })).toBeVisible();
});

for (const [path, field, text, fault] of [
  ["/settings", "Heartbeat", "60", "must be more than"],
  ["/settings/toml", "innkeep.toml", "log_fils = 3", "log_fils"],
] as const) {
  test(`the check of ${path} says that it has failed, and is made again`, async ({ page, open }) => {
    const mend = await cut(page, "/api/settings/preview");
    await open(path);
    await page.getByRole("textbox", { name: field }).fill(text);
    const bar = page.getByRole("region", { name: "Unsaved changes" });
    await expect(bar).toContainText("Not checked: ");
    await mend();
    await expect(bar).toContainText(fault);
  });
}

test("the settings' form comes once its schema does", async ({ page, open }) => {
  const mend = await cut(page, "/api/settings/schema");
  await open("/settings");
  await mend();
  await expect(page.getByRole("textbox", { name: "Heartbeat" })).toBeVisible();
});

test("names are completed once the script API comes", async ({ page, open }) => {
  const mend = await cut(page, "/api/script-api");
  await open("/extensions/tag");
  await mend();
  const code = page.getByRole("textbox", { name: "tag.lua" });
  await code.fill("function on_joi");
  await expect
    .poll(() => code.press("Control+Space").then(() => page.getByRole("option").allInnerTexts()))
    .toContainEqual(expect.stringContaining("on_join"));
});
