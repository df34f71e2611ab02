// Keeps each player's purse in the store.

fn cmd_earn(room, user) {
    let purse = store::get("purses", user.name) ?? #{ gold: 0, since: os::time() };
    purse.gold += 1;
    store::set("purses", user.name, purse);
    purse.gold
}
