//! The Rust client over WebTransport, on a link that loses and reorders packets.

use std::collections::BTreeMap;

use super::stage::{Stage, settle_on};
use super::*;

const ZONE: &str = r#"
resume_seconds = 600
[limits]
messages_per_second = 10000
[rooms.lobby]
[rooms.field]
extension = "field"
tick_rate = 50
view_radius = 100
datagrams = true
"#;

/// Each drifter moves, rests, changes another field and goes out of range, out of step with the others. Its `y` only
/// ever grows. None stops near the edge of the view, so the script can say what the view must be. The comet
/// never rests, so only datagrams tell of it while there are any.
const FIELD: &str = r#"
function describe() return { input = { n = "integer" } } end
function on_create(room)
    room.state.tick, room.state.left, room.state.ran = 0, 0, list()
    room:add_entity("comet", { x = 0, y = 0 })
    for n = 1, 12 do room:add_entity("drifter", { x = n, y = 0, hp = 0 }) end
end
function on_join(room, user) room:add_entity("pawn", { x = 0, y = 0 }, { owner = user }) end
function on_input(room, user, input) table.insert(room.state.ran, input.n) end
function on_tick(room)
    room:entities("comet")[1].y += 1 / 4096
    if room.state.left == 0 then return end
    room.state.left -= 1
    room.state.tick += 1
    local tick = room.state.tick
    for n, drifter in room:entities("drifter") do
        local phase = (tick + 7 * n) % 60
        if phase < 25 then drifter.x, drifter.y = n + phase / 2, tick / 64 end
        if phase == 12 or phase == 45 then drifter.hp += 1 end
        if phase == 50 then drifter.x = 500 end
        if phase == 55 then drifter.x = -n end
    end
    room:broadcast("tick", tick)
end
function cmd_run(room, user, args) room.state.left = args.ticks end
function cmd_count(room)
    room.state.count = (room.state.count or 0) + 1
    return room.state.count
end
function cmd_truth(room)
    local seen = {}
    for _, it in room:entities("drifter") do
        if it.x < 100 then seen[it.id] = { kind = "drifter", x = it.x, y = it.y, hp = it.hp } end
    end
    return { seen = seen, ran = room.state.ran }
end
function cmd_puff(room, user, args) user:send("puff", args, { unreliable = true }) end
"#;

const FILES: [(&str, &str); 2] = [("zones/inn.toml", ZONE), ("extensions/field.lua", FIELD)];
const RUN_TICKS: i64 = 70;

struct Player {
    room: Room,
    events: Events,
    tick: i64,
    inputs: i64,
    counts: Vec<Reply<Value>>,
    /// The last `y` of each entity on this link.
    heights: BTreeMap<Text, f64>,
}

impl Player {
    /// Answers each tick with an input and a call.
    async fn play_until(&mut self, tick: i64) {
        while self.tick < tick {
            match soon(self.events.next()).await.unwrap() {
                Event::Message(message) => {
                    self.tick += 1;
                    assert_eq!(message.data, self.tick);
                    self.input();
                    self.counts.push(self.room.call("count", ()));
                }
                Event::Changed(change) => {
                    for (id, fields) in change.patch["entities"].as_map().into_iter().flatten() {
                        let Some(y) = fields["y"].as_f64() else { continue };
                        assert!(self.heights.insert(id.clone(), y) <= Some(y), "{id} went back");
                    }
                }
                Event::Reconnecting(_) => self.heights.clear(),
                event => assert_eq!(event, Event::Resumed { missed: false }),
            }
        }
    }

    fn input(&mut self) {
        self.inputs += 1;
        self.room.input(json!({ "n": self.inputs })).unwrap();
    }

    /// Waits until an input has run and the comet has moved.
    async fn see_life(&mut self) {
        let comet =
            |view: &View| view.entities.values().find(|it| it.kind() == "comet").map(|it| it["y"].clone());
        let (room, before) = (self.room.clone(), self.room.view());
        let is_alive = |view: &View| view.ack > before.ack && comet(view) != comet(&before);
        insist(|| self.input(), room.wait_for(is_alive)).await.unwrap();
    }

    async fn run(&self) {
        soon(self.room.call("run", json!({ "ticks": RUN_TICKS }))).await.unwrap();
    }

    /// Plays to the end of a run, and gives the inputs that have run.
    async fn converge(&mut self, run: i64) -> Vec<i64> {
        self.play_until(run * RUN_TICKS).await;
        let truth = soon(self.room.call("truth", ())).await.unwrap();
        let drifters = |view: &View| {
            let drifters = view.entities.iter().filter(|(_, entity)| entity.kind() == "drifter");
            Value::Map(drifters.map(|(id, entity)| (id.clone(), Value::clone(entity))).collect())
        };
        soon(self.room.wait_for(|view| drifters(view) == truth["seen"])).await.unwrap();
        truth["ran"].parse().unwrap()
    }
}

#[tokio::test]
async fn views_converge_and_nothing_reliable_is_lost() {
    let stage = Stage::new(&FILES, 0.1).await;
    stage.allow(&[Transport::WebTransport]);
    let (client, events) = stage.hasty_guest(&[Transport::WebTransport, Transport::Ws]).await;
    let room = soon(client.join("field")).await.unwrap();
    assert!(room.view().rules.datagrams);
    let mut player =
        Player { room, events, tick: 0, inputs: 0, counts: Vec::new(), heights: BTreeMap::new() };

    player.see_life().await;
    player.run().await;
    player.converge(1).await;

    player.run().await;
    player.play_until(RUN_TICKS + 20).await;
    stage.allow(&[Transport::Ws]);
    settle_on(&client, Transport::Ws).await;
    player.converge(2).await;

    player.run().await;
    player.play_until(2 * RUN_TICKS + 10).await;
    stage.allow(&[Transport::WebTransport]);
    settle_on(&client, Transport::WebTransport).await;
    player.see_life().await;
    let ran = player.converge(3).await;

    assert!(!ran.is_empty() && ran.is_sorted_by(|a, b| a < b), "{ran:?}");
    for (reply, count) in player.counts.into_iter().zip(1..) {
        assert_eq!(soon(reply).await.unwrap(), count);
    }
    let traffic = client.traffic();
    assert!(traffic.sent_datagrams > 0 && traffic.received_datagrams > 0, "{traffic:?}");
    assert!(stage.udp.harm().iter().all(|&packets| packets > 0));
}

#[tokio::test]
async fn unreliable_calls_relays_and_messages_go_by_datagram_or_else_on_the_stream() {
    let stage = Stage::new(&FILES, 0.0).await;
    for transport in [Transport::WebTransport, Transport::Tcp] {
        let connect = || stage.guest().transports([transport]).connect();
        let ((ann, mut anns), (bob, mut bobs)) = (connect().await.unwrap(), connect().await.unwrap());
        let (lobby, _) = (ann.join("lobby").await.unwrap(), bob.join("lobby").await.unwrap());
        let field = ann.join("field").await.unwrap();

        let relay = || lobby.relay_unreliable("wave", 1).unwrap();
        let wave = insist(relay, async { next!(bobs, Event::Message(message) => message) }).await;
        assert_eq!((&*wave.name, wave.from), ("wave", Some(ann.user().id)));
        for size in [1, 3000] {
            let text = "a".repeat(size);
            let call = || field.send_unreliable("puff", json!({ "text": text })).unwrap();
            insist(call, async { next!(anns, Event::Message(it) if it.data["text"] == &*text) }).await;
        }
        let counts = [
            ann.traffic().sent_datagrams,
            ann.traffic().received_datagrams,
            bob.traffic().received_datagrams,
        ];
        assert_eq!(counts.map(|count| count > 0), [transport == Transport::WebTransport; 3]);
    }
}
