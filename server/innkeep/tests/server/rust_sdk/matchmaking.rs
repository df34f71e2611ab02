//! The Rust client's searches, invitations, parties and queues.

use innkeep_client::{
    Accepted, Expression, Field, Invite, NewRoom, Outcome, Paging, QueueState, QueueTicket, QuickJoin,
};

use super::*;

const ZONE: &str = r#"
[accounts]
client_profile = true
[room_types.table]
group = "cards"
ownable = true
max_spectators = 1
public_vars = ["stakes"]
[room_types.match]
max_users = 4
client_join = false
[queues.match]
min_users = 4
teams = 2
match_on = ["region"]
client_skill = true
[queues.brief]
room_type = "match"
timeout_seconds = 1
"#;

fn start() -> Server {
    Server::start_with(&[("zones/inn.toml", ZONE)], &["--timeout-seconds", "600"])
}

async fn recruit(leader: &Client, member: &Client) -> innkeep_client::Party {
    let id = leader.invite(&member.user().id, Invite::to_party()).await.unwrap();
    let Accepted::Party(party) = member.accept_invitation(&id).await.unwrap() else {
        panic!("that is a room")
    };
    party
}

#[tokio::test]
async fn expressions_find_rooms_and_users() {
    let server = start();
    let [(ann, _), (bob, _)] = guests(&server, ["Ann", "Bob"]).await;
    let list = ann.watch_rooms(None).await.unwrap();
    for (title, stakes) in [("Low", 1), ("Middle", 5), ("High", 9)] {
        ann.create_room(NewRoom::of_type("table").title(title).vars(json!({ "stakes": stakes })))
            .await
            .unwrap();
    }
    soon(list.wait_for(|rooms| rooms.iter().filter(|room| !room.vars["stakes"].is_null()).count() == 3))
        .await
        .unwrap();
    let (stakes, title) = (Field("vars.stakes"), Field("title"));
    for (wanted, found) in [
        (stakes.equals(5), "Middle"),
        (stakes.differs_from(5), "Low High"),
        (stakes.below(5).or(stakes.above(5.5)), "Low High"),
        (stakes.at_least(5).and(stakes.at_most(5)), "Middle"),
        (stakes.one_of([1, 9]).and(!title.contains("IG")), "Low"),
        (Expression::any([title.starts_with("h"), title.ends_with("W")]), "Low High"),
        ((0..20).fold(stakes.exists(), |chain, _| chain.and(title.exists())), "Low Middle High"),
        (Expression::from_serde(json!(["vars.stakes", ">", 5])), "High"),
    ] {
        let rooms = bob.find_rooms(wanted.clone(), RoomFilter::default()).await.unwrap();
        assert_eq!(
            Vec::from_iter(rooms.iter().filter_map(|room| room.title.as_deref())).join(" "),
            found,
            "{wanted:?}"
        );
    }
    let unsendable = title.exists().and(!stakes.equals(f64::NAN));
    assert_eq!(bob.find_rooms(unsendable, RoomFilter::default()).await.unwrap_err().code(), "bad_request");

    let high =
        bob.quick_join(QuickJoin::new().group("cards").matching(stakes.above(5)).spectate()).await.unwrap();
    assert_eq!((high.view().room.title(), high.is_spectating()), (Some("High"), true));
    let none = QuickJoin::new().room_type("table").matching(stakes.above(100));
    assert_eq!(bob.quick_join(none.clone()).await.unwrap_err().code(), "not_found");
    assert_eq!(bob.quick_join(none.or_create()).await.unwrap().view().users.len(), 1);

    ann.set_profile(json!({ "level": 7 })).await.unwrap();
    let found = bob.find_users(Some(Field("profile.level").above(3)), Paging::default()).await.unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(|user| (&*user.name, user.rooms.len()))), [("Ann", 3)]);
    let rest = bob.find_users(None, Paging { after: Some(&found[0].id), limit: Some(1) }).await.unwrap();
    assert_eq!(rest[0].name, "Bob");
}

#[tokio::test]
async fn an_invitation_is_declined_cancelled_or_accepted() {
    let server = start();
    let [(ann, mut ann_events), (bob, mut bob_events)] = guests(&server, ["Ann", "Bob"]).await;
    let room = ann.create_room(NewRoom::of_type("table").hidden(true)).await.unwrap();
    for outcome in [Outcome::Declined, Outcome::Cancelled, Outcome::Accepted] {
        let id = ann.invite(&bob.user().id, Invite::to_room(&room).seconds(600).data("Come")).await.unwrap();
        let invitation = next!(bob_events, Event::Invitation(invitation) => invitation);
        assert_eq!(
            (&invitation.id, invitation.from, invitation.data),
            (&id, Some(ann.user()), "Come".into())
        );
        assert!(invitation.seconds > 60.0 && invitation.room.is_some_and(|entry| entry.id == room.id()));
        assert_eq!(bob.match_status().await.unwrap().invitations[0].id, id);
        match outcome {
            Outcome::Declined => bob.decline_invitation(&id).await.unwrap(),
            Outcome::Cancelled => ann.cancel_invitation(&id).await.unwrap(),
            _ => {
                let Accepted::Room(seat) = bob.accept_invitation(&id).await.unwrap() else {
                    panic!("that is a party")
                };
                seat.chat("Thanks").await.unwrap();
            }
        }
        let end = next!(ann_events, Event::InvitationEnded(end) => end);
        assert_eq!((end.id, end.to, end.outcome), (id, bob.user().id, outcome));
    }
}

#[tokio::test]
async fn a_party_gains_and_loses_members() {
    let server = start();
    let [(ann, _), (bob, mut bob_events), (cy, mut cy_events)] = guests(&server, ["Ann", "Bob", "Cy"]).await;
    recruit(&ann, &bob).await;
    let party = recruit(&ann, &cy).await;
    assert_eq!(
        (&party.leader, &party.members[..]),
        (&ann.user().id, &[ann.user(), bob.user(), cy.user()][..])
    );
    next!(bob_events, Event::Party(Some(told)) if told == party);

    ann.remove_from_party(&cy.user().id).await.unwrap();
    next!(cy_events, Event::Party(None));
    assert_eq!(bob.match_status().await.unwrap().party.unwrap().members.len(), 2);
    ann.leave_party().await.unwrap();
    next!(bob_events, Event::Party(None));
}

#[tokio::test]
async fn a_ticket_leaves_times_out_or_is_matched_with_its_party_in_one_team() {
    let server = start();
    let [(ann, _), (bob, mut events), (cy, _), (di, _)] = guests(&server, ["Ann", "Bob", "Cy", "Di"]).await;
    let ticket = QueueTicket::new("match").properties(json!({ "region": "eu" })).skill(1200.0);
    bob.queue_with(ticket.clone()).await.unwrap();
    assert_eq!(bob.match_status().await.unwrap().queue.unwrap().queue, "match");
    bob.unqueue().await.unwrap();
    bob.queue("brief").await.unwrap();
    for state in [QueueState::Waiting, QueueState::Left, QueueState::Waiting, QueueState::Timeout] {
        assert_eq!(next!(events, Event::Queue(change) => change.state), state);
    }

    let party = recruit(&ann, &bob).await;
    for client in [&ann, &cy, &di] {
        client.queue_with(ticket.clone()).await.unwrap();
    }
    let matched = next!(events, Event::Queue(change) if change.state != QueueState::Waiting => change.state);
    let QueueState::Matched { room, roster } = matched else { panic!("{matched:?}") };
    let ours: Vec<_> = roster.iter().filter(|player| player.party.as_ref() == Some(&party.id)).collect();
    assert_eq!((roster.len(), ours.len(), ours[0].team.unwrap()), (4, 2, ours[1].team.unwrap()));
    assert_eq!(next!(events, Event::Joined { room } => room), room);
    soon(bob.room(&room).unwrap().wait_for(|view| view.users.len() == 4)).await.unwrap();
}
