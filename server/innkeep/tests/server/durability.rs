//! What survives `kill -9`: every write that was acknowledged, whole handlers only, and the ids given out.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::harness::{Client, PATIENCE, Server};

const KILLS: u32 = 20;
const TELLERS: usize = 6;
const ACCOUNTS: i64 = 4;

const ZONE: &str = r#"
limits.messages_per_second = 100000
limits.handler_ms = 5000
room_types.desk.extension = "bank"
"#;

const BANK: &str = r#"
function cmd_transfer(room, user, args)
  store.increment("accounts", args.from, -args.amount)
  store.increment("accounts", args.to, args.amount)
  store.increment("totals", "transfers", 1)
  -- Now and then a receipt is large enough for the database to give it a file of its own.
  store.set("receipts", args.receipt, { paper = buffer.create(args.paper_bytes) })
  if args.bounces then fail("bounced", "This transfer bounced") end
end

function cmd_audit(room, user, args)
  local audit = { balance = 0, transfers = store.get("totals", "transfers"), receipts = list() }
  for _, account in store.list("accounts") do
    audit.balance += account.value
  end
  local after = nil
  repeat
    local page = store.list("receipts", { after = after, limit = 50 })
    for _, receipt in page do
      table.insert(audit.receipts, receipt.key)
      after = receipt.key
    end
  until #page == 0
  return audit
end
"#;

#[derive(Default)]
struct Books {
    acknowledged: Vec<String>,
    refused: Vec<String>,
}

/// Transfers in both directions, so that handlers also deadlock, until the server is gone.
async fn transfer(mut client: Client, room: String, teller: i64, progress: Arc<Semaphore>) -> Books {
    let mut books = Books::default();
    for n in 0..100_000 {
        let receipt = format!("{}/{n}", client.user_id);
        let from = (teller + n) % ACCOUNTS;
        let args = json!({
            "from": from.to_string(),
            "to": ((from + 1 + n % (ACCOUNTS - 1)) % ACCOUNTS).to_string(),
            "amount": n + 1,
            "receipt": receipt,
            "paper_bytes": if (teller, n) == (0, 5) { 200_000 } else { 100 },
            "bounces": n % 7 == 6,
        });
        match client.try_request(json!({ "op": "call", "room": room, "cmd": "transfer", "args": args })).await
        {
            None => break,
            Some(Ok(_)) => {
                books.acknowledged.push(receipt);
                progress.add_permits(1);
            }
            Some(Err(error)) => {
                assert!(error["code"] == "bounced" || error["code"] == "store_busy", "{error}");
                books.refused.push(receipt);
            }
        }
    }
    books
}

async fn open_desk(server: &Server, name: &str) -> (Client, String) {
    let mut client = server.login("bank", name).await;
    let room = client.join(json!({ "type": "desk", "create": true })).await;
    (client, room)
}

async fn audit(server: &Server, books: &[Books]) {
    let (mut auditor, room) = open_desk(server, "auditor").await;
    let audit = auditor.call(&room, "audit", json!({})).await.unwrap();
    let receipts: HashSet<_> =
        audit["receipts"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    assert_eq!(audit["balance"], 0, "a transfer was stored in part");
    assert_eq!(audit["transfers"], receipts.len(), "a transfer was stored in part, or twice");
    for Books { acknowledged, refused } in books {
        assert_eq!(acknowledged.iter().find(|receipt| !receipts.contains(receipt.as_str())), None, "lost");
        assert_eq!(refused.iter().find(|receipt| receipts.contains(receipt.as_str())), None, "not undone");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn twenty_kills_under_load_lose_no_acknowledged_write_and_split_no_transfer() {
    let mut server = Server::start(&[("zones/bank.toml", ZONE), ("extensions/bank.lua", BANK)]);
    let mut books = Vec::new();
    for round in 0..KILLS {
        let progress = Arc::new(Semaphore::new(0));
        let mut tellers = Vec::new();
        for teller in 0..TELLERS {
            let (client, room) = open_desk(&server, &format!("teller {teller}")).await;
            tellers.push(tokio::spawn(transfer(client, room, teller as i64, progress.clone())));
        }
        let enough = tokio::time::timeout(PATIENCE, progress.acquire_many(30 + 7 * round));
        enough.await.expect("too few transfers were acknowledged").unwrap().forget();
        server.restart();
        books.extend(join_all(tellers).await.into_iter().map(Result::unwrap));
        audit(&server, &books).await;
    }
}

#[tokio::test]
async fn no_user_or_room_id_is_given_twice_across_kills() {
    let mut server = Server::start(&[("zones/bank.toml", "[rooms.hall]\n[room_types.desk]")]);
    let mut ids = HashSet::new();
    for _ in 0..4 {
        let (mut client, desk) = open_desk(&server, "ann").await;
        let hall = client.join(json!({ "room": "hall" })).await;
        for id in [client.user_id, desk, hall] {
            assert!(ids.insert(id.clone()), "{id} was given before");
        }
        server.restart();
    }
}

#[tokio::test]
async fn empty_lists_and_maps_come_back_from_disk_as_what_they_were() {
    let script = "function cmd_put(room, user, args) store.set('things', 'one', args) end\n\
                  function cmd_get(room, user) return store.get('things', 'one') end";
    let mut server = Server::start(&[("zones/bank.toml", ZONE), ("extensions/bank.lua", script)]);
    let thing =
        json!({ "list": [], "map": {}, "bytes": { "$bytes": "AP8=" }, "mixed": [1, null, 2.5, [], {}] });
    let (mut client, room) = open_desk(&server, "ann").await;
    client.call(&room, "put", thing.clone()).await.unwrap();

    server.restart();
    let (mut client, room) = open_desk(&server, "ann").await;
    assert_eq!(client.call(&room, "get", json!({})).await, Ok(thing));
}
