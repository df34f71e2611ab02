// Restoring and deleting a backup.

import { api, call, refuseField } from "../api/client";
import type { Backup } from "../api/schema";
import { FormDialog } from "../ui/Dialog";
import { Field, type ReadField } from "../ui/Form";
import { dateTime } from "../ui/format";

type Props = { backup: Backup; onClose: () => void };

export function RestoreBackup({ backup: { name, created }, onClose }: Props) {
  async function restore(value: ReadField) {
    if (value("word").trim().toLowerCase() !== "restore") {
      refuseField("word", "Type the word restore.");
    }
    await call(api.POST("/api/backups/{name}/restore", { params: { path: { name } } }));
  }
  const moment = dateTime(created ?? 0);
  return (
    <FormDialog title={`Go back to ${moment}?`} action="Restore" danger onSubmit={restore} onClose={onClose}>
      <ul className="backup-losses">
        <li>Every player is logged out, and every match that is being played ends.</li>
        <li>
          <strong>All that games have stored since then is lost</strong>, in every zone. Stores and persistent
          rooms become what they were.
        </li>
        <li>Admin accounts, the audit log, zone files and scripts stay as they are now.</li>
      </ul>
      <p className="muted">
        The server first takes a backup of what is stored now. Restore that one to get it back.
      </p>
      <Field label="Type restore to confirm" name="word" />
    </FormDialog>
  );
}

export function DeleteBackup({ backup: { name }, onClose }: Props) {
  const remove = () => call(api.DELETE("/api/backups/{name}", { params: { path: { name } } }));
  return (
    <FormDialog title="Delete this backup?" action="Delete backup" danger onSubmit={remove} onClose={onClose}>
      <p className="backup-name">{name} is deleted from the server for good.</p>
    </FormDialog>
  );
}
