// The files that do not load right now.

import type { Problem } from "../api/types";
import { counted } from "./cells";

export function Problems({ problems }: { problems: Problem[] }) {
  if (problems.length === 0) return null;
  return (
    <section className="notice error problems" aria-label="Problems">
      <h2 aria-live="polite">{counted(problems.length, "problem")} in the game folder</h2>
      <p>
        Where a file loaded before, its last good version keeps running. Save a fix and this clears itself.
      </p>
      <ul tabIndex={0}>
        {problems.map(({ file, line, cause }, index) => (
          <li key={index}>
            <code>
              {file}:{line}
            </code>
            <span>{cause}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
