//! Privilege profiles, as roles.

use innkeep_core::config::{Rights, RolesConfig};
use innkeep_core::protocol::Op;
use innkeep_core::refusal::quoted;

use super::element::Element;

/// Each of our requests, and those of SmartFoxServer that it does the work of.
const REQUESTS: [(Op, &[&str]); 22] = [
    (Op::Join, &["JoinRoom"]),
    (Op::Call, &["CallExtension"]),
    (Op::Chat, &["PublicMessage", "PrivateMessage", "BuddyMessage"]),
    (Op::Relay, &["ObjectMessage"]),
    (Op::Set, &["SetRoomVariables", "SetUserVariables"]),
    (Op::Rooms, &["GetRoomList", "FindRooms"]),
    (Op::WatchRooms, &["SubscribeRoomGroup"]),
    (Op::UnwatchRooms, &["UnsubscribeRoomGroup"]),
    (Op::CreateRoom, &["CreateRoom", "CreateSFSGame"]),
    (Op::EditRoom, &["ChangeRoomName", "ChangeRoomPassword", "ChangeRoomCapacity"]),
    (Op::SwitchSeat, &["SpectatorToPlayer", "PlayerToSpectator"]),
    (Op::FindUsers, &["FindUsers"]),
    (Op::QuickJoin, &["QuickJoinGame", "QuickJoinOrCreateRoom"]),
    (Op::Invite, &["InviteUser", "JoinRoomInvite"]),
    (Op::AnswerInvitation, &["InvitationReply"]),
    (Op::Friends, &["InitBuddyList"]),
    (Op::AddFriend, &["AddBuddy"]),
    (Op::RemoveFriend, &["RemoveBuddy"]),
    (Op::Block, &["BlockBuddy"]),
    (Op::SetPresence, &["GoOnline", "SetBuddyVariables"]),
    (Op::Kick, &["KickUser"]),
    (Op::Ban, &["BanUser"]),
];
/// It carries every kind of message.
const ANY_MESSAGE: &str = "GenericMessage";

pub fn convert(manager: Element, roles: &mut RolesConfig) {
    for profile in manager.child("profiles").items("profile") {
        let (rights, is_staff) = match profile.attribute("id").unwrap_or_default() {
            "0" => (&mut roles.guest, false),
            "1" => (&mut roles.player, false),
            "2" => (&mut roles.moderator, true),
            "3" => (&mut roles.admin, true),
            _ => {
                let name = quoted(&profile.child("name").text().unwrap_or_default());
                profile.dismiss(format!("{name} has no counterpart; only the ids 0 to 3 are roles"));
                continue;
            }
        };
        profile.child("name").skip();
        denied_requests(profile.child("deniedRequests"), &mut rights.deny);
        permissions(profile.child("permissionFlags"), is_staff, rights);
    }
}

pub fn add(ops: &mut Vec<Op>, op: Op) {
    if !ops.contains(&op) {
        ops.push(op);
    }
}

/// Where one request of ours stands for several, to deny any of them denies it: no right is gained by the import.
fn denied_requests(list: Element, deny: &mut Vec<Op>) {
    let items = list.items("string");
    let is_denied = |request: &str| items.iter().any(|item| item.is(request));
    for (op, requests) in REQUESTS {
        let (denied, open): (Vec<&str>, Vec<&str>) = requests.iter().partition(|request| is_denied(request));
        if is_denied(ANY_MESSAGE) && matches!(op, Op::Chat | Op::Relay) {
            add(deny, op);
        } else if !denied.is_empty() {
            add(deny, op);
            if !open.is_empty() {
                let (denied, open) = (denied.join(" and "), open.join(" and "));
                list.remark(format!("to deny {denied} also denies {open} now, since they are one request"));
            }
        }
    }
    let known = REQUESTS.iter().flat_map(|(_, requests)| *requests).chain([&ANY_MESSAGE]);
    name_others(&items, &Vec::from_iter(known.copied()));
}

fn permissions(list: Element, is_staff: bool, rights: &mut Rights) {
    if !list.is_present() {
        return;
    }
    let items = list.items("string");
    let has = |flag| items.iter().any(|item| item.is(flag));
    if !has("ExtensionCalls") {
        add(&mut rights.deny, Op::Call);
    }
    if has("SuperUser") != is_staff {
        let ops = if is_staff { &mut rights.deny } else { &mut rights.allow };
        add(ops, Op::Kick);
        add(ops, Op::Ban);
    }
    name_others(&items, &["ExtensionCalls", "SuperUser"]);
}

fn name_others(items: &[Element], known: &[&str]) {
    for item in items.iter().filter(|item| !known.iter().any(|word| item.is(word))) {
        item.text().inspect(|text| item.remark(format!("{} has no counterpart", quoted(text))));
    }
}
