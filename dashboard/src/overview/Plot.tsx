// One canvas. Its cursor belongs to the page, so that every chart shows the same moment.

import { type KeyboardEvent, type PointerEvent, useEffect, useRef, useState } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { useTheme } from "../ui/theme";
import { columns, options } from "./drawing";
import type { Measure } from "./measures";
import type { Timeline } from "./useHistory";

export interface Cursor {
  /** Into the timeline, if a moment is chosen. */
  index: number | undefined;
  move: (index: number | undefined) => void;
}

interface PlotProps {
  measure: Measure;
  timeline: Timeline;
  cursor: Cursor;
  /** What is at the cursor, in words. */
  valueText: string;
  describedBy: string;
}

const KEY_STEPS: Record<string, number> = {
  ArrowLeft: -1,
  ArrowRight: 1,
  PageDown: -30,
  PageUp: 30,
  Home: -Infinity,
  End: Infinity,
};

export function Plot({ measure, timeline, cursor, valueText, describedBy }: PlotProps) {
  const [frame, theme] = [useRef<HTMLDivElement>(null), useTheme()];
  const [plot, setPlot] = useState<uPlot>();
  const last = timeline.times.length - 1;

  useEffect(() => {
    const element = frame.current!;
    const plot = new uPlot(options(measure, element), undefined, element);
    const resize = () => plot.setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(resize);
    observer.observe(element);
    setPlot(plot);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [frame, measure, theme]);

  useEffect(() => plot?.batch(() => plot.setData(columns(measure, timeline))), [plot, measure, timeline]);

  useEffect(() => {
    const time = timeline.times[cursor.index ?? -1];
    plot?.setCursor(
      time === undefined ? { left: -10, top: -10 } : { left: plot.valToPos(time, "x"), top: 0 },
    );
  }, [plot, timeline, cursor.index]);

  const point = ({ clientX }: PointerEvent) =>
    cursor.move(plot?.posToIdx(clientX - plot.over.getBoundingClientRect().left));

  function press(event: KeyboardEvent) {
    const steps = KEY_STEPS[event.key];
    if (event.key === "Escape") cursor.move(undefined);
    if (steps === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    cursor.move(Math.max(0, Math.min((cursor.index ?? last) + steps, last)));
  }

  return (
    <div
      ref={frame}
      className="overview-plot"
      role="slider"
      tabIndex={0}
      aria-label={`${measure.title} over time`}
      aria-describedby={describedBy}
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={cursor.index ?? last}
      aria-valuetext={valueText}
      onPointerDown={point}
      onPointerMove={point}
      onPointerLeave={() => cursor.move(undefined)}
      onBlur={() => cursor.move(undefined)}
      onKeyDown={press}
    />
  );
}
