//! The manual's reference parts match the code. With `INNKEEP_BLESS=1`, these tests rewrite them.

use std::path::Path;
use std::{env, fs};

use innkeep_core::api::{self, HOOKS};
use innkeep_core::config::{
    AccountsConfig, BoardConfig, FriendsConfig, HostConfig, Limits, ModerationConfig, QueueConfig,
    RoomConfig, WebConfig, ZoneConfig, ZoneFile,
};

use super::key_tables::fill;
use super::script_page::script_reference;
use super::{luau_definitions, rhai_definitions};
use crate::settings::Settings;

/// Gives the page as it should be.
fn keep_fresh(page: &str, refresh: impl FnOnce(&str) -> String) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(page);
    let current = fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
    let fresh = refresh(&current);
    if env::var("INNKEEP_BLESS").is_ok_and(|set| set == "1") {
        fs::write(&path, &fresh).unwrap();
    } else {
        assert!(
            current == fresh,
            "docs/{page} is stale; run INNKEEP_BLESS=1 cargo test -p innkeep reference"
        );
    }
    fresh
}

fn examples(page: &str) -> impl Iterator<Item = &str> {
    page.split("```toml\n").skip(1).map(|rest| rest.split_once("```").expect("a block is closed").0)
}

#[test]
fn the_script_reference_is_fresh() {
    keep_fresh("script-reference.md", |_| script_reference());
}

#[test]
fn the_zone_page_is_fresh_and_its_examples_load() {
    let page = keep_fresh("zones.md", |page| {
        fill::<RoomConfig>(&fill::<Limits>(&fill::<ZoneConfig>(page, "zone"), "limits"), "room")
    });
    let loaded: Vec<_> =
        examples(&page).map(|text| ZoneFile::parse("zone.toml", text.as_bytes()).unwrap()).collect();
    assert!(!loaded.is_empty());
}

#[test]
fn the_pages_of_the_other_tables_are_fresh_and_their_examples_load() {
    let pages = [
        keep_fresh("accounts.md", |page| fill::<AccountsConfig>(page, "accounts")),
        keep_fresh("lobbies.md", str::to_owned),
        keep_fresh("matchmaking.md", |page| fill::<QueueConfig>(page, "queue")),
        keep_fresh("media.md", |page| fill::<innkeep_core::config::StreamConfig>(page, "stream")),
        keep_fresh("friends.md", |page| fill::<FriendsConfig>(page, "friends")),
        keep_fresh("leaderboards.md", |page| fill::<BoardConfig>(page, "leaderboard")),
        keep_fresh("moderation.md", |page| fill::<ModerationConfig>(page, "moderation")),
        keep_fresh("http.md", |page| fill::<WebConfig>(&fill::<HostConfig>(page, "host"), "web")),
    ];
    let texts = pages.iter().flat_map(|page| examples(page));
    let loaded: Vec<_> = texts.map(|text| ZoneFile::parse("zone.toml", text.as_bytes()).unwrap()).collect();
    assert!(!loaded.is_empty());
}

#[test]
fn the_settings_page_is_fresh_and_its_examples_load() {
    let page = keep_fresh("settings.md", |page| fill::<Settings>(page, "settings"));
    let loaded: Vec<Settings> = examples(&page).map(|text| toml::from_str(text).unwrap()).collect();
    assert!(!loaded.is_empty());
}

#[test]
fn the_testing_page_is_fresh() {
    const MARK: &str = "<!-- The rest is written from server/innkeep/src/testing/calls. -->\n";
    keep_fresh("testing.md", |page| {
        format!(
            "{}{MARK}{}",
            page.split_once(MARK).expect("the page has the mark").0,
            super::test_api::tables()
        )
    });
}

#[test]
fn both_definitions_cover_the_api() {
    let functions = api::functions().filter(|function| !["print", "time"].contains(&function.name));
    let docs = functions.map(|function| function.doc).chain(api::properties().map(|property| property.doc));
    let (luau, rhai) = (luau_definitions(), rhai_definitions());
    let of_tests = crate::testing::calls::all().map(|entry| entry.call.doc);
    for doc in docs.chain(HOOKS.iter().map(|hook| hook.doc)).chain(of_tests) {
        assert!(luau.contains(doc) && rhai.contains(doc), "{doc}");
    }
}

#[test]
fn an_optional_parameter_is_marked_in_luau_and_overloaded_in_rhai() {
    assert!(luau_definitions().contains("function kick(self, reason: string?): ()"));
    let rhai = rhai_definitions();
    assert!(
        rhai.contains("fn kick(this_user: User);")
            && rhai.contains("fn kick(this_user: User, reason: String);")
    );
}
