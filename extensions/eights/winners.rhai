// Wins, kept in the store so that they outlive the room and the server.

// The best players, best first, as a list of #{ name, wins }.
fn table() {
    store::get("tables", "winners") ?? []
}

// A handler is a transaction: if two rooms record a win at the same moment, neither is lost.
// Wins go by name, because a guest has a new id at each login.
fn record(name, max_rows) {
    let rows = table().filter(|row| row.name != name);
    let wins = store::increment("wins", name, 1);
    let place = rows.filter(|row| row.wins >= wins).len();
    rows.insert(place, #{ name: name, wins: wins });
    rows.truncate(max_rows);
    store::set("tables", "winners", rows);
}
