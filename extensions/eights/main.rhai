// Crazy Eights. Follow the top card's suit or rank, or draw one. An eight goes on anything and names
// the next suit. The first to run out of cards wins.
//
// What a room holds, and who sees it:
//
//   user.secret   hand, playable                 that player alone
//   user.vars     ready, cards, missed_turns,    everyone at the table
//                 away
//   room.vars     round, result, deadline,       everyone at the table
//                 winners
//   room.state    stock, discards, timer,        nobody: it never leaves the server
//                 turn_began
//
// `round` is there only while one is under way. Its `players` are a queue of user ids, and it is the
// turn of the first.

import "cards" as cards;
import "winners" as winners;

const TURN_SECONDS = 20; // after which the player draws a card
const AWAY_SECONDS = 5; // the same, for a player whose connection is lost
const MAX_MISSED_TURNS = 3; // in a row, after which the player is out of the round
const DEAL_SECONDS = 10; // how long two who are ready wait for the rest
const WINNERS_SHOWN = 10;

// What clients may send. Anything else is refused before it reaches a handler.
fn describe() {
    #{
        commands: #{
            ready: #{ args: #{} },
            play: #{ args: #{ card: "text", suit: "text?" } },
            draw: #{ args: #{} },
        },
    }
}

// ---- Coming and going ----

fn on_join(room, user) {
    user.vars.ready = false;
    room.vars.winners = winners::table();
}

fn on_leave(room, user) {
    if room.vars.round == () {
        deal_when_ready(room);
    } else if user.id in room.vars.round.players {
        drop_out(room, user);
    }
}

// A player whose connection is lost keeps their seat and their hand for a while, and so does everyone when
// the server restarts. The table does not wait long for them.
fn on_drop(room, user) {
    user.vars.away = true;
    if has_turn(room, user) {
        time_turn(room, user);
    }
}

fn on_resume(room, user) {
    user.vars.away = ();
    if has_turn(room, user) {
        time_turn(room, user);
    }
}

// ---- Commands. `fail` does not undo changes to the room, so each checks first and changes after. ----

fn cmd_ready(room, user) {
    if room.vars.round != () {
        fail("under_way", "Wait for this round to end");
    }
    user.vars.ready = true;
    deal_when_ready(room);
}

fn cmd_play(room, user, args) {
    check_turn(room, user);
    if args.card !in user.secret.playable {
        fail("cannot_play", "You cannot play that card");
    }
    let suit = if cards::is_wild(args.card) { args.suit } else { cards::suit(args.card) };
    if suit !in asset("deck.toml").suits {
        fail("no_suit", "Name a suit to follow your wild card");
    }

    user.vars.missed_turns = 0;
    set_hand(user, user.secret.hand.filter(|card| card != args.card));
    room.state.discards.push(room.vars.round.top);
    room.vars.round.top = args.card;
    room.vars.round.suit = suit;
    if user.vars.cards > 0 {
        pass_turn(room);
    } else {
        winners::record(user.name, global::WINNERS_SHOWN);
        end_round(room, #{ winner: user.name, card: args.card });
    }
}

fn cmd_draw(room, user) {
    check_turn(room, user);
    user.vars.missed_turns = 0;
    draw_card(room, user);
    pass_turn(room);
}

fn has_turn(room, user) {
    room.vars.round != () && room.vars.round.players[0] == user.id
}

fn check_turn(room, user) {
    if !has_turn(room, user) {
        fail("not_your_turn", "It is not your turn");
    }
}

// ---- A round ----

fn ready_users(room) {
    room.users().filter(|user| user.vars.ready)
}

fn deal_when_ready(room) {
    let ready = ready_users(room).len();
    if ready < 2 {
        stop_clock(room);
    } else if ready == room.users().len() {
        deal(room);
    } else if room.vars.deadline == () {
        start_clock(room, global::DEAL_SECONDS, "deal");
    }
}

fn deal(room) {
    let deck = asset("deck.toml");
    let stock = cards::shuffled(room, cards::full_deck());
    let players = [];
    for user in cards::shuffled(room, ready_users(room)) {
        set_hand(user, stock.drain(0, deck.hand_size));
        user.vars.ready = false;
        user.vars.missed_turns = 0;
        players.push(user.id);
    }
    let top = stock.pop();
    room.state.stock = stock;
    room.state.discards = [];
    room.vars.round = #{ players: players, top: top, suit: cards::suit(top), wild_rank: deck.wild_rank };
    room.vars.result = ();
    begin_turn(room);
}

// The player is told which cards would do, so that the page needs no copy of the rules.
fn begin_turn(room) {
    let round = room.vars.round;
    let user = room.user(round.players[0]);
    for card in user.secret.hand {
        if cards::can_follow(card, round.top, round.suit) {
            user.secret.playable.push(card);
        }
    }
    room.state.turn_began = room.now();
    time_turn(room, user);
}

// It counts from when the turn began, so that dropping and resuming buys no time.
fn time_turn(room, user) {
    let left = max(0.0, room.state.turn_began + global::TURN_SECONDS - room.now());
    start_clock(room, if user.connected { left } else { min(left, global::AWAY_SECONDS) }, "miss_turn");
}

fn pass_turn(room) {
    let id = room.vars.round.players.shift();
    room.vars.round.players.push(id);
    begin_turn(room);
}

// Being away is not held against a player: if they stay away, the server takes their seat.
fn miss_turn(room) {
    let user = room.user(room.vars.round.players[0]);
    if user.connected {
        user.vars.missed_turns += 1;
    }
    if user.vars.missed_turns < global::MAX_MISSED_TURNS {
        draw_card(room, user);
        pass_turn(room);
    } else {
        drop_out(room, user);
    }
}

// The last one left wins the round, but only a win with the last card is recorded.
fn drop_out(room, user) {
    let place = room.vars.round.players.index_of(user.id);
    room.vars.round.players.remove(place);
    room.state.discards += user.secret.hand;
    set_hand(user, []);
    if room.vars.round.players.len() == 1 {
        end_round(room, #{ winner: room.user(room.vars.round.players[0]).name });
    } else if place == 0 {
        begin_turn(room);
    }
}

fn end_round(room, result) {
    stop_clock(room);
    for user in room.users() {
        set_hand(user, []);
    }
    room.vars.round = ();
    room.vars.result = result;
    room.vars.winners = winners::table();
}

// ---- Hands ----

// Every change to a hand comes through here, which keeps the count that the others see in step.
fn set_hand(user, hand) {
    user.secret.hand = hand;
    user.secret.playable = [];
    user.vars.cards = hand.len();
}

// With the stock and the discards both used up, there is nothing to draw and the player just passes.
fn draw_card(room, user) {
    if room.state.stock.is_empty() {
        room.state.stock = cards::shuffled(room, room.state.discards);
        room.state.discards = [];
    }
    set_hand(user, user.secret.hand + room.state.stock.drain(0, 1));
}

// ---- The clock, which counts down to the deal or to the end of a turn ----

// A timer names its function, so it finds the new code after a reload.
fn start_clock(room, seconds, function_name) {
    room.cancel(room.state.timer);
    room.state.timer = room.after(seconds, function_name);
    room.vars.deadline = room.now() + seconds;
}

fn stop_clock(room) {
    room.cancel(room.state.timer);
    room.vars.deadline = ();
}
