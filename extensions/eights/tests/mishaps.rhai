// What becomes of a round when a connection is lost, a file is saved, or the server goes down.

import "seating" as seating;

fn test_the_turn_of_a_player_who_is_away_passes_and_they_keep_their_hand() {
    let table = seating::deal(["K-hearts"], ["3-hearts"]);
    table.ann.drop();
    expect::that(table.bob.view().users[table.ann.id].vars.away);
    test::advance(5);
    table.bob.cmd("draw");

    table.ann.resume();
    expect::equal(table.ann.secret.hand, ["K-hearts", "2-clubs"]);
    expect::equal(table.ann.vars, #{ ready: false, cards: 2, missed_turns: 0 });
}

fn test_coming_back_gives_the_rest_of_the_turn_and_no_more() {
    let table = seating::deal(["K-hearts"], ["3-hearts"]);
    table.ann.drop();
    test::advance(4);
    table.ann.resume();
    expect::near(table.room.vars.deadline - table.room.time, 20 - 4);
}

fn test_a_saved_deck_applies_from_the_next_deal() {
    let table = seating::deal(["K-hearts"], ["3-hearts"]);
    test::reload("hand_size = 5", "hand_size = 7");
    table.ann.cmd("play", #{ card: "K-hearts" });

    table.ann.cmd("ready");
    table.bob.cmd("ready");
    expect::equal(table.bob.secret.hand.len(), 7);
}

fn test_a_round_goes_on_after_a_restart() {
    let table = seating::deal(["K-hearts", "K-spades"], ["3-hearts"]);
    table.ann.cmd("play", #{ card: "K-hearts" });
    test::restart();
    table.bob.resume();
    table.bob.cmd("play", #{ card: "3-hearts" });
    expect::equal(table.room.vars.result.winner, "Bob");
}

// A table is not `persistent` in zones/eights.toml, so a crash ends it. The store is always kept.
fn test_a_crash_loses_the_table_and_keeps_the_winners() {
    let table = seating::deal(["K-hearts"], ["3-hearts"]);
    table.ann.cmd("play", #{ card: "K-hearts" });
    test::crash();
    expect::that(!table.room.open);
    expect::refused("resume_expired", || table.ann.resume());

    let room = test::login("Ann").join("table");
    expect::equal(room.vars.winners, [#{ name: "Ann", wins: 1 }]);
}
