//! The zone's own settings, its buddy list, and what cannot come along: extensions and the database.

use innkeep_core::config::{Circle, Reload, ZoneConfig};
use innkeep_core::protocol::Op;
use innkeep_core::refusal::quoted;

use super::element::Element;
use super::words::WordList;
use super::{filters, roles, rooms};

pub fn convert(zone: Element, words: Option<&WordList>) -> ZoneConfig {
    let mut config = ZoneConfig::default();
    zone.child("maxUsers").set(&mut config.max_users);
    zone.child("userCountChangeUpdateInterval").set(&mut config.room_list_ms);
    logins(zone, &mut config);
    rooms::convert(zone, &mut config);
    roles::convert(zone.child("privilegeManager").if_active(), &mut config.roles);
    filters::convert(zone, words, &mut config.moderation);
    buddies(zone, &mut config);

    let reload = zone.child("extension").child("reloadMode");
    if name_extension(zone.child("extension")) && (reload.is("MANUAL") || reload.is("NONE")) {
        config.reload = Reload::Manual;
    }
    name_database(zone.child("databaseManager"));
    config
}

fn logins(zone: Element, config: &mut ZoneConfig) {
    let guests = zone.child("allowGuestUsers");
    if guests.flag() == Some(false) {
        config.guests = false;
        guests.remark("is `guests = false` now, so a player needs an account: a name alone is not enough");
    }
    let custom = zone.child("isCustomLogin");
    if custom.flag() == Some(true) {
        custom.remark("your login checks are not carried over; until `on_login` has them, anyone can get in");
    }
    let takeover = zone.child("isForceLogout");
    if takeover.flag() == Some(false) {
        takeover.remark("has no counterpart; an account's new login always replaces its old one");
    }
    zone.child("userReconnectionSeconds").set(&mut config.resume_seconds);
    let idle = zone.child("overrideMaxUserIdleTime");
    config.idle_seconds = idle.whole().filter(|&seconds| seconds > 0).map(|seconds| idle.fit(seconds));
}

fn buddies(zone: Element, config: &mut ZoneConfig) {
    if zone.child("allowInvitationsOnlyForBuddies").flag() == Some(true) {
        config.friends.invitations = Circle::Friends;
    }
    let list = zone.child("buddyList");
    if list.is_active() {
        list.child("maxItemsPerList").set(&mut config.friends.max_friends);
    } else if list.is_present() {
        list.dismiss("is switched off, so each role is denied `add_friend`");
        let roles = &mut config.roles;
        for rights in [&mut roles.player, &mut roles.moderator, &mut roles.admin] {
            roles::add(&mut rights.deny, Op::AddFriend);
        }
    }
}

/// Gives whether there is one.
pub fn name_extension(extension: Element) -> bool {
    extension.skip();
    let names: Vec<_> = ["name", "file"].iter().filter_map(|tag| extension.child(tag).text()).collect();
    if !names.is_empty() {
        let language = if extension.child("type").is("JAVASCRIPT") { "JavaScript" } else { "Java" };
        let names = names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
        extension.remark(format!(
            "the {language} extension {names} is not carried over; write it in Lua or Rhai, and set `extension`"
        ));
    }
    !names.is_empty()
}

/// None of its values is ever shown: a connection string can hold the password too.
fn name_database(database: Element) {
    database.skip();
    let is_given = |tag: &&str| database.child(tag).text().is_some();
    if database.is_active() || ["connectionString", "userName", "password"].iter().any(is_given) {
        database
            .remark("the database and its credentials are not carried over; scripts have `store` and `http`");
    }
}
