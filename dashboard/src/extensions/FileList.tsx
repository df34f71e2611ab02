// An extension's files, each with a mark if it is unsaved or at fault.

import { CircleAlert, File, FileCode, Plus, Upload } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { ExtensionDetail, FileFault } from "../api/schema";
import { useCan } from "../api/session";
import { extensionLink } from "../ui/links";
import { withParams } from "../ui/useParams";
import type { FileDraft } from "./drafts";
import { AddFile } from "./fileDialogs";
import { shortPath } from "./status";

interface Props {
  extension: ExtensionDetail;
  drafts: FileDraft[];
  faults: FileFault[];
  current: string | undefined;
  onUpload: () => void;
}

export function FileList({ extension, drafts, faults, current, onUpload }: Props) {
  const [isAdding, setAdding] = useState(false);
  const mainFirst = extension.files.toSorted((a, b) => Number(b.is_main) - Number(a.is_main));
  const paths = [...new Set([...mainFirst, ...drafts].map(({ path }) => path))];

  return (
    <nav className="ext-files" aria-label="Files">
      <div className="ext-bar">
        <h2>Files</h2>
        {useCan("code") && (
          <>
            <button
              className="quiet icon small"
              aria-label="Upload files"
              title="Upload files"
              onClick={onUpload}
            >
              <Upload />
            </button>
            <button
              className="quiet icon small"
              aria-label="New file"
              title="New file"
              onClick={() => setAdding(true)}
            >
              <Plus />
            </button>
          </>
        )}
      </div>
      <ul className="ext-choices">
        {paths.map((path) => (
          <li key={path}>
            <Link
              href={withParams(extensionLink(extension.name), { file: path })}
              aria-current={path === current ? "page" : undefined}
            >
              {/\.(luau?|rhai)$/.test(path) ? <FileCode /> : <File />}
              <span className="ext-grow">{shortPath(path)}</span>
              {faults.some(({ file }) => file === path) && (
                <CircleAlert className="error-text" role="img" aria-label="has a fault" />
              )}
              {drafts.some((draft) => draft.path === path) && (
                <span className="ext-dot" role="img" aria-label="unsaved" title="Unsaved" />
              )}
            </Link>
          </li>
        ))}
      </ul>
      {isAdding && <AddFile extension={extension} onClose={() => setAdding(false)} />}
    </nav>
  );
}
