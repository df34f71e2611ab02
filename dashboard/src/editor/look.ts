// How code looks, in the editor and in differences. Colours follow the page's theme.

import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

import "./editor.css";

const wash = (colour: string, percent: number) =>
  `color-mix(in srgb, var(${colour}) ${percent}%, transparent)`;

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--code-keyword)" },
  { tag: tags.string, color: "var(--code-text)" },
  { tag: [tags.number, tags.atom, tags.bool, tags.null], color: "var(--code-value)" },
  { tag: tags.propertyName, color: "var(--code-name)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
]);

// Here and not in editor.css, because CodeMirror's own rules outrank a plain class.
const parts = EditorView.theme({
  "&": { maxHeight: "inherit", color: "var(--text)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "var(--code-line)" },
  ".cm-content": { padding: "8px 0", caretColor: "var(--text)" },
  ".cm-content, .cm-gutter": { minHeight: "calc(var(--code-lines, 1) * var(--code-line) + 16px)" },
  ".cm-line": { padding: "0 12px 0 8px" },
  ".cm-gutters": { background: "var(--card)", color: "var(--muted)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "38px", padding: "0 6px 0 10px" },
  ".cm-activeLine, .cm-activeLineGutter": { background: wash("--text", 4) },
  ".cm-line.editor-faulty": { background: wash("--error", 10) },
  ".cm-gutterElement.editor-faulty": { color: "var(--error)", fontWeight: "700" },
  "&.cm-focused .cm-matchingBracket": { background: wash("--text", 15) },
  ".cm-selectionMatch": { background: wash("--accent", 12) },
  ".cm-searchMatch": { background: wash("--accent", 22) },
  ".cm-searchMatch-selected": { background: wash("--accent", 45) },
  ".cm-panels": { zIndex: "1", background: "var(--sunken)", color: "var(--text)" },
  ".cm-panels-top": { borderBottom: "1px solid var(--line)" },
  ".cm-panel.cm-search": { padding: "6px 28px 6px 8px" },
  ".cm-panel.cm-search label": {
    display: "inline-flex",
    alignItems: "center",
    gap: "3px",
    verticalAlign: "middle",
    fontSize: "0.75rem",
  },
  ".cm-panel.cm-search [name=close]": { padding: "4px", color: "var(--muted)", fontSize: "1rem" },
  ".cm-textfield, .cm-button, .cm-button:active": {
    width: "auto",
    minHeight: "26px",
    border: "1px solid var(--edge)",
    borderRadius: "6px",
    background: "var(--card)",
    color: "var(--text)",
    fontSize: "0.75rem",
  },
  ".cm-tooltip": {
    border: "1px solid var(--edge)",
    borderRadius: "6px",
    background: "var(--card)",
    color: "var(--text)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { borderRadius: "5px", fontFamily: "var(--mono)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 8px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": {
    background: wash("--accent", 18),
    color: "var(--text)",
  },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal" },
  ".cm-tooltip.cm-completionInfo": { padding: "8px 10px", lineHeight: "1.45", whiteSpace: "normal" },
  "&.cm-merge-b .cm-changedLine": { background: wash("--good", 12) },
  "&.cm-merge-b .cm-changedText": { background: wash("--good", 24) },
  "&.cm-merge-b .cm-changedLineGutter": { background: "var(--good)" },
  ".cm-deletedChunk": { paddingLeft: "8px", background: wash("--error", 10) },
  "&.cm-merge-b .cm-deletedChunk .cm-deletedText": { background: wash("--error", 24) },
  ".cm-deletedLineGutter": { background: "var(--error)" },
  ".cm-collapsedLines:before, .cm-collapsedLines:after": { content: "none" },
  ".cm-collapsedLines": { background: "var(--sunken)", color: "var(--muted)", fontFamily: "var(--sans)" },
});

/** What every view of code has. */
export function look(): Extension {
  const nonce = document.querySelector<HTMLElement>("meta[property=csp-nonce]")?.nonce ?? "";
  return [
    EditorView.cspNonce.of(nonce),
    lineNumbers(),
    highlightSpecialChars(),
    syntaxHighlighting(colours),
    parts,
  ];
}
