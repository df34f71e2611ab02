//! All targets in one program, which takes far less time to build. `FUZZ_TARGET` names the one to run.

#![no_main]

use std::sync::LazyLock;
use std::{env, fs};

use innkeep_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let wanted = env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == wanted).unwrap_or_else(|| {
        let names: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
        eprintln!("FUZZ_TARGET must be one of: {}", names.join(" "));
        std::process::exit(2)
    })
});

fn sow() {
    let target = *TARGET;
    let Ok(corpus) = env::var("FUZZ_CORPUS") else { return };
    for (index, seed) in (target.seeds)().iter().enumerate() {
        fs::write(format!("{corpus}/seed-{index}"), seed).expect("FUZZ_CORPUS is a folder");
    }
}

libfuzzer_sys::fuzz_target!(init: sow(), |bytes: &[u8]| (TARGET.run)(bytes));
