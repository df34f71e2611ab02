//! `innkeep new`: writes a small playable game folder.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use include_dir::{Dir, DirEntry, include_dir};

use crate::reference;

static GAME: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/game");
static LUA: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/lua");
static RHAI: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/rhai");

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Lua,
    Rhai,
}

impl Language {
    fn script(self) -> &'static str {
        match self {
            Self::Lua => "extensions/stars.lua",
            Self::Rhai => "extensions/stars.rhai",
        }
    }

    /// Each file's path within the game folder, and its contents.
    fn files(self) -> Vec<(PathBuf, Vec<u8>)> {
        let (template, definitions_path, definitions) = match self {
            Self::Lua => (&LUA, "innkeep.d.luau", reference::luau_definitions()),
            Self::Rhai => (&RHAI, "innkeep.d.rhai", reference::rhai_definitions()),
        };
        let mut files = vec![(definitions_path.into(), definitions.into())];
        gather(&GAME, &mut files);
        gather(template, &mut files);
        files
    }
}

pub fn run(dir: &Path, language: Language) -> anyhow::Result<()> {
    write_game(dir, language)?;
    let dir = dir.display().to_string();
    let is_one_word = dir.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    let quote = if is_one_word { "" } else { "\"" };
    println!("Made a game in {dir}. To play it:\n");
    println!("    cd {quote}{dir}{quote}");
    println!("    innkeep\n");
    println!("Open http://127.0.0.1:8080 in two windows, then edit {} while you play.", language.script());
    println!("`innkeep test` runs its tests.");
    Ok(())
}

/// Writes nothing if any of the files is there already.
fn write_game(dir: &Path, language: Language) -> anyhow::Result<()> {
    let files = language.files();
    let taken: Vec<_> = files
        .iter()
        .filter(|(path, _)| dir.join(path).symlink_metadata().is_ok())
        .map(|(path, _)| path.to_string_lossy())
        .collect();
    if !taken.is_empty() {
        bail!("{} already has {}; nothing was written", dir.display(), taken.join(", "));
    }
    files.iter().try_for_each(|(path, contents)| {
        let path = dir.join(path);
        create(&path, contents).with_context(|| format!("cannot write {}", path.display()))
    })
}

fn create(path: &Path, contents: &[u8]) -> io::Result<()> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent)?;
    }
    File::create_new(path)?.write_all(contents)
}

/// Templates spell a leading dot as `dot-`, so that Git and Cargo neither obey nor omit those files.
fn gather(template: &Dir, files: &mut Vec<(PathBuf, Vec<u8>)>) {
    for entry in template.entries() {
        match entry {
            DirEntry::Dir(dir) => gather(dir, files),
            DirEntry::File(file) => {
                let path = match file.path().to_string_lossy().strip_prefix("dot-") {
                    Some(rest) => format!(".{rest}").into(),
                    None => file.path().to_owned(),
                };
                files.push((path, file.contents().to_vec()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_editor_setting_names_the_definitions_that_were_written() {
        for (language, setting, definitions) in [
            (Language::Lua, ".vscode/settings.json", "innkeep.d.luau"),
            (Language::Rhai, "Rhai.toml", "innkeep.d.rhai"),
        ] {
            let parent = tempfile::tempdir().unwrap();
            let dir = parent.path().join("not/there yet");
            write_game(&dir, language).unwrap();
            let read = |path| fs::read_to_string(dir.join(path)).unwrap();
            assert!(read(setting).contains(definitions));
            assert!(read(definitions).contains("broadcast"));
            assert!(read(language.script()).contains("cmd_catch"));
            assert_eq!(read(".gitignore"), "/data\n");
        }
    }

    #[test]
    fn one_file_in_the_way_stops_every_write() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("README.md"), "mine").unwrap();
        let error = write_game(dir.path(), Language::Lua).unwrap_err();
        assert!(error.to_string().ends_with("already has README.md; nothing was written"), "{error}");
        assert_eq!(fs::read_to_string(dir.path().join("README.md")).unwrap(), "mine");
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    }
}
