//! Bans, mutes and reports.

use super::*;

#[tokio::test]
async fn a_mute_and_a_ban_hold_until_they_are_lifted() {
    let server = Server::start(&[("zones/club.toml", "moderation.trust_loopback = false\n[rooms.hall]")]);
    let mut ann = member(&server, "Ann").await;
    let (id, hall) = (ann.user_id.clone(), ann.join(json!({ "room": "hall" })).await);
    let chat = json!({ "op": "chat", "room": hall, "text": "hello" });

    let mute = json!({ "kind": "mute", "user": id, "reason": " Spam ", "seconds": 600 });
    let made = body(&in_club(&server, "POST /sanctions", mute));
    assert_eq!((&made[0]["reason"], &made[0]["by"]), (&json!("Spam"), &json!("the admin token")));
    let second = |key: &str| made[0][key].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second();
    assert_eq!(second("expires") - second("at"), 600);
    assert_eq!(shown(&server, "/sanctions"), json!({ "items": made, "next": null }));
    assert_eq!(ann.event("account").await["muted"], true);
    assert_eq!(ann.refused(chat.clone()).await, "muted");
    assert_eq!(read(&server, &format!("/api/users/{id}"))["muted"], true);
    assert_eq!(verdict(&server, "POST /sanctions/lift", json!({ "kind": "mute", "user": id })), "204 -");
    assert_eq!(ann.event("account").await["muted"], false);
    ann.ok(chat).await;

    let ban = json!({ "kind": "ban", "user": id, "with_address": true });
    assert_eq!(verdict(&server, "POST /sanctions", ban), "201 -");
    assert_eq!(ann.bye().await, "banned");
    assert_eq!(enter(&server, json!({ "name": "Gus" })).await.err().unwrap(), "banned");
    assert_eq!(column(&shown(&server, "/sanctions")["items"], "address"), json!(["127.0.0.1", null]));
    let lifting = json!({ "kind": "ban", "address": "127.0.0.1" });
    assert_eq!(verdict(&server, "POST /sanctions/lift", lifting), "204 -");
    assert!(enter(&server, json!({ "name": "Gus" })).await.is_ok());
    assert_eq!(enter(&server, by_device("Ann")).await.err().unwrap(), "banned");

    assert_eq!(
        audited(&server),
        [
            format!("muted \"Ann\" ({id}) in club for 600 s: \"Spam\""),
            format!("lifted the mute on {id} in club"),
            format!("banned \"Ann\" ({id}) and 127.0.0.1 in club for good"),
            "lifted the ban on 127.0.0.1 in club".into(),
        ]
    );
}

#[test]
fn a_bad_sanction_is_refused_at_its_field_and_leaves_nothing() {
    let server = Server::start(&[("zones/club.toml", "")]);
    for (sanction, expected) in [
        (json!({ "kind": "ban" }), "400 bad_request -"),
        (json!({ "kind": "jail", "address": "::1" }), "400 bad_request kind"),
        (json!({ "kind": "ban", "address": "localhost" }), "400 bad_request address"),
        (json!({ "kind": "ban", "user": "Ann" }), "400 bad_request user"),
        (json!({ "kind": "ban", "user": "u.999999" }), "404 not_found -"),
        (json!({ "kind": "ban", "address": "::1", "seconds": 0 }), "400 bad_request seconds"),
        (json!({ "kind": "ban", "address": "::1", "seconds": i64::MAX }), "400 bad_request seconds"),
        (json!({ "kind": "ban", "address": "::1", "reason": "x".repeat(501) }), "400 bad_request reason"),
    ] {
        assert_eq!(verdict(&server, "POST /sanctions", sanction.clone()), expected, "{sanction}");
    }
    assert_eq!(verdict(&server, "POST /sanctions/lift", json!({ "kind": "ban" })), "400 bad_request -");
    assert_eq!(verdict(&server, "DELETE /reports/Ann", Value::Null), "404 not_found -");
    assert_eq!(shown(&server, "/sanctions")["items"], json!([]));
    assert_eq!(audited(&server), [""; 0]);
}

#[tokio::test]
async fn reports_count_each_reporter_once_until_they_are_dismissed() {
    let server = Server::start(&[("zones/club.toml", "")]);
    let (cy, mut ann, mut bo) =
        (member(&server, "Cy").await, member(&server, "Ann").await, member(&server, "Bo").await);
    let report = |reason: &str| json!({ "op": "report", "user": cy.user_id, "reason": reason });
    ann.ok(report("rude")).await;
    bo.ok(report("cheats")).await;
    ann.ok(report("very rude")).await;

    let file = &shown(&server, "/reports")["items"][0];
    assert_eq!((&file["name"], &file["reporters"]), (&json!("Cy"), &json!(2)));
    assert_eq!(column(&file["reports"], "reason"), json!(["very rude", "cheats"]));
    assert_eq!(file["reports"][0]["from"], json!({ "id": ann.user_id, "name": "Ann" }));
    assert_eq!(verdict(&server, &format!("DELETE /reports/{}", cy.user_id), Value::Null), "204 -");
    assert_eq!(shown(&server, "/reports")["items"], json!([]));
    assert_eq!(audited(&server), [format!("dismissed the reports about {} in club", cy.user_id)]);
}
