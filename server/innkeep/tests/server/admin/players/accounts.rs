//! Making, finding, changing and deleting players' accounts.

use super::*;

const STEWARD: &str = "function on_export(zone, id) return { level = 7 } end
function on_delete(zone, id) if store.get('debts', id) then fail('in_debt', 'Pay first') end end
function cmd_borrow(zone, user) store.set('debts', user.id, 5) end";

#[tokio::test]
async fn an_operator_makes_the_first_admin_and_looks_after_the_account() {
    let server =
        Server::start(&[("zones/club.toml", "accounts.register = false\nmoderation.words = ['darn']")]);
    let made =
        in_club(&server, "POST /accounts", json!({ "name": " Ann ", "password": PASSWORD, "role": "admin" }));
    assert_eq!((outcome(&made).as_str(), &body(&made)["name"]), ("201", &json!("Ann")));
    let id = body(&made)["id"].as_str().unwrap().to_owned();
    let (mut ann, reply) = enter(&server, json!({ "name": "ann", "password": PASSWORD })).await.unwrap();
    assert_eq!((&ann.user_id, &reply["role"]), (&id, &json!("admin")));

    let _guest = server.login("club", "Gus").await;
    for (new, expected) in [
        (json!({ "name": "ANN", "password": PASSWORD }), "409 conflict name"),
        (json!({ "name": "gus", "password": PASSWORD }), "409 conflict name"),
        (json!({ "name": "darn", "password": PASSWORD }), "400 bad_request name"),
        (json!({ "name": " ", "password": PASSWORD }), "400 bad_request name"),
        (json!({ "name": "x".repeat(65), "password": PASSWORD }), "400 bad_request name"),
        (json!({ "name": "Bo", "password": "short" }), "400 bad_request password"),
        (json!({ "name": "Bo", "password": "p".repeat(1025) }), "400 bad_request password"),
        (json!({ "name": "Bo", "password": PASSWORD, "role": "guest" }), "400 bad_request role"),
        (json!({ "name": "Bo", "password": PASSWORD, "role": "owner" }), "400 bad_request role"),
    ] {
        assert_eq!(verdict(&server, "POST /accounts", new.clone()), expected, "{new}");
    }

    let change =
        |method: &str, part: &str, body| verdict(&server, &format!("{method} /accounts/{id}/{part}"), body);
    assert_eq!(change("PUT", "role", json!({ "role": "guest" })), "400 bad_request role");
    assert_eq!(change("PUT", "role", json!({ "role": "moderator" })), "204 -");
    assert_eq!(ann.event("account").await["role"], "moderator");

    assert_eq!(change("PUT", "password", json!({ "password": "short" })), "400 bad_request password");
    assert_eq!(change("PUT", "password", json!({ "password": "another password" })), "204 -");
    assert_eq!(enter(&server, json!({ "token": reply["token"] })).await.err().unwrap(), "bad_token");
    let (_ann, reply) =
        enter(&server, json!({ "name": "Ann", "password": "another password" })).await.unwrap();
    assert_eq!(change("DELETE", "tokens", Value::Null), "204 -");
    assert_eq!(enter(&server, json!({ "token": reply["token"] })).await.err().unwrap(), "bad_token");

    let account = format!("the account \"Ann\" ({id}) of club");
    assert_eq!(
        audited(&server),
        [
            format!("created {account}, as admin"),
            format!("gave {account} the role moderator"),
            format!("set the password of {account}"),
            format!("revoked the tokens of {account}"),
        ]
    );
}

#[tokio::test]
async fn accounts_are_found_by_the_start_of_a_name_or_by_id_a_page_at_a_time() {
    let server = Server::start(&[("zones/club.toml", "")]);
    let bo = member(&server, "Bo").await.user_id;
    for name in ["anton", "Cy", "Anna"] {
        member(&server, name).await;
    }
    let names = |query: &str| column(&shown(&server, &format!("/accounts?{query}"))["items"], "name");
    assert_eq!(names("q=AN"), json!(["Anna", "anton"]));
    assert_eq!(names(&format!("q={bo}")), json!(["Bo"]));
    assert_eq!(names(&format!("q={}", "x".repeat(5000))), json!([]));
    let first = shown(&server, "/accounts?limit=3");
    assert_eq!(column(&first["items"], "name"), json!(["Anna", "anton", "Bo"]));
    let rest = shown(&server, &format!("/accounts?limit=3&after={}", first["next"].as_str().unwrap()));
    assert_eq!((column(&rest["items"], "name"), &rest["next"]), (json!(["Cy"]), &Value::Null));

    for (route, expected) in [
        ("GET /accounts?limit=0", "400 bad_request limit"),
        ("GET /accounts?limit=101", "400 bad_request limit"),
        (format!("GET /accounts?after={}", "x".repeat(601)).as_str(), "400 bad_request after"),
        ("GET /accounts/Bo", "404 not_found -"),
        ("GET /accounts/u.999999", "404 not_found -"),
        ("GET /accounts/u.999999/export", "404 not_found -"),
        ("DELETE /accounts/u.999999/tokens", "404 not_found -"),
        ("DELETE /accounts/u.999999", "404 not_found -"),
    ] {
        assert_eq!(verdict(&server, route, Value::Null), expected, "{route}");
    }
}

#[tokio::test]
async fn an_account_is_shown_exported_and_deleted_unless_the_script_refuses() {
    let zone = "extension = 'steward'\naccounts.client_profile = true";
    let server = Server::start(&[("zones/club.toml", zone), ("extensions/steward.lua", STEWARD)]);
    let (mut ann, mut bo) = (member(&server, "Ann").await, member(&server, "Bo").await);
    let (ann_id, bo_id) = (ann.user_id.clone(), bo.user_id.clone());
    ann.ok(json!({ "op": "set_profile", "profile": { "hat": "red" } })).await;
    ann.ok(json!({ "op": "add_friend", "user": bo_id })).await;
    bo.ok(json!({ "op": "add_friend", "user": ann_id })).await;
    in_club(&server, "POST /sanctions", json!({ "kind": "mute", "user": ann_id }));

    let detail = shown(&server, &format!("/accounts/{ann_id}"));
    assert_eq!((&detail["profile"], &detail["online"]), (&json!({ "hat": "red" }), &json!(true)));
    assert_eq!(detail["friends"]["friends"], json!([{ "id": bo_id, "name": "Bo" }]));
    assert_eq!(column(&detail["sanctions"], "kind"), json!(["mute"]));
    let at = &detail["account"]["last_seen"];
    assert_eq!(detail["logins"], json!([{ "at": at, "address": "127.0.0.1", "method": "device" }]));
    assert!(at.as_str().unwrap().parse::<jiff::Timestamp>().unwrap() > jiff::Timestamp::UNIX_EPOCH);

    let export = shown(&server, &format!("/accounts/{ann_id}/export"));
    assert_eq!(export, ann.ok(json!({ "op": "export_account" })).await);
    assert_eq!(export["game"], json!({ "level": 7 }));

    bo.ok(json!({ "op": "call", "cmd": "borrow" })).await;
    let refused = in_club(&server, &format!("DELETE /accounts/{bo_id}"), Value::Null);
    assert_eq!(outcome(&refused), "409 script_refused");
    assert!(refused.body().contains("Pay first"));
    assert_eq!(verdict(&server, &format!("DELETE /accounts/{ann_id}"), Value::Null), "204 -");
    assert_eq!(ann.bye().await, "account_deleted");
    assert_eq!(column(&shown(&server, "/accounts")["items"], "name"), json!(["Bo"]));
    let account = format!("the account \"Ann\" ({ann_id}) of club");
    assert_eq!(audited(&server)[1..], [format!("exported {account}"), format!("deleted {account}")]);
}
