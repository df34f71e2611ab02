// What is wrong in a zone file, each with a link to its line.

import { Link } from "wouter";
import type { FileFault } from "../api/schema";
import { useCan } from "../api/session";
import { Ticks } from "../schema/Ticks";
import { sourceLink } from "../ui/links";
import { Notice } from "../ui/Status";

const MAX_SHOWN = 5;

export function Faults({ title, faults, linked }: { title: string; faults: FileFault[]; linked?: boolean }) {
  const hasLinks = useCan("operator") && linked;
  if (faults.length === 0) return null;
  return (
    <Notice tone="error">
      <strong>{title}</strong>
      {faults.slice(0, MAX_SHOWN).map(({ file, line, cause }, at) => {
        const [place, href] = [`${file}:${line}`, hasLinks && sourceLink(file, line)];
        return (
          <p key={at}>
            <span className="mono">{href ? <Link href={href}>{place}</Link> : place}</span>{" "}
            <Ticks text={cause} />
          </p>
        );
      })}
      {faults.length > MAX_SHOWN && <p>And {faults.length - MAX_SHOWN} more.</p>}
    </Notice>
  );
}
