//! Logins, commands and `web_` handlers whose replies wait for another server.

use super::mock::Mock;
use super::*;

const CLERK: &str = "
local function ask(handler, data) http.request({ url = SHOP .. '/hold', defer = true }, handler, data) end
function describe() return { web = { buy = { access = 'public' } } } end

function on_identify(zone, platform, data) ask('identified') end
function identified(zone, response)
  if not response.ok then fail('bad_ticket') end
  return response.json
end

function on_login(zone, user, data) if data.ticket then ask('admitted', { user = user }) end end
function admitted(zone, response, data)
  print('a ticket was checked')
  if not response.ok then fail('bad_ticket') end
  data.user.profile.tier = response.json.tier
end

function cmd_buy(room) ask('bought') end
function web_buy(zone) ask('bought') end
function bought(room, response)
  print('the shop said ' .. (response.error or response.status))
  if not response.ok then fail('bad_receipt', 'Not confirmed') end
  if response.json.again then return ask('bought') end
  return { gems = store.increment('gems', 'all', 100) }
end
function cmd_gems() return store.get('gems', 'all') or 0 end
function cmd_save(room) room:save() end
function cmd_count(zone) return #zone:users() end";

/// Of the request that waits.
const ID: i64 = 1000;

fn clerk(shop: &Mock) -> String {
    CLERK.replace("SHOP", &format!("'{}'", shop.url))
}

fn open_with(shop: &Mock) -> Server {
    let zone = format!(
        "extension = 'clerk'\nrooms.till = {{ extension = 'clerk', persistent = true }}\n\
         hosts.shop = {{ url = '{}', timeout_ms = 60000 }}",
        shop.url
    );
    open(&zone, &[("clerk", &clerk(shop))])
}

async fn begin(client: &mut Client, op: &str, mut fields: Value) {
    fields["id"] = ID.into();
    client.send(request(op, fields)).await;
}

async fn outcome(client: &mut Client) -> Reply {
    let reply = client.find(|message| message["re"] == ID).await.expect("closed with no reply");
    reply.get("ok").cloned().ok_or_else(|| reply["error"].clone())
}

#[tokio::test]
async fn a_command_waits_for_its_answer_while_the_room_goes_on() {
    let shop = Mock::start();
    let (server, fine) = (open_with(&shop), || json!({}));
    let mut ann = guest(&server, "Ann").await;
    let till = join(&mut ann, "till").await;
    let buy = json!({ "room": till, "cmd": "buy" });

    begin(&mut ann, "call", buy.clone()).await;
    let visit = shop.next();
    assert_eq!(ok!(ann, "call", { "room": till, "cmd": "gems" }), 0);
    visit.answer(200, json!({ "again": true }));
    ann.resume(&server.address).await.unwrap();
    shop.next().answer(200, fine());
    assert_eq!(outcome(&mut ann).await, Ok(json!({ "gems": 100 })));

    begin(&mut ann, "call", buy.clone()).await;
    shop.next().answer(402, fine());
    assert_eq!(outcome(&mut ann).await, Err(json!({ "code": "bad_receipt", "message": "Not confirmed" })));

    begin(&mut ann, "call", buy.clone()).await;
    (0..8).for_each(|_| shop.next().answer(200, json!({ "again": true })));
    assert_eq!(code(&outcome(&mut ann).await), "script_error");

    begin(&mut ann, "call", buy).await;
    let visit = shop.next();
    ok!(ann, "leave", { "room": till });
    assert_eq!(code(&outcome(&mut ann).await), "outcome_unknown");
    visit.answer(200, fine());
    let gems = json!({ "op": "call", "cmd": "gems" });
    ask_until(&mut ann, gems, |reply| *reply == Ok(json!(200))).await.unwrap();

    std::thread::scope(|scope| {
        let response = scope.spawn(|| web(&server, "POST buy", &[], ""));
        shop.next().answer(200, fine());
        assert_eq!(body(&response.join().unwrap()), json!({ "gems": 300 }));
    });
}

#[tokio::test]
async fn a_platforms_word_decides_whose_login_it_is() {
    let shop = Mock::start();
    let server = open_with(&shop);
    let log_in = async |platform: &str, status, who: Value| {
        let mut client = connect(&server).await;
        begin(&mut client, "login", json!({ "zone": "inn", "platform": platform })).await;
        shop.next().answer(status, who);
        outcome(&mut client).await
    };
    let first = log_in("steam", 200, json!({ "id": "7", "name": "Ann" })).await.unwrap();
    has(&first, json!({ "user": { "name": "Ann" }, "account": true }));
    assert_eq!(log_in("steam", 200, json!({ "id": 7 })).await.unwrap()["user"], first["user"]);
    assert_ne!(log_in("itch", 200, json!({ "id": "7" })).await.unwrap()["user"]["id"], first["user"]["id"]);
    assert_eq!(code(&log_in("steam", 403, json!({ "id": "7" })).await), "bad_ticket");
    assert_eq!(code(&log_in("steam", 200, json!({ "name": "No id" })).await), "script_error");
}

#[tokio::test]
async fn a_deferred_login_is_unseen_until_it_is_admitted_and_holds_up_what_follows_it() {
    let shop = Mock::start();
    let server = open_with(&shop);
    let (mut ann, mut bob) = (connect(&server).await, guest(&server, "Bob").await);
    let login =
        json!({ "zone": "inn", "name": "Ann", "device": "a device key of Ann", "data": { "ticket": 1 } });

    begin(&mut ann, "login", login.clone()).await;
    shop.next().answer(403, json!({}));
    assert_eq!(code(&outcome(&mut ann).await), "bad_ticket");
    ok!(guest(&server, "Ann").await, "logout");

    begin(&mut ann, "login", login).await;
    ann.send(json!({ "op": "account", "id": 2000 })).await;
    let visit = shop.next();
    assert_eq!(ok!(bob, "call", { "cmd": "count" }), 1);
    assert_eq!(each(&ok!(bob, "find_users"), "name"), json!(["Bob"]));
    visit.answer(200, json!({ "tier": "gold" }));
    has(&outcome(&mut ann).await.unwrap(), json!({ "user": { "name": "Ann" } }));
    has(&ann.find(|message| message["re"] == 2000).await.unwrap()["ok"], json!({ "name": "Ann" }));
    has(
        &ok!(bob, "find_users"),
        json!([{ "name": "Bob" }, { "name": "Ann", "profile": { "tier": "gold" } }]),
    );
}

#[tokio::test]
async fn a_login_that_is_banned_or_abandoned_while_it_waits_does_not_stay() {
    let shop = Mock::start();
    let server = open_with(&shop);
    let mut moderator = account(&server, "Mod", "moderator").await;
    let login = json!({ "zone": "inn", "name": "Ann", "data": { "ticket": 1 } });

    let mut ann = connect_from(&server, HOME).await;
    begin(&mut ann, "login", login.clone()).await;
    let visit = shop.next();
    ok!(moderator, "ban", { "address": HOME });
    visit.answer(200, json!({}));
    assert_eq!(ann.bye().await, "banned");
    never_heard(&ann, "\"ok\"");

    let mut ann = connect(&server).await;
    begin(&mut ann, "login", login).await;
    let visit = shop.next();
    drop(ann);
    visit.answer(200, json!({}));
    let again = json!({ "op": "login", "zone": "inn", "name": "Ann" });
    ask_until(&mut connect(&server).await, again, Result::is_ok).await.unwrap();
    assert_eq!(ok!(moderator, "call", { "cmd": "count" }), 2);
}

#[tokio::test]
async fn an_answer_goes_to_the_script_that_is_there_by_then() {
    let shop = Mock::start();
    let server = open_with(&shop);
    let mut ann = guest(&server, "Ann").await;
    for (script, wanted) in [
        (clerk(&shop).replace("100", "5"), Ok(json!({ "gems": 5 }))),
        (clerk(&shop).replace("function bought", "function renamed"), Err(json!("script_error"))),
    ] {
        begin(&mut ann, "call", json!({ "cmd": "buy" })).await;
        let visit = shop.next();
        edit(&server, "extensions/clerk.lua", &script);
        settle(&mut ann, &[]).await;
        visit.answer(200, json!({}));
        assert_eq!(outcome(&mut ann).await.map_err(|error| error["code"].clone()), wanted);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_stop_or_a_crash_interrupts_a_request_and_never_repeats_it() {
    let shop = Mock::start();
    let mut server = open_with(&shop);
    let mut ann = guest(&server, "Ann").await;
    let till = join(&mut ann, "till").await;
    for signal in ["TERM", "KILL"] {
        let mut waiting = connect(&server).await;
        begin(&mut waiting, "login", json!({ "zone": "inn", "name": "Bob", "data": { "ticket": 1 } })).await;
        begin(&mut ann, "call", json!({ "room": till, "cmd": "buy" })).await;
        let _held = [shop.next(), shop.next()];
        ok!(ann, "call", { "room": till, "cmd": "save" });
        ok!(ann, "call", { "cmd": "save" });
        assert_eq!(server.stop(signal).success(), signal == "TERM");
        let before = server.lines();
        server.restart();

        ann.resume_fresh(&server.address).await.unwrap();
        assert_eq!(ok!(ann, "call", { "room": till, "cmd": "gems" }), 0);
        if !before.iter().any(|line| line.contains("the shop said interrupted")) {
            server.wait_for_log("the shop said interrupted");
        }
        assert_eq!(ok!(ann, "call", { "cmd": "count" }), 1);
        ok!(guest(&server, "Bob").await, "logout");
        assert_eq!(shop.requests(), json!([]));
    }
}
