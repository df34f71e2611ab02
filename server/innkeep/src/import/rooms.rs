//! The rooms of the file, and a room type for each group that players may make rooms in.

use std::collections::HashSet;
use std::sync::Arc;

use innkeep_core::config::{Distance, Inviters, Name, RoomConfig, UserList, ZoneConfig};
use innkeep_core::refusal::quoted;

use super::element::Element;
use super::vars;
use super::zone::name_extension;

const DEFAULT_GROUP: &str = "default";

pub fn convert(zone: Element, config: &mut ZoneConfig) {
    let groups = zone.child("publicRoomGroups");
    let public: Vec<_> = groups.parts().iter().map(|group| groups.name_from(group, DEFAULT_GROUP)).collect();

    let mut taken = HashSet::new();
    for (place, room) in (1..).zip(zone.child("rooms").items("room")) {
        let converted = convert_room(room);
        if converted.group.as_ref().is_some_and(|group| !public.is_empty() && !public.contains(group)) {
            room.child("groupId")
                .remark("is not a public group, but here anyone can list a room that is not `hidden`");
        }
        config.rooms.insert(free_name(room, place, &mut taken), Arc::new(converted));
    }

    zone.child("maxRooms").set(&mut config.limits.max_rooms);
    if config.limits.max_rooms.as_usize() < config.rooms.len() {
        zone.child("maxRooms").remark("is raised to the number of rooms in the file");
        config.limits.max_rooms.0 = config.rooms.len() as u32;
    }
    zone.child("maxRoomsCreatedPerUser").set(&mut config.limits.owned_rooms_per_user);
    if config.limits.owned_rooms_per_user.0 > 0 && !public.is_empty() {
        groups.remark("each is also a room type now, of which players may `create_room`");
        for group in public {
            let room_type = RoomConfig { group: Some(group.clone()), ownable: true, ..RoomConfig::default() };
            config.room_types.insert(group, Arc::new(room_type));
        }
    }
}

/// `place` is the room's in the file, from 1.
fn free_name(room: Element, place: usize, taken: &mut HashSet<String>) -> Name {
    let given = room.child("name");
    let wanted = given.name("room");
    let mut name = wanted.clone();
    let mut number = place;
    while !taken.insert(name.folded()) {
        let suffix = format!(" {number}");
        let stem: String = wanted.chars().take(64 - suffix.len()).collect();
        name = Name::new(&format!("{stem}{suffix}")).expect("a name with a number is a name");
        number += 1;
    }
    if given.text().is_none() {
        room.remark(format!("has no name, so it is `{name}` now"));
    } else if name != wanted {
        given.remark(format!("an earlier room is called `{wanted}`, so this one is `{name}` now"));
    }
    name
}

fn convert_room(room: Element) -> RoomConfig {
    let mut config = RoomConfig::default();
    room.child("maxUsers").set(&mut config.max_users);
    room.child("maxSpectators").set(&mut config.max_spectators);
    let group = room.child("groupId");
    config.group = group.text().map(|_| group.name(DEFAULT_GROUP));
    access(room, &mut config);

    let removal = room.child("autoRemoveMode");
    if room.child("isDynamic").flag() == Some(true) && !removal.is("NEVER_REMOVE") {
        room.child("isDynamic")
            .remark("this room is always there now; only rooms of a type close, by `remove`");
    }
    vars::convert(room.child("roomVariables"), &mut config);
    area_of_interest(room.child("mmoSettings"), &mut config);
    name_extension(room.child("extension"));
    // Nothing in it has a counterpart, and each of its settings is to be named.
    room.child("permissions");
    config
}

fn access(room: Element, config: &mut RoomConfig) {
    let password = room.child("password");
    config.password = password.text();
    if config.password.as_ref().is_some_and(|text| *text != password.exact_text()) {
        password.remark("the spaces around it are left out");
    }
    let hidden = room.child("isHidden");
    config.hidden = hidden.flag().unwrap_or(false);
    if config.hidden && config.password.is_none() {
        hidden.remark(
            "a hidden room cannot be joined by its name alone; give it a password, or invite players",
        );
    }
    if room.child("allowOwnerInvitation").flag() == Some(true) {
        config.invitations = Inviters::Owner;
    }
}

/// The circle is drawn around the box, so that whoever was seen still is.
fn area_of_interest(mmo: Element, config: &mut RoomConfig) {
    if !mmo.child("isActive").flag().unwrap_or_else(|| mmo.is_active()) {
        return mmo.dismiss("is switched off, so its settings are not carried over");
    }
    let area = mmo.child("defaultAOI");
    let Some(text) = area.text() else { return };
    let half_widths: Option<Vec<f64>> = area.parts().iter().map(|part| part.parse().ok()).collect();
    let corner =
        half_widths.filter(|it| matches!(it.len(), 2 | 3)).map(|it| it.into_iter().fold(0.0, f64::hypot));
    match corner.map(|corner| (corner * 100.0).ceil() / 100.0) {
        Some(radius) if (Distance::MIN..=Distance::MAX).contains(&radius) => {
            (config.view_radius, config.user_list) = (Some(Distance(radius)), UserList::Visible);
            area.remark("is a `view_radius` to the box's corner now; players see each other once a script gives them entities");
        }
        Some(0.0) => area.remark("is empty, so the room has no `view_radius`"),
        _ => area.fault(format!("expected x,y,z such as 100,80.5,0, not {}", quoted(&text))),
    }
}
