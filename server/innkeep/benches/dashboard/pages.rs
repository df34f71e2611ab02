//! What each page of the dashboard asks of the server. Keep it in step with `dashboard/src`.

use crate::load::Load;

pub struct Page {
    pub name: &'static str,
    pub asks: Vec<Ask>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Once,
    Seconds(f64),
    /// Each second, or as much more rarely as keeps the answer's `cpu_ms` to this share of a core.
    ByCost(f64),
}

/// A query parameter, and the place in an answer that its value comes from.
pub type Link = (&'static str, &'static str);

pub struct Ask {
    pub path: String,
    pub pace: Pace,
    /// Each poll reads on from the last.
    pub follows: Option<Link>,
    /// A search that the server cut short is taken up at once, in up to this many requests.
    pub goes_on: Option<(Link, usize)>,
}

fn ask(path: impl Into<String>, pace: Pace) -> Ask {
    Ask { path: format!("/api/{}", path.into()), pace, follows: None, goes_on: None }
}

fn once(path: impl Into<String>) -> Ask {
    ask(path, Pace::Once)
}

fn live(path: impl Into<String>) -> Ask {
    ask(path, Pace::Seconds(1.0))
}

fn choices(path: &str) -> Ask {
    ask(path, Pace::Seconds(5.0))
}

fn tail(filter: &str) -> Ask {
    Ask { follows: Some(("after", "/cursor")), ..live(format!("logs?limit=200{filter}")) }
}

fn history(range: &str) -> Ask {
    Ask { follows: Some(("since", "/end")), ..live(format!("figures/history?range={range}")) }
}

fn stored(path: &str) -> Ask {
    ask(format!("data/inn/{path}"), Pace::ByCost(0.02))
}

/// With the two polls that the frame around every page makes.
fn page(name: &'static str, asks: impl IntoIterator<Item = Ask>) -> Page {
    Page { name, asks: [live("session"), live("problems")].into_iter().chain(asks).collect() }
}

pub fn all(Load { room, large_room, user, .. }: &Load) -> Vec<Page> {
    let rooms =
        |query: &str| [live(format!("rooms?limit=50{query}")), choices("zones"), choices("extensions")];
    let users = |query: &str| [live(format!("users?limit=50{query}")), choices("zones")];
    let details = |room: &str| live(format!("rooms/{room}?limit=25"));
    let largest_table = live(format!("rooms/{large_room}/look?of=state&path=%5B%22items%22%5D&offset=0"));
    let script = || [live("extensions/busy"), tail("&level=error&extension=busy")];
    let log_search = once("logs?limit=200&text=never+said");
    let log_search = Ask { goes_on: Some((("before", "/stopped_at/seq"), 25)), ..log_search };
    let value_search = stored("entries?collection=items&limit=50&text=never+stored");
    vec![
        page("Overview", [live("figures"), history("hour"), live("zone-files")]),
        page("Rooms", rooms("")),
        page("Rooms, searched and sorted", rooms("&q=table&sort=handler_time&order=desc")),
        page("A room", [details(room)]),
        page("A room with a large state", [details(large_room)]),
        page("The same, with its largest table open", [details(large_room), largest_table]),
        page("Users", users("")),
        page("Users, searched and sorted", users("&q=player&sort=bytes_out&order=desc")),
        page("A user", [live(format!("users/{user}"))]),
        page("Logs", [tail("")]),
        page("Logs, searched to the end in vain", [log_search, tail("&text=never+said")]),
        page("Zones", [live("zone-files")]),
        page("A zone", [live("zone-files/inn"), once("zone-files/schema.json")]),
        page("Extensions", [live("extensions")]),
        page(
            "An extension's code",
            script()
                .into_iter()
                .chain([once("extensions/busy/file?path=extensions/busy.lua"), once("script-api")]),
        ),
        page("An extension's history", script().into_iter().chain([live("extensions/busy/versions")])),
        page("Data", [live("data")]),
        page("A store", [live("data/inn/collections")]),
        page("A collection", [stored("entries?collection=items&limit=50")]),
        page(
            "A collection, searched in vain",
            [Ask { goes_on: Some((("after", "/next"), 4)), ..value_search }],
        ),
        page("A stored value", [stored("entry?collection=items&key=item1")]),
        page(
            "Playground",
            [
                live("zones"),
                live("zones/inn/catalogue"),
                choices("zones/inn/queues"),
                choices("zones/inn/leaderboards"),
            ],
        ),
        page("Settings", [live("settings"), once("settings/schema")]),
        page("Admins", [live("admins")]),
        page("Audit log", [live("audit?limit=50")]),
    ]
}
