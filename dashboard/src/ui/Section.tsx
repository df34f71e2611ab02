// A titled part of a page, and what it shows when it has nothing.

import { type ReactNode, useId } from "react";

interface SectionProps {
  title: string;
  /** Follows the title in a quieter colour. */
  note?: ReactNode;
  controls?: ReactNode;
  children: ReactNode;
}

export function Section({ title, note, controls, children }: SectionProps) {
  const id = useId();
  return (
    <section aria-labelledby={id}>
      <div className="section-head">
        <h2 id={id}>{title}</h2>
        <span className="muted">{note}</span>
        {controls && <div className="controls">{controls}</div>}
      </div>
      <div className="card">{children}</div>
    </section>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      <p className="muted">{children}</p>
    </div>
  );
}
