//! A live machine, as the dashboard shows it.
