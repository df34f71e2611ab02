// A test player's frames in both directions, newest first.

import { Eraser, Pause, Play } from "lucide-react";
import { memo, useState } from "react";

import { CopyButton, SearchBox } from "../ui/Controls";
import { bytes, count, duration } from "../ui/format";
import { ValueTree } from "../value/ValueTree";
import type { Frame } from "./frames";
import { parsedObject } from "./link";
import type { Player } from "./player";
import { useKept } from "./players";

const FILTERS: Record<string, (frame: Frame) => boolean> = {
  "All frames": () => true,
  "No patches": ({ kind }) => kind !== "patch",
  "Inputs and acks": ({ kind, summary }) =>
    kind === "input" || (kind === "patch" && summary.startsWith("ack")),
  Sent: ({ sent }) => sent,
  Received: ({ sent }) => !sent,
  Errors: ({ failed }) => failed,
};

/** The live list is short, because it is redrawn several times a second. A paused one is whole. */
const LIVE_ROWS = 30;

const clock = new Intl.DateTimeFormat(undefined, {
  minute: "2-digit",
  second: "2-digit",
  hour: "2-digit",
  hourCycle: "h23",
  fractionalSecondDigits: 3,
});

export function FrameList({ player }: { player: Player }) {
  const [filter, setFilter] = useKept(player, "frames filter", "All frames");
  const [search, setSearch] = useKept(player, "frames search", "");
  const [paused, setPaused] = useState<Frame[]>();
  const [open, setOpen] = useState<number>();

  const needle = search.toLowerCase();
  const frames = paused ?? player.frames.newestFirst();
  const passing = frames.filter(
    (frame) => FILTERS[filter]?.(frame) && (needle === "" || frame.text.toLowerCase().includes(needle)),
  );
  const shown = paused ? passing : passing.slice(0, LIVE_ROWS);
  const { totals } = player.frames;

  const pause = () => setPaused(frames);
  function resume() {
    setPaused(undefined);
    setOpen(undefined);
  }
  function clear() {
    player.frames.clear();
    resume();
    player.changed();
  }

  return (
    <section className="playground-frames" aria-label="Frames">
      <div className="playground-part-head">
        <h3>Frames</h3>
        <small className="muted" title="Sent and received">
          ↑ {bytes(totals.bytesSent)} ↓ {bytes(totals.bytesReceived)}
        </small>
        <button className="quiet small" onClick={paused ? resume : pause}>
          {paused ? <Play /> : <Pause />} {paused ? "Resume" : "Pause"}
        </button>
        <button className="quiet small icon" aria-label="Clear the frames" title="Clear" onClick={clear}>
          <Eraser />
        </button>
      </div>
      <div className="row">
        <SearchBox label="Search frames" value={search} onChange={setSearch} />
        <select
          aria-label="Frames to show"
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        >
          {Object.keys(FILTERS).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </div>
      {/* Reaching for a frame holds the list still, or the frame would move from under the pointer. */}
      <ol
        onFocus={pause}
        onPointerDown={pause}
        onClick={({ target }) => {
          const serial = (target as Element).closest<HTMLElement>("[data-frame]")?.dataset.frame;
          if (serial) setOpen(Number(serial) === open ? undefined : Number(serial));
        }}
      >
        {shown.map((frame) => (
          <FrameLine key={frame.serial} frame={frame} isOpen={frame.serial === open} />
        ))}
        {shown.length === 0 && <li className="muted playground-frames-end">No frames to show.</li>}
        {shown.length < passing.length && (
          <li className="playground-frames-end">
            <button className="quiet small" onClick={pause}>
              Pause and show {count(passing.length - shown.length)} older
            </button>
          </li>
        )}
      </ol>
    </section>
  );
}

const FrameLine = memo(function FrameLine({ frame, isOpen }: { frame: Frame; isOpen: boolean }) {
  const value = isOpen && parsedObject(frame.text);
  return (
    <li className={frame.failed ? "error-text" : undefined}>
      <button className="bare playground-frame" data-frame={frame.serial} aria-expanded={isOpen}>
        <time className="muted">{clock.format(frame.time)}</time>
        <span
          role="img"
          aria-label={frame.sent ? "sent" : "received"}
          className={frame.sent ? "playground-sent" : "muted"}
        >
          {frame.sent ? "↑" : "↓"}
        </span>
        <strong>{frame.kind}</strong>
        <bdi>{frame.summary}</bdi>
        <span className="muted">
          {frame.roundTripMs !== undefined && `${duration(frame.roundTripMs)} · `}
          {bytes(frame.bytes)}
        </span>
      </button>
      {isOpen && (
        <div className="playground-frame-body">
          {value ? <ValueTree label="Frame" value={value} openDepth={4} /> : <pre>{frame.text}</pre>}
          <CopyButton label="Copy the frame" text={frame.text} />
          {frame.cut && <small className="muted">Only the beginning of this frame is kept.</small>}
        </div>
      )}
    </li>
  );
});
