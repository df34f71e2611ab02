// Sends a backup to the server, which checks and lists it. Closing the dialog breaks that off.

import { useEffect, useRef, useState } from "react";
import { ApiError, refuseField } from "../api/client";
import type { ApiError as Refusal } from "../api/schema";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Form";
import { bytes } from "../ui/format";
import { toast } from "../ui/toast";

const UNREACHABLE = { code: "unreachable", message: "The upload broke off." };

/** Not `fetch`, which tells nothing of an upload's progress. */
function send(request: XMLHttpRequest, file: File, onProgress: (share: number) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    request.open("POST", "/api/backups/upload");
    request.setRequestHeader("content-type", "application/octet-stream");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = () =>
      request.status === 200
        ? resolve()
        : reject(new ApiError((request.response as Refusal | null) ?? UNREACHABLE));
    request.send(file);
  });
}

export function UploadDialog({ maxBytes, onClose }: { maxBytes: number; onClose: () => void }) {
  const [file, setFile] = useState<File>();
  const [share, setShare] = useState<number | null>(null);
  const request = useRef<XMLHttpRequest>(null);
  useEffect(() => () => request.current?.abort(), []);

  async function upload() {
    if (!file || file.size > maxBytes) {
      const message = `Copy a file of over ${bytes(maxBytes)} into “backups” in the data folder instead.`;
      refuseField("file", message);
    }
    request.current = new XMLHttpRequest();
    await send(request.current, file, setShare).finally(() => setShare(null));
    toast("The backup is whole, and in the list.");
  }
  const doing = share === 1 ? "Checking the file" : "Uploading";
  return (
    <FormDialog title="Upload a backup" action="Upload" onSubmit={upload} onClose={onClose}>
      <Field
        label="Backup file"
        name="file"
        type="file"
        className="backup-file"
        hint={`Up to ${bytes(maxBytes)}. It is checked and listed; nothing is restored yet.`}
        onChange={(event) => setFile(event.target.files?.[0])}
      />
      {share !== null && (
        <div className="backup-progress">
          <span role="status">{doing}…</span>
          <progress aria-label={doing} value={share < 1 ? share : undefined} />
        </div>
      )}
    </FormDialog>
  );
}
