// The input that suits a field's kind.

import { CodeEditor } from "../editor/CodeEditor";
import { exact } from "../ui/format";
import type { SchemaField } from "./fields";
import { spell } from "./typed";

const LONG_TEXT_CHARS = 200;

export interface Offer {
  values: string[];
  /** What it means to choose none. */
  none: string;
}

interface Props {
  field: SchemaField;
  text: string;
  onChange: (text: string) => void;
  offer?: Offer;
  wiring: { id: string; disabled: boolean; "aria-invalid": boolean; "aria-describedby": string };
}

const word = (value: string) => (value === "true" ? "Yes" : value === "false" ? "No" : value);

export function Control({ field, text, onChange, offer, wiring }: Props) {
  const { kind, schema, label, unit } = field;
  const fallback = spell(field, schema.default);
  const bound = {
    ...wiring,
    value: text,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  const plain = {
    ...bound,
    placeholder: fallback,
    spellCheck: false,
    autoCapitalize: "none",
    autoComplete: "off",
  };

  if (offer || kind === "choice") {
    const values = offer?.values ?? (schema.enum ?? [true, false]).map((value) => spell(field, value));
    return (
      <select {...bound}>
        <option value="">{offer?.none ?? (fallback ? `Default (${fallback})` : "Automatic")}</option>
        {values.map((value) => (
          <option key={value} value={value}>
            {offer ? value : word(value)}
          </option>
        ))}
        {text !== "" && !values.includes(text) && <option value={text}>{text} (unknown)</option>}
      </select>
    );
  }
  switch (kind) {
    case "switch":
      return (
        <input
          {...wiring}
          type="checkbox"
          role="switch"
          className="schema-switch"
          checked={(text || fallback) === "true"}
          onChange={(event) => onChange(String(event.target.checked))}
        />
      );
    case "number": {
      const placeholder =
        typeof schema.default === "number" ? exact(schema.default) : (field.unset ?? "Automatic");
      return (
        <span className="schema-number">
          <input
            {...plain}
            placeholder={placeholder}
            inputMode={schema.type === "integer" ? "numeric" : "decimal"}
          />
          {unit && <span className="muted">{unit}</span>}
        </span>
      );
    }
    case "text":
      if ((schema.maxLength ?? 0) > LONG_TEXT_CHARS) return <textarea {...bound} rows={3} />;
      return (
        <input
          {...plain}
          placeholder={fallback || "None"}
          // "off" would not keep a browser from filling in the admin's own password.
          {...(schema.writeOnly ? { type: "password", autoComplete: "new-password" } : { type: "text" })}
        />
      );
    case "lines":
      if (field.options) return <Options {...{ field, text, onChange, wiring }} />;
      return (
        <textarea
          {...plain}
          rows={Math.max(3, fallback.split("\n").length)}
          placeholder={fallback || "One on each line"}
        />
      );
    default:
      return (
        <CodeEditor
          label={label}
          language="json"
          value={text}
          onChange={wiring.disabled ? undefined : onChange}
        />
      );
  }
}

/** A list of lines as a box to tick for each that it can have. One that the schema does not know can be unticked. */
function Options({ field: { label, options = [] }, text, onChange, wiring: { id, disabled } }: Props) {
  const chosen = text.split("\n").filter(Boolean);
  const toggle = (option: string, isOn: boolean) =>
    onChange((isOn ? [...chosen, option] : chosen.filter((other) => other !== option)).join("\n"));
  return (
    <fieldset className="schema-options" aria-label={label} tabIndex={-1} {...{ id, disabled }}>
      {[...new Set([...options, ...chosen])].map((option) => (
        <label key={option} className="mono">
          <input
            type="checkbox"
            checked={chosen.includes(option)}
            onChange={({ target }) => toggle(option, target.checked)}
          />
          {option}
        </label>
      ))}
    </fieldset>
  );
}
