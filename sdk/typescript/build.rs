//! Bundles the SDK for `lib.rs` to embed.

fn main() {
    innkeep_web_build::build();
}
