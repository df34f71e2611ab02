//! Behaviours in the real binary, through edits and restarts.
