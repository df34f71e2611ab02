//! What a scan makes of a folder, and that the watcher notices each way of saving.

use std::fs;
use std::sync::mpsc::channel;
use std::time::Duration;

use tempfile::TempDir;

use super::*;
use crate::settings::Watch;

const SCRIPT: &str = "function cmd_one() return 1 end";

struct Game(TempDir);

impl Game {
    fn with(files: &[(&str, &str)]) -> (Self, GameFolder) {
        let game = Self(TempDir::new().unwrap());
        files.iter().for_each(|(path, text)| game.write(path, text));
        let folder = GameFolder::new(game.0.path());
        (game, folder)
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }
}

fn faults(scan: &Scan) -> Vec<String> {
    scan.faults.iter().map(Fault::to_string).collect()
}

fn is_same(a: &Scan, b: &Scan) -> bool {
    Arc::ptr_eq(&a.zones["a"], &b.zones["a"]) && Arc::ptr_eq(&a.extensions["tag"], &b.extensions["tag"])
}

#[test]
fn the_last_good_versions_outlast_faults_but_not_deletion() {
    let (game, mut folder) = Game::with(&[("zones/a.toml", "max_users = 5"), ("extensions/tag.lua", SCRIPT)]);
    let first = folder.scan();
    game.write("zones/a.toml", "max_users = 5 # a comment changes nothing");
    assert!(is_same(&first, &folder.scan()));

    game.write("zones/a.toml", "max_users = 'five'");
    game.write("extensions/tag.lua", "function (");
    for scan in [folder.scan(), folder.scan()] {
        assert!(is_same(&first, &scan));
        assert_eq!(
            scan.faults.iter().map(|fault| &fault.file).collect::<Vec<_>>(),
            ["extensions/tag.lua", "zones/a.toml"]
        );
    }

    game.write("extensions/tag.lua", SCRIPT);
    game.write("extensions/tag.rhai", "");
    let with_twins = folder.scan();
    assert!(is_same(&first, &with_twins) && with_twins.faults.len() == 2);

    fs::remove_dir_all(game.path("extensions")).unwrap();
    fs::remove_file(game.path("zones/a.toml")).unwrap();
    let last = folder.scan();
    assert!(last.zones.is_empty() && last.extensions.is_empty() && last.faults.is_empty());
}

#[test]
fn a_zone_with_an_unknown_extension_runs_only_for_want_of_a_good_version() {
    let (game, mut folder) = Game::with(&[("extensions/tag.lua", SCRIPT)]);
    let mut running = |extension: &str, max_users: u32| {
        game.write("zones/a.toml", &format!("max_users = {max_users}\nextension = '{extension}'"));
        let scan = folder.scan();
        (scan.zones["a"].max_users.0, faults(&scan))
    };
    let typo =
        vec!["zones/a.toml:2: there is no extension `tagg` in extensions/; did you mean `tag`?".to_owned()];
    assert_eq!(running("tagg", 1), (1, typo.clone()));
    assert_eq!(running("tagg", 2), (2, typo.clone()));
    assert_eq!(running("tag", 3), (3, vec![]));
    assert_eq!(running("tagg", 4), (3, typo));
}

#[test]
fn a_script_that_needs_more_memory_loads_once_any_zone_allows_it() {
    let hungry = ("extensions/tag.lua", "local big = buffer.create(8e6)");
    let (game, mut folder) = Game::with(&[("zones/a.toml", "limits.script_memory_mb = 2"), hungry]);
    assert_eq!(folder.scan().faults.len(), 1);
    game.write("zones/b.toml", "limits.script_memory_mb = 32");
    assert!(folder.scan().extensions.contains_key("tag"));
}

#[test]
fn files_that_are_no_part_of_the_game_change_nothing() {
    let (game, mut folder) = Game::with(&[("zones/a.toml", ""), ("extensions/tag/main.lua", SCRIPT)]);
    let first = folder.scan();
    let litter = [
        "zones/.a.toml.swp",
        "zones/._a.toml",
        "zones/#a.toml#",
        "zones/a.toml~",
        "zones/README.md",
        "extensions/innkeep.d.luau",
        "extensions/.old/main.lua",
        "extensions/tag/main.lua.bak",
        "extensions/tag/Thumbs.db",
        "extensions/tag/tests/rules.lua",
        "extensions/tag/behaviours/guard.json",
    ];
    litter.iter().for_each(|path| game.write(path, "((("));
    #[cfg(unix)]
    std::os::unix::fs::symlink("ann@desk.123", game.path("extensions/tag/.#main.lua")).unwrap();
    let scan = folder.scan();
    assert_eq!((faults(&scan), scan.zones.len(), scan.extensions.len()), (vec![], 1, 1));
    assert!(is_same(&first, &scan));
}

#[test]
fn a_folder_of_tests_alone_is_no_extension_and_keeps_none_alive() {
    let (game, mut folder) = Game::with(&[("zones/a.toml", ""), ("extensions/tag.lua", SCRIPT)]);
    let first = folder.scan();
    for path in ["extensions/tag/tests/rules.lua", "extensions/tag/.DS_Store", "zones/a/tests/rules.lua"] {
        game.write(path, "");
    }
    let scan = folder.scan();
    assert!(is_same(&first, &scan) && scan.faults.is_empty());

    fs::remove_file(game.path("extensions/tag.lua")).unwrap();
    let scan = folder.scan();
    assert!(scan.extensions.is_empty() && scan.faults.is_empty());
}

#[test]
fn behaviours_are_part_of_an_extension_of_either_shape_and_what_lies_among_them_is_not() {
    for script in ["extensions/tag.lua", "extensions/tag/main.lua"] {
        let (game, mut folder) = Game::with(&[("zones/a.toml", ""), (script, SCRIPT)]);
        let first = folder.scan();
        for litter in ["README.md", "door.xml.meta", "old/notes.lua", "door.toml~"] {
            game.write(&format!("extensions/tag/behaviours/{litter}"), "(((");
        }
        let scan = folder.scan();
        assert!(is_same(&first, &scan) && scan.faults.is_empty());

        game.write("extensions/tag/behaviours.meta", "");
        game.write("extensions/tag/behaviours/old/door.toml", "states.shut.initial = true");
        let scan = folder.scan();
        assert_eq!(Vec::from_iter(scan.extensions["tag"].behaviours.names()), ["door"]);
        let bundle = Bundle::read(game.0.path(), &Name::new("tag").unwrap()).unwrap();
        assert_eq!(bundle.version(), scan.extensions["tag"].version);
    }
}

#[test]
fn a_folder_that_is_laid_out_wrongly_says_how() {
    let many = |folder: &str| (0..=1000).map(|n| format!("{folder}/{n}.txt")).collect::<Vec<_>>().join(" ");
    let cases = [
        ("zones/a.toml.txt".into(), 0, "zones/a.toml.txt:1: rename this file so that it ends in `.toml`"),
        ("extensions/tag.LUA".into(), 0, "extensions/tag.LUA:1: rename this file so that it ends in `.lua`"),
        ("zones/a(1).toml".into(), 0, "is not a name"),
        ("zones/a.toml/b.toml".into(), 0, "zones/a.toml:1: cannot read this file: it is not a plain file"),
        ("zones".into(), 0, "zones:1: cannot read this folder"),
        ("extensions/tag/rules.lua".into(), 0, "extensions/tag:1: an extension's folder needs a main.lua"),
        ("extensions/tag/main.lua extensions/tag/main.rhai".into(), 0, "both main.lua and main.rhai"),
        (
            "extensions/tag/main.lua extensions/tag.lua".into(),
            0,
            "tag.lua:1: extensions/tag is also named `tag`",
        ),
        ("extensions/tag/behaviours/a.toml".into(), 0, "extensions/tag:1: these behaviours have no script"),
        ("extensions/tag.lua extensions/tag/behaviours/a.xml.txt".into(), 0, "a.xml.txt:1: rename this file"),
        ("zones/a.toml".into(), 2 << 20, "zones/a.toml:1: a zone file may be 1 MiB at most"),
        (
            "extensions/tag/main.lua extensions/tag/map.txt".into(),
            9 << 20,
            "map.txt:1: an extension's files may total",
        ),
        (many("extensions/tag"), 0, "extensions/tag:1: an extension may hold 1000 files at most"),
        (many("zones"), 0, "zones:1: cannot read this folder: it holds more than 1000 entries"),
    ];
    for (paths, bytes, expected) in cases {
        let text = " ".repeat(bytes);
        let (_game, mut folder) =
            Game::with(&paths.split(' ').map(|path| (path, &*text)).collect::<Vec<_>>());
        let found = faults(&folder.scan());
        assert!(found.len() == 1 && found[0].contains(expected), "{expected}: {found:?}");
    }
}

#[test]
fn a_bundle_is_too_large_exactly_when_the_reader_would_refuse_it() {
    let (game, _) = Game::with(&[("extensions/tag/main.lua", "")]);
    let name = Name::new("tag").unwrap();
    let mut bundle = Bundle::read(game.0.path(), &name).unwrap();
    for (path, bytes, fits) in [("a/full.txt", MAX_EXTENSION_BYTES, true), ("more.txt", 1, false)] {
        let (path, text) = (format!("extensions/tag/{path}"), " ".repeat(bytes));
        game.write(&path, &text);
        bundle.files.insert(path, text.into());
        assert_eq!([bundle.check_size().is_ok(), Bundle::read(game.0.path(), &name).is_ok()], [fits; 2]);
    }
}

#[test]
fn the_watcher_follows_folders_that_are_made_replaced_and_saved_by_rename() {
    for mode in [Watch::Events, Watch::Poll] {
        let (game, _) = Game::with(&[]);
        let (applied, scans) = channel();
        let _watcher =
            Watcher::start(game.0.path(), mode, move |scan| drop(applied.send(scan.clone()))).unwrap();
        assert!(scans.try_recv().unwrap().zones.is_empty());
        let wait_for = |is_done: &dyn Fn(Scan) -> bool| {
            while !is_done(scans.recv_timeout(Duration::from_secs(30)).unwrap()) {}
        };
        let wait_for_users =
            |users| wait_for(&|scan| scan.zones.get("a").is_some_and(|a| a.max_users.0 == users));

        game.write("zones/a.toml", "max_users = 1");
        wait_for_users(1);
        game.write("zones/.draft", "max_users = 2");
        fs::rename(game.path("zones/.draft"), game.path("zones/a.toml")).unwrap();
        wait_for_users(2);
        game.write("next/a.toml", "max_users = 3");
        fs::rename(game.path("zones"), game.path("previous")).unwrap();
        fs::rename(game.path("next"), game.path("zones")).unwrap();
        wait_for_users(3);
        game.write("zones/a.toml", "max_users = 4");
        wait_for_users(4);

        game.write("extensions/tag/main.lua", SCRIPT);
        game.write("extensions/tag/maps/cave.json", "[]");
        wait_for(&|scan| scan.extensions.contains_key("tag"));
        game.write("extensions/tag/maps/cave.json", "[");
        wait_for(&|scan| scan.faults.iter().any(|fault| fault.file == "extensions/tag/maps/cave.json"));
    }
}

#[test]
fn a_rescan_is_applied_when_it_returns_even_with_watching_off() {
    let (game, _) = Game::with(&[]);
    let (applied, zone_counts) = channel();
    let watcher =
        Watcher::start(game.0.path(), Watch::Off, move |scan| applied.send(scan.zones.len()).unwrap())
            .unwrap();
    game.write("zones/a.toml", "");
    game.write("zones/b.toml", "guests = 1");
    watcher.rescan();
    assert_eq!(zone_counts.try_iter().collect::<Vec<_>>(), [0, 1]);
    assert_eq!(watcher.faults().len(), 1);
}
