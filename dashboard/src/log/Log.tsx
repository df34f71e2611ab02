// The live log, with its filters and its pause button.

import { memo, useLayoutEffect, useRef, useState } from "react";
import type { Level, LogRecord } from "../api/types";
import { Empty, Section } from "../ui/Section";
import "./log.css";
import { holdTail, useTail } from "./useTail";

/** A reader this near the end is following the log; one who has scrolled further up is left in place. */
const FOLLOW_PX = 24;

export function Log() {
  const [level, setLevel] = useState<Level>("debug");
  const [text, setText] = useState("");
  const [paused, setPaused] = useState(false);
  const filter = { level, text: text.trim() };
  const records = useTail(filter, paused);

  const controls = (
    <>
      <input
        type="search"
        aria-label="Filter the log"
        placeholder="Filter by text, zone, room or user"
        maxLength={200}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <select aria-label="Level" value={level} onChange={(event) => setLevel(event.target.value as Level)}>
        <option value="debug">All levels</option>
        <option value="info">Info and up</option>
        <option value="warn">Warnings and up</option>
        <option value="error">Errors</option>
      </select>
      <button
        className={paused ? "pause primary" : "pause"}
        onClick={() => {
          holdTail();
          setPaused(!paused);
        }}
      >
        {paused ? "Resume" : "Pause"}
      </button>
    </>
  );
  return (
    <Section title="Log" note={paused && <span className="badge warn">Paused</span>} controls={controls}>
      <div className="log-frame">
        {!records ? (
          <Empty title="Loading…" />
        ) : records.length > 0 ? (
          <Lines key={JSON.stringify(filter)} records={records} />
        ) : filter.text || level !== "debug" ? (
          <Empty title="No recent line matches">
            Older lines are in the <code>logs</code> folder of the server’s data folder.
          </Empty>
        ) : (
          <Empty title="Nothing has been logged yet">
            What a script gives to <code>print</code> appears here, and so do its errors.
          </Empty>
        )}
      </div>
    </Section>
  );
}

function Lines({ records }: { records: LogRecord[] }) {
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    const follow = () => following.current && box.current?.scrollTo({ top: box.current.scrollHeight });
    follow();
    // Lines wrap anew when a phone is turned.
    addEventListener("resize", follow);
    return () => removeEventListener("resize", follow);
  }, [records]);

  return (
    <div
      ref={box}
      className="log-lines"
      role="log"
      aria-label="Log lines"
      aria-live="off"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        following.current = scrollHeight - scrollTop - clientHeight < FOLLOW_PX;
      }}
    >
      {records.map((record) => (
        <Line key={record.seq} record={record} />
      ))}
    </div>
  );
}

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const LABELS = ["zone", "room", "user", "extension"] as const;

const Line = memo(function Line({ record }: { record: LogRecord }) {
  return (
    <div className="log-line" data-level={record.level}>
      <time dateTime={record.time} title={record.time}>
        {CLOCK.format(new Date(record.time))}
      </time>
      <span className="level">{record.level}</span>
      <span className="text">
        {record.file && <b>{record.line ? `${record.file}:${record.line} ` : `${record.file} `}</b>}
        <bdi>{record.message}</bdi>{" "}
        {LABELS.filter((name) => record[name]).map((name) => (
          <span key={name} className="label">
            {name} <bdi>{record[name]}</bdi>
          </span>
        ))}
      </span>
    </div>
  );
});
