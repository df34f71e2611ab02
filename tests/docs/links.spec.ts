// The links within the repository.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

import { expect, REPOSITORY, test } from "../server.js";
import { PAGES, readPage, type Page } from "./pages.js";

function resolves(link: string, from: Page): boolean {
  const [file, anchor] = link.split("#").map(decodeURIComponent);
  const path = file ? join(dirname(from.path), file) : from.path;
  if (!existsSync(join(REPOSITORY, path))) return false;
  if (anchor === undefined) return true;
  return (PAGES.find((page) => page.path === path) ?? readPage(path)).anchors.includes(anchor);
}

test("every relative link and anchor resolves", () => {
  const links = PAGES.flatMap((page) => page.links.map((link) => ({ page, link })));
  const relative = links.filter(({ link }) => !URL.canParse(link));
  const broken = relative.filter(({ link, page }) => !resolves(link, page));
  expect(relative).not.toEqual([]);
  expect(broken.map(({ link, page }) => `${page.path}: ${link}`)).toEqual([]);
});
