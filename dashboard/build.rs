//! Builds the dashboard with npm, under `OUT_DIR`.

fn main() {
    innkeep_web_build::build();
}
