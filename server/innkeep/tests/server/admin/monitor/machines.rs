//! Watching a room's machines.

use super::*;

const ZONE: &str = "[limits]\nhandler_ms = 10000\n[rooms.bare]\n[rooms.keep]\nextension = 'keep'\n";
const KEEP: &str = "function on_create(room) room:set_behaviour(room, 'day') end
function senses(room, entity) return entity.feels end
function yes() return true end
function cmd_add(room, user, args)
    local entity
    for _ = 1, args.count or 1 do entity = room:add_entity('npc', {}, { behaviour = args.behaviour }) end
    return entity.id
end
function cmd_feel(room, user, args) room:entity(args.id).feels = args.event end
function cmd_fire(room, user, args) room:fire(room:entity(args.id), args.event) end
function cmd_remove(room, user, args) room:remove_entity(room:entity(args.id)) end
";
const DAY: &str = "field = 'phase'
transitions = [{ from = 'dawn', to = 'noon', after_ms = 1 }, { from = 'noon', to = 'dusk', guard = 'yes' }]
[states]
dawn = { initial = true }
noon = {}
dusk = { latency_ms = 3600000 }
";
const GUARD: &str = "callback = 'senses'
transitions = [
    { from = 'patrol', to = 'fight', events = ['noise', 'foe'] },
    { from = 'patrol', to = 'eat', stackable = ['hungry'] },
]
[states]
patrol = { initial = true }
eat = { priority = 1 }
fight = { machine = 'combo' }
";
const COMBO: &str = "transitions = [{ from = 'jab', to = 'swing', events = ['hit'] }]
[states]
jab = { initial = true }
swing = {}
";
const SLIME: &str = "max_active = 3
rate = 10
transitions = [{ from = 'rest', to = 'crawl', events = ['go'] }]
[states]
rest = { initial = true, credits = 3 }
crawl = {}
";
const CASTLE: [(&str, &str); 6] = [
    ("zones/castle.toml", ZONE),
    ("extensions/keep.lua", KEEP),
    ("extensions/keep/behaviours/day.toml", DAY),
    ("extensions/keep/behaviours/guard.toml", GUARD),
    ("extensions/keep/behaviours/combo.toml", COMBO),
    ("extensions/keep/behaviours/slime.toml", SLIME),
];

struct Keep {
    server: Server,
    ada: Client,
    room: String,
}

impl Keep {
    async fn open(files: &[(&str, &str)]) -> Self {
        let server = Server::start(files);
        let mut ada = server.login("castle", "Ada").await;
        let room = ada.join(json!({ "room": "keep" })).await;
        Self { server, ada, room }
    }

    async fn call(&mut self, command: &str, args: Value) -> Value {
        self.ada.call(&self.room, command, args).await.unwrap()
    }

    /// The id of the last.
    async fn add(&mut self, behaviour: Option<&str>, count: usize) -> String {
        self.call("add", json!({ "behaviour": behaviour, "count": count })).await.as_str().unwrap().to_owned()
    }

    fn path(&self, rest: &str) -> String {
        format!("/api/rooms/{}/machines{rest}", self.room)
    }

    fn once_in(&self, holder: &str, state: &str) -> Value {
        read_until(&self.server, &self.path(&format!("/{holder}")), |machine| machine["state"] == state)
    }
}

fn story(machine: &Value) -> Value {
    let transitions = machine["transitions"].as_array().unwrap().iter();
    transitions.map(|taken| fields(taken, ["behaviour", "index", "from", "to", "cause", "event"])).collect()
}

#[tokio::test]
async fn a_machine_shows_its_states_its_stack_its_credits_and_what_moved_it() {
    let mut keep = Keep::open(&CASTLE).await;
    let day = keep.once_in("room", "dusk");
    assert_eq!(fields(&day, ["holder", "kind", "field", "rate"]), json!(["room", null, "phase", null]));
    assert_eq!(
        story(&day),
        json!([["day", 1, "noon", "dusk", "guard", null], ["day", 0, "dawn", "noon", "time_out", null]])
    );
    let dusk = &day["levels"][0]["active"][0];
    assert_eq!(dusk["for_ms"].as_u64().unwrap() + dusk["latency_left_ms"].as_u64().unwrap(), 3_600_000);
    assert_eq!(dusk["for_ms"], day["transitions"][0]["ago_ms"]);

    let id = keep.add(Some("guard"), 1).await;
    keep.call("feel", json!({ "id": id, "event": "hungry" })).await;
    let eating = keep.once_in(&id, "eat");
    assert_eq!(eating["levels"][0]["suspended"], json!([{ "name": "patrol", "event": "hungry" }]));
    assert_eq!(column(&eating["definitions"], "name"), json!(["guard", "combo"]));
    keep.call("feel", json!({ "id": id })).await;
    assert_eq!(keep.once_in(&id, "patrol")["levels"][0]["suspended"], json!([]));
    for (event, state) in [("foe", "fight/jab"), ("hit", "fight/swing")] {
        keep.call("fire", json!({ "id": id, "event": event })).await;
        keep.once_in(&id, state);
    }
    let fighting = keep.once_in(&id, "fight/swing");
    assert_eq!(column(&fighting["levels"], "within"), json!([[], ["fight"]]));
    assert_eq!(fields(&fighting["levels"][1]["active"][0], ["name", "credits"]), json!(["swing", null]));
    assert_eq!(
        story(&fighting),
        json!([
            ["combo", 0, "jab", "swing", "event", "hit"],
            ["guard", 0, "patrol", "fight", "event", "foe"],
            ["guard", null, "eat", "patrol", "resumption", null],
            ["guard", 1, "patrol", "eat", "interruption", "hungry"],
        ])
    );

    let id = keep.add(Some("slime"), 1).await;
    keep.call("fire", json!({ "id": id, "event": "go" })).await;
    let slime = keep.once_in(&id, "rest+crawl");
    assert_eq!(column(&slime["levels"][0]["active"], "credits"), json!([2, 1]));
    assert_eq!(fields(&slime, ["kind", "rate", "placed"]), json!(["npc", 10.0, false]));
}

#[tokio::test]
async fn a_crowd_is_counted_whole_and_listed_by_the_page() {
    let mut keep = Keep::open(&CASTLE).await;
    let fighter = keep.add(Some("guard"), 2).await;
    keep.add(None, 1).await;
    let last = keep.add(Some("slime"), 5000).await;
    keep.call("fire", json!({ "id": fighter, "event": "noise" })).await;
    keep.once_in(&fighter, "fight/jab");
    keep.once_in("room", "dusk");

    let list = |query: &str| read(&keep.server, &keep.path(&format!("?{query}")));
    let first = list("");
    assert_eq!(fields(&first, ["machine_count", "total"]), json!([5003, 5003]));
    assert_eq!(first["items"].as_array().unwrap().len(), 100);
    assert_eq!(
        first["items"][0],
        json!({ "holder": "room", "kind": null, "behaviour": "day", "state": "dusk" })
    );
    assert_eq!(column(&first["behaviours"], "name"), json!(["day", "guard", "slime"]));
    assert_eq!(column(&first["behaviours"], "count"), json!([1, 2, 5000]));
    let states = &first["behaviours"][1]["states"];
    assert_eq!(column(states, "name"), json!(["patrol", "eat", "fight", "jab", "swing"]));
    assert_eq!(column(states, "count"), json!([1, 0, 1, 1, 0]));
    assert_eq!(read(&keep.server, &format!("/api/rooms/{}", keep.room))["machine_count"], 5003);

    for (query, holders, total) in [
        ("state=jab", json!([fighter]), 1),
        ("behaviour=guard&offset=1&limit=1&state=", json!([fighter]), 2),
        ("behaviour=slime&state=rest&offset=4999", json!([last]), 5000),
        ("behaviour=slime&state=jab", json!([]), 0),
        ("offset=18446744073709551615", json!([]), 5003),
    ] {
        let page = list(query);
        assert_eq!((column(&page["items"], "holder"), &page["total"]), (holders, &json!(total)), "{query}");
        assert_eq!(page["behaviours"], first["behaviours"], "{query}");
    }
}

#[tokio::test]
async fn watching_takes_an_operator_and_says_why_there_is_nothing_to_watch() {
    let mut keep = Keep::open(&CASTLE).await;
    let (plain, gone) = (keep.add(None, 1).await, keep.add(Some("guard"), 1).await);
    keep.call("remove", json!({ "id": gone })).await;
    let get = |rest: &str| ask(&keep.server, &format!("GET {}", keep.path(rest)), Value::Null);
    for (holder, why) in [(&plain, "has no behaviour"), (&gone, "is not in the room")] {
        let response = get(&format!("/{holder}"));
        assert_eq!(refusal(&response), "404 not_found -");
        assert_eq!(body(&response)["message"], format!("The entity {holder} {why}."));
    }
    assert_eq!(refusal(&get("/7")), "400 bad_request holder");
    assert_eq!(refusal(&get("?limit=1001")), "400 bad_request limit");

    for (role, status) in [("viewer", 403), ("operator", 200)] {
        let session = as_role(&keep.server, role);
        for rest in ["", "/room"] {
            let response =
                from_page(&keep.server, &format!("GET {}", keep.path(rest)), &session, Value::Null);
            assert_eq!(response.status(), status, "{role} {rest}");
        }
    }

    keep.room = keep.ada.join(json!({ "room": "bare" })).await;
    assert_eq!(fields(&read(&keep.server, &keep.path("")), ["items", "behaviours"]), json!([[], []]));
    assert_eq!(ask(&keep.server, &format!("GET {}", keep.path("/room")), Value::Null).status(), 404);
}

#[tokio::test]
async fn the_definition_is_the_one_that_the_room_runs() {
    let (mut files, manual) = (CASTLE, format!("reload = 'manual'\n{ZONE}"));
    files[0].1 = &manual;
    let keep = Keep::open(&files).await;
    let states = |machine: &Value| column(&machine["definitions"][0]["definition"]["states"], "name");
    keep.once_in("room", "dusk");

    keep.server.game.write(CASTLE[2].0, format!("{DAY}night = {{}}\n"));
    ask(&keep.server, "POST /api/reload", Value::Null);
    read_until(&keep.server, &format!("/api/rooms/{}", keep.room), |room| room["outdated"] == true);
    assert_eq!(states(&keep.once_in("room", "dusk")), json!(["dawn", "noon", "dusk"]));

    ask(&keep.server, "POST /api/zones/castle/reload", Value::Null);
    let reloaded = read_until(&keep.server, &keep.path("/room"), |machine| states(machine)[3] == "night");
    assert_eq!(reloaded["state"], "dusk");
}
