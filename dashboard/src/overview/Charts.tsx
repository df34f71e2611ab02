// The grid of charts, with the one cursor that they share.

import { type ReactNode, useState } from "react";
import type { Figures } from "../api/schema";
import { useCluster } from "../nodes/useCluster";
import { Chart, moment } from "./Chart";
import { CLUSTER_MEASURES, MEASURES, PLAYERS } from "./measures";
import type { Cursor } from "./Plot";
import type { Timeline } from "./useHistory";

interface ChartsProps {
  now: Figures;
  timeline: Timeline;
  /** Stands next to the chart of the players. */
  beside: ReactNode;
}

export function Charts({ now, timeline, beside }: ChartsProps) {
  // A time and not an index, so that it stays on its moment while the charts move on.
  const [time, setTime] = useState<number>();
  const index = timeline.times.indexOf(time ?? NaN);
  const cursor: Cursor = {
    index: index < 0 ? undefined : index,
    move: (index) => setTime(timeline.times[index ?? -1]),
  };
  const cluster = useCluster();
  const shared = { now, timeline, cursor };

  return (
    <div className="overview-charts">
      <div className="overview-lead">
        <Chart measure={PLAYERS} {...shared} />
        {beside}
      </div>
      <div className="overview-grid">
        {(cluster ? CLUSTER_MEASURES : MEASURES).map((measure) => (
          <Chart key={measure.title} measure={measure} {...shared} />
        ))}
      </div>
      <small className="muted">
        Lines are means, and the shading reaches up to the peaks. Time when the server was down is a gap.
        {timeline.begins !== undefined && ` The figures begin at ${moment(timeline.range, timeline.begins)}.`}
        {cluster && " CPU and memory are the lead’s, and the rest is the whole cluster’s."}
      </small>
    </div>
  );
}
