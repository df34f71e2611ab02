// What extensions/dungeon/ shows, takes and sends.

/** @import { Member, Room, View } from "/sdk/innkeep.js" */
/** @import { Point } from "../kit/geometry.js" */

/**
 * @typedef {{ tile: number, rows: string[], is_gate_open: boolean }} Plan the rows of map.txt
 * @typedef {Record<"speed" | "radius" | "health" | "reach" | "swing_ticks", number>} Tuning
 *
 * @typedef {object} Vars
 * @property {"waiting" | "countdown" | "playing" | "results"} phase the state of the room's own machine
 * @property {number} opens_at when the countdown ends, in room time
 * @property {"victory" | "defeat"} [outcome]
 * @property {number} gold
 * @property {Plan} map
 * @property {Tuning} hero
 */

/**
 * @typedef {Point & { kind: "hero", owner: string, seat: number, health: number, cooldown: number }} Hero
 * @typedef {Point & { kind: "strike", radius: number, seconds: number, lands_at: number }} Strike
 * @typedef {"shopkeeper" | "guard" | "bat" | "mage" | "ogre"} Role
 * @typedef {Point & { kind: Role, state: string, health?: number, full_health?: number }} Npc
 * @typedef {Hero | Strike | Npc} Thing
 */

/**
 * @typedef {{ dx: number, dy: number, swing: boolean }} Input
 * @typedef {View<Vars, Member, Thing>} DungeonView
 * @typedef {Room<DungeonView, { start(): void }, { hit: Point }>} DungeonRoom
 */

export {};
