//! The zone script's `web_` handlers.

use super::*;

const ZONE: &str = "extension = 'porter'\nweb.key_env = 'INNKEEP_SECRET_WEB'";
const PORTER: (&str, &str) = (
    "porter",
    "function describe() return { web = { status = { access = 'public' }, echo = { access = 'public' } } } end
     function web_status(zone) return { online = #zone:users() } end
     function web_echo(zone, request) return request end
     function web_gift(zone, request)
       local gems = store.increment('gems', 'all', request.json.gems)
       if request.query.fail then fail(request.query.fail, 'As asked') end
       return { gems = gems }
     end
     function web_page() return http.response({ status = 201, content_type = 'text/html', body = '<p>Hi' }) end
     function web_trip() error('a private detail') end
     function cmd_hidden() return 1 end",
);

/// Such as `200`, or `401 not_logged_in`.
fn outcome(response: &Response<String>) -> String {
    match response.status().as_u16() {
        status @ 200..300 => status.to_string(),
        status => format!("{status} {}", text(&body(response)["error"]["code"])),
    }
}

fn with_key(server: &Server, route: &str, body: &str) -> Response<String> {
    let key = format!("Bearer {WEB_KEY}");
    web(server, route, &[("authorization", &key), ("content-type", "application/json")], body)
}

#[tokio::test]
async fn only_a_public_handler_answers_without_the_key_and_the_rest_do_not_show() {
    let server = open(ZONE, &[PORTER]);
    let _ann = guest(&server, "Ann").await;
    let status = web(&server, "GET status", &[], "");
    assert_eq!(body(&status), json!({ "online": 1 }));
    assert_eq!(status.headers()["access-control-allow-origin"], "*");

    let missing = web(&server, "GET missing", &[], "");
    assert_eq!(outcome(&missing), "401 not_logged_in");
    for key in ["", "Bearer ", "Bearer wrong", WEB_KEY, &format!("Bearer {}", crate::harness::ADMIN_TOKEN)] {
        let response = web(&server, "GET page", &[("authorization", key)], "");
        assert_eq!((response.status(), response.body()), (missing.status(), missing.body()), "{key}");
    }
    for name in ["missing", "hidden", "cmd_hidden"] {
        assert_eq!(outcome(&with_key(&server, &format!("GET {name}"), "")), "404 not_found");
    }
    let page = with_key(&server, "GET page", "");
    assert_eq!((page.status().as_u16(), page.body().as_str()), (201, "<p>Hi"));
    assert_eq!(page.headers().get_all("content-type").iter().count(), 1);
    assert_eq!(
        [&page.headers()["content-type"], &page.headers()["content-security-policy"]],
        ["text/html", "sandbox"]
    );

    for keys in ["", "web.key_env = 'INNKEEP_SECRET_UNSET'"] {
        edit(&server, "zones/inn.toml", &format!("extension = 'porter'\n{keys}"));
        assert_eq!(outcome(&with_key(&server, "GET page", "")), "401 not_logged_in");
        assert_eq!(
            outcome(&web(&server, "GET page", &[("authorization", "Bearer ")], "")),
            "401 not_logged_in"
        );
    }
}

#[test]
fn a_handler_gets_the_request_and_its_writes_commit_with_a_good_answer_alone() {
    let mut server = open(ZONE, &[PORTER]);
    let echo = web(&server, "PUT echo?a=1&b=x%20y", &[("X-Mine", "1"), ("x-forwarded-for", HOME)], "[1]");
    let request = json!({
        "method": "PUT", "query": { "a": "1", "b": "x y" }, "headers": { "x-mine": "1" },
        "body": "[1]", "address": HOME,
    });
    has(&body(&echo), request);

    let gift = r#"{"gems": 5}"#;
    for (code, status) in [("sold_out", 400), ("denied", 403), ("not_found", 404), ("rate_limited", 429)] {
        assert_eq!(
            outcome(&with_key(&server, &format!("POST gift?fail={code}"), gift)),
            format!("{status} {code}")
        );
    }
    assert_eq!(outcome(&with_key(&server, "POST gift", "{")), "400 bad_request");
    let padded = |bytes: usize| gift.to_owned() + &" ".repeat(bytes - gift.len());
    assert_eq!(outcome(&with_key(&server, "POST gift", &padded((1 << 20) + 1))), "413 too_large");
    let tripped = with_key(&server, "GET trip", "");
    assert!(outcome(&tripped) == "500 script_error" && !tripped.body().contains("private"), "{tripped:?}");

    assert_eq!(body(&with_key(&server, "POST gift", &padded(1 << 20))), json!({ "gems": 5 }));
    server.restart();
    assert_eq!(body(&with_key(&server, "POST gift", gift)), json!({ "gems": 10 }));
}

#[test]
fn callers_without_the_key_are_limited_by_address() {
    let server = open(&format!("{ZONE}\nweb.requests_per_second = 1"), &[PORTER]);
    let from = |address, key| {
        outcome(&web(&server, "GET status", &[("x-forwarded-for", address), ("authorization", key)], ""))
    };
    let (began, mut passed) = (Instant::now(), 0);
    while from(HOME, "") == "200" {
        passed += 1;
        assert!(passed <= 2 + began.elapsed().as_secs() && began.elapsed() < PATIENCE);
    }
    assert!(passed >= 2);
    let key = format!("Bearer {WEB_KEY}");
    assert_eq!([from(HOME, &key), from(AWAY, "")], ["200", "200"]);
}
