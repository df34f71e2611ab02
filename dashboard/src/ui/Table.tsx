// A table whose rows fold into labelled lines on a narrow screen, and the buttons that page through one.

import { ArrowDown, ChevronLeft, ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { count } from "./format";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** A number stands to the right. So do actions, whose title is for screen readers alone. */
  kind?: "number" | "actions";
  /** Makes the title a button. */
  sort?: { active: boolean; choose: () => void };
}

interface TableProps<Row> {
  /** The first one names the row. A link in it with the class `row-link` covers the whole row. */
  columns: Column<Row>[];
  rows: Row[];
  rowKey: (row: Row) => string | number;
}

export function Table<Row>({ columns, rows, rowKey }: TableProps<Row>) {
  return (
    <table className="table">
      <thead>
        <tr>
          {columns.map(({ title, kind, sort }) => (
            <th key={title} scope="col" className={kind} aria-sort={sort?.active ? "other" : undefined}>
              {sort ? (
                <button type="button" className="bare" onClick={sort.choose}>
                  {title} {sort.active && <ArrowDown />}
                </button>
              ) : (
                <span className={kind === "actions" ? "unseen" : undefined}>{title}</span>
              )}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={rowKey(row)}>
            {columns.map(({ title, kind, cell }) => (
              <td key={title} className={kind} data-title={title}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

interface TurnProps {
  /** Without one, that button does nothing. */
  onBack?: () => void;
  onForward?: () => void;
  labels?: [string, string];
  children?: ReactNode;
}

/** Not `disabled`, which would drop the keyboard's focus on the last page. */
export function Turn({ onBack, onForward, labels = ["Previous", "Next"], children }: TurnProps) {
  if (!onBack && !onForward) return null;
  return (
    <div className="pager">
      <span className="muted">{children}</span>
      <button type="button" aria-disabled={!onBack} onClick={onBack}>
        <ChevronLeft /> {labels[0]}
      </button>
      <button type="button" aria-disabled={!onForward} onClick={onForward}>
        {labels[1]} <ChevronRight />
      </button>
    </div>
  );
}

interface PagerProps {
  offset: number;
  limit: number;
  total: number;
  onOffset: (offset: number) => void;
}

export function Pager({ offset, limit, total, onOffset }: PagerProps) {
  // The list can shrink under its reader.
  const lastOffset = Math.max(0, Math.ceil(total / limit) - 1) * limit;
  return (
    <Turn
      onBack={offset > 0 ? () => onOffset(Math.min(lastOffset, Math.max(0, offset - limit))) : undefined}
      onForward={offset + limit < total ? () => onOffset(offset + limit) : undefined}
    >
      {offset < total && `${count(offset + 1)}–${count(Math.min(offset + limit, total))} of ${count(total)}`}
    </Turn>
  );
}
