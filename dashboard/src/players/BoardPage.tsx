// One leaderboard: the scores of a period, and removing one or all of them.

import { keepPreviousData } from "@tanstack/react-query";
import { RotateCcw, SearchX, Trash2, Trophy } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";

import { $api, api, call } from "../api/client";
import type { Leaderboard, ScoreEntry } from "../api/schema";
import { useCan } from "../api/session";
import { ListPager, PAGE_SIZE, wholeNumber } from "../monitor/listing";
import { FormDialog } from "../ui/Dialog";
import { count, dateTime, plural } from "../ui/format";
import { accountLink, zoneLink } from "../ui/links";
import { Loaded } from "../ui/Loaded";
import { Empty, Page } from "../ui/Page";
import { type Column, Table } from "../ui/Table";
import { Ago } from "../ui/Time";
import { toast } from "../ui/toast";
import { useParams, withParams } from "../ui/useParams";
import { periodName, rules, score, useBoards } from "./boards";
import { Player } from "./Player";
import { SLOW_POLL } from "./ZonedPage";

interface Period {
  zone: string;
  board: Leaderboard;
  ago: number;
}

export function BoardPage({ zone, name }: { zone: string; name: string }) {
  const [param] = useParams();
  const query = useBoards(zone);
  const board = query.data?.find((board) => board.name === name);
  const crumbs = [{ label: "Leaderboards", href: withParams("/leaderboards", { zone }) }];
  if (!board) {
    return (
      <Page title={name} crumbs={crumbs}>
        <div className="card">
          <Loaded query={query}>
            {() => <Empty icon={SearchX} title="The zone has no such leaderboard" />}
          </Loaded>
        </div>
      </Page>
    );
  }
  const ago = Math.min(wholeNumber(param("periods_ago")), board.past_periods);
  const ends = board.resets_at ? ` It begins anew on ${dateTime(board.resets_at)}.` : "";
  const settings = (
    <Link className="button" href={`${zoneLink(zone)}/leaderboards/${encodeURIComponent(name)}`}>
      Its settings
    </Link>
  );
  return (
    <Page title={name} crumbs={crumbs} description={`In ${zone}. ${rules(board)}.${ends}`} actions={settings}>
      <Scores {...{ zone, board, ago }} />
    </Page>
  );
}

function Scores(period: Period) {
  const { zone, board, ago } = period;
  const [param, setParams] = useParams();
  const page = { periods_ago: ago, offset: wholeNumber(param("offset")), limit: PAGE_SIZE };
  const query = $api.useQuery(
    "get",
    "/api/zones/{zone}/leaderboards/{board}/scores",
    { params: { path: { zone, board: board.name }, query: page } },
    { ...SLOW_POLL, placeholderData: keepPreviousData },
  );
  const isOperator = useCan("operator");
  const [dialog, setDialog] = useState<ReactNode>(null);
  const onClose = () => setDialog(null);
  const { items = [], total = 0 } = query.data ?? {};

  const data: Column<ScoreEntry> = {
    title: "Data",
    cell: ({ data }) =>
      data !== null && <span className="mono muted players-reason">{JSON.stringify(data)}</span>,
  };
  const remove: Column<ScoreEntry> = {
    title: "Actions",
    kind: "actions",
    cell: (entry) => (
      <button
        className="quiet icon"
        aria-label={`Remove the score of ${entry.name}`}
        title="Remove this score"
        onClick={() => setDialog(<RemoveScore {...period} {...{ entry, onClose }} />)}
      >
        <Trash2 />
      </button>
    ),
  };
  const columns: Column<ScoreEntry>[] = [
    {
      title: "Rank and player",
      cell: ({ rank, id, name }) => (
        <span className="players-ranked">
          <strong>{count(rank)}</strong>
          <Player {...{ id, name }} href={isOperator ? accountLink(zone, id) : undefined} />
        </span>
      ),
    },
    ...(items.some(({ data }) => data !== null) ? [data] : []),
    { title: "Score", kind: "number", cell: (entry) => score(entry.score) },
    { title: "When", kind: "number", cell: ({ at }) => <Ago time={at} /> },
    ...(isOperator ? [remove] : []),
  ];
  return (
    <div className="card">
      <div className="toolbar">
        {board.past_periods > 0 && (
          <select
            aria-label="Period"
            value={ago}
            onChange={({ target }) => setParams({ periods_ago: Number(target.value) || null, offset: null })}
          >
            {Array.from({ length: board.past_periods + 1 }, (_, ago) => (
              <option key={ago} value={ago}>
                {periodName(board, ago)}
              </option>
            ))}
          </select>
        )}
        <span className="muted players-total">{query.data && plural(total, "score")}</span>
        {isOperator && total > 0 && (
          <button className="danger" onClick={() => setDialog(<Reset {...period} onClose={onClose} />)}>
            <RotateCcw /> Reset
          </button>
        )}
      </div>
      <Loaded query={query}>
        {() => (
          <>
            {items.length > 0 && <Table columns={columns} rows={items} rowKey={({ id }) => id} />}
            {total === 0 && (
              <Empty icon={Trophy} title={board.resets_at ? "No scores in this period" : "No scores yet"} />
            )}
            <ListPager total={total} />
          </>
        )}
      </Loaded>
      {dialog}
    </div>
  );
}

function RemoveScore({
  zone,
  board,
  ago,
  entry,
  onClose,
}: Period & { entry: ScoreEntry; onClose: () => void }) {
  const remove = () =>
    api.DELETE("/api/zones/{zone}/leaderboards/{board}/scores/{user}", {
      params: { path: { zone, board: board.name, user: entry.id }, query: { periods_ago: ago } },
    });
  return (
    <FormDialog
      title={`Remove the score of ${entry.name}?`}
      action="Remove score"
      danger
      onSubmit={remove}
      onClose={onClose}
    >
      <p>Their {score(entry.score)} goes, and those below move up. Nothing stops them from scoring again.</p>
    </FormDialog>
  );
}

function Reset({ zone, board, ago, onClose }: Period & { onClose: () => void }) {
  async function reset() {
    const params = { path: { zone, board: board.name }, query: { periods_ago: ago } };
    const { removed } = await call(api.DELETE("/api/zones/{zone}/leaderboards/{board}/scores", { params }));
    toast(`Removed ${plural(removed, "score")}.`);
  }
  return (
    <FormDialog
      title={`Reset ${board.name}?`}
      action="Remove all scores"
      danger
      onSubmit={reset}
      onClose={onClose}
    >
      <p>
        {board.resets_at
          ? `This removes every score of one period: ${periodName(board, ago)}.`
          : "This removes every score."}{" "}
        <strong>It cannot be undone.</strong>
      </p>
    </FormDialog>
  );
}
