//! Finds Node.js and npm, and runs npm.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The oldest major and minor version that the dashboard's bundler runs on.
const OLDEST_NODE: (u32, u32) = (20, 19);

pub struct Npm {
    program: PathBuf,
    cache: PathBuf,
}

impl Npm {
    /// npm keeps its downloads and logs in `cache`, unless `npm_config_cache` names another folder.
    pub fn find(cache: PathBuf) -> Result<Self, String> {
        let find =
            |name| which::which(name).map_err(|_| needs_node(&format!("there is no `{name}` on PATH")));
        let version = Command::new(find("node")?).arg("--version").output();
        let version = version.map_err(|error| needs_node(&format!("`node` does not start ({error})")))?;
        check_version(String::from_utf8_lossy(&version.stdout).trim())?;
        Ok(Self {
            program: find("npm")?,
            cache: env::var_os("npm_config_cache").map_or(cache, PathBuf::from),
        })
    }

    pub fn run(&self, package: &Path, arguments: &[&str]) -> Result<(), String> {
        let command = format!("`npm {}`", arguments.join(" "));
        // Captured, since Cargo reads a build script's stdout as instructions.
        let output = Command::new(&self.program)
            .args(arguments)
            .args(["--no-audit", "--no-fund", "--no-update-notifier"])
            .env("npm_config_cache", &self.cache)
            .env("NODE_DISABLE_COMPILE_CACHE", "1")
            .current_dir(package)
            .stdin(Stdio::null())
            .output()
            .map_err(|error| format!("{command} does not start: {error}"))?;
        if output.status.success() {
            return Ok(());
        }
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        Err(format!("{command} failed in {} ({}):\n{stdout}{stderr}", package.display(), output.status))
    }
}

/// `printed` is what `node --version` gave, such as `v22.12.0`.
fn check_version(printed: &str) -> Result<(), String> {
    let mut numbers = printed.trim_start_matches('v').split('.').map_while(|number| number.parse().ok());
    match numbers.next().zip(numbers.next()) {
        Some(version) if version >= OLDEST_NODE => Ok(()),
        Some(_) => Err(needs_node(&format!("the one on PATH is {printed}"))),
        None => Err(needs_node(&format!("`node --version` printed {printed:?}"))),
    }
}

fn needs_node(but: &str) -> String {
    let (major, minor) = OLDEST_NODE;
    format!(
        "Building Innkeep's dashboard and browser SDK needs Node.js {major}.{minor} or newer, with npm, but {but}.\n\
         Install it from https://nodejs.org and build again. The finished server does not need it."
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_or_unreadable_version_is_named_beside_the_one_needed() {
        for good in ["v20.19.0", "v22.12.1", "v100.0.0-nightly"] {
            assert_eq!(check_version(good), Ok(()));
        }
        for bad in ["v18.20.4", "v20.9.0", "no such version"] {
            let message = check_version(bad).unwrap_err();
            assert!(message.contains("Node.js 20.19 or newer") && message.contains(bad), "{message}");
        }
    }
}
