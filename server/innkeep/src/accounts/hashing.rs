//! Argon2id on threads of its own, so that no burst of logins takes time from a room or a socket.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, LazyLock};
use std::thread::{self, available_parallelism};

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use innkeep_core::refusal::{Code, Refusal};
use innkeep_core::value::Text;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tracing::warn;
use unicode_normalization::UnicodeNormalization;

const MAX_WAITING: usize = 1024;
/// Each takes 19 MiB while it works.
const MAX_THREADS: usize = 8;

type Job = Box<dyn FnOnce() + Send>;

/// Half the cores at most, so that hashing alone never counts as an overload.
static JOBS: LazyLock<SyncSender<Job>> = LazyLock::new(|| {
    let (sender, receiver) = sync_channel(MAX_WAITING);
    let receiver = Arc::new(Mutex::new(receiver));
    for _ in 0..(available_parallelism().map_or(1, usize::from) / 2).clamp(1, MAX_THREADS) {
        let receiver = receiver.clone();
        if let Err(error) = thread::Builder::new().name("passwords".into()).spawn(move || work(&receiver)) {
            warn!("cannot start a thread for passwords: {error}");
        }
    }
    sender
});

fn work(jobs: &Mutex<Receiver<Job>>) {
    // Only Linux has a priority for each thread. Failing to lower it does no harm.
    #[cfg(target_os = "linux")]
    rustix::process::setpriority_process(Some(rustix::thread::gettid()), 19).ok();
    std::iter::from_fn(|| jobs.lock().recv().ok()).for_each(|job| job());
}

async fn run<T: Send + 'static>(
    password: &str,
    job: impl FnOnce(&[u8]) -> Option<T> + Send + 'static,
) -> Result<T, Refusal> {
    let (password, (reply, answer)) = (password.nfkc().collect::<String>(), oneshot::channel());
    let job = move || {
        if !reply.is_closed() {
            reply.send(job(password.as_bytes())).ok();
        }
    };
    let busy = || Code::RATE_LIMITED.because("too many passwords are waiting to be checked; try again soon");
    JOBS.try_send(Box::new(job)).map_err(|_| busy())?;
    answer.await.ok().flatten().ok_or_else(busy)
}

pub async fn hash(password: &str) -> Result<Text, Refusal> {
    run(password, |password| Some(Argon2::default().hash_password(password).ok()?.to_string().into())).await
}

/// Without a hash it is false, and takes as long.
pub(super) async fn verify(password: &str, hash: Option<Text>) -> Result<bool, Refusal> {
    let check = move |password: &[u8]| match hash.and_then(|hash| PasswordHash::new(&hash).ok()) {
        Some(hash) => Some(Argon2::default().verify_password(password, &hash).is_ok()),
        None => std::hint::black_box(Argon2::default().hash_password(password)).ok().map(|_| false),
    };
    run(password, check).await
}
