//! The engine and its checker. In a list of calls, `+a`, `a` and `-a` are a state's entry action, action and
//! exit action, and `a>b` is a transition's action.

mod checker;
mod concurrent;
mod driving;
mod nested;
mod notation;
mod npc;
mod properties;
mod restoring;
mod stack;
mod steps;
