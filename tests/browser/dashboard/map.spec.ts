// The map of a room's entities.

import type { Page } from "@playwright/test";

import { expectSound } from "./accessibility.js";
import { expect, test } from "./fixture.js";
import { WORLD } from "./world.js";

test.use({ game: { files: WORLD } });

const canvas = (page: Page) => page.getByRole("application", { name: "Map of the entities" });
const summary = (page: Page) => page.getByRole("region", { name: "Summary" });
const chosen = (page: Page) => page.getByRole("region", { name: "Chosen entity" });
const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

/** Of the paint in the middle of the canvas, from 0 to 255. A fitted map has the well there. */
function opacityOfMiddle(page: Page): Promise<number> {
  return canvas(page).evaluate((canvas: HTMLCanvasElement) => {
    const [x, y] = [canvas.width / 2 + 2, canvas.height / 2 + 2];
    return canvas.getContext("2d")!.getImageData(x, y, 1, 1).data[3]!;
  });
}

test("a viewer inspects entities, and sees what a member is sent", async ({ page, open, login }) => {
  const room = await (await login("world", "Ann")).join("field");
  await open(`/rooms/${room.id}?tab=map`, "viewer");
  await expect(summary(page)).toContainText("5 of 5 entities drawn");
  await expect.poll(() => opacityOfMiddle(page)).toBe(255);

  await test.step("the pointer finds an entity, unless the legend hides its kind", async () => {
    await canvas(page).hover();
    await expect(page.getByRole("tooltip")).toContainText(/well.*0, 60/);
    await canvas(page).click();
    await expect(chosen(page).getByRole("tree", { name: "Fields" })).toContainText("depth: 12");
    await press(page, "Choose none");
    await page.getByRole("checkbox", { name: "well" }).uncheck();
    await expect(summary(page)).toContainText("4 of 5");
    await expect.poll(() => opacityOfMiddle(page)).toBe(0);
    await page.getByRole("checkbox", { name: "well" }).check();
  });

  await test.step("the trap is in range but not hers to see, and the well dims once she walks off", async () => {
    await page.getByLabel("Range of").selectOption("Ann");
    await expect(summary(page)).toContainText(/3 of 5.*Ann is sent 2.*within 100 of \(0, 0\).*beyond 115/);
    await page.getByText("The same as a list").click();
    await expect(page.locator("tbody tr")).toHaveText([/well.*Yes/, /trap.*No/, /heroAnn0, 0Yes/]);
    await press(page, "Fit the world");
    await room.call("warp", { x: 300, y: 0 });
    await expect(summary(page)).toContainText(/5 of 5.*Ann is sent 1/);
    await expect.poll(() => opacityOfMiddle(page)).toBeLessThan(100);
    expect(await opacityOfMiddle(page)).toBeGreaterThan(0);
  });

  await test.step("a world with depth offers the other planes", async () => {
    await expect(page.getByRole("group", { name: "Plane" })).toBeHidden();
    await room.call("warp", { x: 0, y: 0, z: 5000 });
    await expect(summary(page)).toContainText("(0, 0, 5000)");
    await press(page, "x–z");
    await page.reload();
    await expect(summary(page)).toContainText("1 of 5");
  });

  await room.leave();
  await expect(summary(page)).toContainText("is not in this room");
});

test("the map is moved by keys, by dragging and by the wheel, and can be paused", async ({
  page,
  open,
  login,
}) => {
  const room = await (await login("world", "Ann")).join("field");
  await open(`/rooms/${room.id}?tab=map`);
  await canvas(page).press("n");
  await expect(chosen(page).getByRole("heading")).toContainText("well");
  await canvas(page).press("p");
  await expect(chosen(page)).toContainText(/hero.*Ann/);
  for (const [key, drawn] of [
    ["+", 3],
    ["-", 5],
    ["ArrowUp", 4],
    ["0", 5],
  ] as const) {
    await canvas(page).press(key);
    await expect(summary(page), key).toContainText(`${drawn} of 5`);
  }

  await canvas(page).hover();
  const { x, y, width, height } = (await canvas(page).boundingBox())!;
  await page.mouse.down();
  await page.mouse.move(x + width / 2 + 100, y + height / 2 + 50, { steps: 4 });
  await page.mouse.up();
  await page.mouse.wheel(0, -2000);
  await expect(summary(page)).toContainText("1 of 5");
  // The well has stayed under the pointer.
  await page.mouse.move(x + width / 2 + 101, y + height / 2 + 50);
  await expect(page.getByRole("tooltip")).toContainText("well");

  await press(page, "Pause");
  await room.call("warp", { x: 77, y: 0 });
  await expect(chosen(page).getByRole("tree")).toContainText("x: 77");
  await expect(chosen(page)).toContainText("Position0, 0");
  await press(page, "Resume");
  await expect(chosen(page)).toContainText("Position77, 0");
  await room.leave();
  await expect(chosen(page)).toContainText("It is gone");
});

test("a map says when it is empty, and when it is a sample", async ({ page, open, login }) => {
  const ann = await login("world", "Ann");
  const empty = await ann.join("void");
  await open(`/rooms/${empty.id}?tab=map`);
  await expect(page.getByText("The room has 1 entity, but none with a position.")).toBeVisible();
  await empty.call("place");
  await expect(summary(page)).toContainText("1 of 1 entity drawn. 1 more without a position.");

  const field = await ann.join("field");
  await field.call("plant");
  await open(`/rooms/${field.id}?tab=map`);
  await expect(summary(page)).toContainText("3,000 of 5,005 entities drawn. This is a sample");
  for (let times = 0; times < 3; times++) await press(page, "Zoom in");
  await expect(summary(page)).not.toContainText("sample");
});

test.describe("on a phone", () => {
  test.use({ hasTouch: true, viewport: { width: 360, height: 800 } });

  test("a tap chooses an entity, and a pinch zooms", async ({ page, open, login }) => {
    const room = await (await login("world", "Ann")).join("field");
    await open(`/rooms/${room.id}?tab=map`);
    await canvas(page).tap();
    await expect(chosen(page)).toContainText("depth: 12");

    const { x, y, width, height } = (await canvas(page).boundingBox())!;
    const screen = await page.context().newCDPSession(page);
    for (const [type, apart] of [
      ["touchStart", 20],
      ["touchMove", 40],
      ["touchMove", 60],
    ] as const) {
      const touchPoints = [-apart, apart].map((off, id) => ({
        id,
        x: x + width / 2 + off,
        y: y + height / 2,
      }));
      await screen.send("Input.dispatchTouchEvent", { type, touchPoints });
    }
    await expect(summary(page)).toContainText("3 of 5");
  });
});

for (const [colorScheme, width] of [
  ["dark", 360],
  ["light", 1280],
] as const) {
  test(`a world's pages are sound, ${colorScheme} and ${width} wide`, async ({ page, open, login }) => {
    const player = await login("world", `<img src=x>${"W".repeat(50)}`);
    const room = await player.join("field");
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    await open(`/rooms/${room.id}?tab=members`);
    await expectSound(page, "members");
    await page.getByRole("button", { name: /^Actions for/ }).click();
    await page.getByRole("menuitem", { name: "Show range on the map" }).click();
    await expect(summary(page)).toContainText("is sent 2");
    await canvas(page).press("p");
    await page.getByText("The same as a list").click();
    await expectSound(page, "map");
    await open("/extensions/field/usage");
    await expectSound(page, "rules");
  });
}
