//! The map of a room's entities, and what else the dashboard is told of a real-time world.

use std::collections::BTreeSet;

use super::*;

const MOST_MARKS: usize = 3000;
const ZONE: &str = "[limits]\nhandler_ms = 10000\n[rooms.bare]\n\
                    [rooms.field]\nextension = 'field'\nview_radius = 100\nchat_radius = 2.5\n\
                    [rooms.still]\nextension = 'field'\ntick_rate = 1\n";
const FIELD: &str = "function describe()
    return {
        input = { dx = { type = 'number', min = -1, max = 1 } },
        entities = {
            hero = { max_speed = 5, precision = 0.5, fields = { x = { writable = 'number' }, ammo = 'owner' } },
            shot = { velocity = { x = 'vx' }, tolerance = 2, gives_sight = false, owner_leaves = 'pass' },
            trap = { audience = { team = 'red' } },
            flag = { always_relevant = true },
        },
    }
end
function on_input() end
function cmd_add(room, user, args)
    local entity = room:add_entity(args.kind, args.fields)
    entity.owner = args.mine and user or nil
    return entity.id
end
function cmd_move(room, user, args) room:entity(args.id).x = args.x end
function cmd_hide(room, user, args) room:hide(room:entity(args.id), user) end
function cmd_look(room, user) user:set_viewpoint({ x = 500, y = 0, z = 7 }, 10) end
function cmd_plant(room)
    for at = 0, 9999 do room:add_entity('tree', { x = at % 100, y = at // 100 }) end
end
";
const WORLD: [(&str, &str); 2] = [("zones/world.toml", ZONE), ("extensions/field.lua", FIELD)];

async fn enter(server: &Server, room: &str) -> (Client, String) {
    let mut client = server.login("world", "Ada").await;
    let room = client.join(json!({ "room": room })).await;
    (client, room)
}

/// Heroes belong to the caller.
async fn add(client: &mut Client, room: &str, kind: &str, fields: Value) -> String {
    let args = json!({ "kind": kind, "fields": fields, "mine": kind == "hero" });
    client.call(room, "add", args).await.unwrap().as_str().unwrap().to_owned()
}

fn ids(map: &Value, is_wanted: impl Fn(&Value) -> bool) -> BTreeSet<String> {
    let wanted = map["entities"].as_array().unwrap().iter().filter(|entity| is_wanted(entity));
    wanted.map(|entity| entity["id"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn a_map_has_the_entities_with_a_position_and_refuses_a_bad_question() {
    let server = Server::start(&WORLD);
    let (mut ada, room) = enter(&server, "field").await;
    let map = |query: &str| read(&server, &format!("/api/rooms/{room}/map?{query}"));
    assert_eq!(fields(&map(""), ["entities", "extent", "range"]), json!([[], null, null]));

    let hero = add(&mut ada, &room, "hero", json!({ "x": 1.25, "y": -2 })).await;
    let kite = add(&mut ada, &room, "kite", json!({ "x": 30, "y": 4, "z": 9 })).await;
    add(&mut ada, &room, "weather", json!({ "x": 3 })).await;
    let whole = body(&from_page(
        &server,
        &format!("GET /api/rooms/{room}/map"),
        &as_role(&server, "viewer"),
        Value::Null,
    ));
    assert_eq!(
        whole["entities"],
        json!([
            { "id": hero, "kind": "hero", "at": [1.25, -2.0, 0.0], "owner": ada.user_id },
            { "id": kite, "kind": "kite", "at": [30.0, 4.0, 9.0] },
        ])
    );
    assert_eq!(fields(&whole, ["entity_count", "placed_count", "area_count"]), json!([3, 2, 2]));
    assert_eq!(whole["extent"], json!({ "min": [1.25, -2.0, 0.0], "max": [30.0, 4.0, 9.0] }));
    assert_eq!(column(&whole["kinds"], "kind"), json!(["hero", "kite", "weather"]));
    assert_eq!(whole["members"], json!([{ "id": ada.user_id, "name": "Ada" }]));

    for (query, expected) in [
        ("x=0,1.25", json!([hero])),
        ("z=1,1e9&y=-5,5", json!([kite])),
        ("x=2,3", json!([])),
        (&format!("x=2,3&entity={kite}"), json!([kite])),
        ("x=&member=&entity=e.999", json!([hero, kite])),
    ] {
        assert_eq!(column(&map(query)["entities"], "id"), expected, "{query}");
    }
    assert_eq!(map("member=u.999999")["range"], Value::Null);
    for (query, field) in
        [("x=5", "x"), ("y=2,1", "y"), ("z=NaN,1", "z"), ("member=Ada", "member"), ("entity=7", "entity")]
    {
        let response = ask(&server, &format!("GET /api/rooms/{room}/map?{query}"), Value::Null);
        assert_eq!(refusal(&response), format!("400 bad_request {field}"));
    }
}

#[tokio::test]
async fn what_a_map_says_a_member_is_sent_is_what_reaches_them() {
    let server = Server::start(&WORLD);
    let (mut ada, room) = enter(&server, "field").await;
    let mut made = Vec::new();
    for (kind, x) in
        [("hero", 0), ("flag", 900), ("rock", 90), ("rock", 110), ("trap", 1), ("rock", 2), ("rock", 500)]
    {
        made.push(add(&mut ada, &room, kind, json!({ "x": x, "y": 0 })).await);
    }
    let [hero, flag, leaving, _never_near, _of_the_reds, hidden, far] = &made[..] else { unreachable!() };
    ada.call(&room, "hide", json!({ "id": hidden })).await.unwrap();
    ada.call(&room, "move", json!({ "id": leaving, "x": 110 })).await.unwrap();

    let path = format!("/api/rooms/{room}/map?member={}", ada.user_id);
    for (eye, radius, seen) in [([0.0, 0.0, 0.0], 100.0, leaving), ([500.0, 0.0, 7.0], 10.0, far)] {
        let expected = BTreeSet::from([hero, flag, seen].map(String::clone));
        ada.wait_for_view(&room, |view| {
            view["entities"].as_object().unwrap().keys().cloned().collect::<BTreeSet<_>>() == expected
        })
        .await;
        let map = read(&server, &path);
        assert_eq!(ids(&map, |entity| entity["sent"] == true), expected);
        assert_eq!(ids(&map, |entity| entity["sent"] == false).len(), 4);
        assert_eq!(fields(&map["range"], ["eyes", "enter_radius"]), json!([[eye], radius]));
        assert!((map["range"]["leave_radius"].as_f64().unwrap() - 1.15 * radius).abs() < 1e-9);
        ada.call(&room, "look", json!({})).await.unwrap();
    }
}

#[tokio::test]
async fn a_crowded_map_keeps_the_rare_kinds_and_samples_the_rest_evenly() {
    let server = Server::start(&WORLD);
    let (mut ada, room) = enter(&server, "field").await;
    ada.call(&room, "plant", json!({})).await.unwrap();
    for x in 200..210 {
        add(&mut ada, &room, "wolf", json!({ "x": x, "y": 0 })).await;
    }
    let map = |query: &str| read(&server, &format!("/api/rooms/{room}/map?{query}"));
    let whole = map("");
    assert_eq!((ids(&whole, |_| true).len(), &whole["area_count"]), (MOST_MARKS, &json!(10_010)));
    assert_eq!(ids(&whole, |entity| entity["kind"] == "wolf").len(), 10);
    let band = |entity: &Value, axis: usize| entity["at"][axis].as_f64().unwrap() as usize / 10;
    for (axis, tenth) in (0..2).flat_map(|axis| (0..10).map(move |tenth| (axis, tenth))) {
        let count = ids(&whole, |entity| band(entity, axis) == tenth).len();
        assert!((240..360).contains(&count), "{count} in tenth {tenth} of axis {axis}");
    }

    let half = map("x=0,49");
    assert_eq!((ids(&half, |_| true).len(), &half["area_count"]), (MOST_MARKS, &json!(5000)));
    assert!(ids(&half, |_| true).is_superset(&ids(&whole, |entity| band(entity, 0) < 5)));
    assert_eq!(ids(&map("x=0,49&y=0,49"), |_| true).len(), 2500);
}

#[tokio::test]
async fn members_show_their_queue_and_their_violations_where_those_apply() {
    let server = Server::start(&WORLD);
    let figures =
        |detail: &Value| fields(&detail["members"]["items"][0], ["queued_inputs", "speed_violations"]);
    let (mut ada, room) = enter(&server, "still").await;
    let bare = ada.join(json!({ "room": "bare" })).await;
    assert_eq!(figures(&read(&server, &format!("/api/rooms/{bare}"))), json!([null, null]));
    let path = format!("/api/rooms/{room}");
    let before = read(&server, &path);
    assert_eq!((figures(&before), &before["tick_rate"]), (json!([0, 0]), &json!(1)));

    let hero = add(&mut ada, &room, "hero", json!({ "x": 0, "y": 0 })).await;
    let leap = json!({ "op": "set", "room": room, "entities": { hero: { "x": 1000 } } });
    assert_eq!(ada.refused(leap).await, "too_fast");
    // Half a minute's worth.
    for _ in 0..30 {
        ada.send(json!({ "op": "input", "room": room, "input": { "dx": 1 } })).await;
    }
    assert_eq!(figures(&read_until(&server, &path, |detail| figures(detail)[0] != 0))[1], 1);
}

#[test]
fn operators_read_the_declared_input_and_entity_rules() {
    let server = Server::start(&WORLD);
    let rules = &read(&server, "/api/extensions/field")["real_time"];
    assert_eq!(json!([rules["takes_input"], rules["input"]["dx"]["max"]]), json!([true, 1.0]));
    let [flag, hero, shot, trap] = &rules["entities"].as_array().unwrap()[..] else { panic!("{rules}") };
    assert_eq!(fields(flag, ["kind", "audience", "always_relevant"]), json!(["flag", "everyone", true]));
    assert_eq!(fields(trap, ["audience", "team"]), json!(["team", "red"]));
    let of_shot = fields(shot, ["velocity", "tolerance", "gives_sight", "owner_leaves"]);
    assert_eq!(of_shot, json!([{ "x": "vx" }, 2.0, false, "pass"]));
    assert_eq!(column(&hero["fields"], "name"), json!(["ammo", "x", "y", "z"]));
    let (ammo, x) = (&hero["fields"][0], &hero["fields"][1]);
    let of_hero = json!([hero["max_speed"], ammo["audience"], x["precision"], x["writable"]["type"]]);
    assert_eq!(of_hero, json!([5.0, "owner", 0.5, "number"]));

    let rooms = &read(&server, "/api/zones/world/catalogue")["rooms"];
    assert_eq!(column(rooms, "real_time"), json!([null, rules, rules]));
    assert_eq!(column(rooms, "nearby_radius"), json!([null, 2.5, null]));
    let for_viewer =
        from_page(&server, "GET /api/extensions/field", &as_role(&server, "viewer"), Value::Null);
    assert_eq!(fields(&body(&for_viewer), ["name", "real_time"]), json!(["field", null]));
}
