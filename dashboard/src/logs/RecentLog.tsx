// The newest few lines about one thing, for that thing's page. It fills a card to the edges.

import { useState } from "react";
import { Link } from "wouter";
import { dateTime } from "../ui/format";
import { Loading } from "../ui/Loaded";
import { Empty } from "../ui/Page";
import { type LogFilter, logLink } from "./filter";
import { Line, spellTime } from "./Line";
import { useFeed, useFeedKey } from "./useFeed";
import "./logs.css";

interface Props {
  filter: LogFilter;
  lines?: number;
}

export function RecentLog({ filter, lines = 10 }: Props) {
  return <Recent key={useFeedKey(filter)} {...{ filter, lines }} />;
}

function Recent({ filter, lines }: Required<Props>) {
  const [open, setOpen] = useState<number>();
  const { feed, error } = useFeed(filter, { lines, follows: () => open === undefined });
  if (!feed) return error ? <Empty title={error.message} /> : <Loading />;
  const { records, older } = feed;

  return (
    <div className="logs-recent">
      <div role="log" aria-label="Recent log lines" aria-live="off">
        {records.map((record) => (
          <Line
            key={record.seq}
            {...{ record, filter }}
            isOpen={record.seq === open}
            isTabStop
            onOpen={setOpen}
          />
        ))}
      </div>
      <div className="logs-status">
        <span className="muted">
          {open !== undefined && "Paused while a line is open."}
          {records.length === 0 &&
            (older ? `Nothing since ${spellTime(older.time, dateTime)}.` : "Nothing has been logged.")}
        </span>
        <Link href={logLink(filter)}>Open in the log</Link>
      </div>
    </div>
  );
}
