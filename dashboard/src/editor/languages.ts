// The languages that the editor colours and indents. Luau and Rhai have no CodeMirror package.

import { json } from "@codemirror/lang-json";
import { indentUnit, StreamLanguage } from "@codemirror/language";
import { simpleMode } from "@codemirror/legacy-modes/mode/simple-mode";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import type { Extension } from "@codemirror/state";

export type Language = "lua" | "rhai" | "toml" | "json" | "text";

const word = (words: string) => new RegExp(`(?:${words.replaceAll(" ", "|")})\\b`);

const NUMBER = /0[xbo][\da-f_]+|\d[\d_]*(?:\.\d[\d_]*)?(?:e[-+]?\d+)?/i;
const QUOTED = /"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?/;
const NAMES = [
  { regex: /[a-z_]\w*(?=\s*\()/i, token: "propertyName" },
  { regex: /[a-z_]\w*/i, token: "variableName" },
  { regex: /[{[(]/, indent: true },
  { regex: /[}\])]/, dedent: true },
];

/** The inside of something that may span lines. */
const until = (end: string, token: string) => [
  { regex: new RegExp(`.*?${end}`), token, pop: true },
  { regex: /.+/, token },
];

const luau = StreamLanguage.define(
  simpleMode({
    start: [
      { regex: /--\[\[/, token: "comment", push: "comment" },
      { regex: /--\[=+\[/, token: "comment", push: "longComment" },
      { regex: /--.*/, token: "comment" },
      { regex: /\[\[/, token: "string", push: "text" },
      { regex: /\[=+\[/, token: "string", push: "longText" },
      { regex: QUOTED, token: "string" },
      { regex: /`(?:[^`\\]|\\.)*`?/, token: "string" },
      { regex: NUMBER, token: "number" },
      { regex: word("function then do repeat"), token: "keyword", indent: true },
      { regex: word("end until elseif"), token: "keyword", dedent: true },
      { regex: word("else"), token: "keyword", indent: true, dedent: true },
      { regex: word("and break continue export for if in local not or return while"), token: "keyword" },
      { regex: word("true false nil null"), token: "atom" },
      ...NAMES,
    ],
    comment: until("\\]\\]", "comment"),
    longComment: until("\\]=+\\]", "comment"),
    text: until("\\]\\]", "string"),
    longText: until("\\]=+\\]", "string"),
    languageData: {
      name: "luau",
      commentTokens: { line: "--" },
      indentOnInput: /^\s*(?:end|until|else|elseif|[})])$/,
      dontIndentStates: ["comment", "longComment", "text", "longText"],
    },
  }),
);

const rhai = StreamLanguage.define(
  simpleMode({
    start: [
      { regex: /\/\*/, token: "comment", push: "comment" },
      { regex: /\/\/.*/, token: "comment" },
      { regex: /`/, token: "string", push: "text" },
      { regex: QUOTED, token: "string" },
      { regex: NUMBER, token: "number" },
      {
        regex: word(
          "as break catch const continue do else export fn for global if import in let loop private return " +
            "switch this throw try until while",
        ),
        token: "keyword",
      },
      { regex: word("true false"), token: "atom" },
      ...NAMES,
    ],
    comment: [
      { regex: /\/\*/, token: "comment", push: "comment" },
      { regex: /\*\//, token: "comment", pop: true },
      { regex: /[^*/]+|./, token: "comment" },
    ],
    text: until("`", "string"),
    languageData: {
      name: "rhai",
      commentTokens: { line: "//" },
      indentOnInput: /^\s*[}\])]$/,
      dontIndentStates: ["comment", "text"],
    },
  }),
);

export const LANGUAGES: Record<Language, Extension> = {
  lua: luau,
  rhai: [rhai, indentUnit.of("    ")],
  toml: StreamLanguage.define(toml),
  json: json(),
  text: [],
};

const BY_ENDING: Record<string, Language> = {
  lua: "lua",
  luau: "lua",
  rhai: "rhai",
  toml: "toml",
  json: "json",
};

export function languageOf(file: string): Language {
  return BY_ENDING[file.slice(file.lastIndexOf(".") + 1)] ?? "text";
}
