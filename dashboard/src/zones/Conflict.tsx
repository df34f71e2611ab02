// Shows what has changed in a TOML file under someone's unsaved work, and lets them choose.

import type { ReactNode } from "react";
import { Diff } from "../editor/Diff";
import { Notice } from "../ui/Status";

interface Props {
  /** The file as it was when the work began, and as it is now. */
  before: string;
  theirs: string;
  /** What keeping the changes means. */
  children: ReactNode;
  onKeep: () => void;
  onDiscard: () => void;
}

export function Conflict({ before, theirs, children, onKeep, onDiscard }: Props) {
  const choices = (
    <>
      <button type="button" onClick={onDiscard}>
        Take their version
      </button>
      <button type="button" onClick={onKeep}>
        Keep my changes
      </button>
    </>
  );
  return (
    <section className="stack" aria-label="Conflict">
      <Notice tone="warn" action={choices}>
        <strong>The file has changed since you began, as shown below.</strong> {children}
      </Notice>
      <Diff label="Their changes" language="toml" before={before} after={theirs} />
    </section>
  );
}
