// What each JavaScript and TypeScript sample takes from the game around it, as types.

/** The names that every sample may use, unless it has its own. */
export const GLOBALS = `
  import * as Sdk from "innkeep";

  declare global {
    type Point = { x: number; y: number };
    type GameView = Sdk.View<{ round: number }, Sdk.Member<{ score: number }>, Sdk.Entity<Point>>;
    const connect: typeof Sdk.connect;
    const InnkeepError: typeof Sdk.InnkeepError;
    const client: Sdk.Client;
    const room: Sdk.Room<GameView, Sdk.AnyCommands, { won: { name: string; wins: number } }>;
  }
`;

const SCENE = `
  const SPEED: number;
  const keys: Record<"left" | "right" | "up" | "down", number>;
  function draw(entity: Point): void;
`;

/** One declaration to a line. */
export const DECLARATIONS: Record<string, string> = {
  "js README.md#make-a-game": "",
  "js accounts.md#accounts-and-roles": "const password: string;",
  "js first-game.md#4-declare-a-winner-and-store-the-win": "const status: HTMLElement;",
  "js first-game.md#4-declare-a-winner-and-store-the-win 2": "",
  "js real-time.md#a-smooth-game": SCENE,
  "js real-time.md#owner-writes": "const cart: Point, cartId: string;",
  "js sdk.md#the-typescript-sdk": `
    function draw(view: import("innkeep").View): void;
    function playSound(): void;`,
  "js sdk.md#following-the-view": `
    const friendId: string;
    function showRound(round: number | undefined): void;`,
  "js sdk.md#voice-and-video": `
    const encoder: VideoEncoder, picture: VideoFrame, chunk: EncodedVideoChunk, bytes: Uint8Array;
    function decode(from: string, data: Uint8Array): void;`,
  "js sdk.md#around-the-match": `function play(room: import("innkeep").Room): void;`,
  "js sdk.md#scenes": SCENE,
  "js sdk.md#simulated-lag": "",
  "js sdk.md#errors": `
    const card: string;
    function shake(card: string): void;`,
  "js sdk.md#a-lost-connection": "const banner: HTMLElement;",
  "js sdk.md#reloading-the-page": "const name: string;",
  "ts sdk.md#types": "",
};
