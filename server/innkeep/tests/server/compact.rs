//! The compact form of the binary dialect.
