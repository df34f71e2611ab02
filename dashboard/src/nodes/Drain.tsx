// Confirms draining a node.

import { api, call } from "../api/client";
import type { NodeSummary } from "../api/schema";
import { FormDialog } from "../ui/Dialog";
import { plural } from "../ui/format";
import { toast } from "../ui/toast";

export function Drain({ node, onClose }: { node: NodeSummary; onClose: () => void }) {
  async function drain() {
    await call(api.POST("/api/cluster/nodes/{node}/drain", { params: { path: { node: node.id } } }));
    toast(`Draining ${node.name}.`);
  }
  return (
    <FormDialog title={`Drain ${node.name}?`} action="Drain node" danger onSubmit={drain} onClose={onClose}>
      <p>
        It moves its {plural(node.rooms, "room")} and {plural(node.users, "user")} to the other nodes, and
        then its process exits. It cannot be started again from here.
      </p>
      <p>
        Players who are connected to it keep their seats, and resume if their address leads to another node.
      </p>
      {node.lead && (
        <p>It is the lead, so the dashboard stalls for about a second while another takes over.</p>
      )}
      <p className="muted">
        If you have opened the dashboard at this node’s address, you will need another node’s.
      </p>
    </FormDialog>
  );
}
