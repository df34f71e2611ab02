fn test_let_copies_and_a_path_writes_through() {
    let ann = test::login("Ann");
    ann.join();
    expect::equal(ann.cmd("pick_up"), ["key"]);
    expect::equal(ann.secret.bag, ["key"]);
}
