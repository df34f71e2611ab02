// The rules of Crazy Eights. Run these with `innkeep test eights`.
//
// Each test_ function gets a server of its own, with zones/eights.toml, the scripts beside this folder and an
// empty store. Time stands still there until the test calls test::advance.

import "../cards" as cards;
import "seating" as seating;

// A module can be tested without any player.
fn test_a_card_follows_by_suit_or_rank_and_an_eight_follows_anything() {
    let hand = ["K-hearts", "5-clubs", "8-spades", "K-spades"];
    let playable = hand.map(|card| cards::can_follow(card, "5-hearts", "hearts"));
    expect::equal(playable, [true, true, true, false]);
}

fn test_two_who_are_ready_are_dealt_hands_that_nobody_else_sees() {
    let ann = test::login("Ann");
    let bob = test::login("Bob");
    let cat = test::login("Cat");
    let room = ann.join("table");
    bob.join("table");
    cat.join("table");
    ann.cmd("ready");
    bob.cmd("ready");
    expect::equal(room.vars.round, (), "they wait for the third");

    test::advance(10);
    expect::equal(ann.secret.hand.len(), 5);
    expect::equal(room.state.stock.len(), 52 - 2 * 5 - 1);
    expect::equal(bob.view().users[ann.id].vars.cards, 5);
    expect::equal(bob.view().users[ann.id].secret, ());
}

fn test_a_card_is_played_only_in_turn_and_only_if_it_follows() {
    let table = seating::deal(["K-hearts", "K-spades"], ["3-hearts"]);
    expect::refused("not_your_turn", || table.bob.cmd("play", #{ card: "3-hearts" }));
    expect::refused("cannot_play", || table.ann.cmd("play", #{ card: "K-spades" }));

    table.ann.cmd("play", #{ card: "K-hearts" });
    expect::equal(table.bob.secret.playable, ["3-hearts"]);
}

fn test_an_eight_names_the_next_suit() {
    let table = seating::deal(["8-clubs", "K-clubs"], ["3-hearts", "4-spades"]);
    expect::refused("no_suit", || table.ann.cmd("play", #{ card: "8-clubs" }));
    table.ann.cmd("play", #{ card: "8-clubs", suit: "spades" });
    expect::equal(table.bob.secret.playable, ["4-spades"]);
}

fn test_the_last_card_wins_and_the_win_is_stored() {
    store::set("wins", "Ann", 6);
    let table = seating::deal(["K-hearts"], ["3-hearts"]);
    table.ann.cmd("play", #{ card: "K-hearts" });
    expect::equal(table.bob.view().vars.result, #{ winner: "Ann", card: "K-hearts" });
    expect::equal(store::get("wins", "Ann"), 7);
}

fn test_a_player_who_misses_three_turns_is_out() {
    let table = seating::deal(["K-hearts"], ["3-hearts"]);
    for turn in 1..=2 {
        test::advance(20);
        expect::equal(table.ann.vars.cards, 1 + turn);
        table.bob.cmd("draw");
    }
    test::advance(20);
    expect::equal(table.room.vars.result, #{ winner: "Bob" });
}
