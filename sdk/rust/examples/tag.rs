//! A bot for the bundled game of tag: it chases the nearest runner when it is "it", and flees "it" when not.
//!
//! Start the server in the repository, open its page of tag, and run
//! `cargo run -p innkeep-client --example tag [URL]`.

use std::time::Duration;

use innkeep_client::{Client, Event, Result, View};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Runner {
    owner: String,
    x: f64,
    y: f64,
}

#[derive(Default, Serialize)]
struct Steering {
    dx: f64,
    dy: f64,
}

#[tokio::main]
async fn main() -> Result<()> {
    let url = std::env::args().nth(1).unwrap_or("http://127.0.0.1:8080".into());
    let (client, mut events) = Client::builder(url, "tag").connect().await?;
    let room = client.join_type("tag").await?;
    let me = client.user();
    println!("{} is playing in {}", me.name, room.name());

    let mut ticks = tokio::time::interval(Duration::from_secs_f64(room.view().rules.tick.unwrap_or(0.05)));
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Skip);
    loop {
        ticks.tick().await;
        while let Some(event) = events.try_next() {
            match event {
                Event::Changed(change) if change.patch["vars"]["it"] == &*me.id => println!("I am it"),
                Event::Reconnecting(cause) => println!("Reconnecting: {cause}"),
                Event::Resumed { .. } => println!("Back again"),
                Event::Error(error) => println!("Refused: {error}"),
                Event::Closed(cause) => return cause.map_or(Ok(()), Err),
                _ => {}
            }
        }
        room.input(steer(&room.view(), &me.id).unwrap_or_default())?;
    }
}

fn steer(view: &View, me: &str) -> Option<Steering> {
    let runners: Vec<Runner> = view.entities.values().filter_map(|entity| entity.parse().ok()).collect();
    let own = runners.iter().find(|runner| runner.owner == me)?;
    let distance = |other: &Runner| (other.x - own.x).hypot(other.y - own.y).max(1.0);
    let it = view.vars["it"].as_str()?;

    let others = runners.iter().filter(|other| other.owner != me && (it == me || other.owner == it));
    let other = others.min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    let scale = if it == me { 1.0 } else { -1.0 } / distance(other);
    Some(Steering { dx: (other.x - own.x) * scale, dy: (other.y - own.y) * scale })
}
