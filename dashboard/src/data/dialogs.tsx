// Asks before anything is deleted.

import { useState } from "react";
import { api, call, hasCode, refuseField } from "../api/client";
import { FormDialog } from "../ui/Dialog";
import { Field, type ReadField } from "../ui/Form";
import { plural } from "../ui/format";
import { toast } from "../ui/toast";
import { type Place, spellName } from "./links";

const NO_ANSWER =
  "There is no answer yet. Millions of entries take minutes, and the server goes on deleting if you close this.";

interface Props {
  place: Place;
  onClose: () => void;
  onDeleted?: () => void;
}

export function DeleteCollection({ place: { zone, collection }, onClose, onDeleted }: Props) {
  const [isRunning, setRunning] = useState(false);
  const word = /^[\w.-]{1,40}$/.test(collection) ? collection : "delete";

  async function submit(value: ReadField) {
    if (value("confirmation").trim() !== word) {
      refuseField("confirmation", `That is not “${word}”.`);
    }
    setRunning(true);
    const request = api.DELETE("/api/data/{zone}/collection", {
      params: { path: { zone }, query: { collection } },
    });
    const { deleted, held } = await call(request)
      .catch((error: Error) => {
        throw hasCode(error, "unreachable") ? new Error(NO_ANSWER) : error;
      })
      .finally(() => setRunning(false));
    const rest = held > 0 ? ` Left ${held} that scripts were using.` : "";
    toast(`Deleted ${plural(deleted, "entry", "entries")}.${rest}`, held > 0 ? "warn" : "good");
    onDeleted?.();
  }

  return (
    <FormDialog
      title={`Delete the collection ${spellName(collection)}?`}
      action={isRunning ? "Deleting…" : "Delete collection"}
      danger
      onSubmit={submit}
      onClose={onClose}
    >
      <p>
        Every entry in it is deleted for good. The scripts of {zone} keep running, and may store new ones.
      </p>
      <Field label={`Type “${word}” to confirm`} name="confirmation" />
    </FormDialog>
  );
}

export function DeleteEntry({
  place,
  name,
  revision,
  onClose,
  onDeleted,
}: Props & { name: string; revision: string }) {
  async function submit() {
    const query = { collection: place.collection, key: name, revision };
    await call(api.DELETE("/api/data/{zone}/entry", { params: { path: { zone: place.zone }, query } }));
    toast("Deleted the entry.");
    onDeleted?.();
  }

  return (
    <FormDialog
      title={`Delete ${spellName(name)}?`}
      action="Delete entry"
      danger
      onSubmit={submit}
      onClose={onClose}
    >
      <p>The entry is deleted for good, unless a script changes it before you confirm.</p>
    </FormDialog>
  );
}
