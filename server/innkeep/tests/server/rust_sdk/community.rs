//! The Rust client's friends, leaderboards and moderation.

use innkeep_client::{Paging, Penalty, Ranks, Role, SanctionKind, Subject, Tie};

use super::*;

const ZONE: &str = r#"
extension = "inn"
[rooms.lobby]
[leaderboards.points]
client_submit = true
reset = "weekly"
[leaderboards.laps]
client_submit = true
order = "low"
[moderation]
words = ["darn"]
word_action = "warn"
"#;

const INN: &str = r#"
function on_login(zone, user) if user.name == "Boss" then user.role = "admin" end end
"#;

fn start() -> Server {
    let files = [("zones/inn.toml", ZONE), ("extensions/inn.lua", INN)];
    Server::start_with(&files, &["--timeout-seconds", "600"])
}

fn account(server: &Server, name: &str) -> Builder {
    guest(&url(server), name).device(format!("the-device-key-of-{name}"))
}

async fn log_in(server: &Server, name: &str) -> (Client, Events) {
    account(server, name).connect().await.unwrap()
}

#[tokio::test]
async fn friends_see_each_others_presence_and_get_what_was_said_meanwhile() {
    let server = start();
    let ((ann, mut ann_events), (bob, mut bob_events)) =
        (log_in(&server, "Ann").await, log_in(&server, "Bob").await);
    let bob_id = bob.user().id;
    assert_eq!(ann.add_friend_named("bob").await.unwrap().state, Tie::Outgoing);
    let request = next!(bob_events, Event::Friend(request) => request);
    assert_eq!((&*request.user.name, request.state), ("Ann", Tie::Incoming));
    assert_eq!(bob.friends().await.unwrap().incoming[0].id, ann.user().id);
    assert_eq!(bob.add_friend(&request.user.id).await.unwrap().state, Tie::Friend);
    assert!(next!(ann_events, Event::Friend(tie) if tie.state == Tie::Friend => tie.user.online));

    bob.set_status("Away").await.unwrap();
    next!(ann_events, Event::Presence(friend) if friend.status.as_deref() == Some("Away"));
    bob.set_invisible(true).await.unwrap();
    next!(ann_events, Event::Presence(friend) if !friend.online);
    bob.close().await;
    ann.chat(&bob_id, "See you").await.unwrap();
    let (bob, mut bob_events) = log_in(&server, "Bob").await;
    let kept = next!(bob_events, Event::Chat(chat) => chat);
    assert_eq!((&*kept.text, kept.at.is_some()), ("See you", true));

    ann.remove_friend(&bob_id).await.unwrap();
    next!(bob_events, Event::Friend(tie) if tie.state == Tie::None);
    ann.block(&bob_id).await.unwrap();
    let lists = ann.friends().await.unwrap();
    assert_eq!((lists.friends.len(), &lists.blocked[0].id), (0, &bob_id));
    assert_eq!(bob.chat(&ann.user().id, "Hello?").await.unwrap_err().code(), "blocked");
    ann.unblock(&bob_id).await.unwrap();
    bob.chat(&ann.user().id, "Hello!").await.unwrap();
}

#[tokio::test]
async fn a_board_is_read_from_the_top_around_oneself_and_among_friends() {
    let server = start();
    let mut players = Vec::new();
    for (rank, name) in (1..).zip(["Ann", "Bob", "Cy", "Di", "Ed"]) {
        let (player, _) = log_in(&server, name).await;
        assert_eq!(player.submit_score("laps", rank as f64 + 0.5).await.unwrap().rank, rank);
        players.push(player);
    }
    let (ann, di) = (&players[0], &players[3]);
    ann.add_friend_named("Di").await.unwrap();
    di.add_friend_named("Ann").await.unwrap();
    for (ranks, expected) in [
        (Ranks::top("laps").offset(1).limit(2), vec![2, 3]),
        (Ranks::around_me("laps").limit(3), vec![3, 4, 5]),
        (Ranks::among_friends("laps"), vec![1, 4]),
    ] {
        let board = di.leaderboard(ranks).await.unwrap();
        assert_eq!(Vec::from_iter(board.entries.iter().map(|entry| entry.rank)), expected);
        assert_eq!((board.total, board.own.unwrap().score), (5, 4.5));
    }
    assert!(di.leaderboard(Ranks::top("points")).await.unwrap().resets_at.is_some());
    assert_eq!(di.leaderboard(Ranks::top("points").periods_ago(1)).await.unwrap().entries, []);
}

#[tokio::test]
async fn a_player_is_warned_reported_and_muted() {
    let server = start();
    let ((boss, _), (ann, _)) = (log_in(&server, "Boss").await, log_in(&server, "Ann").await);
    let (bob, mut events) = log_in(&server, "Bob").await;
    let (id, lobby) = (bob.user().id, bob.join("lobby").await.unwrap());
    lobby.chat("Darn").await.unwrap();
    assert_eq!(next!(events, Event::Warning(warning) => warning.warnings_left), 1);

    ann.report(&id, "Rude").await.unwrap();
    assert_eq!(ann.reports(Paging::default()).await.unwrap_err().code(), "denied");
    let reported = &boss.reports(Paging::default()).await.unwrap().items[0];
    assert_eq!((&reported.user, reported.reporters, &reported.reports[0].from), (&id, 1, &ann.user()));
    boss.dismiss_reports(&id).await.unwrap();
    assert_eq!(boss.reports(Paging::default()).await.unwrap().items, []);

    let mute = boss.mute(Penalty::on_user(&id).reason("Cool off").seconds(600)).await.unwrap().remove(0);
    assert_eq!(
        (mute.kind, mute.reason.as_deref(), mute.expires),
        (SanctionKind::Mute, Some("Cool off"), Some(mute.at + 600))
    );
    assert_eq!(
        next!(events, Event::Standing(standing) if standing.muted => standing.mute_expires),
        mute.expires
    );
    assert_eq!(lobby.chat("But").await.unwrap_err().code(), "muted");
    let (bob, mut events) = log_in(&server, "Bob").await;
    assert_eq!((bob.standing().muted, bob.standing().mute_expires), (true, mute.expires));
    let lobby = bob.join("lobby").await.unwrap();
    boss.unmute(Subject::User(&id)).await.unwrap();
    next!(events, Event::Standing(standing) if !standing.muted);
    lobby.chat("Sorry").await.unwrap();
}

#[tokio::test]
async fn a_new_moderator_kicks_bans_and_pardons() {
    let server = start();
    let ((boss, _), (ann, mut ann_events)) = (log_in(&server, "Boss").await, log_in(&server, "Ann").await);
    boss.set_role(&ann.user().id, Role::Moderator).await.unwrap();
    next!(ann_events, Event::Standing(standing) if standing.role == Role::Moderator);
    assert_eq!(ann.role(), Role::Moderator);

    let (bob, mut events) = log_in(&server, "Bob").await;
    let id = bob.user().id;
    ann.kick(&id, Some("Out")).await.unwrap();
    assert_eq!(next!(events, Event::Closed(Some(cause)) => cause).code(), "kicked");
    assert_eq!(ann.login_history_of(&id).await.unwrap()[0].address.as_deref(), Some("127.0.0.1"));

    assert_eq!(ann.ban(Penalty::on_user(&id)).await.unwrap()[0].expires, None);
    assert_eq!(account(&server, "Bob").connect().await.unwrap_err().code(), "banned");
    let by_address = ann.ban(Penalty::on_address("2001:db8::7".parse().unwrap())).await.unwrap().remove(0);
    let first = ann.sanctions(Paging { after: None, limit: Some(1) }).await.unwrap();
    let rest = ann.sanctions(Paging { after: first.next.as_deref(), limit: None }).await.unwrap();
    assert_eq!((first.items.len(), rest.items.len(), rest.next), (1, 1, None));

    ann.unban(Subject::Address(by_address.address.as_deref().unwrap())).await.unwrap();
    ann.unban(Subject::User(&id)).await.unwrap();
    assert_eq!(ann.sanctions(Paging::default()).await.unwrap().items, []);
    assert_eq!(log_in(&server, "Bob").await.0.user().id, id);
}
