//! The machine: which two cores are used, and what it is.

use std::fs;

use anyhow::{Context, Result, ensure};
use core_affinity::CoreId;

#[derive(Clone, Copy, Debug)]
pub struct Cores {
    pub server: usize,
    pub load: usize,
}

impl Cores {
    /// The last core that this process may use for the server, and the nearest that shares no hardware with
    /// it for the load. Failing that, they share, which [`describe`] says.
    pub fn choose() -> Result<Self> {
        let allowed: Vec<_> =
            core_affinity::get_core_ids().unwrap_or_default().iter().map(|c| c.id).collect();
        let server = *allowed.last().context("cannot tell which cores there are")?;
        let apart = allowed.iter().rfind(|&&core| !share_hardware(core, server));
        Ok(Self { server, load: *apart.unwrap_or(&allowed[0]) })
    }
}

fn share_hardware(a: usize, b: usize) -> bool {
    let siblings =
        |core| fs::read_to_string(format!("/sys/devices/system/cpu/cpu{core}/topology/thread_siblings")).ok();
    a == b || siblings(a).is_some_and(|of_a| Some(of_a) == siblings(b))
}

/// Keeps this thread, and the processes that it starts from now on, to one core.
pub fn pin(core: usize) -> Result<()> {
    ensure!(core_affinity::set_for_current(CoreId { id: core }), "cannot move to core {core}");
    Ok(())
}

pub fn describe(cores: Cores) -> String {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let (processors, memory) = (read("/proc/cpuinfo"), read("/proc/meminfo"));
    let model = value(&processors, "model name").unwrap_or("An unnamed processor");
    let count = processors.lines().filter(|line| line.starts_with("processor")).count();
    let is_virtual = value(&processors, "flags").is_some_and(|flags| flags.contains("hypervisor"));
    let kib = value(&memory, "MemTotal").and_then(|total| total.trim_end_matches(" kB").parse::<f64>().ok());
    format!(
        "{model} ({}), {count} {}cores, {:.0} GiB, Linux {}. The server is on core {} and the load on core {}{}.",
        std::env::consts::ARCH,
        if is_virtual { "virtual " } else { "" },
        kib.unwrap_or_default() / 1024.0 / 1024.0,
        read("/proc/sys/kernel/osrelease").trim(),
        cores.server,
        cores.load,
        if share_hardware(cores.server, cores.load) {
            ", WHICH SHARE HARDWARE and slow each other"
        } else {
            ""
        },
    )
}

fn value<'a>(listing: &'a str, key: &str) -> Option<&'a str> {
    Some(listing.lines().find(|line| line.starts_with(key))?.split_once(':')?.1.trim())
}
