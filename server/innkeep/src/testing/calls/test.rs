//! `test`: the server as a whole, with its zone, its clock and its mishaps.

use std::time::Duration;

use innkeep_core::api::Type;
use innkeep_core::config::Name;
use innkeep_core::directory::Plan;
use innkeep_core::fault::{did_you_mean, text_of};
use innkeep_core::refusal::quoted;
use innkeep_core::value::Value;
use innkeep_script::Source;
use innkeep_script::testing::{Given, Kind, Owner, Param, Thing};

use super::{DONE, Entry, MAYBE_TEXT, NOTHING, NUMBER, TEXT, function, param, text};
use crate::folder;
use crate::testing::allowance::processor_time;
use crate::testing::trial::{Raised, Trial};

pub(super) const TEST: Owner = Owner::Module("test");
const EDIT: &[Param] = &[param("old", MAYBE_TEXT), param("replacement", MAYBE_TEXT)];
const MAX_SECONDS: f64 = 10.0 * 366.0 * 86_400.0;

pub(super) const CALLS: &[Entry] = &[
    function(
        (TEST, "room"),
        &[param("name", TEXT)],
        Kind::Room,
        "The room of this name or id. \"zone\" is the zone's own script, here and wherever a room is asked for.",
        |trial, _, args| Ok(Given::Thing(Thing::Room(super::room::find(trial.game()?, text(&args[0]))?))),
    ),
    function(
        (TEST, "advance"),
        &[param("seconds", NUMBER)],
        NOTHING,
        "Lets time pass, with every tick and timer in it. No other call takes any, unless its reply is deferred to a slow `answer_http`.",
        |trial, _, args| {
            let seconds = args[0].as_f64().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
            let seconds = seconds.ok_or("`seconds` must be from 0 to ten years' worth")?;
            let (began, game) = (processor_time(), trial.game()?);
            game.run_until(game.clock + Duration::from_secs_f64(seconds));
            trial.own_time.extend(processor_time() - began);
            DONE
        },
    ),
    function(
        (TEST, "reload"),
        EDIT,
        NOTHING,
        "Reloads the extension, as saving it does. If given, the one place in its files that has the text \
         `old` gets `replacement` first, in memory and for this test alone.",
        |trial, _, args| {
            let plan = edited_plan(trial, args)?;
            let game = trial.game()?;
            game.directory.configure(plan);
            game.settle();
            DONE
        },
    ),
    function(
        (TEST, "restart"),
        EDIT,
        NOTHING,
        "Stops the server cleanly and starts it again, perhaps with an edit as for `reload`. Every player is \
         dropped, and can `resume`.",
        |trial, _, args| {
            let is_edited = args.iter().any(|arg| !arg.is_null());
            let plan =
                if is_edited { edited_plan(trial, args)? } else { trial.game()?.directory.plan().clone() };
            let game = trial.game()?;
            game.restart(plan);
            game.settle();
            DONE
        },
    ),
    function(
        (TEST, "crash"),
        &[],
        NOTHING,
        "Kills the server and starts it again. Only the store and persistent rooms, as last saved, are left. Every \
         player is dropped, and can `resume` if such a room or the zone's script has them.",
        |trial, _, _| {
            let game = trial.game()?;
            game.crash();
            game.settle();
            DONE
        },
    ),
    function(
        (TEST, "zone"),
        &[param("name", TEXT)],
        NOTHING,
        "Chooses the zone to run in. It must come before any call that needs the game.",
        |trial, _, args| {
            if trial.game.is_some() {
                return Err("the game has begun; choose the zone first".into());
            }
            let (name, zones) = (text(&args[0]), &trial.setting.scan.zones);
            let hint = || did_you_mean(name, zones.keys().map(Name::as_str));
            let found = zones
                .get_key_value(name)
                .ok_or_else(|| format!("there is no zone {}{}", quoted(name), hint()))?;
            trial.zone = Ok((found.0.clone(), found.1.clone()));
            DONE
        },
    ),
    function(
        (TEST, "logs"),
        &[],
        Kind::Plain(Type::List(&Type::Text)),
        "The last 1,000 lines that were logged, oldest first.",
        |trial, _, _| {
            Ok(Value::from_iter(trial.journal().lines.iter().map(|line| line.message.as_str())).into())
        },
    ),
];

/// The plan with new versions of what the test is about: its extension, or else all that its zone uses.
fn edited_plan(trial: &mut Trial, args: &[Value]) -> Result<Plan, Raised> {
    let (mut plan, scan) = (trial.game()?.directory.plan().clone(), trial.setting.scan);
    let is_tested =
        |name: &Name| trial.setting.extension.map_or_else(|| plan.config.uses(name), |own| own == name);
    let on_disk =
        scan.found.values().flatten().map(|found| &*found.source).filter(|source| is_tested(&source.name));
    let mut sources: Vec<Source> =
        on_disk.map(|source| trial.sources.get(&source.name).unwrap_or(source).clone()).collect();
    match (args[0].as_str(), args[1].as_str()) {
        (Some(old), Some(new)) => edit(&mut sources, old, new)?,
        (None, None) => {}
        _ => return Err("give both `old` and `replacement`, or neither".into()),
    }

    trial.reloads += 1;
    for source in &sources {
        let loaded = folder::load(source, scan.limits);
        let mut extension =
            loaded.map_err(|faults| Raised::Error(format!("it does not load\n  {}", faults[0])))?;
        // A room takes up only a version that it does not run.
        extension.version.0[..4].copy_from_slice(&trial.reloads.to_be_bytes());
        plan.extensions.insert(source.name.clone(), extension.into());
    }
    trial.sources.extend(sources.into_iter().map(|source| (source.name.clone(), source)));
    Ok(plan)
}

fn edit(sources: &mut [Source], old: &str, new: &str) -> Result<(), String> {
    let mut places = 0;
    for (path, bytes) in sources.iter_mut().flat_map(|source| &mut source.files) {
        if let Some(text) = text_of(path, bytes).ok().filter(|text| text.contains(old)) {
            places += text.matches(old).count();
            *bytes = text.replacen(old, new, 1).into_bytes();
        }
    }
    match places {
        1 => Ok(()),
        _ => Err(format!("the extension must have {} in one place, and has it in {places}", quoted(old))),
    }
}
