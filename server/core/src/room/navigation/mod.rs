//! A room's obstacles, and the ways around them.
