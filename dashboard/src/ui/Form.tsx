// A form that shows a refusal beside the field that it names, and any other above the buttons.

import { useMutation } from "@tanstack/react-query";
import {
  type ComponentProps,
  createContext,
  type ReactNode,
  use,
  useEffect,
  useId,
  useRef,
  useState,
} from "react";
import { ApiError } from "../api/client";
import { Notice } from "./Status";

const FieldFault = createContext<ApiError | null>(null);

/** Reads a field of a submitted form by its name. One that is absent, or not ticked, is "". */
export type ReadField = (name: string) => string;

export interface FormProps {
  /** The button's text. */
  action: string;
  danger?: boolean;
  /** What this throws is shown. */
  onSubmit: (value: ReadField) => Promise<unknown>;
  /** Runs once the page shows the change. */
  onDone?: () => void;
  onCancel?: () => void;
  children?: ReactNode;
}

export function Form({ action, danger, onSubmit, onDone, onCancel, children }: FormProps) {
  const form = useRef<HTMLFormElement>(null);
  const [fieldFault, setFieldFault] = useState<ApiError | null>(null);
  const { mutate, error, isPending } = useMutation({
    mutationFn: (data: FormData) => onSubmit((field) => (data.get(field) as string | null) ?? ""),
    onSuccess: () => onDone?.(),
    onSettled: (_, error) => {
      const isOfField = error instanceof ApiError && form.current?.elements.namedItem(error.field ?? "");
      setFieldFault(isOfField ? error : null);
    },
  });

  return (
    <form
      ref={form}
      className="form"
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        if (!isPending) mutate(new FormData(event.currentTarget));
      }}
    >
      <FieldFault value={fieldFault}>{children}</FieldFault>
      {error && error !== fieldFault && <Notice tone="error">{error.message}</Notice>}
      <div className="form-buttons">
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
        <button className={danger ? "primary danger" : "primary"} aria-disabled={isPending}>
          {action}
        </button>
      </div>
    </form>
  );
}

interface Labelled {
  label: string;
  name: string;
  hint?: ReactNode;
}

type Wiring = { id: string; name: string; "aria-invalid": boolean; "aria-describedby": string };

function Frame({ label, name, hint, children }: Labelled & { children: (wiring: Wiring) => ReactNode }) {
  const id = useId();
  const formFault = use(FieldFault);
  const fault = formFault?.field === name ? formFault : null;
  useEffect(() => {
    if (fault) document.getElementById(id)?.focus();
  }, [fault, id]);

  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, name, "aria-invalid": fault !== null, "aria-describedby": `${id}-note` })}
      <small id={`${id}-note`} aria-live="polite">
        {fault?.message ?? hint}
      </small>
    </div>
  );
}

/** Required, unless it says `required={false}`. */
export function Field({ label, name, hint, ...input }: ComponentProps<"input"> & Labelled) {
  return (
    <Frame {...{ label, name, hint }}>
      {(wiring) => (
        <input required autoCapitalize="none" autoComplete="off" spellCheck={false} {...wiring} {...input} />
      )}
    </Frame>
  );
}

export function TextField({ label, name, hint, ...area }: ComponentProps<"textarea"> & Labelled) {
  return (
    <Frame {...{ label, name, hint }}>
      {(wiring) => <textarea required rows={3} {...wiring} {...area} />}
    </Frame>
  );
}

export function SelectField({ label, name, hint, ...select }: ComponentProps<"select"> & Labelled) {
  return <Frame {...{ label, name, hint }}>{(wiring) => <select {...wiring} {...select} />}</Frame>;
}

interface ChoicesProps<Value> {
  label: string;
  name: string;
  choices: { value: Value; label: string; hint?: ReactNode }[];
  defaultValue: Value;
  onChange?: (value: Value) => void;
}

/** One of a few, each with a line on what it means. */
export function Choices<Value extends string>({
  label,
  name,
  choices,
  defaultValue,
  onChange,
}: ChoicesProps<Value>) {
  const fault = use(FieldFault);
  return (
    <fieldset className="field choices">
      <legend>{label}</legend>
      {choices.map(({ value, label, hint }) => (
        <label key={value}>
          <input
            type="radio"
            {...{ name, value }}
            defaultChecked={value === defaultValue}
            onChange={() => onChange?.(value)}
          />
          <strong>{label}</strong>
          <span className="muted">{hint}</span>
        </label>
      ))}
      <small className="error-text" aria-live="polite">
        {fault?.field === name && fault.message}
      </small>
    </fieldset>
  );
}
