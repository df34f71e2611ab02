// The nodes of a cluster, and what is wrong with it.

import { Network } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";

import { $api } from "../api/client";
import type { ClusterSummary, NodeState, NodeSummary } from "../api/schema";
import { useCan } from "../api/session";
import { age } from "../monitor/age";
import { Ticks } from "../schema/Ticks";
import { bytes, count, dateTime } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Empty, Page } from "../ui/Page";
import { Badge, Notice, type Tone } from "../ui/Status";
import { type Column, Table } from "../ui/Table";
import { withParams } from "../ui/useParams";
import { Drain } from "./Drain";
import "../monitor/monitor.css";
import "./nodes.css";

const STATES: Record<NodeState, [label: string, tone: Tone]> = {
  joining: ["Joining", "info"],
  serving: ["Serving", "good"],
  draining: ["Draining", "warn"],
  silent: ["Silent", "error"],
};

export function Nodes() {
  const query = $api.useQuery("get", "/api/cluster", {});
  const cluster = query.data?.enabled ? query.data : undefined;
  return (
    <Page title="Nodes" description="The processes of a cluster, which share its rooms and players.">
      {cluster && <Warnings cluster={cluster} />}
      <div className="card monitor-wide node-list">
        <Loaded query={query}>
          {({ enabled, nodes }) => (enabled ? <Rows nodes={nodes} now={query.dataUpdatedAt} /> : <Alone />)}
        </Loaded>
      </div>
      {cluster && (
        <small className="muted">
          The lead runs the zones’ own scripts and this dashboard. CPU is of all of a node’s processors. A
          silent node does not answer the lead: it gets no new rooms, and is dropped when its lease ends.
        </small>
      )}
    </Page>
  );
}

function Alone() {
  return (
    <Empty icon={Network} title="This server runs by itself">
      A cluster is several servers that share one Valkey or Redis, spread rooms and players among them, and
      take over from one that stops. Start each with <code>innkeep serve --cluster redis://HOST:PORT</code>.
    </Empty>
  );
}

function Warnings({ cluster: { outage, risky_settings, nodes } }: { cluster: ClusterSummary }) {
  const stale = nodes.filter((node) => node.stale_files).map(({ name }) => name);
  if (outage === null && risky_settings.length + stale.length === 0) return null;
  return (
    <div className="stack">
      {outage !== null && (
        <Notice tone="error">
          <strong>Valkey does not answer.</strong> Nothing can be stored, and a node stands still once its
          lease runs out. The cause: {outage}
        </Notice>
      )}
      {risky_settings.length > 0 && (
        <Notice tone="warn">
          <strong>Valkey may lose writes that it has acknowledged.</strong> In its configuration,{" "}
          <Ticks text={risky_settings.join("; ")} />.
        </Notice>
      )}
      {stale.length > 0 && (
        <Notice tone="warn">
          <p>
            <strong>The game folder is out of date on {stale.join(", ")}.</strong> The cluster’s zone files
            and scripts cannot be written there. Such a node leads only as a last resort.{" "}
            <Link href={withParams("/logs", { level: "error" })}>See the log</Link>
          </p>
        </Notice>
      )}
    </div>
  );
}

function Rows({ nodes, now }: { nodes: NodeSummary[]; now: number }) {
  const [chosen, setChosen] = useState<NodeSummary | null>(null);
  const listed = (what: "rooms" | "users") => (node: NodeSummary) => (
    <Link href={withParams(`/${what}`, { node: node.name })} title={`The ${what} on ${node.name}`}>
      {count(node[what])}
    </Link>
  );
  const drain = (node: NodeSummary) => {
    const hasHeir = nodes.some(({ id, state }) => id !== node.id && state === "serving");
    const obstacle =
      node.state === "draining" ? "It is draining" : hasHeir ? undefined : "No other node is serving";
    return (
      <button
        className="small"
        aria-label={`Drain ${node.name}`}
        disabled={obstacle !== undefined}
        title={obstacle}
        onClick={() => setChosen(node)}
      >
        Drain
      </button>
    );
  };
  const columns: Column<NodeSummary>[] = [
    {
      title: "Node",
      cell: ({ name, address, lead }) => (
        <div className="node-name">
          <span className="row">
            <strong dir="auto">{name}</strong>
            {lead && <Badge tone="info">Lead</Badge>}
          </span>
          {address !== name && <span className="mono muted">{address}</span>}
        </div>
      ),
    },
    {
      title: "State",
      cell: ({ state, stale_files }) => (
        <span className="row">
          <Badge tone={STATES[state][1]}>{STATES[state][0]}</Badge>
          {stale_files && <Badge tone="warn">Stale files</Badge>}
        </span>
      ),
    },
    { title: "Rooms", kind: "number", cell: listed("rooms") },
    { title: "Users", kind: "number", cell: listed("users") },
    { title: "Connections", kind: "number", cell: (node) => count(node.connections) },
    { title: "CPU", kind: "number", cell: (node) => `${count(node.cpu_percent)}%` },
    { title: "Memory", kind: "number", cell: (node) => bytes(node.memory_bytes) },
    { title: "Version", kind: "number", cell: (node) => node.version },
    {
      title: "Uptime",
      kind: "number",
      cell: ({ started_at }) => (
        <time dateTime={started_at} title={`Since ${dateTime(started_at)}`}>
          {age(Math.max(0, Math.floor((now - Date.parse(started_at)) / 1000)))}
        </time>
      ),
    },
  ];
  if (useCan("owner")) columns.push({ title: "Actions", kind: "actions", cell: drain });
  return (
    <>
      <Table columns={columns} rows={nodes} rowKey={({ id }) => id} />
      {chosen && (
        <Drain node={nodes.find(({ id }) => id === chosen.id) ?? chosen} onClose={() => setChosen(null)} />
      )}
    </>
  );
}
