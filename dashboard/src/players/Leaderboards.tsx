// The leaderboards of one zone.

import { Trophy } from "lucide-react";
import { Link } from "wouter";

import type { Leaderboard } from "../api/schema";
import { useCan } from "../api/session";
import { count } from "../ui/format";
import { boardLink, zoneLink } from "../ui/links";
import { Loaded } from "../ui/Loaded";
import { Empty } from "../ui/Page";
import type { Column } from "../ui/Table";
import { NamedTable } from "../zones/NamedTable";
import { periodName, rules, score, useBoards } from "./boards";
import { ZonedPage } from "./ZonedPage";

export function Leaderboards() {
  return (
    <ZonedPage title="Leaderboards" description="The boards that a zone’s file declares, and who leads them.">
      {(zone) => <List zone={zone} />}
    </ZonedPage>
  );
}

function List({ zone }: { zone: string }) {
  const query = useBoards(zone);
  const columns: Column<Leaderboard>[] = [
    {
      title: "Board",
      cell: ({ name }) => (
        <Link className="row-link players-name" href={boardLink(zone, name)}>
          {name}
        </Link>
      ),
    },
    { title: "Ranks by", cell: (board) => <span className="players-name">{rules(board)}</span> },
    { title: "Period", cell: (board) => <span className="players-word">{periodName(board, 0)}</span> },
    {
      title: "Leader",
      cell: ({ leader }) => (leader ? <bdi>{leader.name}</bdi> : <span className="muted">Nobody</span>),
    },
    { title: "Top score", kind: "number", cell: ({ leader }) => leader && score(leader.score) },
    { title: "Players", kind: "number", cell: ({ total }) => count(total) },
  ];
  const add = useCan("operator") && (
    <Link className="button" href={`${zoneLink(zone)}/leaderboards`}>
      Add one to the zone
    </Link>
  );
  return (
    <div className="card">
      <Loaded query={query}>
        {(boards) =>
          boards.length > 0 ? (
            <NamedTable noun="leaderboards" columns={columns} rows={boards} />
          ) : (
            <Empty icon={Trophy} title="This zone has no leaderboards" action={add}>
              A board ranks the scores that scripts submit, for all time, or by the day or the week.
            </Empty>
          )
        }
      </Loaded>
    </div>
  );
}
