//! Accounts, lobbies, matchmaking, friends, leaderboards, moderation and HTTP, a file per topic, and the ways in
//! which they all log in and ask.

/// The `ok` of a request that must succeed.
macro_rules! ok {
    ($client:expr, $op:expr) => {
        ok!($client, $op, {})
    };
    ($client:expr, $op:expr, $fields:tt) => {{
        let request = request($op, json!($fields));
        let reply = $client.request(request.clone()).await;
        reply.unwrap_or_else(|error| panic!("{request} failed: {error}"))
    }};
}

/// A request that must fail with this code.
macro_rules! refused {
    ($client:expr, $op:expr, $fields:tt, $code:expr) => {{
        let request = request($op, json!($fields));
        let reply = $client.request(request.clone()).await;
        assert_eq!(code(&reply), $code, "{request} got {reply:?}");
    }};
}

mod accounts;
mod deferring;
mod fetching;
mod friends;
mod hidden;
mod jwt;
mod lasting;
mod leaderboards;
mod lobbies;
mod matchmaking;
mod mock;
mod moderation;
mod roles;
mod searches;
mod secrets;
mod silence;
mod sizes;
mod web;

use std::time::{Duration, Instant, SystemTime};

use jsonwebtoken::{EncodingKey, Header};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::ClientRequestBuilder;
use ureq::http::{Request, Response};

use crate::harness::{Client, Dialect, Game, PATIENCE, Server, http};

type Reply = Result<Value, Value>;

const PASSWORD: &str = "correct horse battery";
const JWT_KEY: &str = "the back end's key, 0123456789abcdef";
const WEB_KEY: &str = "web-key-0123456789";
const SHOP_KEY: &str = "shop-key-0123456789";
const BANK_KEY: &str = "bank-key-0123456789";
/// Addresses from the ranges for documentation. They are only ever named in a header.
const HOME: &str = "203.0.113.7";
const AWAY: &str = "198.51.100.9";

/// It takes JWTs, which give an account of any role with no script and no password to hash.
fn zone_file(keys: &str) -> String {
    let limits = "limits.messages_per_second = 100000\nlimits.handler_ms = 5000\nresume_seconds = 600";
    format!("{limits}\naccounts.jwt_key_env = 'INNKEEP_SECRET_JWT'\n{keys}")
}

/// A server with the zone `inn`. Each script is a name and its Lua.
fn open(keys: &str, scripts: &[(&str, &str)]) -> Server {
    let settings = "trusted_proxies = ['127.0.0.1']\ntimeout_seconds = 600\nlogin_seconds = 600";
    let game = Game::new(&[("zones/inn.toml", &zone_file(keys)), ("innkeep.toml", settings)]);
    scripts.iter().for_each(|(name, lua)| game.write(&format!("extensions/{name}.lua"), lua));
    serve(&game, &[])
}

fn serve(game: &Game, args: &[&str]) -> Server {
    let mut command = game.serve_command(args);
    let keys = [("JWT", JWT_KEY), ("WEB", WEB_KEY), ("SHOP", SHOP_KEY), ("BANK", BANK_KEY)];
    command.envs(keys.map(|(name, key)| (format!("INNKEEP_SECRET_{name}"), key)));
    command.env("INNKEEP_SECRET_PUBLIC", jwt::PUBLIC_KEY);
    Server::run(game, command)
}

/// Saves a file of the game folder, and returns once the server has read it.
fn edit(server: &Server, path: &str, text: &str) {
    server.game.write(path, text);
    assert_eq!(server.admin("POST", "/api/reload", Value::Null).status(), 200);
}

fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64
}

fn request(op: &str, mut fields: Value) -> Value {
    fields["op"] = op.into();
    fields
}

/// `ok`, or the error's code.
fn code(reply: &Reply) -> &str {
    reply.as_ref().map_or_else(|error| error["code"].as_str().unwrap(), |_| "ok")
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text")).to_owned()
}

/// One field of each item of a list.
fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list")).iter().map(|it| it[key].clone()).collect()
}

/// Whether a value has all that is wanted. A map may have more keys, but none that is wanted as null.
fn fits(value: &Value, wanted: &Value) -> bool {
    match (value, wanted) {
        (Value::Object(_), Value::Object(keys)) => keys.iter().all(|(key, it)| fits(&value[key], it)),
        (Value::Array(items), Value::Array(wanted)) => {
            items.len() == wanted.len() && items.iter().zip(wanted).all(|(item, it)| fits(item, it))
        }
        _ => value == wanted,
    }
}

#[track_caller]
fn has(value: &Value, wanted: Value) {
    assert!(fits(value, &wanted), "\n   got {value}\nwanted {wanted}");
}

/// Takes the oldest event of this kind that [`fits`].
async fn hears(client: &mut Client, ev: &str, wanted: Value) -> Value {
    let event = client.find(|message| message["ev"] == ev && fits(message, &wanted)).await;
    event.unwrap_or_else(|| panic!("closed with no {ev} like {wanted}, after {:?}", client.passed))
}

async fn sees(client: &mut Client, room: &str, wanted: Value) {
    client.wait_for_view(room, |view| fits(view, &wanted)).await;
}

/// A round trip through the zone and these rooms, after which the client has read all that they had for it, and
/// its earlier requests have taken effect everywhere.
async fn settle(client: &mut Client, rooms: &[&str]) {
    ok!(client, "status");
    for room in rooms {
        refused!(client, "call", { "room": room, "cmd": "no_such_command" }, "unknown_command");
    }
}

/// Of what the client has read and no test has taken.
#[track_caller]
fn never_heard(client: &Client, words: &str) {
    let heard: Vec<_> = client.passed.iter().filter(|it| it.to_string().contains(words)).collect();
    assert!(heard.is_empty(), "{heard:?}");
}

/// Asks until the reply is as wanted, for what no event announces.
async fn ask_until(client: &mut Client, request: Value, is_wanted: impl Fn(&Reply) -> bool) -> Reply {
    let deadline = Instant::now() + PATIENCE;
    let mut pace = tokio::time::interval(Duration::from_millis(20));
    loop {
        pace.tick().await;
        match client.request(request.clone()).await {
            reply if is_wanted(&reply) => return reply,
            reply => assert!(Instant::now() < deadline, "{request} stayed at {reply:?}"),
        }
    }
}

/// Through a reverse proxy that gives this address.
async fn connect_from(server: &Server, address: &str) -> Client {
    let request = ClientRequestBuilder::new(format!("ws://{}/ws", server.address).parse().unwrap());
    Client::connect_with(&server.address, request.with_header("x-forwarded-for", address), Dialect::Json)
        .await
}

async fn connect(server: &Server) -> Client {
    server.connect(Dialect::Json).await
}

/// A `login` or `register` in the zone `inn`.
async fn enter(client: &mut Client, op: &str, mut fields: Value) -> Reply {
    fields["zone"] = "inn".into();
    let reply = client.request(request(op, fields)).await?;
    client.user_id = text(&reply["user"]["id"]);
    Ok(reply)
}

/// On a connection of its own, which then ends.
async fn try_login(server: &Server, fields: Value) -> Reply {
    enter(&mut connect(server).await, "login", fields).await
}

async fn log_in(mut client: Client, fields: Value) -> Client {
    enter(&mut client, "login", fields).await.unwrap();
    client
}

async fn guest(server: &Server, name: &str) -> Client {
    server.login("inn", name).await
}

async fn guest_from(server: &Server, address: &str, name: &str) -> Client {
    log_in(connect_from(server, address).await, json!({ "name": name })).await
}

fn sign(claims: &Value, key: &str) -> String {
    jsonwebtoken::encode(&Header::default(), claims, &EncodingKey::from_secret(key.as_bytes()).unwrap())
        .unwrap()
}

/// The fields of a login to the account with this name, which is made on first use.
fn proof(name: &str, role: &str) -> Value {
    json!({ "token": sign(&json!({ "sub": name, "name": name, "role": role, "exp": now() + 3600 }), JWT_KEY) })
}

async fn account(server: &Server, name: &str, role: &str) -> Client {
    log_in(connect(server).await, proof(name, role)).await
}

async fn player(server: &Server, name: &str) -> Client {
    account(server, name, "player").await
}

async fn join(client: &mut Client, room: &str) -> String {
    client.join(json!({ "room": room })).await
}

/// A new room that the client owns: its id and its join code.
async fn create(client: &mut Client, fields: Value) -> (String, String) {
    let reply = ok!(client, "create_room", fields);
    (text(&reply["room"]), text(&reply["view"]["room"]["code"]))
}

async fn befriend(one: &mut Client, other: &mut Client) {
    ok!(one, "add_friend", { "user": other.user_id });
    ok!(other, "add_friend", { "user": one.user_id });
}

async fn form_party(leader: &mut Client, member: &mut Client) -> Value {
    let sent = ok!(leader, "invite", { "to": member.user_id, "party": true });
    ok!(member, "answer_invitation", { "invitation": sent["invitation"], "accept": true })
}

/// `route` is a method and what follows `/web/inn/`.
fn web(server: &Server, route: &str, headers: &[(&str, &str)], body: &str) -> Response<String> {
    let (method, path) = route.split_once(' ').unwrap();
    let request = Request::builder().method(method).uri(format!("http://{}/web/inn/{path}", server.address));
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    http(request.body(body.to_owned()).unwrap())
}

fn body(response: &Response<String>) -> Value {
    serde_json::from_str(response.body()).unwrap()
}
