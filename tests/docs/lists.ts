// The blocks that need no context, and those that these tests leave alone.

/** Each is a whole `innkeep.toml`. */
export const SETTINGS = [
  "toml backups.md#on-a-schedule",
  "toml cluster.md#on-several-machines",
  "toml dashboard.md#reaching-it-from-another-machine",
  "toml settings.md#settings",
  "toml transports.md#tls",
];

/** Every block in another language needs a check, or a reason below. */
export const UNCHECKED_LANGUAGES = ["sh", "text"];

const DOCTEST = "`cargo test` compiles it, as a doctest of sdk/rust";
const NOT_COMPILED = "Nothing compiles it: that takes .NET, and a game around it";

export const EXEMPT: Record<string, string> = {
  "csharp csharp-sdk.md#the-c-sdk": NOT_COMPILED,
  "csharp csharp-sdk.md#values": NOT_COMPILED,
  "csharp csharp-sdk.md#scenes": NOT_COMPILED,
  "rust rust-sdk.md#the-rust-sdk": DOCTEST,
  "rust rust-sdk.md#around-the-match": DOCTEST,
  "rust rust-sdk.md#values-and-views": DOCTEST,
  "rust rust-sdk.md#voice-and-video": DOCTEST,
  "rust rust-sdk.md#in-a-game-loop": DOCTEST,
  "toml rust-sdk.md#the-rust-sdk": "Cargo reads it, and Innkeep does not",
  "yaml monitoring.md#prometheus": "Prometheus reads it, and Innkeep does not",
};
