// A stored value as JSON text that is being written.

import { ApiError } from "../api/client";
import { CodeEditor } from "../editor/CodeEditor";

interface Props {
  text: string;
  onChange: (text: string) => void;
  /** Of the last attempt to save. */
  error: Error | null;
  onSubmit: () => void;
  takesFocus?: boolean;
}

export function ValueField({ text, onChange, error, onSubmit, takesFocus }: Props) {
  return (
    <div className="field">
      <CodeEditor
        label="Value"
        language="json"
        value={text}
        minLines={10}
        goToLine={takesFocus ? 1 : undefined}
        faults={error instanceof ApiError ? error.faults : []}
        {...{ onChange, onSubmit }}
      />
      <small>
        JSON. <code>1.0</code> is a float and <code>1</code> an integer. Bytes are{" "}
        <code>{'{"$bytes": "BASE64"}'}</code>.
      </small>
    </div>
  );
}

/** Words a fault in the text by its line. */
export function explain(error: Error): string {
  const fault = error instanceof ApiError ? error.faults[0] : undefined;
  return fault ? `Line ${fault.line}: ${fault.cause}.` : error.message;
}
