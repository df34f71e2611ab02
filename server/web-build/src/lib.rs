//! Builds a crate's npm package from its build script, without writing to the source folder.

mod mirror;
mod node;

use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

const LOCK_FILE: &str = "package-lock.json";
/// A copy of the lock file, written once `npm ci` has succeeded with it.
const INSTALLED_LOCK_FILE: &str = "node_modules/.innkeep-installed-lock.json";

/// Copies the calling crate's folder to `OUT_DIR/package` and runs its `build` script there, which
/// must fill `OUT_DIR/package/dist`. On failure, prints the cause and ends the build script.
pub fn build() {
    let folder = |name| PathBuf::from(env::var_os(name).expect("Cargo sets this for build scripts"));
    if let Err(cause) = build_in(&folder("CARGO_MANIFEST_DIR"), &folder("OUT_DIR")) {
        eprintln!("{cause}");
        process::exit(1);
    }
}

fn build_in(source: &Path, out: &Path) -> Result<(), String> {
    let npm = node::Npm::find(out.join("npm-cache"))?;
    let package = out.join("package");
    let inputs = mirror::mirror(source, &package).map_err(|error| cannot("copy", source, &error))?;
    // Naming the folder itself would take in node_modules too.
    for input in inputs {
        println!("cargo::rerun-if-changed={}", input.display());
    }

    let lock =
        fs::read(source.join(LOCK_FILE)).map_err(|error| cannot("read", &source.join(LOCK_FILE), &error))?;
    let installed = package.join(INSTALLED_LOCK_FILE);
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        npm.run(&package, &["ci", "--include=dev", "--include=optional", "--ignore-scripts"])?;
        fs::write(&installed, lock).map_err(|error| cannot("write", &installed, &error))?;
    }

    npm.run(&package, &["run", "build"])?;
    if !package.join("dist").is_dir() {
        return Err(format!("`npm run build` made no dist folder in {}", package.display()));
    }
    Ok(())
}

fn cannot(verb: &str, path: &Path, error: &io::Error) -> String {
    format!("cannot {verb} {}: {error}", path.display())
}
