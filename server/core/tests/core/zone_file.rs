//! Zone files as people write them.

use innkeep_core::config::{ZoneConfig, ZoneFile};
use serde_json::json;

fn faults(bytes: &[u8]) -> Vec<String> {
    ZoneFile::parse("z.toml", bytes).unwrap_err().iter().map(ToString::to_string).collect()
}

#[test]
fn an_empty_file_is_a_zone_with_the_defaults() {
    assert_eq!(*ZoneFile::parse("z.toml", b"").unwrap().config, ZoneConfig::default());
}

#[test]
fn settings_keep_their_kinds_and_dates_become_text() {
    let text = "[rooms.hall]\nsettings = { speed = 5.0, lives = 3, opens = 2030-01-02, tags = [] }";
    let config = ZoneFile::parse("z.toml", text.as_bytes()).unwrap().config;
    assert_eq!(
        json!(config.rooms["hall"].settings),
        json!({ "speed": 5.0, "lives": 3, "opens": "2030-01-02", "tags": [] })
    );
}

#[test]
fn every_fault_is_found_with_its_line() {
    let text = "max_user = 5\nguests = \"yes\"\n[limits]\nhandler_ms = 0\n[room_types.tag]\nextension = \"tag.lua\"\ntickrate = 5\n";
    let expected = [
        "z.toml:1: unknown key `max_user`; did you mean `max_users`?",
        "z.toml:2: `guests`: invalid type: string \"yes\", expected a boolean",
        "z.toml:4: `handler_ms`: invalid value: integer `0`, expected a whole number from 1 to 10000",
        "z.toml:6: `extension`: \"tag.lua\" is not a name: use 1 to 64 letters, digits, `_`, `-` and inner spaces, with no file ending",
        "z.toml:7: unknown key `tickrate`; did you mean `tick_rate`?",
    ];
    assert_eq!(faults(text.as_bytes()), expected);
}

#[test]
fn what_is_wrong_with_a_file_is_named() {
    let cases: [(&[u8], &str, &str); 5] = [
        (b"\n# caf\xe9\n", "z.toml:2:", "save the file as UTF-8"),
        ("extension = “tag”".as_bytes(), "z.toml:1:", "curly quotes"),
        (b"[rooms]\nlobby = 5", "z.toml:2:", "expected a table"),
        (b"[[rooms.lobby]]\nmax_users = 5", "z.toml:1:", "lobby"),
        (b"\n[rooms.a]\nsettings = { x = nan }", "z.toml:3:", "NaN"),
    ];
    for (bytes, place, cause) in cases {
        let found = faults(bytes);
        assert!(found.len() == 1 && found[0].starts_with(place) && found[0].contains(cause), "{found:?}");
    }
}

#[test]
fn an_unknown_extension_is_a_fault_on_its_line() {
    let file = ZoneFile::parse("z.toml", b"[rooms.hall]\n\nextension = \"tagg\"").unwrap();
    let faults: Vec<_> = file.unknown_extensions(&["tag"]).iter().map(ToString::to_string).collect();
    assert_eq!(faults, ["z.toml:3: there is no extension `tagg` in extensions/; did you mean `tag`?"]);
}

#[test]
fn a_fault_names_its_field_and_repeats_no_secret() {
    let text = format!(
        "maintenance = '{}'\nlimits.handler_ms = 0\n[rooms.hall]\nsettings = 'hunter2'\ngroup = 271828\n[rooms.'a/b']",
        "x".repeat(501)
    );
    let faults = ZoneFile::parse_keyed("z.toml", text.as_bytes()).unwrap_err();
    let fields: Vec<_> = faults.iter().filter_map(|fault| fault.field()).collect();
    assert_eq!(
        fields,
        ["maintenance", "limits.handler_ms", "rooms.hall.settings", "rooms.hall.group", "rooms.a/b"]
    );
    assert!(!["hunter2", "271828"].iter().any(|secret| format!("{faults:?}").contains(secret)), "{faults:?}");
}

#[test]
fn what_is_disabled_needs_no_extension() {
    for text in ["enabled = false\nextension = 'gone'", "[rooms.hall]\nenabled = false\nextension = 'gone'"] {
        assert_eq!(ZoneFile::parse("z.toml", text.as_bytes()).unwrap().unknown_extensions(&[]), []);
    }
}

#[test]
fn a_distance_is_any_number_in_its_range() {
    let radius = |text: &str| {
        let file = ZoneFile::parse("z.toml", format!("[rooms.hall]\nview_radius = {text}").as_bytes());
        file.map(|file| file.config.rooms["hall"].view_radius.unwrap().0)
            .map_err(|faults| faults[0].to_string())
    };
    assert_eq!([radius("50"), radius("12.5"), radius("1_000")], [Ok(50.0), Ok(12.5), Ok(1000.0)]);
    for bad in ["0", "-5", "nan", "inf", "1e10", "\"50\""] {
        let fault = radius(bad).unwrap_err();
        assert!(fault.starts_with("z.toml:2:") && fault.contains("a distance from 0.001 to"), "{fault}");
    }
}
