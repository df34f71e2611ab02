// What each chart shows, and in which unit.

import type { FigureReading, Figures } from "../api/schema";
import { bytes, count, duration, figure } from "../ui/format";

export interface Unit {
  format: (value: number) => string;
  /** For an axis, where there is less room. */
  brief?: (value: number) => string;
  /** The distances that an axis may put between its marks. */
  marks?: number[];
  /** The axis reaches at least this high, so that an idle server's noise looks like noise. */
  floor: number;
}

export interface Trace {
  /** Needed only beside another trace. */
  label?: string;
  /** A CSS variable. */
  colour: string;
  read: (figures: Figures) => FigureReading | null | undefined;
}

export interface Measure {
  title: string;
  note?: string;
  unit: Unit;
  traces: Trace[];
  /** What its highest value is called, if not "Peak". */
  peakName?: string;
  /** Counts of events: they are drawn as bars, and added up over the range. */
  isTally?: boolean;
  /** In a cluster: the note of a figure that is the lead's alone, or null if there is no such figure. */
  clusterNote?: string | null;
}

const compact = new Intl.NumberFormat(undefined, { notation: "compact" });
const decimalMarks = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map((by) => by * 10 ** power)).flat();
const binaryMarks = Array.from({ length: 50 }, (_, power) => 2 ** power);

const THINGS: Unit = {
  format: count,
  brief: (value) => compact.format(value),
  marks: decimalMarks,
  floor: 2,
};
const RATE: Unit = {
  ...THINGS,
  format: (value) => (value < 10 ? figure(value) : value < 100_000 ? count(value) : compact.format(value)),
};
const BYTES: Unit = { format: bytes, marks: binaryMarks, floor: 1024 };
const TIME: Unit = { format: (seconds) => duration(seconds * 1000), floor: 0.0002 };
const CORES: Unit = { format: (cores) => `${figure(Math.round(cores * 1000) / 10)}%`, floor: 0.1 };

const MAIN = "--overview-main";
const OTHER = "--overview-other";
const MACHINE = "--overview-machine";

function errors({ script_errors_per_second: rate, seconds }: Figures): FigureReading {
  const total = Math.round(rate.mean * seconds);
  return { mean: total, peak: total };
}

export const PLAYERS: Measure = {
  title: "Players",
  note: "online",
  unit: THINGS,
  traces: [{ colour: MAIN, read: (figures) => figures.players }],
};

export const MEASURES: Measure[] = [
  {
    title: "Rooms",
    note: "open",
    unit: THINGS,
    traces: [{ colour: MAIN, read: (figures) => figures.rooms }],
  },
  {
    title: "Messages",
    note: "per second",
    unit: RATE,
    traces: [
      { label: "in", colour: OTHER, read: (figures) => figures.messages_in_per_second },
      { label: "out", colour: MAIN, read: (figures) => figures.messages_out_per_second },
    ],
  },
  {
    title: "Traffic",
    note: "per second",
    unit: BYTES,
    traces: [
      { label: "in", colour: OTHER, read: (figures) => figures.bytes_in_per_second },
      { label: "out", colour: MAIN, read: (figures) => figures.bytes_out_per_second },
    ],
  },
  {
    title: "Script errors",
    unit: THINGS,
    isTally: true,
    traces: [{ colour: "--overview-error", read: errors }],
  },
  {
    title: "Tick time",
    note: "mean",
    unit: TIME,
    peakName: "Longest",
    traces: [{ colour: MACHINE, read: (figures) => figures.tick_seconds }],
  },
  {
    title: "CPU",
    note: "of one core",
    clusterNote: "the lead’s, of one core",
    unit: CORES,
    traces: [{ colour: MACHINE, read: (figures) => figures.cpu_cores }],
  },
  {
    title: "Memory",
    note: "resident",
    clusterNote: "the lead’s, resident",
    unit: BYTES,
    traces: [{ colour: MACHINE, read: (figures) => figures.memory_bytes }],
  },
  {
    title: "Store",
    note: "on disk",
    clusterNote: null,
    unit: BYTES,
    traces: [{ colour: MACHINE, read: (figures) => figures.store_bytes }],
  },
];

export const CLUSTER_MEASURES: Measure[] = MEASURES.flatMap((measure) =>
  measure.clusterNote === null ? [] : { ...measure, note: measure.clusterNote ?? measure.note },
);
