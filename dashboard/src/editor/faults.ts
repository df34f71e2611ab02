// Marks faulty lines and writes each cause below its line. The marks move with the text.

import { RangeSet, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, EditorView, gutterLineClass, GutterMarker, WidgetType } from "@codemirror/view";

export interface LineFault {
  line: number;
  cause: string;
}

class Cause extends WidgetType {
  constructor(readonly text: string) {
    super();
  }

  eq(other: Cause) {
    return other.text === this.text;
  }

  toDOM() {
    const row = document.createElement("div");
    row.className = "editor-fault";
    row.appendChild(document.createElement("span")).textContent = this.text;
    return row;
  }
}

class FaultyNumber extends GutterMarker {
  elementClass = "editor-faulty";
}

/** The nearest line that there is. */
export const lineAt = (doc: Text, line: number) =>
  doc.line(Math.min(Math.max(Math.trunc(line) || 1, 1), doc.lines));

function marksOf(doc: Text, faults: readonly LineFault[]) {
  const placed = faults.map(({ line, cause }) => ({ line: lineAt(doc, line), cause }));
  const text = placed.flatMap(({ line, cause }) => [
    Decoration.line({ class: "editor-faulty" }).range(line.from),
    Decoration.widget({ widget: new Cause(cause), block: true, side: 1 }).range(line.to),
  ]);
  const numbers = placed.map(({ line }) => new FaultyNumber().range(line.from));
  return { text: Decoration.set(text, true), numbers: RangeSet.of(numbers, true) };
}

export const showFaults = StateEffect.define<readonly LineFault[]>();

export const faultMarks = StateField.define({
  create: (state) => marksOf(state.doc, []),
  update(marks, { effects, changes, newDoc }) {
    for (const effect of effects) if (effect.is(showFaults)) return marksOf(newDoc, effect.value);
    return { text: marks.text.map(changes), numbers: marks.numbers.map(changes) };
  },
  provide: (field) => [
    EditorView.decorations.from(field, (marks) => marks.text),
    gutterLineClass.from(field, (marks) => marks.numbers),
  ],
});
