//! Machines replay exactly: their chances, their beats, and their turns after an overrun.

use serde_json::json;

use super::live::{ANN, Live, files};
use super::{ON, replays_alike};
use crate::harness::in_both;

const LUA: &str = r#"
    function on_create(room)
        for _ = 1, 12 do room:add_entity("npc", { flips = 0 }, { behaviour = "coin" }) end
        room:set_behaviour(room, "coin")
    end
    function flip(room, npc) if npc then npc.flips += 1 else store.increment("flips", "room", 1) end end
    function work(room, npc) if npc and npc.is_stuck then npc.is_stuck = false; while true do end end end
    function cmd_jam(room) room:entity("e.5").is_stuck = true end"#;
const RHAI: &str = r#"
    fn on_create(room) {
        for i in 0..12 { room.add_entity("npc", #{ flips: 0 }, #{ behaviour: "coin" }); }
        room.set_behaviour(room, "coin");
    }
    fn flip(room, npc) { if npc != () { npc.flips += 1; } else { store::increment("flips", "room", 1); } }
    fn work(room, npc) { if npc?.is_stuck == true { npc.is_stuck = false; loop {} } }
    fn cmd_jam(room) { let npc = room.entity("e.5"); npc.is_stuck = true; }"#;
const COIN: &str = "rate = 7\nfield = 'side'
    states.heads = { initial = true, on_enter = 'flip', action = 'work' }
    states.tails = { action = 'work' }
    transitions = [{ from = 'heads', to = 'tails', chance = 35 }, { from = 'tails', to = 'heads', after_ms = 200 }]";

#[test]
fn machines_come_out_the_same_from_mid_game_through_an_overrun_and_an_edit() {
    in_both([LUA], [RHAI], |main, [script]| {
        let mut files = files(main, script);
        files.files.insert("behaviours/coin.toml".into(), COIN.into());
        let mut live = Live::open("", &files);
        live.pass(0.7);
        live.update(ON, &files);
        live.pass(1.0);
        live.call(ANN, "jam", json!({}));
        live.pass(1.0);
        files.files.insert("behaviours/coin.toml".into(), COIN.replace("tails", "ship").into());
        live.update(ON, &files);
        live.pass(1.0);
        assert!(live.room.state()["entities"]["e.5"]["flips"].as_u64().unwrap() > 1);
        assert_eq!(replays_alike(&live).counts.cut_short, 1);
    });
}
