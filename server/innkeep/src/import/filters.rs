//! The word filter and the flood filter, which here share one way from warning to kick to ban.

use innkeep_core::config::{ModerationConfig, Ranged, WordAction};

use super::element::Element;
use super::words::WordList;

/// Where the word filter applies. Here that is everywhere.
const SCOPES: [&str; 4] = [
    "applyWordsFilterToUserName",
    "applyWordsFilterToRoomName",
    "applyWordsFilterToPrivateMessages",
    "isFilterBuddyMessages",
];

pub fn convert(zone: Element, words: Option<&WordList>, config: &mut ModerationConfig) {
    let filter = zone.child("wordsFilter").if_active();
    let is_whitelist = filter.child("filterMode").is("WHITELIST");
    if is_whitelist {
        filter.child("filterMode").remark("WHITELIST has no counterpart; `words` lists what is caught");
    }
    match words {
        Some(list) => config.words = list.words.clone(),
        None if is_whitelist => {}
        None => filter.remark("nothing is filtered yet; give its wordsFile with --words, or fill in `words`"),
    }
    filter.child("wordsFile").skip();
    scopes(zone, filter.is_present());
    word_offences(filter, config);
    floods(zone.child("floodFilter").if_active(), config);
}

fn scopes(zone: Element, is_filtering: bool) {
    let switches =
        SCOPES.map(|tag| zone.child(tag)).into_iter().filter(|switch| switch.flag() == Some(false));
    let owners = zone.child("rooms").items("room").into_iter().chain([zone.child("buddyList")]);
    let blocks = owners.map(|owner| owner.child("badWordsFilter")).filter(|block| !block.is_active());
    for exemption in switches.chain(blocks) {
        if is_filtering {
            exemption.remark("has no counterpart; the word filter applies everywhere in the zone");
        }
    }
}

fn word_offences(filter: Element, config: &mut ModerationConfig) {
    let steps = ["warningsBeforeKick", "kicksBeforeBan", "banDuration", "kicksBeforeBanMinutes"];
    let [warnings, kicks, ban, memory] = steps.map(|tag| filter.child(tag));
    if filter.child("useWarnings").flag() == Some(true) {
        config.word_action = WordAction::Warn;
        warnings.set(&mut config.warnings);
        kicks.set(&mut config.kicks);
        ban.set(&mut config.ban_minutes);
        memory.set(&mut config.forget_minutes);
    } else {
        for step in [warnings, kicks, ban, memory].into_iter().filter(|step| step.text().is_some()) {
            step.remark("is not carried over, since useWarnings is off");
        }
    }
}

fn floods(filter: Element, config: &mut ModerationConfig) {
    config.punish_request_floods = filter.is_present();
    filter.remark("a flood is what passes `messages_per_second`; set `chat_per_minute` to limit chat too");
    let (attempts, ban) = (filter.child("maxFloodingAttempts"), filter.child("banDurationMinutes"));
    if config.word_action == WordAction::Warn {
        for step in [attempts, ban].into_iter().filter(|step| step.text().is_some()) {
            step.remark("is not carried over: floods share the warnings, kicks and ban of the word filter");
        }
        return;
    }
    if let Some(last) = attempts.whole() {
        (config.warnings, config.kicks) = (attempts.fit(last.max(1) - 1), Ranged(0));
    }
    ban.set(&mut config.ban_minutes);
}
