// Small ways to state something: a badge, a notice, a figure and a list of facts.

import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

export type Tone = "plain" | "good" | "info" | "warn" | "error";

const ICONS = { plain: Info, info: Info, good: CircleCheck, warn: TriangleAlert, error: CircleAlert };

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function Notice({
  tone = "plain",
  action,
  children,
}: {
  tone?: Tone;
  action?: ReactNode;
  children: ReactNode;
}) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "error" ? "alert" : undefined}>
      <Icon />
      <div className="notice-text">{children}</div>
      {action && <div className="row">{action}</div>}
    </div>
  );
}

export function Stats({ stats }: { stats: { label: string; value: ReactNode; note?: ReactNode }[] }) {
  return (
    <dl className="stats card">
      {stats.map(({ label, value, note }) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>
            {value} {note && <small className="muted">{note}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** A fact whose value is `undefined` is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  const known = Object.entries(facts).filter(([, value]) => value !== undefined);
  return (
    <dl className="facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
