// The fields of one table of a TOML file, made from its JSON Schema. Whoever shows it does the saving.

import { RotateCcw } from "lucide-react";
import { Fragment, type ReactNode, useId } from "react";
import { exact } from "../ui/format";
import { Badge } from "../ui/Status";
import { child } from "../value/json";
import { Control, type Offer } from "./Control";
import type { SchemaField } from "./fields";
import "./schema.css";
import { Ticks } from "./Ticks";
import { read, spell, type Typed } from "./typed";

interface Props {
  fields: SchemaField[];
  /** The table as the file has it. */
  written: unknown;
  typed: Typed;
  onChange: (typed: Typed) => void;
  /** What the server has found, by key. The form finds what it can by itself. */
  errors?: Record<string, string>;
  /** By key: values to choose from, in place of typing. */
  offers?: Record<string, Offer>;
  disabled?: (key: string) => boolean;
  /** Beside a field's label. */
  badge?: (key: string) => ReactNode;
  /** Below a field's input. */
  note?: (key: string) => ReactNode;
}

export function SchemaForm(props: Props) {
  return (
    <div className="schema-form">
      {props.fields.map((field, at) => (
        <Fragment key={field.key}>
          {field.group !== props.fields[at - 1]?.group && <h2 className="schema-group">{field.group}</h2>}
          <Row field={field} {...props} />
        </Fragment>
      ))}
    </div>
  );
}

function Row({
  field,
  written,
  typed,
  onChange,
  errors,
  offers,
  disabled,
  badge,
  note,
}: Props & { field: SchemaField }) {
  const id = useId();
  const { key, kind, label, schema } = field;
  const saved = spell(field, child(written, key));
  const text = typed[key] ?? saved;
  const error = (key in typed ? read(field, text).error : undefined) ?? errors?.[key];
  const isDisabled = disabled?.(key) ?? false;
  const isCode = ["json", "table", "tables"].includes(kind);

  function change(next: string) {
    const others = Object.fromEntries(Object.entries(typed).filter(([other]) => other !== key));
    // Switching off and on again is no change, even where the file says nothing.
    const isAsSaved =
      next === saved || (kind === "switch" && !saved && next === spell(field, schema.default));
    onChange(isAsSaved ? others : { ...others, [key]: next });
  }
  function reset() {
    change("");
    document.getElementById(id)?.focus();
  }

  const range = schema.maximum !== undefined && `${exact(schema.minimum ?? 0)} to ${exact(schema.maximum)}`;
  const hint = isCode ? 'As JSON, such as { "speed": 5 }' : kind === "number" && range;
  const wiring = {
    id,
    disabled: isDisabled,
    "aria-invalid": !!error,
    "aria-describedby": `${id}-help ${id}-hint`,
  };
  return (
    <div className="schema-row" data-changed={key in typed || undefined}>
      <div>
        <div className="row">
          <label htmlFor={isCode || field.options ? undefined : id}>{label}</label>
          <span className="mono muted">{key}</span>
          {badge?.(key)}
        </div>
        <p id={`${id}-help`} className="muted">
          <Ticks text={schema.description ?? ""} />
        </p>
      </div>
      <div className="schema-input">
        <div>
          <Control field={field} text={text} onChange={change} offer={offers?.[key]} wiring={wiring} />
        </div>
        <div className="schema-default">
          {text === "" && <Badge>Default</Badge>}
          {text !== "" && !isDisabled && (
            <button
              type="button"
              className="quiet small"
              aria-label={`Reset ${key}`}
              title="Back to the default"
              onClick={reset}
            >
              <RotateCcw /> Reset
            </button>
          )}
        </div>
        <small id={`${id}-hint`} className={error ? "error-text" : "muted"} aria-live="polite">
          {error ? <Ticks text={error} /> : (note?.(key) ?? hint)}
        </small>
      </div>
    </div>
  );
}
