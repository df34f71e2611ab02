//! The admin dashboard's built files, for the server to embed.

use include_dir::{Dir, include_dir};

/// `index.html` and `assets/`.
pub static FILES: Dir = include_dir!("$OUT_DIR/package/dist");
