// How far the backup or the restore has come, or how the last one went.

import type { BackupJob, BackupStage } from "../api/schema";
import { bytes, plural } from "../ui/format";
import { Notice } from "../ui/Status";

const STAGES: Record<BackupStage, string> = {
  preparing: "Preparing",
  writing: "Backing up what is stored now",
  copying: "Copying the file",
  checking: "Checking the file",
  stopping_zones: "Ending rooms and logins",
  loading: "Loading the backup",
  starting_zones: "Starting the zones",
};

export function JobNotice({ job: { kind, name, is_running, progress, error } }: { job: BackupJob }) {
  if (error) return <Notice tone="error">{error}</Notice>;
  if (!is_running) {
    return (
      <Notice tone="good">
        <span role="status">{kind === "backup" ? `Wrote ${name}.` : `Restored ${name}.`}</span>
      </Notice>
    );
  }
  const { stage, items, total_bytes } = progress;
  return (
    <Notice tone="info">
      <div className="backup-progress">
        <span role="status">
          {kind === "restore" && <strong>Restoring {name}. </strong>}
          {STAGES[stage]}…
        </span>
        <progress aria-label={STAGES[stage]} value={total_bytes ? progress.bytes / total_bytes : undefined} />
        <small>
          {plural(items, "item")}, {bytes(progress.bytes)}
        </small>
      </div>
    </Notice>
  );
}
