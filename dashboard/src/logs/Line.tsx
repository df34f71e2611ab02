// One line of the log, and all its fields once it is opened.

import { ListFilter } from "lucide-react";
import { memo, type MouseEvent, type ReactNode } from "react";
import { Link } from "wouter";
import type { LogRecord } from "../api/schema";
import { NodeLink } from "../nodes/mentions";
import { CopyButton } from "../ui/Controls";
import { dateTime } from "../ui/format";
import { extensionLink, roomLink, sourceLink, userLink, zoneLink } from "../ui/links";
import { Facts } from "../ui/Status";
import { isFiltered, type Label, LABELS, type LogFilter, logLink } from "./filter";

const LINKS = { zone: zoneLink, room: roomLink, user: userLink, extension: extensionLink };

const clock = new Intl.DateTimeFormat(undefined, {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
  hourCycle: "h23",
});

interface Props {
  record: LogRecord;
  /** A label that the filter fixes is left off the line. */
  filter: LogFilter;
  isOpen: boolean;
  isTabStop: boolean;
  onOpen: (seq: number | undefined) => void;
}

export const Line = memo(function Line({ record, filter, isOpen, isTabStop, onOpen }: Props) {
  const toggle = () => onOpen(isOpen ? undefined : record.seq);
  function toggleFromText({ target }: MouseEvent) {
    if (!(target as Element).closest("a, button") && getSelection()?.isCollapsed !== false) toggle();
  }
  const narrowing = (label: Label, value: string) => ({
    href: logLink({ ...filter, [label]: value }),
    title: `Show only this ${label}`,
  });
  const labels = LABELS.flatMap((label) => (record[label] ? [{ label, value: record[label] }] : []));

  return (
    <div className={isOpen ? "logs-line open" : "logs-line"} data-level={record.level}>
      <div className="logs-summary" onClick={toggleFromText}>
        <button
          type="button"
          className="bare logs-toggle"
          aria-expanded={isOpen}
          tabIndex={isTabStop || isOpen ? 0 : -1}
          onClick={toggle}
        >
          <time dateTime={record.time}>{spellTime(record.time, (time) => clock.format(new Date(time)))}</time>
        </button>
        <span className="logs-level">{record.level}</span>
        <span className="logs-message">
          {record.file && <Source record={record} tabIndex={-1} />}
          {record.file ? ` ${record.message}` : record.message}
        </span>
        <span className="logs-labels">
          {record.node && (
            <Link
              className="logs-label logs-node"
              tabIndex={-1}
              href={logLink({ ...filter, text: record.node })}
              title="Search for this node’s name"
            >
              {record.node}
            </Link>
          )}
          {labels
            .filter(({ label }) => !filter[label])
            .map(({ label, value }) => (
              <Link
                key={label}
                className={`logs-label logs-${label}`}
                tabIndex={-1}
                {...narrowing(label, value)}
              >
                {value}
              </Link>
            ))}
        </span>
      </div>
      {isOpen && (
        <div className="logs-details" ref={reveal}>
          <Facts
            facts={{
              Time: (
                <>
                  {spellTime(record.time, dateTime)} <span className="muted mono">{record.time}</span>
                </>
              ),
              ...Object.fromEntries(
                labels.map(({ label, value }): [string, ReactNode] => [
                  label.charAt(0).toUpperCase() + label.slice(1),
                  <>
                    <Link href={LINKS[label](value)}>{value}</Link>
                    {!filter[label] && (
                      <Link
                        className="logs-narrow"
                        aria-label={`Show only this ${label}`}
                        {...narrowing(label, value)}
                      >
                        <ListFilter />
                      </Link>
                    )}
                  </>,
                ]),
              ),
              Node: record.node && <NodeLink name={record.node} />,
              Source: record.file && <Source record={record} />,
              Number: <span className="mono">{record.seq}</span>,
            }}
          />
          <div className="row">
            {isFiltered(filter) && (
              <Link className="button small" href={logLink({}, record.seq)}>
                Show the lines around it
              </Link>
            )}
            <CopyButton label="Copy as JSON" text={JSON.stringify(record)} />
          </div>
        </div>
      )}
    </div>
  );
});

/** A frame later, when the scroller has put its lines back in their place. */
function reveal(details: HTMLElement | null) {
  if (details) requestAnimationFrame(() => details.scrollIntoView({ block: "nearest" }));
}

function Source({ record: { file = "", line }, tabIndex }: { record: LogRecord; tabIndex?: number }) {
  const [href, place] = [sourceLink(file, line), line === undefined ? file : `${file}:${line}`];
  if (!href) return <span className="muted">{place}</span>;
  return (
    <Link className="logs-source" {...{ href, tabIndex }}>
      {place}
    </Link>
  );
}

/** A damaged file can hold a time that is none. */
export function spellTime(time: string, spell: (time: string) => string): string {
  return Number.isNaN(Date.parse(time)) ? time : spell(time);
}
