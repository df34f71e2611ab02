//! What the bots are to do, and when.

use std::thread::available_parallelism;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, value_parser};
use innkeep_client::{Target, Transport, Value};

/// How long anything is waited for: a seat, a sign of life, or the last answers.
pub const PATIENCE: Duration = Duration::from_secs(20);
/// A relayed message holds this much at least: the run that it is of, and when it was sent.
const MIN_BYTES: i64 = 16;
/// Its multiples, less their whole part, are evenly spread however many are taken and wherever one starts.
const GOLDEN_RATIO: f64 = 1.618033988749895;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("place").required(true), group = ArgGroup::new("action"))]
pub struct Arguments {
    /// The server's game address
    #[arg(long, default_value = "http://127.0.0.1:8080")]
    url: String,
    /// What the bots connect by. The server must offer it
    #[arg(long, default_value = "ws", value_parser = transport())]
    transport: Transport,
    /// The zone to log in to
    #[arg(long)]
    zone: String,
    /// Fill rooms of this type, one after another
    #[arg(long = "type", value_name = "TYPE", group = "place")]
    room_type: Option<String>,
    /// Put all bots in the room with this name or id
    #[arg(long, group = "place")]
    room: Option<String>,
    /// How many bots, up to 50,000
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = value_parser!(u32).range(1..=50_000))]
    clients: u32,
    /// How long they send for once all have joined, up to 86,400
    #[arg(long, value_name = "S", default_value_t = 10, value_parser = value_parser!(u32).range(1..=86_400))]
    seconds: u32,
    /// Sends a second from each bot: 0.001 to 1,000, or 0 for bots that only listen
    #[arg(long, value_name = "N", default_value_t = 10.0, value_parser = rate)]
    rate: f64,
    /// Relay messages with this many bytes of data, from 16 to 1,048,576
    #[arg(long, value_name = "N", default_value_t = 32, group = "action")]
    #[arg(value_parser = value_parser!(u32).range(MIN_BYTES..=1 << 20))]
    bytes: u32,
    /// Call this command of the room's script instead
    #[arg(long, value_name = "NAME", group = "action")]
    command: Option<String>,
    /// The command's arguments. Given several, each bot moves to the next every second
    #[arg(long, value_name = "JSON", value_parser = json, requires = "command", conflicts_with_all = ["input", "bytes"])]
    args: Vec<Value>,
    /// Send this input instead. Given several, each bot moves to the next every second
    #[arg(long, value_name = "JSON", value_parser = json, group = "action")]
    input: Vec<Value>,
    /// For the room script's on_join and on_create
    #[arg(long, value_name = "JSON", value_parser = json)]
    options: Option<Value>,
    /// For the zone script's on_login
    #[arg(long, value_name = "JSON", value_parser = json)]
    login_data: Option<Value>,
    /// How many threads run the bots, up to 256 [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

fn transport() -> impl TypedValueParser<Value = Transport> {
    PossibleValuesParser::new(["ws", "tcp", "webtransport", "http"]).try_map(|name| name.parse::<Transport>())
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|rate| *rate == 0.0 || (0.001..=1000.0).contains(rate));
    rate.ok_or("give a number from 0.001 to 1000, or 0")
}

/// Through the server's own reader, which knows how JSON spells bytes.
fn json(text: &str) -> Result<Value, String> {
    let value: innkeep_core::value::Value = serde_json::from_str(text)
        .map_err(|error| format!(r#"{error}; give JSON, such as '{{"dx": 1}}'"#))?;
    Value::from_serde(value).map_err(|error| error.message().to_owned())
}

pub enum Action {
    Relay { bytes: usize },
    Command { name: String, args: Vec<Value> },
    Input(Vec<Value>),
}

enum Place {
    Room(String),
    Type(String),
}

pub struct Plan {
    pub url: String,
    pub transport: Transport,
    pub zone: String,
    place: Place,
    pub options: Option<Value>,
    pub login_data: Option<Value>,
    pub clients: u32,
    pub duration: Duration,
    pub rate: f64,
    pub action: Action,
    pub threads: usize,
}

impl From<Arguments> for Plan {
    fn from(arguments: Arguments) -> Self {
        let Arguments { url, transport, zone, options, login_data, clients, rate, args, input, .. } =
            arguments;
        let action = match arguments.command {
            Some(name) => Action::Command { name, args },
            None if input.is_empty() => Action::Relay { bytes: arguments.bytes as usize },
            None => Action::Input(input),
        };
        let place = arguments.room.map(Place::Room).or(arguments.room_type.map(Place::Type));
        let place = place.expect("clap requires one of them");
        let threads = arguments.threads.map_or(available_parallelism().map_or(1, usize::from), usize::from);
        let duration = Duration::from_secs(arguments.seconds.into());
        Self { url, transport, zone, place, options, login_data, clients, duration, rate, action, threads }
    }
}

impl Plan {
    pub fn target(&self) -> Target<'_> {
        match &self.place {
            Place::Room(name) => Target::Room(name),
            Place::Type(name) => Target::Type(name),
        }
    }

    /// How long after the start a bot's `nth` send is due, unless the run is over by then.
    ///
    /// Bots that join in turn share a room. Were they also to send in turn, their messages would reach it in a
    /// bunch, which costs a server less than real players do.
    pub fn due(&self, bot: u32, nth: u64) -> Option<Duration> {
        let phase = (f64::from(bot) * GOLDEN_RATIO).fract();
        Duration::try_from_secs_f64((nth as f64 + phase) / self.rate).ok().filter(|due| *due < self.duration)
    }
}

/// Which of several values a bot sends at this time.
pub fn pick(values: &[Value], bot: u32, due: Duration) -> &Value {
    let turn = (due.as_secs() + u64::from(bot)) as usize;
    turn.checked_rem(values.len()).map_or(&Value::Null, |index| &values[index])
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    fn plan(rate: &str) -> Plan {
        let words = ["load", "--zone", "inn", "--type", "hall", "--seconds", "2", "--rate", rate];
        let matches = Arguments::augment_args(Command::new("load")).get_matches_from(words);
        Arguments::from_arg_matches(&matches).unwrap().into()
    }

    #[test]
    fn the_sends_of_any_rooms_bots_are_spread_over_the_period() {
        let plan = plan("10");
        for bots in [0..16, 7000..7016, 0..1000] {
            let even_gap = Duration::from_millis(100) / bots.len() as u32;
            let mut times: Vec<_> =
                bots.flat_map(|bot| [0, 1].map(|nth| plan.due(bot, nth).unwrap())).collect();
            times.sort();
            assert!(times.windows(2).all(|pair| (even_gap / 3..even_gap * 2).contains(&(pair[1] - pair[0]))));
        }
    }

    #[test]
    fn each_bot_sends_its_rate_for_the_whole_time_and_no_longer() {
        for (rate, sends) in [("10", 20), ("0.5", 1), ("0", 0)] {
            let plan = plan(rate);
            assert!((0..100).all(|bot| (0..).map_while(|nth| plan.due(bot, nth)).count() == sends), "{rate}");
        }
    }
}
