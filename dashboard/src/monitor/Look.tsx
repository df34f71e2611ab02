// Dialogs that look further into a room than its page does. The URL says which are open.

import { CornerLeftUp } from "lucide-react";
import { use } from "react";

import { $api, hasCode } from "../api/client";
import type { Excerpt } from "../api/schema";
import { useCan } from "../api/session";
import { Dialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { Loaded, useLastError } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { Notice } from "../ui/Status";
import { Turn } from "../ui/Table";
import { useParams } from "../ui/useParams";
import { child, isObject, pathText } from "../value/json";
import { sizeOf } from "../value/rows";
import { preview } from "../value/spell";
import { AddVarButton, ExcerptTree, RoomContext, type Source, type Subject } from "./ExcerptTree";
import { wholeNumber } from "./listing";

/** How many entries the server shows at a time. */
const LOOK_ENTRIES = 100;

const NAMES: Record<Subject, string> = {
  state: "state",
  vars: "vars",
  member_vars: "vars",
  secret: "secret",
  profile: "profile",
  entity: "entity",
  timer: "data",
};

export function useLook({ room, of, id }: Source, path?: string, offset?: number) {
  const params = { path: { room }, query: { of, id, path, offset } };
  return $api.useQuery("get", "/api/rooms/{room}/look", { params }, { structuralSharing: false });
}

function stepsOf(path: string): unknown[] {
  try {
    const steps: unknown = JSON.parse(path);
    return Array.isArray(steps) ? steps : [];
  } catch {
    return [];
  }
}

/** Open while the URL has `room`, `of` and perhaps `id`, `path` and `skip`. */
export function LookDialog() {
  const [param, setParams] = useParams();
  if (!Object.hasOwn(NAMES, param("of"))) return null;
  const source = { room: param("room"), of: param("of") as Subject, id: param("id") || undefined };
  const [steps, skip] = [stepsOf(param("path")), wholeNumber(param("skip"))];
  const spelled = steps.map((step) =>
    isObject(step) ? String(child(step, "shown")) : (step as string | number),
  );
  const title = pathText([NAMES[source.of], ...spelled]) + (source.id ? ` of ${source.id}` : "");
  const close = () => setParams({ room: null, of: null, id: null, path: null, skip: null }, { push: true });
  const up = () => setParams({ path: JSON.stringify(steps.slice(0, -1)), skip: null }, { push: true });

  return (
    <Dialog wide title={title} onClose={close}>
      <div className="stack">
        <div className="row">
          <button className="small" aria-disabled={steps.length === 0} onClick={up}>
            <CornerLeftUp /> Up
          </button>
        </div>
        <Place key={title} {...{ source, steps, skip }} />
      </div>
    </Dialog>
  );
}

function Place({ source, steps, skip }: { source: Source; steps: unknown[]; skip: number }) {
  const [, setParams] = useParams();
  const query = useLook(source, JSON.stringify(steps), skip);
  const error = useLastError(query);
  const top = query.data?.cuts.find(({ at }) => at.length === 0);
  const shown = sizeOf(query.data?.value);
  const total = top ? top.length : skip + shown;
  const turn = (to: number) => () => setParams({ skip: Math.max(0, to) || null });
  return (
    <>
      {error && query.data && <Notice tone="warn">{error.message}</Notice>}
      <div className="monitor-look">
        <Loaded query={query}>
          {(excerpt) => (
            <ExcerptTree
              label="Entries"
              {...{ excerpt, source }}
              within={{ path: steps, skip }}
              openDepth={0}
            />
          )}
        </Loaded>
      </div>
      <Turn
        onBack={skip > 0 ? turn(skip - LOOK_ENTRIES) : undefined}
        onForward={top && shown > 0 ? turn(skip + shown) : undefined}
      >
        {shown > 0 &&
          `${count(skip + 1)}–${count(skip + shown)}${total ? ` of ${count(total)}` : ", and more"}`}
      </Turn>
    </>
  );
}

interface MemberProps {
  title: string;
  room: string;
  user: string;
  onClose: () => void;
}

/** What one member has in one room. */
export function MemberDialog({ title, room, user, onClose }: MemberProps) {
  const seesSecrets = useCan("operator");
  const isZone = room.startsWith("z.");
  const part = (title: string, note: string, of: Subject) => (
    <MemberPart {...{ title, note }} source={{ room, of, id: user }} />
  );
  return (
    <Dialog wide {...{ title, onClose }}>
      <div className="stack">
        {!isZone && part("Vars", "Every member sees these.", "member_vars")}
        {!isZone && seesSecrets && part("Secret", "Only this member sees it.", "secret")}
        {part("Profile", "The zone’s script writes it.", "profile")}
      </div>
    </Dialog>
  );
}

function MemberPart({ title, note, source }: { title: string; note: string; source: Source }) {
  const query = useLook(source);
  const hasLeft = hasCode(useLastError(query), "not_found");
  return (
    <Section {...{ title, note }} padded controls={!hasLeft && <AddVarButton source={source} />}>
      {hasLeft ? (
        <p className="muted">They are no longer here.</p>
      ) : (
        <Loaded query={query}>{(excerpt) => <ExcerptTree label={title} {...{ excerpt, source }} />}</Loaded>
      )}
    </Section>
  );
}

/** A value on one line of a table, which opens the whole of it. */
export function Peek({ excerpt, onOpen }: { excerpt: Excerpt; onOpen: () => void }) {
  return (
    <button
      className="bare monitor-peek"
      title="Show all of it"
      disabled={use(RoomContext).isGone}
      onClick={onOpen}
    >
      <bdi>{preview(excerpt.value)}</bdi>
    </button>
  );
}
