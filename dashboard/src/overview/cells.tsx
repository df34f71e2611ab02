// How counts, seats and scripts read in every table of the overview.

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

export function None() {
  return <span className="muted">None</span>;
}

export function Seats({ users, max_users }: { users: number; max_users: number }) {
  return (
    <span className="figure">
      {users.toLocaleString()} <span className="muted">/ {max_users.toLocaleString()}</span>
    </span>
  );
}

interface ScriptProps {
  extension: string | null;
  version: string | null;
  outdated?: boolean;
}

export function Script({ extension, version, outdated }: ScriptProps) {
  if (extension === null) return <None />;
  return (
    <span className="inline">
      {extension}
      {version === null ? (
        <span className="badge error">Not loaded</span>
      ) : (
        <code title="Version">{version}</code>
      )}
      {outdated && (
        <span className="badge warn" title="A newer version has been saved">
          Outdated
        </span>
      )}
    </span>
  );
}
