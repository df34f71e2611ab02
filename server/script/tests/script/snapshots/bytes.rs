//! The encoding itself: it never changes, any data survives it, and no damage gets past it.

use std::time::Duration;

use innkeep_core::extension::Heap;
use innkeep_core::protocol::{LeaveReason, RoomRequest};
use innkeep_core::refusal::Code;
use innkeep_core::room::{Input, Intervention, RestoreError, Ticket, VarEdit};
use innkeep_core::snapshot::codec::{decode, encode};
use innkeep_core::snapshot::{Header, Unreadable, from_blob, to_blob};
use innkeep_core::value::{Change, Key, Value};
use rand::rngs::ChaCha12Rng;
use rand::{RngExt, SeedableRng};

use super::{FULL_RHAI, LUA, RHAI, full_room};
use crate::harness::rig::{ANN, BOB, Image, PERSISTENT, Rig, setup};
use crate::harness::{HALL, in_both, on_script_stack};

/// Written by format 1, and never to be written again.
const FORMAT_1: &[u8] = include_bytes!("format-1.bin");
const FORMAT_1_DUMP: &str = include_str!("format-1.txt");

/// Has every kind of section, item and label.
const PINNED: &str = r#"
    function describe() return { commands = { run = { rate = 1 } } } end
    function cmd_run(room, user)
        local shared = { [user] = vector.create(1, 2, 3) }
        room.state = { shared, shared, room, null, false, true, -7, 0.5, -math.huge, "text", "\255", list() }
        table.insert(room.state, buffer.fromstring("bytes"))
        table.insert(room.state, ("long"):rep(5000))
        room.vars.list = { 1, 1.5, "two", null, true, false, buffer.create(1), { key = list() } }
        user.team, user.vars.score, user.secret.card, room.locked = 2, 3, "ace", true
        room:add_entity("ball", { x = 1.5 }, { owner = user })
        room:every(2.5, "ring", { room:add_entity("ball", { x = 2 }) })
    end
    function on_tick() end
    function ring() end"#;

fn pinned_room() -> Rig {
    let mut rig = Rig::with_ann(PERSISTENT, LUA, PINNED);
    rig.join(BOB);
    rig.tell(Input::Drop(BOB));
    rig.ask("run");
    rig.pass(1.01);
    rig
}

#[test]
fn format_1_is_written_and_read_as_it_always_was() {
    on_script_stack(|| {
        let mut rig = pinned_room();
        assert!(rig.room.snapshot() == FORMAT_1, "stored rooms must stay readable: make a new format");
        let back = Rig::from_blob(FORMAT_1, rig.setup.clone(), rig.now()).unwrap();
        assert_eq!(back.room.state()["state"][13].as_str().map(str::len), Some(20_000));
        assert_eq!(back.room.dump().replace("long", ""), FORMAT_1_DUMP.replace("\r\n", "\n"));
    });
}

fn inputs() -> Vec<Input> {
    let patch = Value::Map([("gone".into(), Value::Null), ("one".into(), Value::Float(1.0))].into());
    let edit = VarEdit { user: None, path: vec![Key::Int(-1)], change: Change::Remove, expected: None };
    vec![
        Input::Leave { user: ANN, reason: LeaveReason::Replaced },
        Input::Request {
            user: BOB,
            id: Some(-2),
            request: RoomRequest::Set { vars: patch, room_vars: Value::Null },
        },
        Input::MoveFailed { user: ANN, code: Code::DENIED },
        Input::Intervene(Ticket(300), Intervention::EditVar(edit).into()),
        Input::Resume { user: ANN, fresh: true },
        Input::Stop,
    ]
}

#[test]
fn inputs_are_written_exactly_and_as_they_always_were() {
    let bytes = encode(&inputs());
    let expected: &[&[u8]] = &[
        b"\x06\x01\x01\x05",
        b"\x02\x02\x01\x03\x01\x08\x02\x04gone\x00\x03one\x04\0\0\0\0\0\0\xf0\x3f\x00",
        b"\x04\x01\x06denied",
        b"\x09\xac\x02\x00\x00\x01\x00\x01\x01\x00",
        b"\x0c\x01\x01\x0f",
    ];
    assert_eq!(bytes, expected.concat());
    assert_eq!(format!("{:?}", decode::<Vec<Input>>(&bytes).unwrap()), format!("{:?}", inputs()));
}

const CHURN_LUA: &str = r#"
    function on_join(room) room.state.tables = room.state.tables or { room.state, {} } end
    local function any(room, user)
        local tables = room.state.tables
        local choices = { math.random(-1e9, 1e9), math.random(), `k{math.random(9)}`, ("ab"):rep(math.random(9000)),
            true, user, list(), { n = math.random(1e9) }, tables[math.random(#tables)] }
        return choices[math.random(#choices)]
    end
    function cmd_churn(room, user)
        local tables = room.state.tables
        for _ = 1, 10 do
            local value, key = any(room, user), any(room, user)
            if type(value) == "table" then table.insert(tables, value) value.id = math.random(1e9) end
            if type(key) == "table" then key.id = math.random(1e9) end
            tables[math.random(#tables)][key] = if math.random(5) > 1 then value else nil
        end
        local entities = room:entities()
        for _ = 1, math.random(40) do room:add_entity(`k{math.random(3)}`, { x = math.random(), bag = { 1 } }) end
        for _, entity in entities do
            local choice = math.random(60)
            if choice == 1 then room:remove_entity(entity) elseif choice == 2 then entity.x = nil
            elseif choice == 3 then table.insert(entity.bag, 2) elseif choice == 4 then entity.owner = user.id end
        end
        room:cancel(room:after(math.random(9), "ring", { user }) - math.random(5))
        user.secret[`k{math.random(3)}`] = math.random()
    end
    function ring(room) room.vars.rang = room:now() end"#;
const CHURN_RHAI: &str = r#"
    fn any(room, user, depth) {
        switch room.random(0, if depth > 2 { 5 } else { 9 }) {
            0 => room.random(-1000000000, 1000000000), 1 => room.random(0, 9).to_float(), 2 => 'c', 3 => user,
            4 => blob(room.random(0, 20000), room.random(0, 9)), 5 => (),
            6 | 7 => [any(room, user, depth + 1), any(room, user, depth + 1)],
            _ => #{ a: any(room, user, depth + 1), b: [] },
        }
    }
    fn cmd_churn(room, user) {
        for n in 0..5 { let value = any(room, user, 0); room.state[`k${room.random(1, 30)}`] = value; }
        let entities = room.entities();
        for n in 0..room.random(1, 40) { room.add_entity("k", #{ x: room.random(), bag: [1] }); }
        for entity in entities {
            switch room.random(1, 60) { 1 => room.remove_entity(entity), 2 => entity.x = (), 3 => entity.bag.push(2.0) }
        }
        room.cancel(room.after(room.random(1, 9), "ring", [user]) - room.random(1, 5));
        user.secret[`k${room.random(1, 3)}`] = room.random();
    }
    fn ring(room) { room.vars.rang = room.now(); }"#;

#[test]
fn whatever_a_script_does_the_parts_on_disk_are_the_room() {
    let lua = format!("{CHURN_LUA}\nfunction cmd_save(room) room:save() end");
    let rhai = format!("{CHURN_RHAI}\nfn cmd_save(room) {{ room.save(); }}");
    in_both([&lua], [&rhai], |path, [script]| {
        let mut chance = ChaCha12Rng::seed_from_u64(1);
        let mut rig = Rig::with_ann(PERSISTENT, path, script);
        for step in 0..40 {
            let user = if rig.room.has_member(BOB) { BOB } else { ANN };
            assert!(rig.call(user, "churn", Value::Null).as_str().is_none(), "{:?}", rig.log());
            match chance.random_range(0..6) {
                0 if user == BOB => rig.leave(BOB),
                0 | 1 if user == ANN => rig.join(BOB),
                2 => rig.pass(chance.random_range(0.0..6.0)),
                3 => drop(rig.room.restart(rig.now()).unwrap()),
                _ => {}
            }
            rig.ask("save");
            let mut back = rig.after_crash();
            [ANN, BOB].into_iter().for_each(|user| back.resume(user, true));
            assert!(back.room.dump() == rig.room.dump(), "at step {step}");
            if chance.random_ratio(1, 8) {
                rig = back;
            }
        }
    });
}

fn damage(bytes: &mut Vec<u8>, chance: &mut ChaCha12Rng) {
    let at = chance.random_range(0..bytes.len());
    match chance.random_range(0..4) {
        0 => bytes[at] ^= 1 << chance.random_range(0..8),
        1 => bytes.truncate(at),
        2 => drop(bytes.splice(at..at, [0xff; 9])),
        _ => drop(bytes.remove(at)),
    }
}

#[test]
fn any_damage_to_a_part_is_noticed() {
    on_script_stack(|| {
        let (mut rig, mut chance) = (pinned_room(), ChaCha12Rng::seed_from_u64(2));
        rig.tell(Input::Stop);
        let is_refused = |image: Image| {
            let restored = Rig::restore(image, rig.setup.clone(), Duration::ZERO);
            matches!(restored, Err(RestoreError::Unreadable(Unreadable::Damaged(_))))
        };
        for name in rig.image().parts.keys() {
            let mut image = rig.image();
            image.parts.remove(name);
            assert!(is_refused(image), "without {name}");
            for _ in 0..30 {
                let mut image = rig.image();
                damage(image.parts.get_mut(name).unwrap(), &mut chance);
                assert!(is_refused(image), "{name}");
            }
        }
        let mut stale = rig.image();
        stale.parts.insert("vars".into(), rig.disk.lock().history[0].parts["vars"].clone());
        assert!(is_refused(stale));
    });
}

#[test]
fn what_the_checksums_would_catch_is_read_safely_without_them() {
    on_script_stack(|| {
        let mut rig = full_room(HALL, RHAI, FULL_RHAI);
        let blob = rig.room.snapshot();
        let heap = from_blob(&blob).unwrap()["heap"][1..].to_vec();
        let (mut chance, mut refused) = (ChaCha12Rng::seed_from_u64(3), 0);
        for _ in 0..3000 {
            let mut damaged = [blob.clone(), heap.clone(), encode(&inputs())];
            damaged.iter_mut().for_each(|bytes| damage(bytes, &mut chance));
            let [blob, heap, inputs] = damaged;
            refused +=
                usize::from(from_blob(&blob).is_err()) + usize::from(decode::<Vec<Input>>(&inputs).is_err());
            refused += usize::from(decode::<Heap>(&heap).map(|heap| encode(&heap)).is_err());
        }
        assert!(refused > 4500, "{refused}");
        assert!(decode::<Value>(&[7, 1].repeat(100_000)).is_err(), "too deep");
        assert!(
            decode::<Value>(&[7, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f]).is_err(),
            "a length is only a claim"
        );
    });
}

#[test]
fn a_newer_format_is_told_from_damage() {
    on_script_stack(|| {
        let mut parts = from_blob(FORMAT_1).unwrap();
        parts.insert("h".into(), [&[2][..], &crc32fast::hash(&[2]).to_le_bytes()].concat());
        assert_eq!(Header::read(&parts).err(), Some(Unreadable::Newer { format: 2 }));
        let refused = Rig::from_blob(&to_blob(&parts), setup(HALL, LUA, ""), Default::default()).err();
        assert_eq!(refused, Some(RestoreError::Unreadable(Unreadable::Newer { format: 2 })));
    });
}
