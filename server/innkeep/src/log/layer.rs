//! Turns `tracing` events into records, numbers them and hands them to the outputs and the ring.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer};

use super::Logs;
use super::output::Outputs;
use super::record::{Level, Record, one_line, spell_time};

const MAX_MESSAGE_BYTES: usize = 4096;
const MAX_FIELD_BYTES: usize = 256;

/// One lock around numbering and queueing, so that every reader sees records in the order of `seq`.
pub(super) struct Recorder(Mutex<Publisher>);

struct Publisher {
    seq: u64,
    logs: Logs,
    outputs: Outputs,
}

impl Recorder {
    pub fn new(logs: Logs, outputs: Outputs) -> Self {
        let seq = logs.newest_seq();
        Self(Mutex::new(Publisher { seq, logs, outputs }))
    }
}

impl Publisher {
    fn publish(&mut self, mut record: Record) {
        self.seq += 1;
        record.seq = self.seq;
        record.time = spell_time(Timestamp::now());
        let record = Arc::new(record);
        self.logs.0.ring.lock().push(record.clone());
        self.outputs.write(&record);
    }
}

impl<S: Subscriber> Layer<S> for Recorder {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        let mut record = fields.into_record();
        record.level = match *event.metadata().level() {
            tracing::Level::ERROR => Level::Error,
            tracing::Level::WARN => Level::Warn,
            tracing::Level::INFO => Level::Info,
            _ => Level::Debug,
        };

        let mut publisher = self.0.lock();
        if let Some(message) = publisher.outputs.take_loss_notice() {
            publisher.publish(Record { level: Level::Warn, message, ..Record::default() });
        }
        publisher.publish(record);
    }
}

#[derive(Default)]
struct Fields {
    record: Record,
    /// Fields that a record has no place for; they follow the message as ` name=value`.
    others: String,
}

impl Fields {
    fn into_record(self) -> Record {
        let Self { mut record, others } = self;
        // A fault's text opens with its place, which every reader of a record shows from the fields.
        if let (Some(file), Some(line)) = (&record.file, record.line)
            && let Some(cause) = record.message.strip_prefix(&format!("{file}:{line}: "))
        {
            record.message = cause.to_owned();
        }
        record.message.push_str(&others);
        record
    }

    fn take(&mut self, name: &str, value: fmt::Arguments) {
        let record = &mut self.record;
        let short = || one_line(value, MAX_FIELD_BYTES);
        let label = || Some(short()).filter(|text| !text.is_empty());
        match name {
            "message" => record.message = one_line(value, MAX_MESSAGE_BYTES),
            "node" => record.node = label(),
            "zone" => record.zone = label(),
            "room" => record.room = label(),
            "user" => record.user = label(),
            "extension" => record.extension = label(),
            "file" => record.file = label(),
            "line" => record.line = short().parse().ok(),
            _ => self.others += &format!(" {name}={}", short()),
        }
    }
}

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.take(field.name(), format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.take(field.name(), format_args!("{value:?}"));
    }
}
