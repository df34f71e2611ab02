// A sentence from the server, whose `backticks` mark names and keys.

export function Ticks({ text }: { text: string }) {
  return text.split("`").map((part, at) => (at % 2 === 1 ? <code key={at}>{part}</code> : part));
}
