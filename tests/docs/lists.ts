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
const CSHARP_BUILD = "`scripts/test-csharp build` compiles it, with the Unity sample";

export const EXEMPT: Record<string, string> = {
  "csharp csharp-sdk.md#the-c-sdk": CSHARP_BUILD,
  "csharp csharp-sdk.md#values": CSHARP_BUILD,
  "csharp csharp-sdk.md#scenes": CSHARP_BUILD,
  "rust rust-sdk.md#the-rust-sdk": DOCTEST,
  "rust rust-sdk.md#around-the-match": DOCTEST,
  "rust rust-sdk.md#values-and-views": DOCTEST,
  "rust rust-sdk.md#voice-and-video": DOCTEST,
  "rust rust-sdk.md#in-a-game-loop": DOCTEST,
  "toml rust-sdk.md#the-rust-sdk": "Cargo reads it, and Innkeep does not",
  "yaml monitoring.md#prometheus": "Prometheus reads it, and Innkeep does not",
};
