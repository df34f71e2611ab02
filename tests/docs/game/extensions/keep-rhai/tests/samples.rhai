fn test_the_sentry_senses_a_thief() {
    let ann = test::login("Ann");
    let room = ann.join();
    room.run(`room.add_entity("guard", #{ x: 0, y: 0 }, #{ behaviour: "sentry" });`);
    test::advance(0.2);
    expect::equal(ann.entities("guard")[0].state, "watch");
    room.run(`room.add_entity("thief", #{ x: 150, y: 0 });`);
    test::advance(0.2);
    expect::equal(ann.entities("guard")[0].state, "chase");
}
