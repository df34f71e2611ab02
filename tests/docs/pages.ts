// Reads the README and the pages in docs/: their code blocks, links and anchors.

import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

import Slugger from "github-slugger";
import { marked, type MarkedToken } from "marked";

import { REPOSITORY } from "../server.js";

export interface Block {
  /** Such as `lua scripts.md#drops`. A second block of that language under that heading adds ` 2`. */
  id: string;
  language: string;
  text: string;
}

export interface Page {
  /** From the root of the repository. */
  path: string;
  blocks: Block[];
  links: string[];
  anchors: string[];
}

export function readPage(path: string): Page {
  const page: Page = { path, blocks: [], links: [], anchors: [] };
  const slugger = new Slugger();
  const counts = new Map<string, number>();
  void marked.walkTokens(marked.lexer(readFileSync(join(REPOSITORY, path), "utf8")), (each) => {
    const token = each as MarkedToken;
    if (token.type === "heading") page.anchors.push(slugger.slug(token.text));
    if (token.type === "link" || token.type === "image") page.links.push(token.href);
    if (token.type === "code") {
      const language = token.lang?.split(/[ ,]/)[0] || "text";
      const place = `${language} ${basename(path)}#${page.anchors.at(-1)}`;
      const count = (counts.get(place) ?? 0) + 1;
      counts.set(place, count);
      page.blocks.push({ id: count > 1 ? `${place} ${count}` : place, language, text: token.text });
    }
  });
  return page;
}

const names = readdirSync(join(REPOSITORY, "docs")).filter((name) => name.endsWith(".md"));

export const PAGES = ["README.md", ...names.map((name) => `docs/${name}`)].map(readPage);
export const BLOCKS = PAGES.flatMap((page) => page.blocks);
export const JSON_BLOCKS = BLOCKS.filter(({ language }) => language === "json");

export function sample(id: string): string {
  const block = BLOCKS.find((block) => block.id === id);
  if (!block) throw new Error(`the manual has no block "${id}"`);
  return block.text;
}
