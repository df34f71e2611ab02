// A dialog that changes an extension's files. If the result would not load, it shows why and offers to go on.

import { type ReactNode, useState } from "react";
import { ApiError } from "../api/client";
import type { FileFault } from "../api/schema";
import { FormDialog } from "../ui/Dialog";
import type { ReadField } from "../ui/Form";
import { Faults } from "./status";

interface Props {
  title: string;
  action: string;
  danger?: boolean;
  onSubmit: (force: boolean, value: ReadField) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

export function SaveDialog({ onSubmit, children, ...dialog }: Props) {
  const [faults, setFaults] = useState<FileFault[]>([]);
  const submit = (value: ReadField) =>
    onSubmit(value("force") !== "", value).catch((error: unknown) => {
      const found = error instanceof ApiError ? error.faults : [];
      setFaults(found);
      throw found.length > 0
        ? new Error("Nothing was changed, because the extension would not load.")
        : error;
    });

  return (
    <FormDialog {...dialog} onSubmit={submit}>
      {children}
      {faults.length > 0 && (
        <>
          <Faults faults={faults} plain />
          <label className="ext-check">
            <input type="checkbox" name="force" /> Go on, even though it does not load
          </label>
        </>
      )}
    </FormDialog>
  );
}
