// The log for one filter: it follows the newest line until its reader scrolls, pauses or opens one.

import { ArrowDownToLine, Pause, ScrollText, SearchX } from "lucide-react";
import { Fragment, useState } from "react";
import { Link } from "wouter";
import { dateTime } from "../ui/format";
import { Loading } from "../ui/Loaded";
import { Empty } from "../ui/Page";
import { Badge } from "../ui/Status";
import { isFiltered, type LogFilter } from "./filter";
import { Line, spellTime } from "./Line";
import { type Position, Scroller } from "./Scroller";
import { useFeed } from "./useFeed";

const PAGE_LINES = 200;

const days = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });

interface Props {
  filter: LogFilter;
  /** The `seq` of the open line. */
  open: number | undefined;
  onOpen: (seq: number | undefined) => void;
}

export function Lines(props: Props) {
  const { open, onOpen } = props;
  const [filter] = useState(props.filter);
  const [isPast] = useState(() => Date.parse(filter.until ?? "") < Date.now());
  const [isPaused, setPaused] = useState(false);
  const [position, setPosition] = useState<Position>({ nearStart: false, nearEnd: false, atEnd: true });
  const { feed, error, isFollowing, isSearching, searchOn, leap } = useFeed(filter, {
    lines: PAGE_LINES,
    around: open,
    follows: (feed) => position.atEnd && !isPaused && !isPast && open === undefined && !feed.isBehind,
    older: position.nearStart,
    newer: position.nearEnd,
  });
  if (!feed) return error ? <Empty title={error.message} action={<ShowAll />} /> : <Loading />;

  function follow() {
    onOpen(undefined);
    setPaused(false);
    setPosition({ ...position, atEnd: true });
    leap();
  }
  const { records, older } = feed;
  const dayOf = (index: number) => new Date(records[index]?.time ?? "").toDateString();

  return (
    <>
      <Scroller sticks={isFollowing} onMove={setPosition}>
        {records.length === 0 && !older ? (
          <Nothing filter={filter} />
        ) : (
          <p className="logs-edge muted">
            {!older && (isFiltered(filter) ? "No earlier line matches." : "The log begins here.")}
            {older && `${isSearching ? "Searching" : "Read"} back to ${spellTime(older.time, dateTime)}`}
            {older && !isSearching && (
              <button type="button" className="small" onClick={searchOn}>
                Search further back
              </button>
            )}
          </p>
        )}
        {records.map((record, index) => (
          <Fragment key={record.seq}>
            {dayOf(index) !== dayOf(index - 1) && (
              <p className="logs-day muted">
                {spellTime(record.time, (time) => days.format(new Date(time)))}
              </p>
            )}
            <Line
              {...{ record, filter, onOpen }}
              isOpen={record.seq === open}
              isTabStop={index === records.length - 1}
            />
          </Fragment>
        ))}
      </Scroller>
      {(!isPast || error) && (
        <div className="logs-status">
          <Badge tone={error ? "error" : isFollowing ? "good" : "plain"}>
            {error ? "Stalled" : isFollowing ? "Live" : "Paused"}
          </Badge>
          <span className="muted">
            {error?.message ??
              (isFollowing && feed.hasSkipped && "Skipped to the newest lines. Scroll up for all of them.")}
          </span>
          <button type="button" onClick={isFollowing ? () => setPaused(true) : follow}>
            {isFollowing ? <Pause /> : <ArrowDownToLine />} {isFollowing ? "Pause" : "Follow"}
          </button>
        </div>
      )}
    </>
  );
}

function Nothing({ filter }: { filter: LogFilter }) {
  return isFiltered(filter) ? (
    <Empty icon={SearchX} title="No line matches" action={<ShowAll />}>
      Memory and the log files have been searched.
    </Empty>
  ) : (
    <Empty icon={ScrollText} title="Nothing has been logged">
      What scripts print, and their errors, appear here as they happen.
    </Empty>
  );
}

function ShowAll() {
  return (
    <Link className="button" href="/logs">
      Clear the filters
    </Link>
  );
}
