//! Dropped logins, one case at a time.

use innkeep_core::id::UserId;
use innkeep_core::protocol::JoinTarget;
use innkeep_core::refusal::Code;
use innkeep_core::room::Report;
use innkeep_core::value::Value;

use super::rig::Zone;

const ZONE: &str = "max_users = 1\n[rooms.hall]\npersistent = true\n[rooms.study]\nresume_seconds = 600\n\
                    [rooms.porch]\nresume_seconds = 0";

fn with_ann_in(room: Option<&str>) -> (Zone, UserId) {
    let mut zone = Zone::new(ZONE, 1);
    let ann = zone.login("Ann").unwrap();
    zone.settle();
    room.into_iter().for_each(|room| zone.join(ann, JoinTarget::Room(room.into())));
    zone.settle();
    (zone, ann)
}

fn after(zone: &mut Zone, seconds: u64) {
    zone.settle();
    zone.pass(seconds);
    zone.settle();
}

#[test]
fn a_name_is_held_only_by_a_lost_link_with_a_seat() {
    let lose: fn(&mut Zone, UserId) = |zone, ann| zone.directory.drop_link(ann, false);
    let close: fn(&mut Zone, UserId) = |zone, ann| zone.directory.drop_link(ann, true);
    let restart: fn(&mut Zone, UserId) = |zone, _| {
        let handover = zone.stop();
        zone.start_again(Some(handover));
    };
    let crash: fn(&mut Zone, UserId) = |zone, _| {
        after(zone, 5);
        zone.start_again(None);
    };
    let cases = [
        (Some("hall"), lose, true),
        (Some("hall"), restart, true),
        (Some("hall"), close, false),
        (Some("hall"), crash, false),
        (Some("porch"), lose, false),
        (None, lose, false),
        (None, restart, false),
    ];
    for (case, (room, event, is_held)) in cases.into_iter().enumerate() {
        let (mut zone, ann) = with_ann_in(room);
        event(&mut zone, ann);
        assert!(zone.online.contains(&ann), "case {case}");
        // The zone is full, too, unless she gives way.
        let holder = zone.login("ANN").unwrap_or(ann);
        zone.settle();
        assert_eq!((holder == ann, Vec::from_iter(zone.online)), (is_held, vec![holder]), "case {case}");
    }
}

#[test]
fn a_login_outlasts_its_own_time_only_for_as_long_as_a_seat_does() {
    let (mut zone, ann) = with_ann_in(Some("study"));
    let key = zone.directory.login_of(ann).unwrap().key;
    zone.directory.drop_link(ann, false);
    after(&mut zone, 599);
    assert_eq!((zone.directory.find_login(&key), zone.directory.resume(ann, false)), (Some(ann), Ok(())));

    zone.directory.drop_link(ann, false);
    after(&mut zone, 599);
    let study = zone.directory.login_of(ann).unwrap().seats[0];
    zone.directory.report(study, Report::Move { user: ann, to: "hall".into(), data: Value::Null });
    after(&mut zone, 1);
    assert_eq!(zone.directory.find_login(&key), None);
    assert_eq!(zone.directory.resume(ann, false).unwrap_err().code, Code::RESUME_EXPIRED);
}

#[test]
fn a_dropped_user_who_is_moved_is_dropped_in_the_new_room() {
    let (mut zone, ann) = with_ann_in(Some("hall"));
    let hall = zone.directory.login_of(ann).unwrap().seats[0];
    zone.directory.drop_link(ann, false);
    zone.directory.report(hall, Report::Move { user: ann, to: "study".into(), data: Value::Null });
    zone.settle();
    let [study] = zone.directory.login_of(ann).unwrap().seats[..] else { panic!("not in one room") };
    assert!(study != hall && !zone.rooms[&study].room.is_connected(ann));
    zone.directory.resume(ann, false).unwrap();
    zone.settle();
    assert!(zone.rooms[&study].room.is_connected(ann));
}
