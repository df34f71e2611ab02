// The difference between two texts, in one column, with long unchanged stretches folded.

import { unifiedMergeView } from "@codemirror/merge";
import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { useLayoutEffect, useRef } from "react";

import { type Language, LANGUAGES } from "./languages";
import { look } from "./look";

interface Props {
  before: string;
  after: string;
  language: Language;
  /** The accessible name. */
  label?: string;
}

export function Diff({ before, after, language, label = "Changes" }: Props) {
  const parent = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const view = new EditorView({
      parent: parent.current ?? undefined,
      doc: after,
      extensions: [
        look(),
        LANGUAGES[language],
        EditorState.readOnly.of(true),
        EditorView.contentAttributes.of({ "aria-label": label }),
        EditorView.lineWrapping,
        unifiedMergeView({
          original: before,
          mergeControls: false,
          collapseUnchanged: { margin: 3, minSize: 6 },
          diffConfig: { scanLimit: 20_000, timeout: 300 },
        }),
      ],
    });
    return () => view.destroy();
  }, [before, after, language, label]);

  return (
    <div className="editor">
      <div ref={parent} />
    </div>
  );
}
