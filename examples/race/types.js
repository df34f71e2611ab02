// What extensions/race-lobby/ and extensions/race/ show, take and send.

/** @import { Member, Room, View } from "/sdk/innkeep.js" */
/** @import { Point } from "../kit/geometry.js" */

/**
 * @typedef {Record<"left" | "door" | "right" | "stride", number>} Hall
 * @typedef {Point & { kind: "walker", owner: string }} Walker
 * @typedef {View<{ hall: Hall, starts_at?: number }, Member<{ place: "hall" | "door" | "leaving" }>, Walker>} LobbyView
 * @typedef {Room<LobbyView, object, { results: Result[], no_race: null }>} LobbyRoom
 */

/**
 * @typedef {{ tile: number, rows: string[], finish: Point }} Course the rows of course.txt
 *
 * @typedef {object} Tuning
 * @property {number} half_width
 * @property {number} height
 * @property {number} speed
 * @property {number} acceleration
 * @property {number} gravity
 * @property {number} fall_speed
 * @property {number} jump_speed
 * @property {number} spring_speed
 * @property {number} grip_ticks
 *
 * @typedef {object} Result
 * @property {string} id
 * @property {string} name
 * @property {number} [seconds] for one who finished
 * @property {boolean} [is_best] whether that is their time on the leaderboard
 * @property {number} [percent] how far one who fell had come
 *
 * @typedef {object} RaceVars
 * @property {"ready" | "running" | "results"} phase
 * @property {number} starts_at in room time
 * @property {number} ends_at when all go back to the inn, once there are results
 * @property {Result[]} results
 * @property {Course} course
 * @property {Tuning} tuning
 * @property {{ start: number, speed: number }} storm
 *
 * @typedef {{ vx: number, vy: number, grip: number, sprung: boolean, is_racing: boolean }} Motion
 * @typedef {Point & Motion & { kind: "runner", owner: string }} Runner
 * @typedef {{ dx: number, jump: boolean }} Input
 * @typedef {View<RaceVars, Member, Runner>} RaceView
 * @typedef {Room<RaceView, { back(): void }, { fell: Point & { id: string } }>} RaceRoom
 */

export {};
