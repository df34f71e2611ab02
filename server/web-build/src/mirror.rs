//! Keeps a copy of a package's sources, with the copy's own node_modules left in place.

use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

/// What tools leave at the top of a package.
const NOT_SOURCES: [&str; 3] = ["node_modules", "dist", "target"];

/// Makes `copy` hold exactly the sources of `source`, and returns their top-level paths.
pub fn mirror(source: &Path, copy: &Path) -> io::Result<Vec<PathBuf>> {
    fs::create_dir_all(copy)?;
    for old in entries_except(copy, &["node_modules"])? {
        if old.is_dir() { fs::remove_dir_all(old)? } else { fs::remove_file(old)? }
    }

    let mut inputs = entries_except(source, &NOT_SOURCES)?;
    // Cargo's target folder may be in here under another name.
    inputs.retain(|input| !copy.starts_with(input));
    let files = inputs.iter().flat_map(|input| WalkDir::new(input).follow_links(true));
    for entry in files {
        let entry = entry?;
        let to = copy.join(entry.path().strip_prefix(source).expect("the walk began in `source`"));
        if entry.file_type().is_dir() {
            fs::create_dir(to)?;
        } else {
            fs::copy(entry.path(), to)?;
        }
    }
    Ok(inputs)
}

fn entries_except(folder: &Path, names: &[&str]) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| !names.iter().any(|name| path.ends_with(name)));
    paths.sort();
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(root: &Path, paths: &[&str]) {
        for path in paths.iter().map(|path| root.join(path)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
    }

    fn files(root: &Path) -> Vec<PathBuf> {
        let entries = WalkDir::new(root).sort_by_file_name().into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.map(|file| file.path().strip_prefix(root).unwrap().to_owned()).collect()
    }

    #[test]
    fn the_copy_has_the_sources_and_its_own_modules_and_nothing_stale() {
        let source = tempfile::tempdir().unwrap();
        let source = source.path();
        let copy = source.join("build-output/package");
        write(source, &["package.json", "src/dist/a.ts", "node_modules/theirs.js", "dist/theirs.js"]);
        write(&copy, &["src/deleted.ts", "dist/old.js", "node_modules/kept.js"]);

        let inputs = mirror(source, &copy).unwrap();

        assert_eq!(inputs, [source.join("package.json"), source.join("src")]);
        assert_eq!(
            files(&copy),
            ["node_modules/kept.js", "package.json", "src/dist/a.ts"].map(PathBuf::from)
        );
    }
}
