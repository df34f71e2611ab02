// A CodeMirror editor as a controlled React component.

import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  type CompletionSource,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyField, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { diff } from "@codemirror/merge";
import { highlightSelectionMatches, search, searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightActiveLineGutter, keymap } from "@codemirror/view";
import { type CSSProperties, useEffectEvent, useId, useLayoutEffect, useRef } from "react";

import { faultMarks, lineAt, type LineFault, showFaults } from "./faults";
import { type Language, LANGUAGES } from "./languages";
import { look } from "./look";
import { typingOver } from "./typingOver";

interface Props {
  /** The accessible name. */
  label: string;
  value: string;
  /** Without it the text is read-only. Lines end in `\n`, whatever `value` has. */
  onChange?: (value: string) => void;
  language: Language;
  faults?: readonly LineFault[];
  /** The cursor goes there, and takes the focus, each time this changes. */
  goToLine?: number;
  /** Ctrl-S and Ctrl-Enter. */
  onSubmit?: () => void;
  minLines?: number;
  /** Must keep its identity between renders. */
  complete?: CompletionSource;
  /** An editor that is mounted under the same key gets back the cursor and the undo history. */
  memoryKey?: string;
}

const MAX_MEMORIES = 32;
const memories = new Map<string, unknown>();
const REMEMBERED = { history: historyField };

/** The part of the configuration that follows the props. */
const options = new Compartment();

export function CodeEditor(props: Props) {
  const {
    label,
    value,
    onChange,
    language,
    faults,
    goToLine,
    onSubmit,
    minLines = 3,
    complete,
    memoryKey,
  } = props;
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const hintId = useId();
  const isWritable = onChange !== undefined;
  const takesTab = isWritable && (language === "lua" || language === "rhai");

  const changed = useEffectEvent((text: string) => onChange?.(text));
  const submit = useEffectEvent(() => {
    onSubmit?.();
    return onSubmit !== undefined;
  });
  const firstValue = useEffectEvent(() => value);

  useLayoutEffect(() => {
    const extensions = [
      keymap.of(
        ["Mod-s", "Mod-Enter"].map((key) => ({ key, run: () => submit(), scope: "editor search-panel" })),
      ),
      EditorView.updateListener.of(({ transactions, state }) => {
        const isTyped = (step: Transaction) => step.docChanged && !step.annotation(Transaction.remote);
        if (transactions.some(isTyped)) changed(state.doc.toString());
      }),
      look(),
      basics,
      options.of([]),
    ];
    const memory = memoryKey === undefined ? undefined : memories.get(memoryKey);
    const state = memory
      ? EditorState.fromJSON(memory, { extensions }, REMEMBERED)
      : EditorState.create({ doc: firstValue(), extensions });
    const scrollTo = memory ? EditorView.scrollIntoView(state.selection.main, { y: "nearest" }) : undefined;
    const made = new EditorView({ state, parent: parent.current ?? undefined, scrollTo });
    view.current = made;
    return () => {
      if (memoryKey !== undefined) remember(memoryKey, made.state);
      made.destroy();
    };
  }, [memoryKey]);

  useLayoutEffect(() => {
    view.current?.dispatch({
      effects: options.reconfigure([
        EditorView.contentAttributes.of({ "aria-label": label }),
        LANGUAGES[language],
        isWritable ? writing : EditorState.readOnly.of(true),
        complete && isWritable ? autocompletion({ override: [complete], icons: false }) : [],
        takesTab ? [tabKeys, EditorView.contentAttributes.of({ "aria-describedby": hintId })] : [],
      ]),
    });
  }, [memoryKey, label, language, isWritable, takesTab, complete, hintId]);

  useLayoutEffect(() => {
    if (view.current) follow(view.current, value);
  }, [memoryKey, value]);

  // By content, since a poll gives a new list each time, and marks that have moved with the text must stay put.
  const faultsJson = JSON.stringify(faults?.map(({ line, cause }) => ({ line, cause })) ?? []);
  useLayoutEffect(() => {
    view.current?.dispatch({ effects: showFaults.of(JSON.parse(faultsJson) as LineFault[]) });
  }, [memoryKey, faultsJson]);

  useLayoutEffect(() => {
    if (!view.current || !goToLine) return;
    const anchor = lineAt(view.current.state.doc, goToLine).from;
    view.current.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: "center" }),
    });
    view.current.focus();
  }, [memoryKey, goToLine]);

  return (
    <div className="editor" style={{ "--code-lines": minLines } as CSSProperties}>
      <div ref={parent} />
      {takesTab && (
        <span className="editor-hint" id={hintId}>
          Esc, then Tab, leaves the editor
        </span>
      )}
    </div>
  );
}

const basics: Extension = [
  history(),
  faultMarks,
  search({ top: true }),
  highlightSelectionMatches(),
  bracketMatching(),
  keymap.of([...closeBracketsKeymap, ...searchKeymap, ...historyKeymap, ...defaultKeymap]),
];

const writing: Extension = [
  highlightActiveLine(),
  highlightActiveLineGutter(),
  indentOnInput(),
  closeBrackets(),
  typingOver,
];

const TAB_LEAVES_MS = 5000;

/** Only scripts take Tab. Escape stops here, lest it close a dialog on someone who only wants to move on. */
const tabKeys = keymap.of([
  { key: "Tab", run: acceptCompletion },
  indentWithTab,
  {
    key: "Escape",
    run(view) {
      view.setTabFocusMode(TAB_LEAVES_MS);
      return true;
    },
  },
]);

/** Changes only what differs, so that the cursor keeps its place. Undo does not take it back. */
function follow(view: EditorView, value: string) {
  const [old, next] = [view.state.doc.toString(), value.replace(/\r\n?/g, "\n")];
  if (old === next) return;
  const changes = diff(old, next, { scanLimit: 500 }).map(({ fromA, toA, fromB, toB }) => ({
    from: fromA,
    to: toA,
    insert: next.slice(fromB, toB),
  }));
  view.dispatch({ changes, annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(false)] });
}

function remember(key: string, state: EditorState) {
  memories.delete(key);
  memories.set(key, state.toJSON(REMEMBERED));
  for (const oldest of [...memories.keys()].slice(0, -MAX_MEMORIES)) memories.delete(oldest);
}
