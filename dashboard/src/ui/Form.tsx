// A form that shows a refusal beside the field that it names, and any other above the button.

import { useMutation } from "@tanstack/react-query";
import { type ComponentProps, createContext, type ReactNode, use, useEffect, useId, useRef } from "react";
import { ApiError } from "../api/client";

const FieldFault = createContext<ApiError | null>(null);

interface FormProps {
  /** The button's text. */
  action: string;
  onSubmit: (value: (field: string) => string) => Promise<void>;
  children: ReactNode;
}

export function Form({ action, onSubmit, children }: FormProps) {
  const { mutate, error, isPending } = useMutation({
    mutationFn: (data: FormData) => onSubmit((field) => data.get(field) as string),
  });
  const fieldFault = error instanceof ApiError && error.field ? error : null;

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (!isPending) mutate(new FormData(event.currentTarget));
      }}
    >
      <FieldFault value={fieldFault}>{children}</FieldFault>
      {error && !fieldFault && (
        <p className="notice error" role="alert">
          {error.message}
        </p>
      )}
      <button className="primary" aria-disabled={isPending}>
        {action}
      </button>
    </form>
  );
}

type FieldProps = ComponentProps<"input"> & { label: string; name: string; hint?: string };

export function Field({ label, hint, ...input }: FieldProps) {
  const id = useId();
  const element = useRef<HTMLInputElement>(null);
  const formFault = use(FieldFault);
  const fault = formFault?.field === input.name ? formFault : null;
  useEffect(() => {
    if (fault) element.current?.focus();
  }, [fault]);

  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input
        id={id}
        ref={element}
        required
        autoCapitalize="none"
        spellCheck={false}
        aria-invalid={fault !== null}
        aria-describedby={`${id}-note`}
        {...input}
      />
      <small id={`${id}-note`} aria-live="polite">
        {fault?.message ?? hint}
      </small>
    </div>
  );
}
