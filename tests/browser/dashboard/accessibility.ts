// What every page must pass, at whatever width and in whatever theme it is open.

import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";

import { expect } from "./fixture.js";

/** It fits its width, keeps players' text as text, and has no accessibility faults. */
export async function expectSound(page: Page, label: string): Promise<void> {
  await expect(page.getByRole("heading", { level: 1 }), label).toBeVisible();
  await expect(page.getByText("Loading…"), label).toHaveCount(0);
  expect
    .soft(await page.locator("html").evaluate((html) => html.scrollWidth - html.clientWidth), label)
    .toBe(0);
  await expect(page.locator("main img"), label).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    // The editor scrolls with its cursor, which this rule cannot know.
    .exclude(".cm-scroller")
    .withTags(["wcag2a", "wcag2aa"])
    .analyze();
  const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  expect.soft(faults, label).toEqual([]);
}
