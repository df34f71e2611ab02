// What each role may ask in a zone, one role at a time.

import { useLocation } from "wouter";
import type { ZoneDocument } from "../api/schema";
import { fieldsOf, type Schema } from "../schema/fields";
import { Segmented } from "../ui/Controls";
import { partLink } from "./document";
import { TableForm } from "./TableForm";

export function Roles({ zone, schema, role }: { zone: ZoneDocument; schema: Schema; role: string }) {
  const [, navigate] = useLocation();
  const roles = fieldsOf(schema, ["roles"]);
  const path = ["roles", role];
  return (
    <>
      <div className="row">
        <Segmented
          label="Role"
          options={roles.map(({ key, label }) => ({ value: key, label }))}
          value={role}
          onChange={(role) => navigate(partLink(zone.name, ["roles", role]))}
        />
        <span className="muted">{roles.find(({ key }) => key === role)?.schema.description}</span>
      </div>
      <TableForm key={role} zone={zone} path={path} fields={fieldsOf(schema, path)} />
    </>
  );
}
