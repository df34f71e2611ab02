// The way from an empty server to a first game. It begins when there is no zone, and stays in this
// browser until it is dismissed.

import { ArrowRight, Check } from "lucide-react";
import { useEffect, useId, useState } from "react";
import { Link } from "wouter";
import { $api } from "../api/client";
import type { FirstSteps } from "../api/schema";
import { can, type Need, useSession } from "../api/session";
import { extensionLink } from "../ui/links";
import { withParams } from "../ui/useParams";

const KEY = "innkeep.guide";

interface Step {
  title: string;
  text: string;
  isDone: boolean;
  action: string;
  href: string;
  need: Need;
}

function stepsOf({ zone, extension, is_attached, has_had_players }: FirstSteps): Step[] {
  return [
    {
      title: "Create a zone",
      text: "A zone is one game: its players, its rooms and what it stores.",
      isDone: Boolean(zone),
      action: "New zone",
      href: "/zones?new=1",
      need: "operator",
    },
    {
      title: "Write a script",
      text: "The rules, in Lua or Rhai. Each save reaches rooms as they play.",
      isDone: Boolean(extension),
      action: "Go to extensions",
      href: "/extensions",
      need: "code",
    },
    {
      title: "Attach it",
      text: "Give the zone a type of room that runs your script.",
      isDone: is_attached,
      action: extension ? `Open ${extension}` : "Go to extensions",
      href: extension ? extensionLink(extension) : "/extensions",
      need: "operator",
    },
    {
      title: "Try it",
      text: "Join with a few test players, and watch what each one sees.",
      isDone: is_attached && has_had_players,
      action: "Open the playground",
      href: withParams("/playground", { zone }),
      need: "operator",
    },
  ];
}

export function Guide() {
  const hasNoZone = $api.useQuery("get", "/api/zone-files").data?.items.length === 0;
  const [isUnderWay, setUnderWay] = useState(() => localStorage.getItem(KEY) !== null);
  if (hasNoZone && !isUnderWay) setUnderWay(true);
  useEffect(
    () => (isUnderWay ? localStorage.setItem(KEY, "begun") : localStorage.removeItem(KEY)),
    [isUnderWay],
  );
  return isUnderWay && <Steps onDismiss={hasNoZone ? undefined : () => setUnderWay(false)} />;
}

function Steps({ onDismiss }: { onDismiss?: () => void }) {
  const [{ data }, session, id] = [$api.useQuery("get", "/api/first-steps"), useSession(), useId()];
  if (!data) return null;
  const steps = stepsOf(data);
  const next = steps.find(({ isDone }) => !isDone);
  const obstacle = ({ need }: Step) =>
    need === "code" && session.role === "owner"
      ? "Editing is off here: save it in extensions/."
      : `This takes ${need === "code" ? "an owner" : "an operator"}.`;

  return (
    <section className="overview-guide card" aria-labelledby={id}>
      <header>
        <div>
          <h2 id={id}>{next ? "Set up your first game" : "Your game is running"}</h2>
          <p className="muted">
            {next
              ? `${steps.filter(({ isDone }) => isDone).length} of ${steps.length} steps done.`
              : "Connect a client of your own next, and watch it here."}
          </p>
        </div>
        {onDismiss && (
          <button type="button" onClick={onDismiss}>
            Hide this guide
          </button>
        )}
      </header>
      <ol>
        {steps.map((step, index) => (
          <li
            key={step.title}
            className={step.isDone ? "done" : undefined}
            aria-current={step === next && "step"}
          >
            <span className="overview-step">
              {step.isDone ? <Check role="img" aria-hidden={false} aria-label="Done" /> : index + 1}
            </span>
            <h3>{step.title}</h3>
            <p className="muted">{step.text}</p>
            {step === next &&
              (can(session, step.need) ? (
                <Link className="button primary" href={step.href}>
                  {step.action} <ArrowRight />
                </Link>
              ) : (
                <small>{obstacle(step)}</small>
              ))}
          </li>
        ))}
      </ol>
    </section>
  );
}
