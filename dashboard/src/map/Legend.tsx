// The kinds of entity on the map. Each can be taken off it.

import type { EntityKind } from "../api/schema";
import { count } from "../ui/format";
import type { Look } from "./looks";

interface Props {
  kinds: EntityKind[];
  looks: Map<string, Look>;
  hidden: string[];
  onHidden: (hidden: string[]) => void;
}

export function Legend({ kinds, looks, hidden, onHidden }: Props) {
  const counts = new Map(kinds.map(({ kind, count }) => [kind, count]));
  return (
    <div className="map-legend" role="group" aria-label="Kinds">
      {[...looks].map(([kind, { colour, shape }]) => (
        <label key={kind}>
          <input
            type="checkbox"
            checked={!hidden.includes(kind)}
            onChange={({ target }) =>
              onHidden(target.checked ? hidden.filter((other) => other !== kind) : [...hidden, kind])
            }
          />
          <svg viewBox="-1.3 -1.3 2.6 2.6" aria-hidden style={{ fill: `var(${colour})` }}>
            <path d={shape} />
          </svg>
          <bdi>{kind}</bdi> <span className="muted">{count(counts.get(kind) ?? 0)}</span>
        </label>
      ))}
    </div>
  );
}
