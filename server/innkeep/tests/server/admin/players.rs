//! Accounts, moderation, leaderboards and matchmaking, as an operator has them.

mod accounts;
mod leaderboards;
mod lobbies;
mod moderation;

use super::*;
use crate::harness::{Client, Dialect};

const CLUB: &str = "/api/zones/club";

/// As the admin token. `route` is such as `GET /accounts`, below the zone.
fn in_club(server: &Server, route: &str, body: Value) -> Response<String> {
    ask(server, &route.replacen(' ', &format!(" {CLUB}"), 1), body)
}

fn shown(server: &Server, path: &str) -> Value {
    read(server, &format!("{CLUB}{path}"))
}

/// Such as `204 -`, or `400 bad_request name`.
fn verdict(server: &Server, route: &str, body: Value) -> String {
    let response = in_club(server, route, body);
    let answer: Value = serde_json::from_str(response.body()).unwrap_or_default();
    format!("{} {}", outcome(&response), answer["field"].as_str().unwrap_or("-"))
}

/// One key of each item of a list.
fn column(items: &Value, key: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

/// What has been done, oldest first.
fn audited(server: &Server) -> Vec<String> {
    let entries = read(server, "/api/audit")["entries"].take();
    entries.as_array().unwrap().iter().rev().map(|entry| entry["what"].as_str().unwrap().to_owned()).collect()
}

/// Logs in with these fields. Gives the reply, or the refusal's code.
async fn enter(server: &Server, mut fields: Value) -> Result<(Client, Value), String> {
    let mut client = server.connect(Dialect::Json).await;
    (fields["op"], fields["zone"]) = ("login".into(), "club".into());
    let reply = client.request(fields).await.map_err(|error| error["code"].as_str().unwrap().to_owned())?;
    client.user_id = reply["user"]["id"].as_str().unwrap().to_owned();
    Ok((client, reply))
}

/// An account that is made by a device key, which costs no hashing.
async fn member(server: &Server, name: &str) -> Client {
    enter(server, by_device(name)).await.unwrap().0
}

fn by_device(name: &str) -> Value {
    json!({ "name": name, "device": format!("the device key of {name}") })
}

#[test]
fn viewers_get_scores_and_queues_but_no_account_sanction_or_report() {
    let server = Server::start(&[("zones/club.toml", "[leaderboards.laps]")]);
    let (viewer, operator) = (as_role(&server, "viewer"), as_role(&server, "operator"));
    for (paths, for_viewer) in [
        (&["leaderboards", "leaderboards/laps/scores", "queues", "parties"][..], "200"),
        (&["accounts", "sanctions", "reports"][..], "403 denied"),
    ] {
        for path in paths {
            let get =
                |cookie| outcome(&from_page(&server, &format!("GET {CLUB}/{path}"), cookie, Value::Null));
            assert_eq!([get(&viewer), get(&operator)], [for_viewer, "200"], "{path}");
            assert_eq!(
                outcome(&ask(&server, &format!("GET /api/zones/pub/{path}"), Value::Null)),
                "404 not_found"
            );
        }
    }
    for path in ["accounts/u.1", "accounts/u.1/export"] {
        assert_eq!(
            outcome(&from_page(&server, &format!("GET {CLUB}/{path}"), &viewer, Value::Null)),
            "403 denied"
        );
    }
}
