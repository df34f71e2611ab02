// Stays in view while there are unsaved changes.

import type { ReactNode } from "react";
import "./zones.css";

interface Props {
  /** What saving would do, or what stands in its way. */
  children?: ReactNode;
  action: string;
  /** Without it the button does nothing. */
  onSave?: () => void;
  onDiscard: () => void;
}

export function SaveBar({ children, action, onSave, onDiscard }: Props) {
  return (
    <div className="zones-save card" role="region" aria-label="Unsaved changes">
      <div>
        <strong>Unsaved changes</strong>
        <p className="muted">{children}</p>
      </div>
      <div className="row">
        <button type="button" onClick={onDiscard}>
          Discard
        </button>
        <button type="button" className="primary" aria-disabled={!onSave} onClick={onSave}>
          {action}
        </button>
      </div>
    </div>
  );
}
