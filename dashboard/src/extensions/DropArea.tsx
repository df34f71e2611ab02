// Lets files and folders be dropped anywhere on a page.

import { Upload } from "lucide-react";
import { type DragEvent, type ReactNode, useState } from "react";
import { toast } from "../ui/toast";
import { fromDrop, type Picked } from "./picking";

interface Props {
  /** Shown while files are held over the page. */
  label: string;
  /** Without it, nothing can be dropped. */
  onDrop?: (picked: Picked) => void;
  children: ReactNode;
}

export function DropArea({ label, onDrop, children }: Props) {
  const [isOver, setOver] = useState(false);

  /** Files are caught on the way down, before the editor would paste their text. */
  function takes(event: DragEvent): boolean {
    if (!onDrop || !event.dataTransfer.types.includes("Files")) return false;
    event.preventDefault();
    event.stopPropagation();
    return true;
  }

  return (
    <div
      className="ext-drop-area"
      onDragOverCapture={(event) => setOver(takes(event))}
      onDragLeave={(event) =>
        setOver(isOver && event.currentTarget.contains(event.relatedTarget as Node | null))
      }
      onDropCapture={(event) => {
        setOver(false);
        if (takes(event))
          fromDrop(event.dataTransfer).then(onDrop, () =>
            toast("The browser cannot read what was dropped.", "error"),
          );
      }}
    >
      {children}
      {isOver && (
        <div className="ext-drop-hint">
          <Upload /> {label}
        </div>
      )}
    </div>
  );
}
