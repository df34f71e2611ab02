// The last step of a change: what it will do to the players, and to the file.

import { useIsMutating } from "@tanstack/react-query";
import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ZoneDocument, ZoneEffect } from "../api/schema";
import { Diff } from "../editor/Diff";
import { Ticks } from "../schema/Ticks";
import { FormDialog } from "../ui/Dialog";
import { Loading } from "../ui/Loaded";
import { Notice } from "../ui/Status";
import { toast } from "../ui/toast";
import { type Change, commit, usePreview } from "./document";
import { Faults } from "./Faults";

const MAX_EFFECTS = 12;
const ICONS = { note: Info, warning: TriangleAlert, danger: CircleAlert };
export const NO_EFFECT = "Nobody who is online is affected.";

function Impact({ impact }: { impact: ZoneEffect[] }) {
  const effects = impact.length > 0 ? impact : [{ severity: "note" as const, text: NO_EFFECT }];
  return (
    <ul className="zones-impact" aria-label="What this will do">
      {effects.slice(0, MAX_EFFECTS).map(({ severity, text }) => {
        const Icon = ICONS[severity];
        return (
          <li key={text} className={`zones-${severity}`}>
            <Icon role="img" aria-label={severity} />
            <span>
              <Ticks text={text} />
            </span>
          </li>
        );
      })}
      {effects.length > MAX_EFFECTS && <li className="muted">And {effects.length - MAX_EFFECTS} more.</li>}
    </ul>
  );
}

interface Props {
  zone: ZoneDocument;
  change: Change;
  title: string;
  action: string;
  /** The toast. */
  done: string;
  danger?: boolean;
  onSaved?: () => void;
  onClose: () => void;
  children?: ReactNode;
}

export function Review({ title, action, done, danger, onSaved, onClose, children, ...props }: Props) {
  // It is the file as it was when this opened that is changed, or none.
  const [{ zone, change }] = useState(props);
  const { preview, error } = usePreview(zone.name, zone.revision, change);
  const isSaving = useIsMutating() > 0;

  async function save() {
    await commit(zone.name, zone.revision, change);
    onSaved?.();
    toast(done);
  }

  return (
    <FormDialog
      {...{ title, action, onClose }}
      wide={!("delete" in change)}
      danger={danger || preview?.impact[0]?.severity === "danger"}
      onSubmit={save}
    >
      {children}
      {error && !isSaving && <Notice tone="warn">{error.message}</Notice>}
      {!preview && !error && <Loading />}
      {preview && <Faults title="This cannot be saved." faults={preview.faults} />}
      {preview?.faults.length === 0 && <Impact impact={preview.impact} />}
      {typeof preview?.toml === "string" && (
        <div className="zones-diff">
          <Diff language="toml" before={zone.toml ?? ""} after={preview.toml} />
        </div>
      )}
    </FormDialog>
  );
}
