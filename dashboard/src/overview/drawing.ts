// How uPlot draws a measure: each trace's mean as a line, over a paler area that reaches up to its peaks.

import uPlot from "uplot";
import type { Measure } from "./measures";
import type { Timeline } from "./useHistory";

const DAY_SECONDS = 86_400;
const LABEL_CHARACTER_PX = 6.2;

const clock = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });
const weekday = new Intl.DateTimeFormat(undefined, { weekday: "short" });
const TIME_MARKS = [1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440, 2880, 4320].map(
  (minutes) => minutes * 60,
);

/** The times, then every trace's peaks, then every trace's means: the order in which they are painted. */
export function columns({ traces }: Measure, { times, steps }: Timeline): uPlot.AlignedData {
  const column = (part: "mean" | "peak") =>
    traces.map(({ read }) => steps.map((figures) => (figures && read(figures)?.[part]) ?? null));
  return [times, ...column("peak"), ...column("mean")];
}

/** Colours and type are read from `element` once, so a new theme needs new options. */
export function options({ traces, unit, isTally }: Measure, element: HTMLElement): uPlot.Options {
  const style = getComputedStyle(element);
  const variable = (name: string) => style.getPropertyValue(name);
  const colours = traces.map(({ colour }) => variable(colour));
  const axis = { stroke: variable("--muted"), font: `11px ${variable("--sans")}`, ticks: { show: false } };
  return {
    width: element.clientWidth,
    height: element.clientHeight,
    padding: [8, 6, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { size: (_, series) => (series > traces.length && !isTally ? 7 : 0) } },
    scales: { y: { range: (_, __, highest) => [0, Math.max((highest ?? 0) * 1.08, unit.floor)] } },
    axes: [
      { ...axis, size: 22, gap: 6, space: 68, incrs: TIME_MARKS, grid: { show: false }, values: timeLabels },
      {
        ...axis,
        gap: 6,
        space: (_, __, ___, ____, height) => Math.max(24, height / 6),
        incrs: unit.marks,
        grid: { stroke: variable("--line"), width: 1 },
        values: (_, marks) => marks.map((mark) => (mark === 0 ? "0" : (unit.brief ?? unit.format)(mark))),
        size: (_, labels) =>
          10 + LABEL_CHARACTER_PX * Math.max(1, ...(labels ?? []).map(({ length }) => length)),
      },
    ],
    series: [
      {},
      ...colours.map((colour) => (isTally ? { show: false } : peaks(colour))),
      ...colours.map(isTally ? bars : means),
    ],
  };
}

/** Those that the right edge would cut are left out. */
function timeLabels(plot: uPlot, marks: number[], _axis: number, _space: number, distance: number) {
  const format = distance >= DAY_SECONDS ? weekday : clock;
  return marks.map((time) => {
    const label = format.format(time * 1000);
    const room = plot.width - plot.valToPos(time, "x", true) / uPlot.pxRatio;
    return room < (label.length * LABEL_CHARACTER_PX) / 2 ? null : label;
  });
}

/** `colour` is `#rrggbb`. */
function faded(colour: string, opacity: number): string {
  return `${colour}${Math.round(opacity * 255)
    .toString(16)
    .padStart(2, "0")}`;
}

function peaks(colour: string): uPlot.Series {
  const fill = ({ ctx, bbox }: uPlot) => {
    const gradient = ctx.createLinearGradient(0, bbox.top || 0, 0, bbox.top + bbox.height || 0);
    gradient.addColorStop(0, faded(colour, 0.3));
    gradient.addColorStop(1, faded(colour, 0.04));
    return gradient;
  };
  return { stroke: faded(colour, 0.28), width: 0.75, fill, points: { show: false } };
}

function means(colour: string): uPlot.Series {
  // A value between two gaps makes no line.
  const lonely = ({ data }: uPlot, series: number) => {
    const has = (index: number) => typeof data[series]?.[index] === "number";
    return Array.from(data[0].keys()).filter((index) => has(index) && !has(index - 1) && !has(index + 1));
  };
  return { stroke: colour, width: 1.5, points: { show: false, filter: lonely, size: 4, fill: colour } };
}

function bars(colour: string): uPlot.Series {
  return { fill: colour, width: 0, paths: uPlot.paths.bars!({ size: [0.7, 8, 2] }), points: { show: false } };
}
