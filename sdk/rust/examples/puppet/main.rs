//! Lets the scenarios that all SDKs share drive this one, by the JSON lines of tests/scenarios/README.md.

mod commands;
mod lines;

use std::io::stdin;

use futures_util::FutureExt;
use serde_json::{Value as Json, json};

use self::commands::Puppet;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = tokio::runtime::Runtime::new()?;
    let _context = runtime.enter();
    let puppet = Puppet::default();
    for line in stdin().lines() {
        let command: Json = serde_json::from_str(&line?)?;
        let id = command["id"].clone();
        let outcome = puppet.start(command).unwrap_or_else(|refusal| async { Err(refusal) }.boxed());
        runtime.spawn(async move {
            lines::write(match outcome.await {
                Ok(ok) => json!({ "id": id, "ok": ok }),
                Err(error) => {
                    json!({ "id": id, "error": { "code": error.code(), "message": error.message() } })
                }
            });
        });
    }
    Ok(())
}
