// Completes the script API's names, from the server's own table of them.

import {
  type Completion,
  completeAnyWord,
  type CompletionSource,
  ifNotIn,
  snippetCompletion,
} from "@codemirror/autocomplete";
import { useMemo } from "react";
import { $api } from "../api/client";
import { untilAnswered } from "../api/queries";
import type { ScriptApiItem } from "../api/schema";
import type { Language } from "../editor/languages";

const WORD = /^\w*$/;

export function useCompletion(language: Language): CompletionSource | undefined {
  const enabled = language === "lua" || language === "rhai";
  const { data } = $api.useQuery(
    "get",
    "/api/script-api",
    {},
    { enabled, refetchInterval: untilAnswered, staleTime: Infinity, gcTime: Infinity },
  );
  return useMemo(
    () => (data && enabled ? ifNotIn(["comment", "string"], sourceOf(data, language === "lua")) : undefined),
    [data, enabled, language],
  );
}

function sourceOf(items: ScriptApiItem[], isLua: boolean): CompletionSource {
  const separators = { method: isLua ? ":" : ".", function: isLua ? "." : "::", property: ".", handler: "" };
  const handlers = items.filter(({ kind }) => kind === "handler").map((item) => handlerOf(item, isLua));
  const globals = items.filter(({ owner }) => owner === null).map(optionOf);
  const owners = [...new Set(items.flatMap(({ owner }) => owner ?? []))].map((label) => ({ label }));

  return async (context) => {
    const typed = context.matchBefore(/\w*/)!;
    const before = context.state.sliceDoc(context.state.doc.lineAt(typed.from).from, typed.from);
    const answer = (options: readonly Completion[]) => ({ from: typed.from, options, validFor: WORD });
    if (/^(?:function|fn)\s+$/.test(before)) return answer(handlers);

    // Scripts name their handles as the reference does, which is all that tells what one is.
    const [, name, separator] = /(\w+)(::|[.:])$/.exec(before) ?? [];
    if (name !== undefined) {
      return answer(
        items.filter(({ owner, kind }) => owner === name && separators[kind] === separator).map(optionOf),
      );
    }
    if (!context.explicit && (typed.text.length < 3 || /^\d/.test(typed.text))) return null;
    const words = context.explicit ? ((await completeAnyWord(context))?.options ?? []) : [];
    // Only names that go on from what is typed, or Enter after a whole word would take one of them.
    const goesOn = ({ label }: Completion) => label.startsWith(typed.text) && label !== typed.text;
    return { from: typed.from, options: [...globals, ...owners, ...words].filter(goesOn) };
  };
}

function optionOf({ kind, name, params, doc }: ScriptApiItem): Completion {
  return { label: name, detail: kind === "property" ? undefined : `(${params.join(", ")})`, info: doc };
}

function handlerOf(item: ScriptApiItem, isLua: boolean): Completion {
  const head = `${item.name.replace("NAME", "${name}")}(${item.params.join(", ")})`;
  return snippetCompletion(isLua ? `${head}\n\t\${}\nend` : `${head} {\n\t\${}\n}`, optionOf(item));
}
