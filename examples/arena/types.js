// What extensions/arena/ shows, takes and sends.

/** @import { Member, Room, Scene, View } from "/sdk/innkeep.js" */
/** @import { Point } from "../kit/geometry.js" */

/**
 * @typedef {{ tile: number, rows: string[] }} Plan a `#` in a row is a wall
 * @typedef {Record<"speed" | "radius" | "health" | "ammo" | "range" | "reload_ticks" | "drone_health", number>} Tuning
 *
 * @typedef {object} Vars
 * @property {Plan} map
 * @property {Tuning} tuning
 * @property {{ open: number, total: number }} chests
 * @property {{ name: string, score: number }[]} best
 * @property {boolean} reckoning
 */

/**
 * @typedef {object} PlayerFields
 * @property {"player"} kind
 * @property {string} owner
 * @property {number} color
 * @property {number} health
 * @property {number} shield_until in room time
 * @property {number} aim
 * @property {number} shots how many they have fired
 * @property {number} shot_aim of the last one
 *
 * @typedef {Point & PlayerFields} Player
 * @typedef {Player & { ammo: number, reload: number, hits: number }} Me with the fields that only the owner gets
 * @typedef {Point & { kind: "drone" | "plain_drone", health: number }} Drone
 * @typedef {Point & { kind: "pickup", gives: "ammo" | "health", taken?: true }} Pickup
 * @typedef {Point & { kind: "chest", opened_by?: string }} Chest
 * @typedef {Player | Drone | Pickup | Chest} Thing
 */

/**
 * @typedef {{ dx: number, dy: number, aim: number, fire: boolean }} Input
 * @typedef {{ rewind: boolean, interest: boolean, radius?: number }} Switches
 * @typedef {{ switch(args: Partial<Switches & { reckoning: boolean }>): void }} Commands
 * @typedef {{ hit: Point & { fatal: boolean }, opened: Point }} Messages
 *
 * @typedef {Member<{ score: number, away?: true }, { switches: Switches }>} User
 * @typedef {Room<View<Vars, User, Thing>, Commands, Messages>} ArenaRoom
 * @typedef {Scene<Thing>} ArenaScene
 */

export {};
