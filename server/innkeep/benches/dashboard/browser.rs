//! Asks what an open page asks, as a browser does: with a login, on a connection that it keeps.

use std::mem::take;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use ureq::Agent;

use crate::harness::{PATIENCE, Server};
use crate::pages::{Ask, Link, Pace, Page};

#[derive(Clone)]
pub struct Login {
    origin: String,
    cookie: String,
}

impl Login {
    /// Of an owner, who is shown the most.
    pub fn new(server: &Server) -> Self {
        let account = json!({ "name": "bench", "password": "a long enough password" });
        let mut owner = account.clone();
        owner["role"] = "owner".into();
        assert!(server.admin("POST", "/api/admins", owner).status().is_success());
        let origin = format!("http://{}", server.admin_address);
        let request = agent().post(format!("{origin}/api/login")).header("origin", &origin);
        let answer = request.content_type("application/json").send(account.to_string()).unwrap();
        let cookie = answer.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned();
        Self { origin, cookie }
    }
}

fn agent() -> Agent {
    Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().new_agent()
}

struct Poll<'a> {
    ask: &'a Ask,
    /// Where to read on from, if it follows something.
    place: Option<String>,
    pause_seconds: f64,
    waited_seconds: f64,
}

pub struct Tab<'a> {
    login: &'a Login,
    agent: Agent,
    polls: Vec<Poll<'a>>,
    pub slowest: (Duration, &'a str),
}

impl<'a> Tab<'a> {
    /// `phase`, from 0 to 1, is how far it is on the way to its rarer polls. Only the tab at 0 asks for
    /// what a page fetches once.
    pub fn open(login: &'a Login, page: &'a Page, phase: f64) -> Self {
        let mut tab = Self { login, agent: agent(), polls: Vec::new(), slowest: Default::default() };
        for ask in page.asks.iter().filter(|ask| ask.pace != Pace::Once || phase == 0.0) {
            let mut poll = Poll { ask, place: None, pause_seconds: 0.0, waited_seconds: 0.0 };
            tab.fetch(&mut poll);
            poll.waited_seconds = poll.pause_seconds * phase;
            tab.polls.extend((ask.pace != Pace::Once).then_some(poll));
        }
        tab
    }

    /// Stays open for this many seconds, the first of which ends at `first`.
    pub fn stay(&mut self, first: Instant, seconds: u32) {
        let mut polls = take(&mut self.polls);
        for second in 0..seconds {
            sleep((first + Duration::from_secs(second.into())).saturating_duration_since(Instant::now()));
            for poll in &mut polls {
                poll.waited_seconds += 1.0;
                if poll.waited_seconds >= poll.pause_seconds {
                    poll.waited_seconds -= poll.pause_seconds;
                    self.fetch(poll);
                }
            }
        }
        self.polls = polls;
    }

    /// Reads what has happened since it last polled, which a page that stays open never has to.
    pub fn catch_up(&mut self) {
        let mut polls = take(&mut self.polls);
        polls.iter_mut().filter(|poll| poll.ask.follows.is_some()).for_each(|poll| self.fetch(poll));
        self.polls = polls;
    }

    fn fetch(&mut self, poll: &mut Poll<'a>) {
        let ask = poll.ask;
        let mut answers = vec![self.get(ask, ask.follows.zip(poll.place.take()))];
        while let Some((link, requests)) = ask.goes_on
            && answers.len() < requests
            && let Some(place) = value_at(&answers[answers.len() - 1], link)
        {
            answers.push(self.get(ask, Some((link, place))));
        }
        poll.place = ask.follows.map(|link| value_at(&answers[0], link).expect("no place to read on from"));
        let cpu_seconds =
            || answers.iter().map(|answer| answer["cpu_ms"].as_f64().unwrap() / 1000.0).sum::<f64>();
        poll.pause_seconds = match ask.pace {
            Pace::Once => 0.0,
            Pace::Seconds(seconds) => seconds,
            Pace::ByCost(share) => (cpu_seconds() / share).max(1.0),
        };
    }

    fn get(&mut self, ask: &'a Ask, from: Option<(Link, String)>) -> Value {
        let request = self.agent.get(format!("{}{}", self.login.origin, ask.path));
        let request = request.query_pairs(from.map(|((parameter, _), place)| (parameter, place)));
        let began = Instant::now();
        let answer = request.header("cookie", &self.login.cookie).call();
        let mut answer = answer.unwrap_or_else(|error| panic!("{}: {error}", ask.path));
        let body = answer.body_mut().with_config().read_to_vec().unwrap();
        self.slowest = self.slowest.max((began.elapsed(), &ask.path));
        serde_json::from_slice(&body).unwrap()
    }
}

fn value_at(answer: &Value, (_, pointer): Link) -> Option<String> {
    match answer.pointer(pointer)? {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        number => Some(number.to_string()),
    }
}
