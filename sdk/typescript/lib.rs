//! The TypeScript SDK, bundled for browsers.

/// The ES module that the server serves at `/sdk/innkeep.js`.
pub const BROWSER_MODULE: &str = include_str!(concat!(env!("OUT_DIR"), "/package/dist/innkeep.js"));
