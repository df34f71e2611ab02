// A password that is typed twice.

import { refuseField } from "../api/client";
import { Field, type ReadField } from "../ui/Form";

interface Props {
  label: string;
  hint?: string;
  autoFocus?: boolean;
}

export function NewPassword({ label, hint = "At least 8 characters.", autoFocus }: Props) {
  const kind = { type: "password", autoComplete: "new-password" };
  return (
    <>
      <Field {...{ label, hint, autoFocus }} name="password" {...kind} />
      <Field label="Repeat password" name="repeated" {...kind} />
    </>
  );
}

/** Reads those fields from their form. */
export function newPassword(value: ReadField): string {
  if (value("repeated") !== value("password")) {
    refuseField("repeated", "The two passwords differ.");
  }
  return value("password");
}
