// A password that is typed twice.

import { ApiError } from "../api/client";
import { Field } from "../ui/Form";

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
export function newPassword(value: (field: string) => string): string {
  if (value("repeated") !== value("password")) {
    throw new ApiError({ code: "bad_request", message: "The two passwords differ.", field: "repeated" });
  }
  return value("password");
}
