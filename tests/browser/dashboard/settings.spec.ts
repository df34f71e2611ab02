// The server's settings page.

import { expect, test } from "./fixture.js";

test.use({ game: { files: { "innkeep.toml": "# Ours\nlog_files = 3 # a week or so\n" } } });

test("settings are saved from the form, which says what waits for a restart", async ({
  page,
  open,
  server,
}) => {
  await open("/settings");
  await expect(page.getByLabel("Game address")).toBeDisabled();
  await expect(page.getByRole("region", { name: "Cluster" }).getByLabel("Cluster's Valkey")).toBeDisabled();
  await page.getByRole("textbox", { name: "Heartbeat" }).fill("60");
  await expect(page.getByRole("textbox", { name: "Heartbeat" })).toHaveAccessibleDescription(
    /must be more than/,
  );
  await page.getByRole("textbox", { name: "Heartbeat" }).fill("7");
  await page.getByLabel("Log files kept").fill("5");

  await server.write("innkeep.toml", "# Theirs\nlog_files = 3 # a week or so\n");
  await page.getByRole("button", { name: "Keep my changes" }).click();
  await page.getByRole("switch", { name: "Script editing" }).uncheck();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("to put these into force")).toContainText(/: log_files$/);
  await expect(page.getByRole("switch", { name: "Script editing" })).toBeDisabled();
  expect(await server.read("innkeep.toml")).toMatch(
    /^# Theirs\nlog_files = 5 # a week or so\n[^]*heartbeat_seconds = 7/,
  );

  await page.getByRole("link", { name: "TOML" }).click();
  await page.getByRole("textbox", { name: "innkeep.toml" }).fill("script_editing = true");
  await expect(page.getByRole("region", { name: "Unsaved changes" })).toContainText(
    "only be turned on in the file",
  );
});
