// One measure's card: its figure now, or at the cursor, above its chart.

import { type CSSProperties, useId } from "react";
import type { Figures } from "../api/schema";
import type { Measure } from "./measures";
import { type Cursor, Plot } from "./Plot";
import type { Range, Timeline } from "./useHistory";

const NO_VALUE = "–";
const TIME = { hour: "numeric", minute: "2-digit" } as const;
const MOMENTS = {
  hour: new Intl.DateTimeFormat(undefined, { ...TIME, second: "2-digit" }),
  day: new Intl.DateTimeFormat(undefined, { ...TIME, weekday: "short" }),
  week: new Intl.DateTimeFormat(undefined, { ...TIME, day: "numeric", month: "short" }),
};

export const moment = (range: Range, time: number): string => MOMENTS[range].format(time * 1000);

interface ChartProps {
  measure: Measure;
  now: Figures;
  timeline: Timeline;
  cursor: Cursor;
}

export function Chart({ measure, now, timeline, cursor }: ChartProps) {
  const id = useId();
  const { title, note, unit, traces, isTally, peakName = "Peak" } = measure;
  const time = timeline.times[cursor.index ?? -1];
  const steps = time === undefined ? timeline.steps : [timeline.steps[cursor.index!]];
  const readings = steps.flatMap((step) => traces.flatMap(({ read }) => (step && read(step)) ?? []));
  const when = time === undefined ? `in the last ${timeline.range}` : moment(timeline.range, time);

  const values = traces.map((trace) => {
    const figures = time === undefined ? now : steps[0];
    const total = readings.reduce((sum, { mean }) => sum + mean, 0);
    const value = figures && (isTally ? total : trace.read(figures)?.mean);
    return { ...trace, text: typeof value === "number" ? unit.format(value) : NO_VALUE };
  });
  const peak = Math.max(0, ...readings.map(({ peak }) => peak));
  const absence = steps.some(Boolean) ? "None" : "Not running";
  const remark = peak === 0 ? absence : isTally ? "Total" : `${peakName} ${unit.format(peak)}`;
  const caption = time === undefined ? `${remark} ${when}` : `${remark} · ${when}`;
  const spoken = values.map(({ text, label = "" }) => `${text} ${label}`.trim()).join(", ");

  return (
    <section className="overview-card card" aria-labelledby={`${id}title`}>
      <header>
        <h2 id={`${id}title`}>{title}</h2>
        <span className="muted">{note}</span>
      </header>
      <p className="overview-values">
        {values.map(({ label, colour, text }) => (
          <span key={colour} style={{ "--trace": `var(${colour})` } as CSSProperties}>
            <Value text={text} />
            {label && <small className="overview-key"> {label}</small>}
          </span>
        ))}
      </p>
      <small className="overview-caption muted" id={`${id}caption`}>
        {caption}
      </small>
      <Plot
        measure={measure}
        timeline={timeline}
        cursor={cursor}
        valueText={time === undefined ? "Now" : `${when}: ${spoken}`}
        describedBy={`${id}caption`}
      />
    </section>
  );
}

/** Sets a unit in smaller type than its number. */
function Value({ text }: { text: string }) {
  const [number, unit] = text.split(" ");
  return (
    <strong>
      {number}
      {unit && <small> {unit}</small>}
    </strong>
  );
}
