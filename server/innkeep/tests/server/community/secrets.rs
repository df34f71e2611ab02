//! No password, token or key is written down: not in the log, an export, a recording, a backup or the data folder.

#![cfg(unix)]

use std::io::Read;

use flate2::read::DeflateDecoder;
use walkdir::WalkDir;

use super::mock::Mock;
use super::*;

const DEVICE: &str = "a-device-key-0123456789";
const NEW_PASSWORD: &str = "another long password";
const ROOM_PASSWORDS: [&str; 3] = ["from the zone file", "from the founder", "from the editor"];
/// It is said in the room, and so shows that the search can find what is there.
const LANDMARK: &str = "words that are no secret";

/// It logs and stores all that it is shown, apart from `create_room`, whose password a script may read.
const NOSY: &str = "
local function note(what, value) print(what, value); store.set('notes', what, value) end
function on_login(zone, user, data) note('login', data) end
function on_request(zone, user, op, fields) if op ~= 'create_room' then note(op, fields) end end
function on_edit(room, user, op, fields) note(op, fields) end
function on_join(room, user, options) note('join', options) end
function web_hook(zone, request) note('web', request) end
function cmd_fetch(room, user, args) http.request({ url = args.url, defer = true }, 'fetched') end
function fetched(room, response) note('response', response) end";

/// Format 1: a head of 16 bytes, and blocks of DEFLATE that each follow their length and two checksums.
fn unpack_recording(file: &[u8]) -> Vec<u8> {
    let (mut rest, mut unpacked) = (&file[16..], Vec::new());
    while let Some((head, after)) = rest.split_first_chunk::<12>() {
        let block;
        (block, rest) = after.split_at(u32::from_le_bytes(*head.first_chunk().unwrap()) as usize);
        DeflateDecoder::new(block).read_to_end(&mut unpacked).unwrap();
    }
    unpacked
}

#[tokio::test]
async fn nothing_that_the_server_writes_holds_one_in_clear() {
    let shop = Mock::start();
    let zone = format!(
        "extension = 'nosy'\nweb.key_env = 'INNKEEP_SECRET_WEB'\n\
         hosts.shop = {{ url = '{}', key_env = 'INNKEEP_SECRET_SHOP', key_in = 'query' }}\n\
         [room_types.table]\nextension = 'nosy'\nownable = true\nrecord = true\npersistent = true\n\
         chat_history = 5\npassword = '{}'",
        shop.url, ROOM_PASSWORDS[0]
    );
    let mut server = open(&zone, &[("nosy", NOSY)]);
    let (jwt, mut ann, mut cat) =
        (proof("Bob", "player"), connect(&server).await, guest(&server, "Cat").await);
    let mut bob = log_in(connect_from(&server, HOME).await, jwt.clone()).await;
    let registered =
        enter(&mut ann, "register", json!({ "name": "Ann", "password": PASSWORD })).await.unwrap();
    let changed = ok!(ann, "change_password", { "password": PASSWORD, "new_password": NEW_PASSWORD });
    ok!(ann, "revoke_token", { "token": registered["token"] });
    let upgraded = ok!(cat, "register", { "password": PASSWORD, "device": DEVICE });

    ok!(cat, "join", { "type": "table", "password": ROOM_PASSWORDS[0] });
    let (room, _) = create(&mut ann, json!({ "type": "table", "password": ROOM_PASSWORDS[1] })).await;
    ok!(bob, "join", { "room": room, "password": ROOM_PASSWORDS[1] });
    ok!(ann, "edit_room", { "room": room, "password": ROOM_PASSWORDS[2] });
    ok!(ann, "chat", { "room": room, "text": LANDMARK });
    for path in ["/text", "/hang-up"] {
        ok!(ann, "call", { "room": room, "cmd": "fetch", "args": { "url": shop.url.clone() + path } });
    }
    assert_eq!(
        web(&server, "GET hook", &[("authorization", &format!("Bearer {WEB_KEY}"))], "").status(),
        200
    );
    let exports = json!([ok!(ann, "export_account"), ok!(bob, "export_account"), ok!(cat, "export_account")]);
    assert!(!exports.to_string().contains("argon2"), "{exports}");

    assert!(server.stop("TERM").success());
    assert!(server.game.command(&["backup", "data/all.backup"]).output().unwrap().status.success());
    let mut writings = vec![("exports".to_owned(), exports.to_string().into_bytes())];
    writings.push(("the output".into(), server.lines().concat().into_bytes()));
    for entry in WalkDir::new(server.game.path("data")).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let bytes = std::fs::read(entry.path()).unwrap();
            let bytes = if bytes.starts_with(b"INNKEEP-REC") { unpack_recording(&bytes) } else { bytes };
            writings.push((entry.path().display().to_string(), bytes));
        }
    }
    let holders = |words: &str| -> Vec<&str> {
        let holds = |bytes: &[u8]| memchr::memmem::find(bytes, words.as_bytes()).is_some();
        writings.iter().filter(|(_, bytes)| holds(bytes)).map(|(name, _)| name.as_str()).collect()
    };
    let is_recording = |name: &&str| name.contains("recordings");
    assert_eq!(
        [true, false].map(|kind| holders(LANDMARK).iter().any(|it| is_recording(it) == kind)),
        [true; 2]
    );
    assert!(!holders(HOME).iter().any(is_recording));

    let tokens = [&registered, &changed, &upgraded, &jwt].map(|reply| text(&reply["token"]));
    let tokens = tokens.iter().chain([&ann.token, &bob.token, &cat.token]).map(String::as_str);
    for secret in
        tokens.chain([PASSWORD, NEW_PASSWORD, DEVICE, JWT_KEY, WEB_KEY, SHOP_KEY]).chain(ROOM_PASSWORDS)
    {
        assert_eq!(holders(secret), [""; 0], "{secret}");
    }

    // Leaving a token out costs nothing to a client that has read it.
    server.restart();
    ann.bye().await;
    ann.resume(&server.address).await.unwrap();
}
