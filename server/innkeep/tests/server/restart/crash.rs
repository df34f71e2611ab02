//! A kill, and the start after it.

use innkeep_store::Database;

use super::*;

#[tokio::test]
async fn a_persistent_room_comes_back_and_its_members_return_or_leave() {
    for script in BOTH {
        let mut server = start(script);
        let (mut ann, vault) = seat(&server, "Ann", "vault").await;
        let other = ann.join(json!({ "type": "match" })).await;
        let _bob = seat(&server, "Bob", "vault").await;
        let _cat = seat(&server, "Cat", "vault").await;
        let (mut dan, _) = seat(&server, "Dan", "match").await;
        call(&mut ann, &vault, "count").await;
        call(&mut ann, &vault, "save").await;
        server.restart();

        assert_eq!(ann.resume(&server.address).await.unwrap_err()["code"], "resume_expired");
        assert_eq!(ann.resume_fresh(&server.address).await.unwrap()["rooms"], json!([vault]));
        assert_eq!(dan.resume_fresh(&server.address).await.unwrap_err()["code"], "resume_expired");
        assert_eq!(ann.refused(json!({ "op": "join", "room": other })).await, "not_found");
        assert_eq!(call(&mut ann, &vault, "count").await, 2);
        let users = read(&server, "/api/users");
        let connected = users["items"].as_array().unwrap().iter().map(|user| user["connected"] == true);
        assert_eq!(Vec::from_iter(connected), [true, false, false]);

        server.login("inn", "Bob").await;
        server.game.write("zones/inn.toml", ZONE.replace("600", "1"));
        server.wait_for_log("Cat is out: timeout");
        assert_eq!(life(&mut ann, &vault).await, "create crashed drop drop drop resume replaced timeout");
    }
}

#[tokio::test]
async fn a_crash_revives_neither_the_rooms_nor_the_counts_of_an_earlier_clean_stop() {
    let mut server = start(IN_LUA);
    let (mut ann, vault) = seat(&server, "Ann", "vault").await;
    ann.join(json!({ "type": "match" })).await;
    restart_cleanly(&mut server);
    server.restart();
    assert_eq!(ann.resume(&server.address).await.unwrap_err()["code"], "resume_expired");
    assert_eq!(ann.resume_fresh(&server.address).await.unwrap()["rooms"], json!([vault]));
    assert_eq!(read(&server, "/api/rooms")["total"], 1);
}

#[tokio::test]
async fn a_login_that_the_zones_snapshot_missed_passes_its_script_again() {
    let gate = "function on_login(zone, user)\n\
                  if store.get('banned', user.name) then fail('banned', 'Not you') end\n\
                  zone.state.online = (zone.state.online or 0) + 1\n\
                end\n\
                function cmd_online(zone) return zone.state.online end";
    let ban = format!("{LUA}\nfunction cmd_ban() store.set('banned', 'Bob', true) end");
    let zone = format!("extension = 'gate'\n{ZONE}");
    let mut server =
        Server::start(&[("zones/inn.toml", &zone), ("extensions/gate.lua", gate), (IN_LUA.0, &ban)]);
    let (mut ann, vault) = seat(&server, "Ann", "vault").await;
    let _bob = seat(&server, "Bob", "vault").await;
    call(&mut ann, &vault, "ban").await;
    server.restart();

    ann.resume_fresh(&server.address).await.unwrap();
    let online = ann.ok(json!({ "op": "call", "cmd": "online" })).await;
    // On a slow machine the zone has saved both by itself, and then nobody is asked again.
    if online != 2 {
        assert_eq!(online, 1);
        server.wait_for_log("Bob is out: kicked");
    }
}

#[tokio::test]
async fn a_stop_that_is_killed_before_its_last_write_is_a_crash() {
    let mut server = start(IN_LUA);
    let (mut ann, vault) = seat(&server, "Ann", "vault").await;
    ann.join(json!({ "type": "match" })).await;
    assert!(server.stop("TERM").success());

    // Commits reach the disk in order, and the last is the one with no user's id.
    let database = Database::open(&server.game.path("data"), 1 << 20).unwrap();
    let [_, (user, stream)] = &database.saved_logins("inn").unwrap()[..] else { panic!("not one login") };
    database.delete_logins("inn").unwrap();
    database.save_login("inn", *user, stream).unwrap();
    drop(database);
    server.restart();

    assert_eq!(ann.resume(&server.address).await.unwrap_err()["code"], "resume_expired");
    assert_eq!(ann.resume_fresh(&server.address).await.unwrap()["rooms"], json!([vault]));
    assert_eq!(life(&mut ann, &vault).await, "create crashed drop resume");
    assert_eq!(read(&server, "/api/rooms")["total"], 1);
}
