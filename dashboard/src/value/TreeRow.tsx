// One line of a value's tree: a key with its value, or the pager of a long branch.

import { Pencil, Trash2, type LucideIcon } from "lucide-react";
import { useEffect, useRef, type CSSProperties, type MouseEvent } from "react";

import { isBytes, isObject, pathText } from "./json";
import { PAGE_ROWS, SHORT_BYTES, SHORT_TEXT, sizeOf, type PagerRow, type Row, type ValueRow } from "./rows";
import { byteCount, counted, hex, keyText, preview, quoted } from "./spell";

const MARK_MS = 700;
const LONG_TEXT = 100_000;
const LONG_BYTES = 4096;

function itemProps(row: Row, current: boolean) {
  return {
    role: "treeitem",
    "aria-level": row.depth + 1,
    "data-row": row.id,
    tabIndex: current ? 0 : -1,
    style: { "--depth": row.depth } as CSSProperties,
  };
}

export interface Cut {
  /** Such as "100 of 5,000 items". */
  note: string;
  onOpen?: () => void;
}

interface ValueLineProps {
  row: ValueRow;
  /** Whether Tab stops here. */
  current: boolean;
  /** When the tree's value last changed, by `performance.now()`. */
  changedAt: number;
  cut?: Cut;
  number?: number;
  onToggle: () => void;
  onEdit?: () => void;
  onDelete?: () => void;
}

export function ValueLine({
  row,
  current,
  changedAt,
  cut,
  number,
  onToggle,
  onEdit,
  onDelete,
}: ValueLineProps) {
  const line = useRef<HTMLDivElement>(null);
  const unmark = useRef<ReturnType<typeof setTimeout>>(undefined);
  // Not an animation, which in a ticking room would never stop painting.
  useEffect(() => {
    if (!row.changed || performance.now() - changedAt > MARK_MS) return;
    line.current?.toggleAttribute("data-changed", true);
    clearTimeout(unmark.current);
    unmark.current = setTimeout(() => line.current?.toggleAttribute("data-changed", false), MARK_MS);
  }, [row.changed, changedAt]);

  // A click that ends a selection is not a wish to fold.
  const toggle = () => row.open !== undefined && getSelection()?.isCollapsed !== false && onToggle();
  const key = row.path.at(-1);
  return (
    <div
      {...itemProps(row, current)}
      ref={line}
      className="value-row"
      aria-expanded={row.open}
      aria-posinset={row.position}
      aria-setsize={row.siblings}
      onClick={toggle}
    >
      <span className="value-text">
        {key !== undefined && (
          <span className={typeof key === "number" ? "value-index" : "value-key"}>
            <bdi>{typeof key === "number" ? (number ?? key) : keyText(key)}</bdi>:{" "}
          </span>
        )}
        <Spelled value={row.value} open={row.open === true} note={cut?.note} />
      </span>
      {cut?.onOpen && (
        <Action label="More" of={`of ${pathText(row.path)}`} tabStop={current} onClick={cut.onOpen} />
      )}
      {onEdit && <Action label="Edit" icon={Pencil} of={pathText(row.path)} onClick={onEdit} />}
      {onDelete && <Action label="Delete" icon={Trash2} of={pathText(row.path)} onClick={onDelete} />}
    </div>
  );
}

function Spelled({ value, open, note }: { value: unknown; open: boolean; note?: string }) {
  if (typeof value === "string") {
    return (
      <>
        <bdi className="value-string">{quoted(value, open ? LONG_TEXT : SHORT_TEXT)}</bdi>
        {(value.length > SHORT_TEXT || note) && (
          <span className="value-note"> {note ?? counted(value.length, "character")}</span>
        )}
      </>
    );
  }
  if (isBytes(value)) {
    return (
      <>
        <span className="value-note">{note ?? counted(byteCount(value.$bytes), "byte")} </span>
        <span className="value-number">{hex(value.$bytes, open ? LONG_BYTES : SHORT_BYTES)}</span>
      </>
    );
  }
  if (!Array.isArray(value) && !isObject(value)) {
    return (
      <span className={typeof value === "number" ? "value-number" : "value-word"}>{preview(value)}</span>
    );
  }
  const size = sizeOf(value);
  return (
    <>
      {(size > 0 || note) && (
        <span className="value-note">{note ?? counted(size, Array.isArray(value) ? "item" : "key")} </span>
      )}
      {!open && <bdi className="value-preview">{size === 0 && note ? "…" : preview(value)}</bdi>}
    </>
  );
}

interface ActionProps {
  label: string;
  /** Shown in place of the label. */
  icon?: LucideIcon;
  of?: string;
  disabled?: boolean;
  /** For an action that has no key on its row. */
  tabStop?: boolean;
  onClick: () => void;
}

function Action(props: ActionProps) {
  const click = (event: MouseEvent) => {
    event.stopPropagation();
    props.onClick();
  };
  return (
    <button
      type="button"
      className="value-action"
      title={props.icon && props.label}
      tabIndex={props.tabStop ? 0 : -1}
      aria-label={`${props.label} ${props.of ?? ""}`.trim()}
      disabled={props.disabled}
      onClick={click}
    >
      {props.icon ? <props.icon /> : props.label}
    </button>
  );
}

export function PagerLine(props: { row: PagerRow; current: boolean; onPage: (page: number) => void }) {
  const { row, current, onPage } = props;
  const last = Math.ceil(row.total / PAGE_ROWS) - 1;
  const [from, to, total] = [
    row.page * PAGE_ROWS + 1,
    Math.min(row.total, (row.page + 1) * PAGE_ROWS),
    row.total,
  ].map((count) => count.toLocaleString("en"));
  return (
    <div {...itemProps(row, current)} className="value-row value-pager">
      <span className="value-note">
        {from}–{to} of {total}
      </span>
      <Action label="First" disabled={row.page === 0} onClick={() => onPage(0)} />
      <Action label="Previous" disabled={row.page === 0} onClick={() => onPage(row.page - 1)} />
      <Action label="Next" disabled={row.page === last} onClick={() => onPage(row.page + 1)} />
      <Action label="Last" disabled={row.page === last} onClick={() => onPage(last)} />
    </div>
  );
}
