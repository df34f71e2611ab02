// Where things are in the dashboard.

import { withParams } from "./useParams";

export const zoneLink = (zone: string): string => `/zones/${encodeURIComponent(zone)}`;
export const roomLink = (id: string): string => `/rooms/${encodeURIComponent(id)}`;
export const userLink = (id: string): string => `/users/${encodeURIComponent(id)}`;
export const accountLink = (zone: string, id: string): string =>
  `/accounts/${encodeURIComponent(zone)}/${encodeURIComponent(id)}`;
export const boardLink = (zone: string, board: string): string =>
  `/leaderboards/${encodeURIComponent(zone)}/${encodeURIComponent(board)}`;
export const extensionLink = (name: string): string => `/extensions/${encodeURIComponent(name)}`;

/** Where a line of a file can be edited, if anywhere. `file` is from the game folder. */
export function sourceLink(file: string, line?: number | null): string | undefined {
  if (file === "innkeep.toml") return withParams("/settings/toml", { line });
  const [, folder, name] = /^(zones|extensions)\/([^/.]+)/.exec(file.normalize()) ?? [];
  if (name === undefined) return undefined;
  return folder === "zones"
    ? withParams(`${zoneLink(name)}/toml`, { line })
    : withParams(extensionLink(name), { file, line });
}
