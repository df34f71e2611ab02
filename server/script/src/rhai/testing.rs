//! Runs a test file that is written in Rhai.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Arc;

use innkeep_core::api::Stop;
use innkeep_core::fault::Fault;
use innkeep_core::value::{self, Export, Unsendable, Value};
use rhai::{AST, Dynamic, Engine, EvalAltResult, FnPtr, ImmutableString, Module, NativeCallContext, Scope};

use super::convert::{export, import, noun};
use super::native::{ANY, register};
use super::running::{self, Outcome, Running};
use super::sites::Sites;
use super::{Program, engine, faults};
use crate::testing::{self, Call, Failure, Given, Kind, MEMORY_BYTES, Owner, PREFIX, Roomless, Test, Thing};

const THING: TypeId = TypeId::of::<Thing>();
const TEXT: TypeId = TypeId::of::<ImmutableString>();

pub(crate) struct Files {
    folder: String,
    /// By path from the game folder.
    trees: BTreeMap<String, AST>,
}

impl Files {
    pub fn new(folder: &str) -> Self {
        Self { folder: folder.to_owned(), trees: BTreeMap::new() }
    }

    pub fn add(&mut self, path: &str, text: &str) -> Result<(), Fault> {
        let file = format!("{}{path}", self.folder);
        let mut tree =
            engine::parser().compile(text).map_err(|error| faults::of_syntax(&file, text, &error))?;
        tree.set_source(file.as_str());
        self.trees.insert(file, tree);
        Ok(())
    }

    pub fn run(&self, path: &str, test: Option<&str>) -> Result<Vec<Test>, Failure> {
        // Sites and properties are for a script's handles, of which a test has none.
        let program = Arc::new(Program {
            folder: self.folder.clone(),
            main: format!("{}{path}", self.folder),
            files: self.trees.clone(),
            sites: Sites::find(&BTreeMap::new()),
            properties: Arc::default(),
        });
        let tree = &program.files[&program.main];
        let tests = tree.iter_fn_def().filter(|function| function.name.starts_with(PREFIX));
        let tests: Vec<Test> = tests
            .map(|function| (function.name.to_string(), function.body.start_position().line().unwrap_or(1)))
            .collect();

        let (mut engine, running) =
            (engine::for_vm(&program), Running::new(Arc::clone(&program), MEMORY_BYTES));
        install(&mut engine);
        running.account.borrow_mut().open();
        let outcome = running.enter(&mut Roomless, || {
            let main = Module::eval_ast_as_new(Scope::new(), tree, &engine)?;
            engine.register_global_module(Arc::new(main));
            test.map_or(Ok(()), |test| engine.eval_fn_call::<Dynamic>(test, None, ()).map(drop))
        });
        let Err(error) = outcome else { return Ok(tests) };
        let test_line = match &*error {
            EvalAltResult::ErrorInFunctionCall(_, _, inner, _) => inner.position().line(),
            _ => None,
        };
        let begins = tests.iter().find(|(name, _)| Some(name.as_str()) == test).map_or(1, |test| test.1);
        Err(Failure {
            fault: faults::of_error(&program, *error, Fault::new(&program.main, begins, "")),
            test_line,
        })
    }
}

fn install(engine: &mut Engine) {
    let calls: Arc<[&Call]> = testing::with(|bench| bench.calls()).into();
    let (mut global, mut modules) = (Module::new(), BTreeMap::<_, Module>::new());
    for &call in &*calls {
        // Too few arguments, or one too many, still reach the call, to be refused in its own words.
        for count in call.params.into_iter().flat_map(|params| 0..=params.len() + 1) {
            let mut params = vec![ANY; count];
            if let Owner::Module(name) = call.owner {
                register(modules.entry(name).or_default(), call.name, &params, move |at, args| {
                    invoke(at, call, None, args)
                });
                continue;
            }
            params.insert(0, THING);
            let calls = Arc::clone(&calls);
            register(&mut global, call.name, &params, move |at, args| {
                let this = receiver(args);
                invoke(at, this.member(&calls, call.name)?, Some(this), &args[1..])
            });
        }
    }

    // Rhai takes a property that has no getter to the indexer.
    let property = move |at: &NativeCallContext, args: &[&mut Dynamic]| -> Outcome {
        let this = receiver(args);
        match this.member(&calls, &args[1].to_string())? {
            call @ Call { params: None, .. } => invoke(at, call, Some(this), &[]),
            call => Err(format!("`{0}` is a method: call it as `{0}(…)`", call.name).into()),
        }
    };
    let getter = property.clone();
    register(&mut global, "index$get$", &[THING, TEXT], move |at, args| getter(at, args));
    // After `room.state.cards.len()`, Rhai hands back what it read, in case that was changed.
    register(&mut global, "index$set$", &[THING, TEXT, ANY], move |at, args| {
        let read = |value: &Dynamic| export(value, &mut Export::strict(), &Value::Null).ok();
        let is_unchanged = read(&property(at, args)?) == read(args[2]);
        if is_unchanged { Ok(Dynamic::UNIT) } else { Err(receiver(args).refuse_assignment().into()) }
    });
    for (operator, if_same) in [("==", true), ("!=", false)] {
        register(&mut global, operator, &[THING, ANY], move |_, args| {
            Ok(((thing_of(args[0]) == thing_of(args[1])) == if_same).into())
        });
    }
    for name in ["to_string", "to_debug", "print", "debug"] {
        register(&mut global, name, &[THING], |_, args| Ok(receiver(args).to_string().into()));
    }

    engine.register_type_with_name::<Thing>("a player or a room").register_global_module(Arc::new(global));
    for (name, module) in modules {
        engine.register_static_module(name, Arc::new(module));
    }
}

fn thing_of(value: &Dynamic) -> Option<Thing> {
    value.read_lock::<Thing>().map(|thing| *thing)
}

fn receiver(args: &[&mut Dynamic]) -> Thing {
    thing_of(args[0]).expect("the function is registered for this type")
}

fn invoke(at: &NativeCallContext, call: &Call, this: Option<Thing>, args: &[&mut Dynamic]) -> Outcome {
    // Rhai gives no position to the error of a call such as `expect::equal()`.
    let place = |mut error: Box<EvalAltResult>| {
        error.set_position(at.call_position());
        error
    };
    let (mut values, mut action_error) = (vec![Value::Null; args.len()], None);
    for ((param, arg), value) in call.params.unwrap_or_default().iter().zip(args).zip(&mut values) {
        let exported = match param.of {
            Kind::Action if let Some(action) = arg.flatten_clone().try_cast::<FnPtr>() => {
                action_error = action.call_within_context::<Dynamic>(at, ()).err();
                Ok(action_error.as_ref().map(|error| error.unwrap_inner().to_string()).as_deref().into())
            }
            Kind::Action => Err(Unsendable::new(format!("must be a function, not {}", noun(arg)))),
            Kind::Condition => Ok(Value::Bool(arg.as_bool().unwrap_or(!arg.is_unit()))),
            _ => plain(arg, &mut Export::strict(), matches!(param.of, Kind::Patch)),
        };
        *value = exported
            .map_err(|fault| place(format!("{}: {}", call.name, fault.describe(param.name)).into()))?;
    }
    match (testing::with(|bench| bench.call(call, this, values)), action_error) {
        (Ok(Given::Value(value)), _) => Ok(import(&value)),
        (Ok(Given::Thing(thing)), _) => Ok(Dynamic::from(thing)),
        (Err(Stop::Ended), Some(error)) => Err(place(error)),
        (Err(stop), _) => running::with(|running| running.ask(at, |_| Err(stop))).map_err(place),
    }
}

/// As a script's value, but a player or a room is its id, and `()` stays in the maps of a patch.
fn plain(value: &Dynamic, rules: &mut Export, is_patch: bool) -> Result<Value, Unsendable> {
    if let Ok(items) = value.as_array_ref() {
        return rules.container(|rules| {
            let mut list = Vec::new();
            for item in items.iter() {
                rules.item(&mut list, 0, &Value::Null, |rules, _| plain(item, rules, false))?;
            }
            Ok(Value::List(list))
        });
    }
    let Ok(entries) = value.as_map_ref() else {
        return thing_of(value).map_or_else(|| export(value, rules, &Value::Null), |thing| Ok(thing.id()));
    };
    rules.container(|rules| {
        let mut map = value::Map::new();
        for (key, entry) in entries.iter() {
            rules.entry(&mut map, key, &Value::Null, |rules, _| plain(entry, rules, is_patch))?;
            if is_patch {
                map.entry(key.as_str().into()).or_default();
            }
        }
        Ok(Value::Map(map))
    })
}
