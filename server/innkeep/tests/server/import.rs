//! `innkeep import-zone`: what it carries over, what it remarks on, and what it refuses.

use innkeep_client::{Client, Event, Join};
use serde_json::{Value, json};

use crate::harness::{Game, PATIENCE, Server};

const TAVERN: &str = include_str!("import/tavern.zone.xml");

#[derive(Debug, PartialEq)]
struct Outcome {
    is_ok: bool,
    zone: String,
    said: String,
}

fn import_with(xml: impl AsRef<[u8]>, words: Option<&str>) -> Outcome {
    let game = Game::new(&[("words.txt", words.unwrap_or_default())]);
    game.write("old.xml", xml);
    let flags: &[&str] = if words.is_some() { &["--words", "words.txt"] } else { &[] };
    let output = game.command(&[&["import-zone", "old.xml"], flags].concat()).output().unwrap();
    let [zone, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() {
        game.write("zones/new.toml", &zone);
        let check = game.command(&["check"]).output().unwrap();
        assert!(check.status.success(), "{zone}{}", String::from_utf8_lossy(&check.stdout));
    } else {
        assert_eq!((output.status.code(), &*zone), (Some(1), ""), "{said}");
    }
    assert!(!said.contains("cellar") && !zone.contains("cellar"), "the database password is shown: {said}");
    Outcome { is_ok: output.status.success(), zone, said }
}

fn import(xml: impl AsRef<[u8]>) -> Outcome {
    import_with(xml, None)
}

fn keys(outcome: &Outcome) -> Value {
    assert!(outcome.is_ok, "{}", outcome.said);
    toml::from_str(&outcome.zone).unwrap()
}

fn zone(inner: &str) -> String {
    format!("<zone>{inner}</zone>")
}

fn room(inner: &str) -> String {
    zone(&format!("<rooms><room><name>a</name>{inner}</room></rooms>"))
}

fn variable(kind: &str, value: &str) -> String {
    let variable = format!("<variable><name>v</name><type>{kind}</type><value>{value}</value></variable>");
    room(&format!("<roomVariables>{variable}</roomVariables>"))
}

fn profiles(inner: &str) -> String {
    zone(&format!("<privilegeManager active='true'><profiles>{inner}</profiles></privilegeManager>"))
}

#[test]
fn every_setting_is_carried_over_or_named() {
    let outcome = import(TAVERN);
    assert_eq!(outcome.zone, include_str!("import/tavern.toml"));
    assert_eq!(outcome.said, include_str!("import/tavern.txt"));
}

#[tokio::test]
async fn an_imported_zone_can_be_played() {
    let server = Server::start(&[("zones/Tavern.toml", &import_with(TAVERN, Some("darn")).zone)]);
    let (ann, mut events) = Client::builder(format!("http://{}", server.address), "Tavern")
        .timeout(PATIENCE)
        .connect()
        .await
        .unwrap();
    let cafe = ann.join("The Café").await.unwrap();
    let vars = json!({ "topic": "Ale & \"pies\"", "menu": { "ale": 2.5, "pies": ["eel", "plum"] } });
    assert_eq!(cafe.view().vars.parse(), Ok(vars));
    assert_eq!(cafe.relay("wave", ()).await.unwrap_err().code(), "denied");
    cafe.chat("Darn it").await.unwrap();
    let said = std::iter::from_fn(|| events.try_next()).find_map(|event| match event {
        Event::Chat(chat) => Some(chat.text),
        _ => None,
    });
    assert_eq!(said.as_deref(), Some("**** it"));

    assert_eq!(ann.join("Darts 1").await.unwrap_err().code(), "not_found");
    ann.enter(Join::room("Darts 1").password("bullseye").spectate()).await.unwrap();
}

#[test]
fn a_file_gives_the_same_zone_however_it_was_saved() {
    let clean = import(TAVERN);
    let utf16 = format!("\u{feff}{}", TAVERN.replace("UTF-8", "UTF-16"));
    let unwrapped = TAVERN.lines().filter(|line| !line.contains("<a ") && !line.contains("</a>"));
    for (how, bytes) in [
        ("by Notepad", format!("\u{feff}{}", TAVERN.replace('\n', "\r\n")).into_bytes()),
        ("as UTF-16", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("pasted", format!("\n  <!-- live -->\n{TAVERN}").into()),
        ("on one line", unwrapped.collect::<String>().into()),
        ("in capitals", TAVERN.replace("true", "TRUE").replace("maxUsers", "MaxUsers").into()),
        ("padded", TAVERN.replace(">2500<", ">\n 25<!-- was 10 -->00\u{a0}<").into()),
        ("with CDATA", TAVERN.replace("Ale &amp; \"pies\"", "<![CDATA[Ale & \"pies\"]]>").into()),
        ("decomposed", TAVERN.replace('é', "e\u{301}").into()),
    ] {
        assert_eq!(import(bytes).zone, clean.zone, "{how}");
    }
}

#[test]
fn settings_become_their_nearest_counterparts() {
    let deep = format!("{}{}", "[".repeat(33), "]".repeat(33));
    let no_friends = json!({ "deny": ["add_friend"] });
    let guest = "<profile id='0'><deniedRequests><string>GenericMessage</string></deniedRequests></profile>";
    for (xml, expected, remark) in [
        (zone(""), json!({}), "Save the output as zones/main.toml"),
        (zone("<name>../My: Game</name><maxUsers/><rooms/>"), json!({}), "zones/My Game.toml"),
        (zone("<maxUsers>0</maxUsers>"), json!({ "max_users": 1 }), "0 is not within 1 to 10000000"),
        (zone("<allowGuestUsers>false</allowGuestUsers>"), json!({ "guests": false }), "needs an account"),
        (
            zone(
                "<userReconnectionSeconds>0</userReconnectionSeconds><overrideMaxUserIdleTime>0</overrideMaxUserIdleTime>",
            ),
            json!({ "resume_seconds": 0 }),
            "Imported 0 rooms",
        ),
        (zone("<vault><key>cellar</key></vault>"), json!({}), "old.xml:1: vault: has no counterpart"),
        (
            zone("<databaseManager active='false'><password>cellar</password></databaseManager>"),
            json!({}),
            "credentials are not carried over",
        ),
        (
            zone("<wordsFilter active='false'><useWarnings>true</useWarnings></wordsFilter>"),
            json!({}),
            "wordsFilter: is switched off",
        ),
        (
            zone(
                "<floodFilter active='true'><maxFloodingAttempts>5</maxFloodingAttempts><banDurationMinutes>9</banDurationMinutes></floodFilter>",
            ),
            json!({ "moderation": { "punish_request_floods": true, "warnings": 4, "kicks": 0, "ban_minutes": 9 } }),
            "`chat_per_minute`",
        ),
        (
            zone("<buddyList active='false'/>"),
            json!({ "roles": { "player": no_friends, "moderator": no_friends, "admin": no_friends } }),
            "denied `add_friend`",
        ),
        (
            zone(
                "<maxRooms>1</maxRooms><rooms><room><name>A</name></room><room><name>a</name></room><room/></rooms>",
            ),
            json!({ "limits": { "max_rooms": 3 }, "rooms": { "A": {}, "a 2": {}, "room": {} } }),
            "this one is `a 2` now",
        ),
        (
            room("<isHidden>true</isHidden>"),
            json!({ "rooms": { "a": { "hidden": true } } }),
            "by its name alone",
        ),
        (room("<isDynamic>true</isDynamic>"), json!({ "rooms": { "a": {} } }), "always there now"),
        (
            room("<password> 007 </password>"),
            json!({ "rooms": { "a": { "password": "007" } } }),
            "spaces around",
        ),
        (
            variable("BOOL", "False"),
            json!({ "rooms": { "a": { "vars": { "v": false } } } }),
            "Imported 1 room.",
        ),
        (
            variable("DOUBLE", "1.5E3"),
            json!({ "rooms": { "a": { "vars": { "v": 1500.0 } } } }),
            "Imported 1 room.",
        ),
        (variable("NULL", ""), json!({ "rooms": { "a": {} } }), "\"v\" is left out"),
        (variable("ARRAY", "[1, null]"), json!({ "rooms": { "a": {} } }), "cannot hold null"),
        (variable("ARRAY", &deep), json!({ "rooms": { "a": {} } }), "nested too deeply"),
        (
            profiles(&format!(
                "{guest}<profile id='1'><deniedRequests reference='../../profile[1]/deniedRequests'/></profile>"
            )),
            json!({ "roles": { "guest": { "deny": ["chat", "relay"] }, "player": { "deny": ["chat", "relay"] } } }),
            "Imported",
        ),
        (
            profiles(
                "<profile id='1'><permissionFlags><string>SuperUser</string></permissionFlags></profile><profile id='3'><permissionFlags/></profile>",
            ),
            json!({ "roles": { "player": { "allow": ["kick", "ban"], "deny": ["call"] }, "admin": { "deny": ["call", "kick", "ban"] } } }),
            "Imported",
        ),
        (
            zone(&format!("{}1{}", "<x>".repeat(100_000), "</x>".repeat(100_000))),
            json!({}),
            "x: has no counterpart",
        ),
    ] {
        let outcome = import(&xml);
        assert_eq!(keys(&outcome), expected, "{xml:.200}");
        assert!(outcome.said.contains(remark), "{xml:.200}: {}", outcome.said);
    }
}

#[test]
fn plain_words_are_taken_from_the_list_and_patterns_are_named() {
    let outcome = import_with(
        TAVERN,
        Some("\u{feff}# Ours\r\ndarn\r\n\r\nheck.*\r\n\\bson of a gun\\b\r\ng[o0]sh\r\n"),
    );
    assert_eq!(keys(&outcome)["moderation"]["words"], json!(["darn", "heck*", "son of a gun"]));
    assert!(outcome.said.contains("words.txt:6: \"g[o0]sh\" is not a plain word"), "{}", outcome.said);
    assert!(import_with(TAVERN, Some("")).said.contains("words.txt:1: there are no words"));
}

#[test]
fn a_file_that_cannot_be_read_for_sure_is_refused_with_the_cause() {
    let many_rooms = format!(
        "<rooms>{}</rooms>",
        format!("<room><password>{}</password></room>", "x".repeat(2000)).repeat(600)
    );
    let cases: [(Vec<u8>, &str); 18] = [
        ("".into(), "old.xml:1: there is no XML"),
        ("<serverSettings/>".into(), "this is not a zone file"),
        (TAVERN[..TAVERN.find("<rooms>").unwrap()].into(), "old.xml:33: the file ends before its XML does"),
        (b"<zone>\n<name>Caf\xe9</name></zone>".into(), "old.xml:2: this is not UTF-8 text"),
        ("<!DOCTYPE zone [<!ENTITY a 'b'>]><zone/>".into(), "no <!DOCTYPE>"),
        (TAVERN.replace("cellar-key", "a&cellar;").into(), "write & as &amp;"),
        (TAVERN.replace("cellar-key", "a<cellar>").into(), "closes another tag"),
        (zone("<buddyList active=“true”/>").into(), "curly quotes"),
        (TAVERN.replace("2500", "2,500").into(), "old.xml:9: maxUsers: expected a whole number"),
        (zone("<allowGuestUsers>no</allowGuestUsers>").into(), "expected true or false, not \"no\""),
        (
            zone("<maxUsers>1</maxUsers>\n<maxUsers>2</maxUsers>").into(),
            "old.xml:2: maxUsers: this is here twice",
        ),
        (TAVERN.replace("30,40,0", "30;40").into(), "defaultAOI: expected x,y,z"),
        (variable("DOUBLE", "1,5").into(), "expected a number such as 2.5"),
        (variable("OBJECT", "{a: 1}").into(), "no JSON value"),
        (variable("LONG", "1").into(), "not \"LONG\""),
        (room("<roomVariables reference='../nowhere'/>").into(), "leads to no such tag"),
        (zone(&many_rooms).into(), "larger than 1 MiB"),
        (vec![b' '; (16 << 20) + 1], "old.xml is larger than 16 MiB"),
    ];
    for (bytes, cause) in cases {
        let outcome = import(bytes);
        assert!(!outcome.is_ok && outcome.said.contains(cause), "{cause}: {}", outcome.said);
    }
}
