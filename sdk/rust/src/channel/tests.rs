//! What takes too long against a real server, or cannot be made to happen there, on a clock that jumps.

use std::iter::from_fn;

use serde_json::{Value as Json, json};

use super::*;

const SECOND: Duration = Duration::from_secs(1);

struct Rig {
    channel: Channel,
    now: Instant,
}

impl Rig {
    /// Logged in to a zone that takes ten messages a second.
    fn new() -> Self {
        let (now, login) = (Instant::now(), wire::request("login", [("zone", "inn".into())]));
        let options = Options { login, token: None, timeout: 8 * SECOND, reconnect_for: 120 * SECOND };
        let mut rig = Self { channel: Channel::new(options, now), now };
        rig.channel.handle_open(Transport::Ws, 0, now);
        let limits = json!({ "messages_per_second": 10, "message_bytes": 100 });
        rig.hear(
            json!([0, 1, { "user": { "id": "u.1", "name": "Ann" }, "resume": "key", "limits": limits }]),
        );
        assert_eq!(rig.sent(), [json!({ "op": "login", "zone": "inn", "id": 1 })]);
        assert!(matches!(rig.news()[..], [News::Began { .. }]));
        rig
    }

    fn hear(&mut self, message: Json) {
        self.channel.handle_frame(&rmp_serde::to_vec(&message).unwrap(), self.now);
    }

    fn say(&mut self, number: u64, kind: Kind) -> Result<()> {
        self.channel.send(&wire::count(number), kind, self.now)
    }

    fn sent(&mut self) -> Vec<Json> {
        from_fn(|| self.channel.poll_transmit()).map(|frame| rmp_serde::from_slice(&frame).unwrap()).collect()
    }

    fn news(&mut self) -> Vec<News> {
        from_fn(|| self.channel.poll_news()).collect()
    }

    fn step(&mut self) {
        self.now = self.now.max(self.channel.poll_timeout());
        self.channel.handle_timeout(self.now);
    }

    fn pass(&mut self, time: Duration) {
        let until = self.now + time;
        while self.channel.poll_timeout() <= until {
            self.step();
        }
        self.now = until;
    }

    fn lose(&mut self) {
        self.channel.handle_lost(Error::new(Error::DISCONNECTED, "cut"), self.now);
    }

    /// Gives the greeting.
    fn redial(&mut self) -> Json {
        assert!(matches!(self.channel.phase(), Phase::Waiting(_)));
        self.step();
        self.channel.handle_open(Transport::Ws, 0, self.now);
        self.sent().remove(0)
    }
}

#[test]
fn a_silent_link_is_probed_and_then_given_up() {
    let mut rig = Rig::new();
    rig.pass(8 * SECOND);
    assert_eq!(rig.sent(), vec![json!({ "op": "ping", "id": 2, "received": 0 }); 4]);
    assert!(rig.news().is_empty());
    rig.step();
    assert!(matches!(&rig.news()[..], [News::Dropped(cause)] if cause.code() == "timeout"));
}

#[test]
fn a_program_that_was_paused_keeps_its_link() {
    let mut rig = Rig::new();
    rig.now += 600 * SECOND;
    rig.step();
    assert_eq!(rig.channel.phase(), Phase::Open);
}

#[test]
fn a_probe_acknowledges_even_unknown_messages_and_times_the_link() {
    let mut rig = Rig::new();
    rig.hear(json!([99]));
    rig.hear(json!({ "ev": "weather" }));
    rig.pass(2 * SECOND);
    assert_eq!(rig.sent(), [json!({ "op": "ping", "id": 2, "received": 2 })]);
    rig.pass(SECOND / 4);
    rig.hear(json!([0, 2, { "received": 1 }]));
    assert_eq!(rig.channel.round_trip(), SECOND / 4);
    rig.lose();
    assert_eq!(rig.redial(), json!({ "op": "resume", "id": 1, "token": "key", "received": 3, "stream": 0 }));
}

#[test]
fn what_never_arrived_goes_again_within_the_rate_and_without_inputs() {
    let mut rig = Rig::new();
    (0..10).for_each(|number| rig.say(number, Kind::Request(None)).unwrap());
    rig.say(99, Kind::Perishable).unwrap();
    rig.lose();
    (10..18).for_each(|number| rig.say(number, Kind::Request(None)).unwrap());
    rig.redial();
    rig.hear(json!([0, 1, { "received": 3 }]));
    assert_eq!(rig.sent(), Vec::from_iter(3..11));
    rig.pass(SECOND * 11 / 20);
    assert_eq!(rig.sent(), Vec::from_iter(11..15));
    rig.pass(SECOND / 2);
    assert_eq!(rig.sent(), Vec::from_iter(15..18));
}

#[test]
fn a_count_that_cannot_be_right_leads_to_a_fresh_resume() {
    let mut rig = Rig::new();
    rig.lose();
    rig.redial();
    rig.hear(json!([0, 1, { "received": 5 }]));
    assert_eq!(rig.redial(), json!({ "op": "resume", "id": 1, "token": "key" }));
}

#[test]
fn an_unanswered_resume_excuses_one_takeover() {
    let mut rig = Rig::new();
    for _ in 0..2 {
        rig.lose();
        rig.redial();
    }
    let replaced = json!({ "ev": "bye", "code": "replaced", "message": "" });
    rig.hear(json!([0, 1, { "received": 0 }]));
    rig.hear(replaced.clone());
    rig.redial();
    rig.hear(json!([0, 1, { "received": 0 }]));
    rig.hear(replaced);
    assert!(matches!(rig.news().last(), Some(News::Ended(cause)) if cause.code() == "replaced"));
}

#[test]
fn a_server_that_stays_away_is_tried_ever_more_rarely_until_the_time_is_up() {
    let mut rig = Rig::new();
    let (began, mut attempts) = (rig.now, 0);
    rig.lose();
    while rig.channel.phase() != Phase::Ended {
        rig.step();
        rig.lose();
        attempts += 1;
    }
    assert_eq!(rig.now - began, 120 * SECOND);
    assert!((24..240).contains(&attempts), "{attempts}");
    assert!(
        matches!(&rig.news()[..], [News::Dropped(_), News::Ended(cause)] if cause.code() == "connection_failed")
    );
}

#[test]
fn requests_are_limited_in_size_and_number() {
    let mut rig = Rig::new();
    let large = rig.channel.send(&Value::Bytes(vec![0; 99]), Kind::Request(None), rig.now);
    assert_eq!(large.unwrap_err().code(), "too_large");
    rig.lose();
    (0..outbox::MAX_REQUESTS).for_each(|_| rig.say(0, Kind::Request(None)).unwrap());
    assert_eq!(rig.say(0, Kind::Request(None)).unwrap_err().code(), "queue_full");
}

#[test]
fn side_frames_are_answered_by_the_way_that_they_came_and_are_not_counted() {
    let mut rig = Rig::new();
    for frame in [&[0xc1, 0x92, 1, 7][..], &[0xc1, 0x93, 5, 8, 0xc0], &[0xc1, 0x91, 99]] {
        rig.channel.handle_frame(frame, rig.now);
    }
    rig.channel.handle_side_frame(&[0xc1, 0x92, 5, 9], Way::Media, rig.now);
    let answers = Vec::from_iter(from_fn(|| rig.channel.poll_transmit()));
    assert_eq!(answers, [&[0xc1, 0x92, 2, 7][..], &[0xc1, 0x92, 6, 8]]);
    assert_eq!(rig.channel.poll_media().unwrap(), &[0xc1, 0x92, 6, 9][..]);
    rig.lose();
    assert_eq!(rig.redial()["received"], 0);
}

#[test]
fn an_unreliable_request_takes_the_stream_if_it_must_and_never_waits_for_a_link() {
    let mut rig = Rig::new();
    rig.channel.send_unreliable(&wire::count(1), rig.now).unwrap();
    assert_eq!(rig.sent(), [1]);
    rig.lose();
    rig.channel.send_unreliable(&wire::count(2), rig.now).unwrap();
    rig.redial();
    rig.hear(json!([0, 1, { "received": 0 }]));
    assert!(rig.sent().is_empty());
}

#[test]
fn a_frame_that_cannot_be_read_ends_the_login() {
    for frame in [
        &[0xc1][..],
        &[0x93, 0],
        &[0x91, 3],
        &[0x93, 0, 0xa0, 0xc0],
        &[0xc6, 255, 255, 255, 255],
        &[0x91; 500],
    ] {
        let mut rig = Rig::new();
        rig.channel.handle_frame(frame, rig.now);
        assert!(
            matches!(&rig.news()[..], [News::Ended(cause)] if cause.message().contains("cannot be read"))
        );
    }
}
