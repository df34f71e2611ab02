// Someone who has an empty folder and a browser makes a game, breaks it and mends it.

import { expect, goTo, setUp, test } from "./fixture.js";

const script = (bonus: string) => `function on_create(room)
  room.vars.knocks = 0
end

function cmd_knock(room, user)
  room.vars.knocks += ${bonus}
  return "Come in, " .. user.name
end
`;

test("first login, a zone, a script, the playground, a break, the log and a roll-back", async ({
  page,
  server,
}) => {
  const press = (name: string) =>
    page.getByRole("main").getByRole("button", { name, exact: true }).first().click();
  const confirm = (name: string) =>
    page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  const code = page.getByRole("textbox", { name: "door.lua", exact: true });
  const ann = page.getByRole("article", { name: "Ann" });
  const [view, reply] = [
    ann.getByRole("region", { name: "View" }),
    ann.getByRole("status", { name: "Reply" }),
  ];
  async function save(text: string) {
    await code.fill(text);
    await press("Save");
    await expect.poll(() => server.read("extensions/door.lua")).toBe(text);
    await expect(page.getByRole("button", { name: "Save", exact: true })).toBeDisabled();
  }

  await setUp(page, server);

  await test.step("create a zone", async () => {
    await goTo(page, "Zones");
    await press("New zone");
    await page.getByRole("dialog").getByLabel("Name").fill("inn");
    await confirm("Create zone");
    await expect(page.getByRole("heading", { name: "inn", exact: true })).toBeVisible();
  });

  await test.step("write a script and attach it", async () => {
    await goTo(page, "Extensions");
    await press("New extension");
    await page.getByLabel("Name").fill("door");
    await confirm("Create");
    await save(script("1"));
    await press("Attach to a zone");
    await confirm("Attach");
    await page.getByRole("link", { name: "Try it in the playground" }).click();
  });

  await test.step("play it", async () => {
    await press("Add player");
    await page.getByRole("dialog").getByLabel("Name").fill("Ann");
    await confirm("Connect");
    await press("Join");
    await press("Call");
    await expect(reply).toContainText("Come in, Ann");
    await expect(view).toContainText("knocks: 1");
  });

  await test.step("break it", async () => {
    await goTo(page, "Extensions");
    await page.getByRole("link", { name: "door", exact: true }).click();
    await save(script("room.state.bonus.size"));
    await goTo(page, "Playground");
    await press("Call");
    await expect(reply).toContainText("script_error");
  });

  await test.step("find the error in the log", async () => {
    await goTo(page, "Logs");
    await page.getByRole("log").getByRole("link", { name: "door.lua:6" }).click();
    await expect(page.locator(".cm-activeLine")).toContainText("room.state.bonus.size");
  });

  await test.step("roll back, and the same match goes on", async () => {
    await page.getByRole("link", { name: "History" }).click();
    await page.getByRole("link", { name: "Edited by admin" }).nth(1).click();
    await press("Roll back to this");
    await confirm("Roll back");
    await expect(page.getByRole("dialog")).toBeHidden();
    await goTo(page, "Playground");
    await press("Call");
    await expect(view).toContainText("knocks: 2");
  });

  await goTo(page, "Audit log");
  await expect(page.locator("tbody tr")).toContainText([/rolled.*door/, /attached.*door/, /created.*inn/]);
});
