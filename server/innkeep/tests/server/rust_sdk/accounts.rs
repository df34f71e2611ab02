//! The Rust client's ways to log in, and to look after an account.

use innkeep_client::Role;
use jsonwebtoken::{EncodingKey, Header};

use super::tunnel::{Tunnel, Way};
use super::*;
use crate::harness::Game;

const ZONE: &str = r#"
extension = "inn"
resume_seconds = 600
[accounts]
client_profile = true
jwt_key_env = "INNKEEP_SECRET_JWT"
[rooms.lobby]
"#;

const INN: &str = r#"
function on_identify(zone, platform, data) return { id = data.ticket, name = "Via " .. platform } end
function on_export(zone, id) return { gems = 3 } end
"#;

const JWT_KEY: &str = "a-key-for-the-tests-0123456789-0123456789";
const DEVICE: &str = "0123456789abcdef0123";

fn start() -> Server {
    let game = Game::new(&[("zones/inn.toml", ZONE), ("extensions/inn.lua", INN)]);
    let mut command = game.serve_command(&["--timeout-seconds", "600"]);
    command.env("INNKEEP_SECRET_JWT", JWT_KEY);
    Server::run(&game, command)
}

async fn log_in(login: Builder) -> Client {
    login.connect().await.unwrap().0
}

async fn refusal(login: Builder) -> String {
    login.connect().await.unwrap_err().code().into()
}

#[tokio::test]
async fn a_password_or_its_token_gives_the_same_account_until_it_is_changed_or_revoked() {
    let server = start();
    let ann = || guest(&url(&server), "Ann");
    let (first, mut events) = ann().register("first secret").connect().await.unwrap();
    assert_eq!((first.role(), first.standing().has_account), (Role::Player, true));
    let token = first.token().unwrap();

    let second = log_in(ann().token(&token)).await;
    assert_eq!((second.user(), second.token()), (first.user(), Some(token.clone())));
    assert_eq!(next!(events, Event::Closed(Some(cause)) => cause).code(), "replaced");

    second.change_password("first secret", "second secret").await.unwrap();
    assert_eq!(refusal(ann().token(token)).await, "bad_token");
    assert_eq!(refusal(ann().password("first secret")).await, "wrong_password");
    let changed = second.token().unwrap();
    assert_eq!(log_in(ann().token(&changed)).await.user(), first.user());

    let third = log_in(ann().password("second secret")).await;
    third.revoke_token(&changed).await.unwrap();
    assert_eq!(refusal(ann().token(changed)).await, "bad_token");
    let last = third.token().expect("its own is not the one that was revoked");
    third.revoke_all_tokens().await.unwrap();
    assert_eq!((third.token(), &*refusal(ann().token(last)).await), (None, "bad_token"));

    let history = third.login_history().await.unwrap();
    assert_eq!((history.len(), &*history[0].method), (4, "password"));
}

#[tokio::test]
async fn a_device_a_platform_and_a_jwt_each_keep_their_account() {
    let server = start();
    let claims = json!({ "sub": "77", "name": "Jo", "role": "moderator", "exp": 32_000_000_000_u64 });
    let jwt = jsonwebtoken::encode(
        &Header::default(),
        &claims,
        &EncodingKey::from_secret(JWT_KEY.as_bytes()).unwrap(),
    );
    let anyone = || Client::builder(url(&server), "inn").timeout(PATIENCE);
    for (login, name, role) in [
        (anyone().name("Dev").device(DEVICE), "Dev", Role::Player),
        (anyone().platform("steam").data(json!({ "ticket": "t1" })), "Via steam", Role::Player),
        (anyone().token(jwt.unwrap()), "Jo", Role::Moderator),
    ] {
        let (first, again) = (log_in(login.clone()).await, log_in(login).await);
        assert_eq!((&*again.user().name, again.role(), again.user()), (name, role, first.user()));
        assert!(!again.account().await.unwrap().has_password);
    }
}

#[tokio::test]
async fn a_guest_becomes_an_account_even_if_the_link_is_cut_meanwhile() {
    let server = start();
    let tunnel = Tunnel::to(&server.address).await;
    let (ann, mut events, room) = seat(&tunnel.url, "Stranger", "lobby").await;
    let (bob, _, bobs_room) = seat(&url(&server), "Bob", "lobby").await;
    let id = ann.user().id;
    assert_eq!((ann.role(), ann.token(), room.view().users[&id].role()), (Role::Guest, None, Role::Guest));
    assert_eq!(ann.account().await.unwrap_err().code(), "needs_account");

    tunnel.lose(Way::Down);
    let registered = ann.register(Some("Ann"), "first secret");
    soon(bobs_room.wait_for(|view| view.users[&id].role() == Role::Player)).await.unwrap();
    tunnel.cut();
    next!(events, Event::Reconnecting(_));
    tunnel.mend(&server.address);
    soon(registered).await.unwrap();
    assert_eq!((&*ann.user().name, &ann.user().id, ann.role()), ("Ann", &id, Role::Player));
    assert_eq!(next!(events, Event::Standing(standing) => standing), ann.standing());

    tunnel.cut();
    next!(events, Event::Reconnecting(_));
    tunnel.mend(&server.address);
    assert!(!next!(events, Event::Resumed { missed } => missed));
    room.chat("Still here").await.unwrap();
    assert_eq!(log_in(guest(&url(&server), "").token(ann.token().unwrap())).await.user().id, id);

    bob.register_device(None, DEVICE).await.unwrap();
    let heir = log_in(guest(&url(&server), "").resume_token(bob.resume_token())).await;
    assert_eq!((heir.role(), heir.standing().has_account), (Role::Player, true));
    assert_eq!(log_in(guest(&url(&server), "Bob").device(DEVICE)).await.user(), bob.user());
}

#[tokio::test]
async fn an_account_is_read_exported_and_deleted() {
    let server = start();
    let (ann, mut events) = guest(&url(&server), "Ann").register("first secret").connect().await.unwrap();
    ann.set_profile(json!({ "hat": "red" })).await.unwrap();
    let account = ann.account().await.unwrap();
    assert_eq!(
        (account.id, account.has_password, account.profile["hat"].as_str()),
        (ann.user().id, true, Some("red"))
    );
    let export = ann.export_account().await.unwrap();
    assert_eq!((export["account"]["name"].as_str(), export["game"]["gems"].as_i64()), (Some("Ann"), Some(3)));

    assert_eq!(ann.delete_account(Some("a guess")).await.unwrap_err().code(), "wrong_password");
    ann.delete_account(Some("first secret")).await.unwrap();
    assert_eq!(next!(events, Event::Closed(Some(cause)) => cause).code(), "account_deleted");
    assert_eq!(ann.token(), None);
    assert_eq!(refusal(guest(&url(&server), "Ann").password("first secret")).await, "wrong_password");
}
