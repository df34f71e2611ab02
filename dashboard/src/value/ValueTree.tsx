// A JSON value as a tree that stays as the reader folded it while the value changes, and marks what changed.

import { useEffect, useMemo, useRef, useState, type ClipboardEvent, type KeyboardEvent } from "react";

import type { Path } from "./json";
import { flatten, PAGE_ROWS, type Folds, type PagerRow, type Row, type ValueRow } from "./rows";
import { PagerLine, ValueLine, type Cut } from "./TreeRow";
import "./value.css";

/** Past this many remembered folds, those of branches that are not on show are forgotten. */
const MOST_FOLDS = 5000;

interface Props {
  /** Replace it to change it: a value that is changed in place is not noticed. */
  value: unknown;
  label?: string;
  /** How many levels of small branches are open at first. */
  openDepth?: number;
  /** The reader wants to edit the part at `path`, which is now `value`. The caller opens its editor. */
  onEdit?: (path: Path, value: unknown) => void;
  onDelete?: (path: Path, value: unknown) => void;
  /** For a value that is only an excerpt: says where there is more than it holds. */
  cutAt?: (path: Path) => Cut | undefined;
  /** The number to show for the list item at `path`, if not its position from 0. */
  numberOf?: (path: Path) => number;
}

/** Arrows move and fold, Enter edits, Delete deletes, and copying takes the row's value as JSON. */
export function ValueTree({
  value,
  label = "Value",
  openDepth = 2,
  onEdit,
  onDelete,
  cutAt,
  numberOf,
}: Props) {
  const tree = useRef<HTMLDivElement>(null);
  const [folds, setFolds] = useState<Folds>(() => ({ open: new Map(), page: new Map() }));
  const [focused, setFocused] = useState<string>();
  const [shown, setShown] = useState({ value, before: value, at: 0 });
  if (!Object.is(shown.value, value)) setShown({ value, before: shown.value, at: performance.now() });

  const { rows, seen } = useMemo(
    () => flatten(shown.value, shown.before, folds, openDepth),
    [shown, folds, openDepth],
  );
  useEffect(() => {
    if (folds.open.size > MOST_FOLDS) folds.open.clear();
    for (const [id, open] of seen) folds.open.set(id, open);
  }, [folds, seen]);

  const current = rows.find((row) => row.id === focused) ?? rows[0];
  const toggle = (row: ValueRow) => setFolds({ ...folds, open: new Map(folds.open).set(row.id, !row.open) });
  const turn = (row: PagerRow, page: number) => {
    const within = Math.max(0, Math.min(page, Math.ceil(row.total / PAGE_ROWS) - 1));
    setFolds({ ...folds, page: new Map(folds.page).set(row.parent, within) });
  };
  const focus = (at: number) => (tree.current?.children[at] as HTMLElement | undefined)?.focus();

  function actionOf(key: string, row: Row): (() => void) | undefined {
    const at = rows.indexOf(row);
    if (key === "ArrowDown") return () => focus(at + 1);
    if (key === "ArrowUp") return () => focus(at - 1);
    if (key === "Home") return () => focus(0);
    if (key === "End") return () => focus(rows.length - 1);
    if (row.kind === "pager") {
      const step = { ArrowLeft: -1, ArrowRight: 1, Enter: 1, PageUp: -10, PageDown: 10 }[key];
      return step === undefined ? undefined : () => turn(row, row.page + step);
    }
    if (key === "ArrowRight") return () => (row.open === false ? toggle(row) : row.open && focus(at + 1));
    if (key === "ArrowLeft") {
      return () => (row.open ? toggle(row) : focus(rows.findIndex(({ id }) => id === row.parent)));
    }
    if (key === "Enter" && onEdit) return () => onEdit(row.path, row.value);
    if (key === "Delete" && onDelete && row.path.length > 0) return () => onDelete(row.path, row.value);
    if (key === "Enter" || key === " ") return () => row.open !== undefined && toggle(row);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (!current || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.target instanceof HTMLButtonElement && ["Enter", " "].includes(event.key)) return;
    const action = actionOf(event.key, current);
    if (!action) return;
    event.preventDefault();
    action();
  }

  function onCopy(event: ClipboardEvent) {
    if (current?.kind !== "value" || getSelection()?.isCollapsed === false) return;
    event.preventDefault();
    event.clipboardData.setData("text/plain", JSON.stringify(current.value ?? null, null, 2));
  }

  return (
    <div
      ref={tree}
      className="value-tree"
      role="tree"
      aria-label={label}
      onKeyDown={onKeyDown}
      onCopy={onCopy}
      onFocus={(event) => setFocused(event.target.closest<HTMLElement>("[data-row]")?.dataset.row)}
    >
      {rows.map((row) =>
        row.kind === "pager" ? (
          <PagerLine key={row.id} row={row} current={row === current} onPage={(page) => turn(row, page)} />
        ) : (
          <ValueLine
            key={row.id}
            row={row}
            current={row === current}
            changedAt={shown.at}
            cut={cutAt?.(row.path)}
            number={typeof row.path.at(-1) === "number" ? numberOf?.(row.path) : undefined}
            onToggle={() => toggle(row)}
            onEdit={onEdit && (() => onEdit(row.path, row.value))}
            onDelete={onDelete && row.path.length > 0 ? () => onDelete(row.path, row.value) : undefined}
          />
        ),
      )}
    </div>
  );
}
