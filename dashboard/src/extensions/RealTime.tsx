// What a script declares about inputs, and about how each kind of entity is replicated.

import type { EntityFieldRules, EntityRules, RealTimeRules, RuleAudience } from "../api/schema";
import { choicesOf, fieldsOf, hintOf, type Rule } from "../playground/shape";
import { Empty, Section } from "../ui/Page";
import { Facts } from "../ui/Status";
import { type Column, Table } from "../ui/Table";
import { pathText } from "../value/json";

const AUDIENCES = {
  everyone: "Everyone",
  owner: "The owner",
  others: "All but the owner",
  once: "Everyone, once",
  nobody: "Nobody",
  team: "The owner and its team",
};
const OWNER_LEAVES = { remove: "It is removed", keep: "It stays", pass: "It passes to the longest present" };

const audienceText = ({ audience, team }: RuleAudience) =>
  team === null ? AUDIENCES[audience] : `The team ${team}`;

function ruleText(rule: Rule, optional = false): string {
  const choices = choicesOf(rule)?.map((choice) => JSON.stringify(choice));
  const hint = hintOf({ name: "", path: [], rule, optional });
  return [choices?.join(" or "), hint].filter(Boolean).join(", ") || rule.type;
}

const FIELD_COLUMNS: Column<EntityFieldRules>[] = [
  { title: "Field", cell: ({ name }) => <span className="mono">{name}</span> },
  { title: "Sent to", cell: audienceText },
  { title: "Owner may write", cell: ({ writable }) => (writable ? ruleText(writable) : "No") },
  { title: "Precision", kind: "number", cell: ({ precision }) => precision ?? "Exact" },
  { title: "Priority", kind: "number", cell: ({ priority }) => priority },
];

export function RealTime({ rules: { takes_input, input, entities } }: { rules: RealTimeRules }) {
  const keys = fieldsOf(input ?? {}, []).map(({ path, rule, optional }): [string, string] => [
    pathText(path),
    ruleText(rule, optional),
  ]);
  return (
    <>
      {takes_input && (
        <Section title="Input" note="What a player sends for each tick." padded={keys.length > 0}>
          {keys.length > 0 ? (
            <Facts facts={Object.fromEntries(keys)} />
          ) : (
            <Empty title={input ? "An input has no keys" : "Any input passes"}>
              Declare its keys as <code>input</code> in <code>describe</code>, to have them checked.
            </Empty>
          )}
        </Section>
      )}
      {entities.map((rules) => (
        <Kind key={rules.kind} rules={rules} />
      ))}
    </>
  );
}

function Kind({ rules }: { rules: EntityRules }) {
  const { kind, always_relevant, gives_sight, priority, velocity, tolerance, max_speed, fields } = rules;
  const facts = {
    "Seen by": `${audienceText(rules)}${always_relevant ? ", from any distance" : ""}`,
    "Gives its owner sight": gives_sight ? "Yes" : "No",
    Priority: priority,
    "Dead reckoning":
      tolerance === null ? undefined : `By ${Object.values(velocity).join(", ")}, to within ${tolerance}`,
    "Speed limit": max_speed === null ? undefined : `${max_speed} a second`,
    "When its owner leaves": OWNER_LEAVES[rules.owner_leaves],
  };
  return (
    <Section title={kind} note="A kind of entity.">
      <div className="padded">
        <Facts facts={facts} />
      </div>
      {fields.length > 0 && <Table columns={FIELD_COLUMNS} rows={fields} rowKey={({ name }) => name} />}
    </Section>
  );
}
