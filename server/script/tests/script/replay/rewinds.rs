//! A recording that begins in mid-game has the past that its first rewinds look at.

use innkeep_core::room::Input;
use serde_json::json;

use super::live::{ANN, Live, files};
use super::{ON, notes, replays_alike};
use crate::harness::in_both;

const LUA: &str = "
    function on_create(room) room.state.notes = {} room:add_entity('hare', { x = 0, y = 0 }) end
    function on_tick(room) room:entity('e.1').x += 10 end
    function cmd_look(room, user)
        local hare = room:entity('e.1')
        table.insert(room.state.notes, hare.x - math.round(room:rewind(user, function() return hare.x end)))
    end
    function cmd_spin(room, user) room:rewind(user, function() while true do end end) end";
const RHAI: &str = r#"
    fn on_create(room) { room.state.notes = []; room.add_entity("hare", #{ x: 0.0, y: 0 }); }
    fn on_tick(room) { let hare = room.entity("e.1"); hare.x += 10; }
    fn cmd_look(room, user) {
        let hare = room.entity("e.1");
        room.state.notes.push((hare.x - room.rewind(user, || hare.x).round()).to_int());
    }
    fn cmd_spin(room, user) { room.rewind(user, || { loop {} }); }"#;

#[test]
fn a_snapshot_keeps_the_past_and_an_ordinary_save_does_not() {
    in_both([LUA], [RHAI], |main, [script]| {
        let (files, keys) = (files(main, script), "persistent = true\n");
        let mut live = Live::open(keys, &files);
        live.tell(Input::Ping { user: ANN, ms: 150 });
        live.pass(4.997);
        live.call(ANN, "look", json!({}));
        live.pass(4.999);
        let stored = live.database.room_parts("test", live.room.header().id).unwrap();
        assert!(stored.keys().any(|name| name == "e.0") && !stored.keys().any(|name| name == "past"));

        live.update(&format!("{keys}{ON}"), &files);
        live.pass(0.049);
        live.call(ANN, "look", json!({}));
        // An overrun is followed by a snapshot too.
        live.call(ANN, "spin", json!({}));
        live.pass(0.048);
        live.call(ANN, "look", json!({}));
        assert_eq!(notes(&live), [30, 30, 30]);
        live.pass(1.0);
        replays_alike(&live);
    });
}
