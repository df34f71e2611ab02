// Getting in, the frame around every page, and the pages on admins.

import { expect, goTo, PASSWORD, setUp, test } from "./fixture.js";

test("the printed link sets the password, which then logs in by keyboard", async ({ page, server }) => {
  await page.goto(server.adminUrl);
  await expect(page.getByRole("heading", { name: "Open your setup link" })).toBeVisible();
  await setUp(page, server);
  await expect(page).toHaveURL(`${server.adminUrl}/`);

  await page.goto(`${server.adminUrl}/audit`);
  await page.getByRole("button", { name: "Your account" }).click();
  await page.getByRole("menuitem", { name: "Log out" }).click();
  await expect(page.getByLabel("Name")).toBeFocused();
  await page.keyboard.type("admin");
  await page.keyboard.press("Tab");
  await page.keyboard.type("not the password\n");
  await expect(page.getByRole("alert")).toHaveText("The name or the password is wrong.");
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await expect(page.locator("tbody tr")).toContainText(["logged in", "logged out", "first admin account"]);
});

test("an owner adds an admin, whose pages follow their role", async ({ page, open, api }) => {
  await open("/admins");
  await page.getByRole("button", { name: "Add admin" }).click();
  const dialog = page.getByRole("dialog");
  const [password, repeated] = [
    dialog.getByLabel("Password", { exact: true }),
    dialog.getByLabel("Repeat password"),
  ];
  await expect(dialog.getByLabel("Name")).toBeFocused();
  await page.keyboard.type("Bo");
  await password.fill("short");
  await repeated.fill("shorter");
  await page.keyboard.press("Enter");
  await expect(repeated).toHaveAccessibleDescription(/differ/);
  await repeated.fill("short");
  await page.keyboard.press("Enter");
  await expect(password).toHaveAccessibleDescription(/8 to 256/);
  await expect(password).toBeFocused();
  await password.fill(PASSWORD);
  await repeated.fill(PASSWORD);
  await dialog.getByRole("radio", { name: "Owner" }).check();
  await dialog.getByRole("button", { name: "Add admin" }).click();
  await expect(page.getByRole("row", { name: "Bo" })).toContainText("Owner");
  await expect(page.getByRole("button", { name: "Add admin" })).toBeFocused();

  await goTo(page, "Audit log");
  await page.getByRole("searchbox").fill("ADDED THE OWNER bo");
  await expect(page.locator("tbody tr")).toHaveText([/owner added the owner Bo/]);

  await api("PATCH /api/admins/owner", { role: "viewer" });
  await expect(page.getByText("This is for operators and owners")).toBeVisible();
  await expect(page.getByRole("link", { name: "Data" })).toHaveCount(0);
  await api("DELETE /api/admins/owner");
  await expect(page.getByRole("heading", { name: "Log in" })).toBeVisible();
});

test("the theme follows the system until one is chosen", async ({ page, open }) => {
  await open("/nowhere");
  await expect(page.getByText("no such page")).toBeVisible();
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await page.getByRole("button", { name: "Light" }).click();
  await page.reload();
  await expect(page.getByRole("button", { name: "Light" })).toHaveAttribute("aria-pressed", "true");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "light");
});

test("the page says so when the server is away, and keeps what it showed", async ({ page, open, server }) => {
  await open("/admins");
  await expect(page.getByRole("row", { name: "You" })).toBeVisible();
  await server.kill();
  await expect(page.getByRole("alert")).toContainText("The server does not answer.");
  await expect(page.getByRole("row", { name: "You" })).toBeVisible();
});
