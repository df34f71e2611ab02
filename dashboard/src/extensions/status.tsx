// An extension's state and its faults, in words.

import { Lock } from "lucide-react";
import { Link } from "wouter";
import type { Check } from "../api/check";
import type { ExtensionLanguage, ExtensionStatus, ExtensionSummary, FileFault } from "../api/schema";
import { useSession } from "../api/session";
import { count, plural } from "../ui/format";
import { sourceLink } from "../ui/links";
import { Badge, type Tone } from "../ui/Status";

export const LANGUAGE_NAMES: Record<ExtensionLanguage, string> = { lua: "Lua", rhai: "Rhai" };

const STATUSES: Record<ExtensionStatus, [Tone, string]> = {
  loaded: ["good", "Loaded"],
  broken: ["error", "Broken"],
  never_loaded: ["error", "Never loaded"],
  deleted: ["plain", "Deleted"],
};

const SHOWN_FAULTS = 10;

export function StatusBadge({ status }: { status: ExtensionStatus }) {
  const [tone, label] = STATUSES[status];
  return <Badge tone={tone}>{label}</Badge>;
}

export function UnsavedBadge() {
  return <Badge tone="warn">Unsaved</Badge>;
}

export const zonesOf = ({ uses }: ExtensionSummary): string[] => [...new Set(uses.map(({ zone }) => zone))];

/** A path from the game folder, as it is within its extension. */
export const shortPath = (path: string): string => path.replace(/^extensions\/(?:[^/]+\/)?/, "");

/** With `plain`, the places are no links. */
export function Faults({ faults, plain }: { faults: FileFault[]; plain?: boolean }) {
  return (
    <ul className="ext-faults">
      {faults.slice(0, SHOWN_FAULTS).map(({ file, line, cause }, index) => (
        <li key={index}>
          {plain ? <span className="mono">{`${file}:${line}`}</span> : <Place file={file} line={line} />}{" "}
          {cause}
        </li>
      ))}
      {faults.length > SHOWN_FAULTS && <li>and {count(faults.length - SHOWN_FAULTS)} more</li>}
    </ul>
  );
}

export function Place({ file, line }: { file: string; line?: number }) {
  const [text, href] = [shortPath(file) + (line ? `:${line}` : ""), sourceLink(file, line)];
  return href ? (
    <Link className="mono" href={href}>
      {text}
    </Link>
  ) : (
    <span className="mono">{text}</span>
  );
}

/** Why scripts cannot be changed here. */
export function ReadOnlyNote() {
  const { script_editing } = useSession();
  return (
    <p className="muted">
      <Lock />{" "}
      {script_editing
        ? "Read-only: changing a script runs code on the server, so it is for owners."
        : "Read-only: this server's setting script_editing is off. Scripts are changed in the game folder."}
    </p>
  );
}

export function checkInWords({ found, isCurrent, error }: Check<{ faults: unknown[] }>): string {
  if (!found || !isCurrent) return error ? `Not checked: ${error.message}` : "Checking…";
  return found.faults.length === 0 ? "It would load" : plural(found.faults.length, "fault");
}
