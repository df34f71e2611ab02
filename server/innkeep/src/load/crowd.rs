//! The course of a run: the bots gather, play, wait for their last answers, and leave. Progress goes to stderr.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, bail};
use cpu_time::ProcessTime;
use innkeep_client::Error;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, sleep_until, timeout};

use super::bot::{Bot, Order, Run};
use super::plan::{PATIENCE, Plan};
use super::report::{Facts, Report, advice, progress};
use super::tally::{Stage, Tally};

/// How many bots are on their way in at once.
const AT_THE_DOOR: usize = 64;
const PROGRESS_TIME: Duration = Duration::from_secs(1);

struct Crowd {
    run: Arc<Run>,
    /// To each bot that has joined.
    orders: Vec<mpsc::UnboundedSender<Order>>,
    bots: JoinSet<()>,
    rooms: BTreeSet<String>,
    total: Tally,
    /// Each Ctrl-C ends the wait that it falls in.
    interrupts: mpsc::Receiver<()>,
}

/// It fails if not even one bot can play.
pub async fn run(plan: Plan) -> anyhow::Result<Report> {
    let (orders, bots, rooms, total) = Default::default();
    let mut crowd =
        Crowd { run: Arc::new(Run::new(plan)), orders, bots, rooms, total, interrupts: interrupts() };
    crowd.send_scout().await?;
    let facts = match crowd.gather().await {
        Ok(()) => Ok(crowd.play().await),
        Err(error) => Err(error),
    };
    crowd.disperse().await;
    Ok(Report::new(&crowd.run.plan, &facts?, &crowd.total))
}

impl Crowd {
    /// One bot goes ahead, so that a mistake in the command is told once.
    async fn send_scout(&mut self) -> anyhow::Result<()> {
        let plan = &self.run.plan;
        let scout = tokio::select! {
            scout = timeout(PATIENCE, Bot::arrive(self.run.clone(), 0)) => scout,
            _ = self.interrupts.recv() => bail!("interrupted before a bot had joined"),
        };
        let scout =
            scout.map_err(|_| anyhow!("{} gave no seat within {PATIENCE:?}", plan.url))?.map_err(explain)?;
        let limit = scout.client().limits().messages_per_second;
        if plan.rate >= f64::from(limit) {
            say(format!(
                "warning: the zone takes {limit} messages a second from a client, acknowledgements included, so \
                 --rate {} will be refused in part",
                plan.rate
            ));
        }
        self.admit(scout);
        Ok(())
    }

    async fn gather(&mut self) -> anyhow::Result<()> {
        let clients = self.run.plan.clients;
        let (mut numbers, mut arriving, mut seconds) = (1..clients, JoinSet::new(), every_second());
        let mut deadline = Instant::now() + PATIENCE;
        loop {
            for number in numbers.by_ref().take(AT_THE_DOOR - arriving.len()) {
                arriving.spawn(Bot::arrive(self.run.clone(), number));
            }
            tokio::select! {
                biased;
                _ = self.interrupts.recv() => bail!("interrupted while the bots were joining"),
                _ = seconds.tick() => {
                    self.collect();
                    say(format!("joined {} of {clients}", self.orders.len()));
                }
                arrival = arriving.join_next() => match arrival.transpose()? {
                    Some(Ok(bot)) => {
                        self.admit(bot);
                        deadline = Instant::now() + PATIENCE;
                    }
                    Some(Err((during, error))) => self.run.tallies.of(0).fail(during, error.code(), error.message(), 1),
                    None => return Ok(()),
                },
                () = sleep_until(deadline) => {
                    let message = format!("given up, as no bot had got a seat for {PATIENCE:?}");
                    self.run.tallies.of(0).fail(Stage::Login, "timeout", &message, (arriving.len() + numbers.len()) as u64);
                    return Ok(());
                }
            }
        }
    }

    fn admit(&mut self, bot: Bot) {
        let (orders, inbox) = mpsc::unbounded_channel();
        self.rooms.insert(bot.room().id().into());
        self.orders.push(orders);
        self.bots.spawn(bot.play(inbox));
    }

    async fn play(&mut self) -> Facts {
        self.collect();
        let (connected, rooms, planned) = (self.orders.len(), self.rooms.len(), self.run.plan.duration);
        say(format!("joined {connected} of {}; playing for {planned:?}", self.run.plan.clients));

        let (busy, mut all_done) = mpsc::channel(1);
        let (start, cpu_start, mut seconds) = (Instant::now(), ProcessTime::try_now(), every_second());
        self.tell_all(move || Order::Start(start, busy.clone()));
        let mut collected_at = start;
        let duration = loop {
            tokio::select! {
                biased;
                () = sleep_until(start + planned) => break planned,
                _ = self.interrupts.recv() => break start.elapsed(),
                // No bot is done before it is stopped, so they have all been lost.
                _ = all_done.recv() => break start.elapsed(),
                _ = seconds.tick() => {
                    say(progress(start.elapsed(), collected_at.elapsed(), &self.collect()));
                    collected_at = Instant::now();
                }
            }
        };
        let cpu = cpu_start.and_then(|cpu| cpu.try_elapsed()).unwrap_or_default();
        let cores = cpu.div_duration_f64(start.elapsed());

        self.tell_all(|| Order::Stop);
        tokio::select! {
            _ = timeout(PATIENCE, all_done.recv()) => {}
            _ = self.interrupts.recv() => {}
        }
        Facts { connected, rooms, duration, cores }
    }

    async fn disperse(&mut self) {
        self.orders.clear();
        let all_gone = async { while self.bots.join_next().await.is_some() {} };
        tokio::select! {
            _ = timeout(PATIENCE, all_gone) => {}
            _ = self.interrupts.recv() => {}
        }
        self.collect();
    }

    /// A bot that has been lost takes no orders.
    fn tell_all(&self, order: impl Fn() -> Order) {
        self.orders.iter().for_each(|orders| drop(orders.send(order())));
    }

    /// Adds the latest counts to the total, and gives them. An error is told of when it is first seen.
    fn collect(&mut self) -> Tally {
        let (latest, known) = (self.run.tallies.take(), self.total.clone());
        self.total.add(&latest);
        for cause in self.total.causes() {
            if !known.causes().any(|old| (old.during, &old.code) == (cause.during, &cause.code)) {
                say(format!("error: {cause}"));
            }
        }
        latest
    }
}

fn explain((during, error): (Stage, Error)) -> anyhow::Error {
    let advice = advice(during, error.code()).map(|advice| format!("\n{advice}")).unwrap_or_default();
    match during {
        _ if error.code() == Error::CONNECTION_FAILED => anyhow!("{}{advice}", error.message()),
        Stage::Login => anyhow!("cannot log in: {error}{advice}"),
        _ => anyhow!("cannot join: {error}{advice}"),
    }
}

fn interrupts() -> mpsc::Receiver<()> {
    let (sender, receiver) = mpsc::channel(1);
    tokio::spawn(async move {
        while tokio::signal::ctrl_c().await.is_ok() && sender.send(()).await.is_ok() {}
        // Where signals cannot be heard, that is no interruption.
        sender.closed().await;
    });
    receiver
}

fn every_second() -> Interval {
    let mut seconds = interval_at(Instant::now() + PROGRESS_TIME, PROGRESS_TIME);
    seconds.set_missed_tick_behavior(MissedTickBehavior::Delay);
    seconds
}

/// A run goes on even if nobody reads its progress.
fn say(line: String) {
    writeln!(io::stderr(), "{line}").ok();
}
