// Whether the server is a cluster, and of which nodes, for the pages that only mention them.

import { $api } from "../api/client";
import type { ClusterSummary, NodeSummary } from "../api/schema";

/** Undefined for a server by itself. The navigation keeps the answer at hand, so a page opens with it. */
export function useCluster(): ClusterSummary | undefined {
  const { data } = $api.useQuery("get", "/api/cluster", {}, { refetchInterval: 5000 });
  return data?.enabled ? data : undefined;
}

export function useLead(): NodeSummary | undefined {
  return useCluster()?.nodes.find((node) => node.lead);
}

/** As many as the Nodes page shows. */
export function countWarnings({ outage, risky_settings, nodes }: ClusterSummary): number {
  const hasStaleFiles = nodes.some((node) => node.stale_files);
  return [outage !== null, risky_settings.length > 0, hasStaleFiles].filter(Boolean).length;
}
