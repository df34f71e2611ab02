// Run these with `innkeep test`. Each test_ function gets a server of its own, with fake players and a
// clock that moves only when it is told to.

fn enter(name) {
    let player = test::login(name);
    player.join("match");
    player
}

fn test_whoever_catches_the_star_first_scores() {
    let ann = enter("Ann");
    let bob = enter("Bob");
    ann.cmd("catch", #{ cell: ann.room.vars.star });
    expect::equal(bob.view().users[ann.id].vars.score, 1);

    expect::refused("missed", || bob.cmd("catch", #{ cell: -1 }));
    expect::equal(bob.vars.score, 0);
}

fn test_a_star_that_nobody_catches_hops_on() {
    let room = enter("Ann").room;
    let star = room.vars.star;
    test::advance(2);
    expect::that(room.vars.star != star, "the star has moved");
}

fn test_a_score_outlasts_a_lost_connection_and_a_new_rule() {
    let ann = enter("Ann");
    let bob = enter("Bob");
    ann.cmd("catch", #{ cell: ann.room.vars.star });
    ann.drop();
    expect::that(bob.view().users[ann.id].vars.away);

    test::reload("const POINTS = 1", "const POINTS = 2");
    ann.resume();
    ann.cmd("catch", #{ cell: ann.room.vars.star });
    expect::equal(ann.vars, #{ score: 3 });
}
