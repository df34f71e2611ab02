// What the tests of Crazy Eights share. A file with no test_ function is a module for the others.

// Deals a round to two players, and then gives them these hands, with the five of hearts on top and the
// twos left to draw. Gives the room and the players, and it is Ann's turn.
fn deal(anns_hand, bobs_hand) {
    let ann = test::login("Ann");
    let bob = test::login("Bob");
    let room = ann.join("table");
    bob.join("table");
    ann.cmd("ready");
    bob.cmd("ready");

    let users = #{};
    users[ann.id] = #{ secret: #{ hand: anns_hand, playable: [] }, vars: #{ cards: anns_hand.len() } };
    users[bob.id] = #{ secret: #{ hand: bobs_hand, playable: [] }, vars: #{ cards: bobs_hand.len() } };
    room.arrange(#{
        users: users,
        vars: #{ round: #{ players: [ann.id, bob.id], top: "5-hearts", suit: "hearts" } },
        state: #{ stock: ["2-clubs", "2-diamonds", "2-hearts", "2-spades"] },
    });
    room.run("begin_turn(room)"); // the script's own function, which works out what can be played
    #{ room: room, ann: ann, bob: bob }
}
