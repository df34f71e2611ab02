// Numbers and times as people read them, in the browser's locale and time zone.

const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const brief = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });
const fine = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 2 });
const full = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 15 });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

export const count = (value: number): string => whole.format(value);

/** Not rounded: 0.001, 1,250.5. */
export const exact = (value: number): string => full.format(value);

/** As many digits as matter: 0.042, 1.25, 12.5, 1,250. */
export function figure(value: number): string {
  const size = Math.abs(value);
  return (size >= 100 ? whole : size >= 1 ? brief : fine).format(value);
}

/** "1 room", "2 rooms". */
export const plural = (value: number, one: string, many = `${one}s`): string =>
  `${count(value)} ${value === 1 ? one : many}`;

export function bytes(value: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), BYTE_UNITS.length - 1);
  return `${figure(value / 1024 ** power)} ${BYTE_UNITS[power]}`;
}

/** From "40 µs" to "3 d 4 h". */
export function duration(ms: number): string {
  if (ms === 0) return "0 ms";
  if (ms < 0.1) return `${figure(ms * 1000)} µs`;
  if (ms < 1000) return `${figure(ms)} ms`;
  if (ms < 60_000) return `${fine.format(ms / 1000)} s`;
  const minutes = Math.floor(ms / 60_000);
  const hours = Math.floor(minutes / 60);
  if (hours === 0) return `${minutes} min`;
  return hours < 24 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

export const dateTime = (time: string | number): string => moments.format(new Date(time));
