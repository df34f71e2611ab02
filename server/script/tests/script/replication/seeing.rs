//! Who is sent which entities, fields and users: each rule by itself.

use std::sync::Arc;

use innkeep_core::id::UserId;
use innkeep_core::protocol::Dialect;
use innkeep_core::room::Input;
use serde_json::{Value as Json, json};

use super::stage::{CY, add, on_stage, set};
use crate::harness::rig::{ANN, BOB};

const RADIUS: &str = "view_radius = 100\n";

fn at(x: i32) -> Json {
    json!({"x": x, "y": 0})
}

fn team(user: UserId, team: &str) -> Json {
    json!({"op": "team", "user": user, "team": team})
}

#[test]
fn an_entity_enters_at_the_radius_leaves_farther_out_and_comes_back_as_it_is_by_then() {
    on_stage(RADIUS, json!({}), |stage| {
        stage.order([add("pawn", Some(BOB), at(0)), add("wolf", None, at(101))]);
        assert_eq!(stage.seen(BOB), [1]);
        stage.events(BOB);
        [100, 114, 116, 101].into_iter().for_each(|x| stage.order([set(2, "x", x)]));
        stage.order([set(2, "hp", 3)]);
        stage.order([set(1, "x", 1)]);
        let expected = [
            json!({"e.2": {"kind": "wolf", "x": 100, "y": 0}}),
            json!({"e.2": {"x": 114}}),
            json!({"e.2": null}),
            json!({"e.1": {"x": 1}, "e.2": {"kind": "wolf", "x": 101, "y": 0, "hp": 3}}),
        ];
        assert_eq!(stage.patches(BOB), json!(expected.map(|entities| json!({"entities": entities}))));
        stage.order([set(2, "z", 60)]);
        assert_eq!(stage.seen(BOB), [1]);
    });
}

#[test]
fn distance_spares_ones_own_those_without_a_position_and_those_always_relevant() {
    on_stage(RADIUS, json!({"flag": {"always_relevant": true}, "shot": {"gives_sight": false}}), |stage| {
        let far = [("shot", Some(BOB)), ("flag", None), ("rock", None)]
            .map(|(kind, owner)| add(kind, owner, at(900)));
        stage.order(far.into_iter().chain([add("score", None, json!({"x": 900}))]));
        assert_eq!([stage.seen(BOB), stage.seen(CY)], [vec![1, 2, 4], vec![2, 4]]);
    });
}

#[test]
fn a_viewpoint_takes_the_place_of_ones_entities_and_follows_one_until_it_is_gone() {
    on_stage(RADIUS, json!({}), |stage| {
        stage.order(
            [add("pawn", Some(BOB), at(0))]
                .into_iter()
                .chain([50, 500, 900].map(|x| add("rock", None, at(x)))),
        );
        stage.order([json!({"op": "look", "user": BOB, "id": "e.3"})]);
        assert_eq!(stage.seen(BOB), [1, 3]);
        stage.order([set(3, "x", 850)]);
        assert_eq!(stage.seen(BOB), [1, 3, 4]);
        stage.order([json!({"op": "remove", "id": "e.3"})]);
        assert_eq!(stage.seen(BOB), [1, 2]);
        stage.order([json!({"op": "look", "user": BOB, "radius": 1000})]);
        assert_eq!(stage.seen(BOB), [1, 2, 4]);
    });
}

#[test]
fn each_field_goes_to_its_audience_as_owners_and_teams_change() {
    let fields = json!({
        "all": "everyone", "own": "owner", "other": "others", "none": "nobody", "ours": "team",
        "blue": {"audience": {"team": "blue"}},
    });
    on_stage("", json!({"pawn": {"fields": fields}}), |stage| {
        let pawn =
            add("pawn", Some(ANN), json!({"all": 1, "own": 1, "other": 1, "none": 1, "ours": 1, "blue": 1}));
        let mut fields_after = |orders: Vec<Json>| {
            stage.order(orders);
            [ANN, BOB, CY].map(|user| {
                let view = stage.view(user);
                let fields =
                    view["entities"]["e.1"].as_object().unwrap().iter().filter(|(_, value)| **value == 1);
                let mut names: Vec<_> = fields.map(|(name, _)| name.as_str()).collect();
                names.sort_unstable();
                names.join(" ")
            })
        };
        assert_eq!(fields_after(vec![pawn]), ["all ours own", "all other", "all other"]);
        let teams = vec![team(ANN, "red"), team(BOB, "red"), team(CY, "blue")];
        assert_eq!(fields_after(teams), ["all ours own", "all other ours", "all blue other"]);
        let handover = json!({"op": "own", "id": "e.1", "user": CY});
        assert_eq!(fields_after(vec![handover]), ["all other", "all other", "all blue ours own"]);
        let claimed = fields_after(vec![set(1, "team", "red")]);
        assert_eq!(claimed, ["all other ours", "all other ours", "all blue ours own"]);
    });
}

#[test]
fn a_field_sent_once_stays_as_each_member_first_saw_it() {
    on_stage("", json!({"pawn": {"fields": {"skin": "once", "hat": "once"}}}), |stage| {
        stage.order([add("pawn", None, json!({"skin": "fox"}))]);
        stage.events(BOB);
        stage.order([set(1, "skin", Json::Null), set(1, "hat", "cap")]);
        assert_eq!(stage.patches(BOB), json!([]));
        ["hide", "show"].into_iter().for_each(|op| stage.order([json!({"op": op, "id": "e.1", "user": CY})]));
        assert_eq!(stage.view(BOB)["entities"]["e.1"], json!({"kind": "pawn", "skin": "fox"}));
        assert_eq!(stage.view(CY)["entities"]["e.1"], json!({"kind": "pawn", "hat": "cap"}));
    });
}

#[test]
fn nothing_hidden_is_in_the_bytes_of_any_dialect_through_lag_restarts_and_welcomes() {
    let rules = json!({"pawn": {"fields": {"plan": "owner"}}, "spy": {"audience": "team", "precision": 1}});
    on_stage(&format!("{RADIUS}user_list = 'visible'"), rules, |stage| {
        let secret = |x| json!({"x": x, "y": 0, "plan": {"word": "swordfish"}});
        stage.order([
            add("pawn", Some(BOB), at(0)),
            add("pawn", Some(ANN), secret(1)),
            add("spy", Some(CY), secret(2)),
            add("rock", Some(CY), secret(500)),
            add("rock", None, secret(3)),
            json!({"op": "hide", "id": "e.5", "user": BOB}),
            json!({"op": "vars", "user": CY, "value": "swordfish"}),
        ]);
        stage.tell(Input::Lagging(BOB));
        stage.order((2..=5).map(|id| set(id, "plan", "swordfish too")).chain([set(2, "x", 5)]));
        for (is_clean, fresh) in [(true, false), (true, true), (false, false)] {
            stage.restart(stage.rig.setup.clone(), is_clean);
            [ANN, BOB, CY].into_iter().for_each(|user| stage.tell(Input::Resume { user, fresh }));
            assert_eq!(stage.seen(BOB), [1, 2]);
        }
        stage.order([json!({"op": "remove", "id": "e.5"})]);
        stage.leave(CY);
        for dialect in [Dialect::Json, Dialect::Binary] {
            let has = |user, word: &str| {
                let mut messages =
                    stage.clients[&user].inbox.iter().map(|outgoing| outgoing.encoded(dialect));
                messages.any(|bytes| bytes.windows(word.len()).any(|window| window == word.as_bytes()))
            };
            assert!(has(ANN, "swordfish") && has(BOB, "e.2"));
            for word in ["swordfish", "e.3", "e.4", "e.5", "u.3", "player 3"] {
                assert!(!has(BOB, word), "{word}");
            }
        }
    });
}

#[test]
fn with_a_list_of_visible_users_only_those_who_see_one_hear_of_them() {
    on_stage(&format!("{RADIUS}user_list = 'visible'"), json!({}), |stage| {
        let dee = UserId(4);
        stage.order([add("pawn", Some(BOB), at(0)), add("pawn", Some(CY), at(500))]);
        [BOB, CY].into_iter().for_each(|user| drop(stage.events(user)));
        stage.join(dee);
        stage.order([add("pawn", Some(dee), at(9))]);
        stage.order([json!({"op": "vars", "user": dee, "value": 1})]);
        stage.leave(dee);
        let expected = json!([
            {
                "users": {"u.4": {"name": "player 4", "vars": {}, "profile": {}}},
                "entities": {"e.3": {"kind": "pawn", "owner": "u.4", "x": 9, "y": 0}},
            },
            {"users": {"u.4": {"vars": {"v": 1}}}},
            {"users": {"u.4": null}, "entities": {"e.3": null}},
        ]);
        assert_eq!(stage.patches(BOB), expected);
        assert_eq!(stage.patches(CY), json!([]));
    });
}

#[test]
fn members_who_are_sent_the_same_share_one_message() {
    for rules in [json!({}), json!({"pawn": {"precision": 1}})] {
        on_stage("", rules, |stage| {
            stage.order([add("pawn", None, at(0))]);
            stage.order([set(1, "x", 5), json!({"op": "room_vars", "value": 1})]);
            let [bob, cy] = [BOB, CY].map(|user| &stage.clients[&user].inbox);
            assert!(bob.len() == 2 && bob.iter().zip(cy).all(|(a, b)| Arc::ptr_eq(a, b)));
        });
    }
}

#[test]
fn clients_are_told_the_rules_at_their_welcome_and_ahead_of_the_patch_that_follows_new_ones() {
    on_stage("", json!({}), |stage| {
        stage.order([add("shot", None, json!({"x": 0.26, "y": 0}))]);
        stage.events(BOB);
        assert_eq!(stage.clients[&BOB].rules, Json::Null);
        let rules = json!({
            "shot": {
                "precision": 0.5, "velocity": {"x": "vx"}, "tolerance": 1,
                "fields": {"luck": {"audience": "nobody", "precision": 1}},
            },
            "ghost": {"audience": "nobody", "precision": 1},
        });
        stage.update(stage.setup("entity_bytes_per_second = 9000", &rules));
        let shot = json!({"precision": {"x": 0.5, "y": 0.5, "z": 0.5}, "velocity": {"x": "vx"}});
        let told = json!({"budget": true, "kinds": {"shot": shot}});
        let events = stage.events(BOB);
        assert_eq!(events[0], json!({"ev": "rules", "room": "r.7", "rules": told}));
        assert_eq!(events[1]["patch"], json!({"entities": {"e.1": {"x": 0.5, "y": 0}}}));
        stage.join(UserId(4));
        assert_eq!(stage.clients[&UserId(4)].rules, told);

        stage.events(BOB);
        stage.restart(stage.rig.setup.clone(), true);
        assert_eq!(stage.events(BOB), [Json::Null; 0]);
        stage.restart(stage.setup("", &json!({})), true);
        assert_eq!(stage.clients[&BOB].rules, json!({"kinds": {}}));
    });
}
