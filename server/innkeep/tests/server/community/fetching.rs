//! A script's requests to other servers.

use super::mock::Mock;
use super::*;

const CALLER: &str = "
function cmd_fetch(zone, user, args) args.defer = true; http.request(args, 'fetched') end
function fetched(zone, response)
  if type(response.body) == 'buffer' then response.bytes, response.body = buffer.len(response.body), nil end
  return response
end
function cmd_regret(zone, user, args) http.request(args, 'fetched'); fail('regret') end";

/// Each host is a mock and its further keys.
async fn caller(hosts: &[(&Mock, &str)]) -> (Server, Client) {
    let host = |(number, (mock, keys)): (usize, &(&Mock, &str))| {
        format!("[hosts.h{number}]\nurl = '{}'\n{keys}\n", mock.url)
    };
    let hosts: String = hosts.iter().enumerate().map(host).collect();
    let server = open(&format!("extension = 'caller'\n{hosts}"), &[("caller", CALLER)]);
    let client = guest(&server, "Ann").await;
    (server, client)
}

async fn fetch(client: &mut Client, mock: &Mock, path: &str, mut options: Value) -> Value {
    options["url"] = format!("{}{path}", mock.url).into();
    ok!(client, "call", { "cmd": "fetch", "args": options })
}

#[tokio::test]
async fn a_request_goes_out_as_written_and_its_answer_comes_to_the_named_handler() {
    let shop = Mock::start();
    let (_server, mut ann) = caller(&[(&shop, "")]).await;
    let options = json!({ "query": { "q": "a&b c" }, "headers": { "X-Mine": "1" } });
    let answer =
        json!({ "ok": true, "status": 200, "headers": { "x-mock": "yes" }, "json": { "fine": true } });
    has(&fetch(&mut ann, &shop, "/items", options).await, answer);
    let headers = json!({ "x-mine": "1", "authorization": null });
    has(&shop.next().request, json!({ "method": "GET", "target": "/items?q=a%26b+c", "headers": headers }));

    for (options, method, kind, body) in [
        (json!({ "json": { "n": 1 } }), "POST", "application/json", r#"{"n":1}"#),
        (json!({ "form": { "n": "1 2" } }), "POST", "application/x-www-form-urlencoded", "n=1+2"),
        (json!({ "body": "plain", "method": "PUT" }), "PUT", "text/plain; charset=utf-8", "plain"),
    ] {
        has(&fetch(&mut ann, &shop, "/items", options).await, json!({ "ok": true }));
        has(
            &shop.next().request,
            json!({ "method": method, "headers": { "content-type": kind }, "body": body }),
        );
    }
    for method in ["POST", "DELETE", "HEAD"] {
        has(&fetch(&mut ann, &shop, "/items", json!({ "method": method })).await, json!({ "ok": true }));
        has(&shop.next().request, json!({ "method": method, "body": "" }));
    }
    let refusal = json!({ "ok": false, "status": 503, "body": "no", "error": null });
    has(&fetch(&mut ann, &shop, "/status/503", json!({})).await, refusal);
}

#[tokio::test]
async fn nothing_goes_to_an_unlisted_host_or_from_a_handler_that_failed() {
    let (shop, other) = (Mock::start(), Mock::start());
    let (server, mut ann) = caller(&[(&shop, "")]).await;
    let (listed, unlisted) = (&shop.url, other.url.replace("http://", ""));
    for options in [
        json!({ "url": other.url }),
        json!({ "url": format!("{listed}@{unlisted}/") }),
        json!({ "url": format!("{}#{listed}", other.url) }),
        json!({ "url": listed.replace("http:", "https:") }),
        json!({ "url": listed, "headers": { "Host": unlisted } }),
        json!({ "url": listed, "headers": { "X-Mine": "1\r\nX-Other: 2" } }),
    ] {
        refused!(ann, "call", { "cmd": "fetch", "args": options }, "script_error");
    }
    server.wait_for_log("is not on one of the zone file's `hosts`");
    refused!(ann, "call", { "cmd": "regret", "args": { "url": listed } }, "regret");

    for location in [other.url.clone(), format!("//{unlisted}/"), format!("{listed}@{unlisted}/")] {
        let answer = fetch(&mut ann, &shop, &format!("/redirect/302/{location}"), json!({})).await;
        has(&answer, json!({ "ok": false, "error": "denied" }));
    }
    assert_eq!((shop.requests().as_array().unwrap().len(), other.requests()), (3, json!([])));
}

#[tokio::test]
async fn a_redirect_to_a_listed_host_is_followed_with_that_hosts_key_alone() {
    let (shop, bank) = (Mock::start(), Mock::start());
    let bank_keys = "key_env = 'INNKEEP_SECRET_BANK'\nkey_name = 'X-Key'";
    let (_server, mut ann) = caller(&[(&shop, "key_env = 'INNKEEP_SECRET_SHOP'"), (&bank, bank_keys)]).await;
    let options = json!({ "headers": { "X-Mine": "1" }, "body": "order" });
    for (status, method, body) in [(307, "POST", "order"), (303, "GET", ""), (302, "GET", "")] {
        let path = format!("/redirect/{status}/{}/paid", bank.url);
        has(&fetch(&mut ann, &shop, &path, options.clone()).await, json!({ "ok": true }));
        let first = json!({ "authorization": format!("Bearer {SHOP_KEY}"), "x-mine": "1", "x-key": null });
        has(&shop.next().request["headers"], first);
        let headers = json!({ "authorization": null, "x-mine": null, "x-key": BANK_KEY });
        has(
            &bank.next().request,
            json!({ "method": method, "target": "/paid", "body": body, "headers": headers }),
        );
    }
    has(&fetch(&mut ann, &shop, "/loop", json!({})).await, json!({ "ok": false, "error": "denied" }));
    assert_eq!(shop.requests().as_array().unwrap().len(), 1 + 5);
}

#[tokio::test]
async fn a_key_comes_from_the_environment_and_goes_where_the_zone_says() {
    let mocks = [Mock::start(), Mock::start(), Mock::start()];
    let [in_query, in_body, unset] = &mocks;
    let (server, mut ann) = caller(&[
        (in_query, "key_env = 'INNKEEP_SECRET_SHOP'\nkey_in = 'query'"),
        (in_body, "key_env = 'INNKEEP_SECRET_BANK'\nkey_in = 'body'\nkey_name = 'secret'"),
        (unset, "key_env = 'INNKEEP_SECRET_UNSET'"),
    ])
    .await;
    fetch(&mut ann, in_query, "/?a=1", json!({})).await;
    assert_eq!(in_query.next().request["target"], format!("/?a=1&key={SHOP_KEY}"));
    fetch(&mut ann, in_body, "/", json!({ "json": { "secret": "mine" } })).await;
    assert_eq!(in_body.next().request["body"], json!({ "secret": BANK_KEY }).to_string());
    has(&fetch(&mut ann, unset, "/", json!({})).await, json!({ "ok": false, "error": "no_key" }));
    assert_eq!(unset.requests(), json!([]));

    for keys in ["key_env = 'INNKEEP_ADMIN_TOKEN'", "key = 'in the file'"] {
        server.game.write("zones/other.toml", format!("[hosts.shop]\nurl = '{}'\n{keys}", unset.url));
        let check = server.game.command(&["check"]).output().unwrap();
        let said = String::from_utf8([check.stdout, check.stderr].concat()).unwrap();
        assert!(check.status.code() == Some(1) && said.contains("other.toml:3"), "{said}");
    }
}

#[tokio::test]
async fn an_answer_that_is_too_large_too_slow_or_broken_is_an_error() {
    let (shop, slow) = (Mock::start(), Mock::start());
    let (_server, mut ann) = caller(&[(&shop, "timeout_ms = 60000"), (&slow, "timeout_ms = 100")]).await;
    has(&fetch(&mut ann, &shop, "/bytes/1048576", json!({})).await, json!({ "ok": true, "bytes": 1 << 20 }));
    for (mock, path, error) in [
        (&shop, "/bytes/1048577", "too_large"),
        (&shop, "/hang-up", "unreachable"),
        (&slow, "/hold", "timeout"),
        (&slow, "/trickle", "timeout"),
        (&slow, &format!("/redirect/302/{}/hold", shop.url), "timeout"),
    ] {
        has(
            &fetch(&mut ann, mock, path, json!({})).await,
            json!({ "ok": false, "error": error, "status": null }),
        );
    }
}

#[tokio::test]
async fn a_certificate_that_no_known_root_has_signed_is_refused() {
    let shop = Mock::self_signed();
    let (_server, mut ann) = caller(&[(&shop, "key_env = 'INNKEEP_SECRET_SHOP'\ntimeout_ms = 60000")]).await;
    let answer = fetch(&mut ann, &shop, "/", json!({})).await;
    has(&answer, json!({ "ok": false, "error": "unreachable" }));
    assert!(text(&answer["message"]).contains("UnknownIssuer"), "{answer}");
    let unknown_authority = json!([21, 3, 3, 0, 2, 2, 48]);
    assert_eq!(shop.next().request["sent"], unknown_authority);
}
