// The side panel's fields. Each changes the definition as it is typed in, for as long as its text is usable.

import { X } from "lucide-react";
import { type ComponentProps, useId, useState } from "react";

interface Labelled {
  label: string;
  hint?: string;
}

interface EntryProps extends Omit<ComponentProps<"input">, "value" | "onChange"> {
  value: string;
  /** Gets the text without the spaces around it. */
  onChange: (text: string) => void;
  /** Why a text cannot be used, if it cannot. */
  refuse?: (text: string) => string | false;
  /** What `value` will be once a text is taken. */
  spell?: (text: string) => string;
}

/** Shows what was typed for as long as the value is the one that came of it, so that an undo shows through. */
function useEntry({ value, onChange, refuse, spell = String, ...rest }: EntryProps) {
  const [typed, setTyped] = useState<{ text: string; value: string }>();
  const shown = typed?.value === value ? typed.text : value;
  const refusal = (shown !== value && refuse?.(shown.trim())) || undefined;
  const input: ComponentProps<"input"> = {
    autoCapitalize: "none",
    autoComplete: "off",
    spellCheck: false,
    ...rest,
    value: shown,
    "aria-invalid": refusal !== undefined,
    onChange({ target: { value: text } }) {
      const isUsable = !refuse?.(text.trim());
      setTyped({ text, value: isUsable ? spell(text.trim()) : value });
      if (isUsable) onChange(text.trim());
    },
    onBlur(event) {
      setTyped(undefined);
      rest.onBlur?.(event);
    },
  };
  return { input, refusal };
}

function Offers({ id, names }: { id: string; names: string[] }) {
  return (
    <datalist id={id}>
      {names.map((name) => (
        <option key={name} value={name} />
      ))}
    </datalist>
  );
}

export function Entry({ label, hint, offers, ...entry }: Labelled & EntryProps & { offers?: string[] }) {
  const [id, { input, refusal }] = [useId(), useEntry(entry)];
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input id={id} aria-describedby={`${id}-note`} list={offers && `${id}-offers`} {...input} />
      <small id={`${id}-note`} aria-live="polite">
        {refusal ?? hint}
      </small>
      {offers && <Offers id={`${id}-offers`} names={offers} />}
    </div>
  );
}

interface KeyProps<Value> extends Labelled {
  /** An empty field is an unset key. */
  value: Value | undefined;
  onChange: (value: Value | undefined) => void;
  placeholder?: string;
}

export function NameEntry({ value, onChange, ...entry }: KeyProps<string> & { offers?: string[] }) {
  return <Entry {...entry} value={value ?? ""} onChange={(text) => onChange(text || undefined)} />;
}

/** Its bounds are left to the server's check. */
export function NumberEntry({ value, onChange, whole, ...entry }: KeyProps<number> & { whole?: boolean }) {
  const isNumber = whole ? Number.isSafeInteger : Number.isFinite;
  return (
    <Entry
      {...entry}
      value={String(value ?? "")}
      spell={(text) => text && String(Number(text))}
      refuse={(text) =>
        !isNumber(Number(text)) && (whole ? "Type a whole number." : "Type a number, such as 2.5.")
      }
      onChange={(text) => onChange(text === "" ? undefined : Number(text))}
    />
  );
}

interface ListProps extends Labelled {
  /** What one of them is called. */
  each: string;
  value: string[];
  offers: string[];
  onChange: (names: string[]) => void;
}

/** A field for each name, and an empty one for the next. */
export function NameList({ label, hint, each, value: names, offers, onChange }: ListProps) {
  const id = useId();
  return (
    <fieldset className="field behaviour-names">
      <legend>{label}</legend>
      {[...names, ""].map((name, index) => (
        <div key={index}>
          <Listed
            aria-label={`${each} ${index + 1}`}
            placeholder={index === names.length ? "Add one" : undefined}
            list={id}
            value={name}
            onChange={(text) =>
              onChange(
                text === "" && index >= names.length - 1
                  ? names.slice(0, index)
                  : names.toSpliced(index, 1, text),
              )
            }
          />
          {index < names.length && (
            <button
              type="button"
              className="quiet icon"
              aria-label={`Remove ${name}`}
              onClick={({ currentTarget }) => {
                currentTarget.parentElement?.querySelector("input")?.focus();
                onChange(names.toSpliced(index, 1));
              }}
            >
              <X />
            </button>
          )}
        </div>
      ))}
      <small>{hint}</small>
      <Offers id={id} names={offers.filter((name) => !names.includes(name))} />
    </fieldset>
  );
}

function Listed(entry: EntryProps) {
  return <input {...useEntry(entry).input} />;
}

interface PickProps extends Labelled {
  value: string;
  names: string[];
  /** The words for no name, if that may be picked. */
  none?: string;
  onChange: (name: string) => void;
}

/** A value that is none of the names is shown too, so that a fault stays in sight until it is mended. */
export function Pick({ label, hint, value, names, none, onChange }: PickProps) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select
        id={id}
        aria-describedby={`${id}-note`}
        value={value}
        onChange={({ target }) => onChange(target.value)}
      >
        {[...new Set([...(none ? [""] : []), ...names, value])].map((name) => (
          <option key={name} value={name}>
            {name || none}
          </option>
        ))}
      </select>
      <small id={`${id}-note`}>{hint}</small>
    </div>
  );
}
