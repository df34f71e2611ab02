//! Behaviours as people write them, in TOML, XML and scripts.
