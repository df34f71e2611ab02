fn test_accounts_roles_and_requests() {
    let ann = test::register("Ann", "correct horse");
    expect::equal(test::login((), (), #{ token: ann.token }), ann);
    ann.set_role("moderator");
    ann.request("ban", #{ address: "192.0.2.1" });
    expect::refused("banned", || test::login("Eve", (), #{ address: "192.0.2.1" }));
}

fn test_a_code_opens_a_room() {
    let ann = test::login("Ann");
    let code = ann.request("create_room", #{ type: "table", hidden: true }).view.room.code;
    expect::equal(test::login("Bob").join((), (), #{ code: code }), ann.room);
}

fn test_http_in_both_directions() {
    test::answer_http("https://shop.example/who", #{ json: #{ id: 7, name: "Di" } });
    expect::equal(test::login((), #{ ticket: 1 }, #{ platform: "steam" }).name, "Di");
    expect::equal(test::http_requests()[0].url, "https://shop.example/who?ticket=1");
    expect::equal(test::web("echo", #{ query: #{ page: 2 } }).json.page, "2");
}
