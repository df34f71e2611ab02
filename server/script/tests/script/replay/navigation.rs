//! A recording that begins in mid-game has the routes and headings of those who are under way.

use serde_json::json;

use super::live::{ANN, Live, files};
use super::{ON, replays_alike};
use crate::harness::in_both;
use crate::navigation::lasting::{LUA, RHAI};

#[test]
fn a_hunt_among_doors_replays_alike() {
    in_both([LUA], [RHAI], |main, [script]| {
        let files = files(main, script);
        let mut live = Live::open("", &files);
        live.pass(0.7);
        live.update(ON, &files);
        for _ in 0..4 {
            live.pass(0.6);
            live.call(ANN, "door", json!({}));
        }
        live.pass(3.0);
        assert!(live.room.state()["entities"]["e.1"]["x"].as_f64().unwrap() > 5.0);
        replays_alike(&live);
    });
}
