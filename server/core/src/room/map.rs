//! A room's entities as a map, for the dashboard.
