// The files that differ between two versions of an extension.

import { useState } from "react";
import { $api } from "../api/client";
import type { FileDifference } from "../api/schema";
import { Diff } from "../editor/Diff";
import { languageOf } from "../editor/languages";
import { bytes } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Empty } from "../ui/Page";
import { Badge } from "../ui/Status";
import { shortPath } from "./status";

/** Each open file is an editor, so the rest wait to be asked for. */
const OPEN_FILES = 8;

export function Differences({ name, from, to }: { name: string; from?: string; to: string }) {
  const params = { path: { name }, query: { from, to } };
  const query = $api.useQuery(
    "get",
    "/api/extensions/{name}/difference",
    { params },
    { refetchInterval: false, staleTime: Infinity },
  );
  return (
    <Loaded query={query}>
      {(files) =>
        files.length === 0 ? (
          <Empty title="The two have the same files" />
        ) : (
          <div className="ext-differences">
            {files.map((file, index) => (
              <OneFile key={(file.after ?? file.before)?.path} file={file} startsOpen={index < OPEN_FILES} />
            ))}
          </div>
        )
      }
    </Loaded>
  );
}

function OneFile({ file: { before, after }, startsOpen }: { file: FileDifference; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  const path = (after ?? before)?.path ?? "";
  const [old, next] = [before ? before.text : "", after ? after.text : ""];
  const sizes = [before, after].flatMap((side) => (side ? bytes(side.bytes) : []));

  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span className="mono">{shortPath(path)}</span> {!before && <Badge tone="good">Added</Badge>}
        {!after && <Badge tone="error">Removed</Badge>}
        {before && before.path !== path && <Badge>Was {shortPath(before.path)}</Badge>}
      </summary>
      {old === null || next === null ? (
        <p className="muted">Not text, or too long to show: {sizes.join(", then ")}.</p>
      ) : old === next ? (
        <p className="muted">No line differs.</p>
      ) : (
        isOpen && (
          <Diff
            before={old}
            after={next}
            language={languageOf(path)}
            label={`Changes in ${shortPath(path)}`}
          />
        )
      )}
    </details>
  );
}
