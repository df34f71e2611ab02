// The first page: what is wrong, how busy the server is, and how it has been.

import { CircleCheck } from "lucide-react";
import { $api } from "../api/client";
import type { Problem } from "../api/schema";
import { useCluster } from "../nodes/useCluster";
import { useOffers } from "../transports/addresses";
import { Offers } from "../transports/Offers";
import { Segmented } from "../ui/Controls";
import { duration, plural } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import { Badge } from "../ui/Status";
import { useParams } from "../ui/useParams";
import { Charts } from "./Charts";
import { Guide } from "./Guide";
import "./overview.css";
import { Problems } from "./Problems";
import { RANGES, type Range, useHistory } from "./useHistory";
import { Zones } from "./Zones";

const LABELS = { hour: "Hour", day: "Day", week: "Week" };

export function Overview() {
  const [param, setParams] = useParams();
  const range = RANGES.find((range) => range === param("range")) ?? "hour";
  const choose = (range: Range) => setParams({ range: range === "hour" ? null : range }, { push: true });
  const problems = $api.useQuery("get", "/api/problems");
  const [present, history] = [$api.useQuery("get", "/api/figures"), useHistory(range)];
  const offers = useOffers().data;
  const cluster = useCluster();
  const running = cluster ? `${plural(cluster.nodes.length, "node")}, with the lead running` : "Running";
  const uptime = present.data && duration(Math.max(1, present.data.uptime_seconds) * 1000);

  return (
    <Page
      title="Overview"
      badges={problems.data && !problems.error && <Health problems={problems.data} />}
      description={uptime && !present.error ? `${running} for ${uptime}` : "\u00a0"}
      actions={
        <Segmented
          label="Time range"
          options={RANGES.map((value) => ({ value, label: LABELS[value] }))}
          value={range}
          onChange={choose}
        />
      }
    >
      <Problems problems={problems.data ?? []} />
      <Guide />
      <Loaded query={present}>
        {({ figures }) => (
          <Loaded query={history}>
            {(timeline) => <Charts now={figures} timeline={timeline} beside={<Zones />} />}
          </Loaded>
        )}
      </Loaded>
      {offers && (
        <Section
          title="Transports"
          note={`${cluster ? "The lead’s. " : ""}An SDK tries these by itself, given the game’s HTTP address.`}
          padded
        >
          <Offers offers={offers} />
        </Section>
      )}
    </Page>
  );
}

function Health({ problems }: { problems: Problem[] }) {
  const faults = problems.filter(({ severity }) => severity !== "notice");
  if (faults.length > 0) {
    const tone = faults.some(({ severity }) => severity === "error") ? "error" : "warn";
    return <Badge tone={tone}>{plural(faults.length, "problem")}</Badge>;
  }
  return (
    <Badge tone="good">
      <CircleCheck /> No problems
    </Badge>
  );
}
