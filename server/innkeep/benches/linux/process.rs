//! What Linux says that the server's process has used.

/// The unit of the times in `/proc`, on every common architecture.
const TICKS_PER_SECOND: f64 = 100.0;

/// User and system time, which are the 12th and 13th fields after the name.
pub fn cpu_seconds(process: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).expect("this needs Linux");
    let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
    fields.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / TICKS_PER_SECOND
}

pub fn memory_bytes(process: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).expect("this needs Linux");
    let kibibytes = status.split_once("VmRSS:").unwrap().1.split_whitespace().next().unwrap();
    1024.0 * kibibytes.parse::<f64>().unwrap()
}
