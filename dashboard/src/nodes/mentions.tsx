// How other pages speak of nodes. On a server by itself, they do not.

import type { ReactNode } from "react";
import { Link } from "wouter";

import { Notice } from "../ui/Status";
import type { Column } from "../ui/Table";
import "./nodes.css";
import { useCluster, useLead } from "./useCluster";

export function NodeLink({ name }: { name: string }) {
  return (
    <Link href="/nodes" dir="auto">
      {name}
    </Link>
  );
}

/** One column in a cluster, and otherwise none. */
export function useNodeColumn(): Column<{ node?: string | null }>[] {
  const column: Column<{ node?: string | null }> = {
    title: "Node",
    cell: ({ node }) => (
      <div className="node-name">{node ? <NodeLink name={node} /> : <span className="muted">None</span>}</div>
    ),
  };
  return useCluster() ? [column] : [];
}

/** For a page that shows only what the lead has. `children` says what that leaves out. */
export function LeadOnly({ what, children }: { what: string; children: ReactNode }) {
  const lead = useLead();
  if (!lead) return null;
  return (
    <Notice tone="info">
      <p>
        These are the {what} of the lead node, <NodeLink name={lead.name} />. {children}
      </p>
    </Notice>
  );
}
