//! Tells a task which of the things that it waits for has woken it, so that it need not poll the others.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

/// Stands between a task and some of what it polls. It is raised at first, and whenever those wake the task.
#[derive(Default)]
pub(super) struct Cue(Option<(Arc<Flag>, Waker)>);

struct Flag {
    is_raised: AtomicBool,
    task: Waker,
}

impl Cue {
    /// Lowers it. If it was raised, all that it stands for must be polled with this context until pending.
    pub fn take(&mut self, cx: &Context) -> Option<Context<'_>> {
        self.0.take_if(|(flag, _)| !flag.task.will_wake(cx.waker()));
        let (flag, waker) = self.0.get_or_insert_with(|| {
            let flag = Arc::new(Flag { is_raised: true.into(), task: cx.waker().clone() });
            (flag.clone(), flag.into())
        });
        flag.is_raised.swap(false, Ordering::AcqRel).then(|| Context::from_waker(waker))
    }

    /// For a cue that stands for one thing, which is polled unless it is known to be pending still.
    pub fn poll<T>(&mut self, cx: &Context, poll: impl FnOnce(&mut Context) -> Poll<T>) -> Poll<T> {
        let outcome = self.take(cx).map_or(Poll::Pending, |mut cx| poll(&mut cx));
        if let (Poll::Ready(_), Some((flag, _))) = (&outcome, &self.0) {
            flag.is_raised.store(true, Ordering::Release);
        }
        outcome
    }
}

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.is_raised.store(true, Ordering::Release);
        self.task.wake_by_ref();
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;

    use tokio::sync::mpsc::unbounded_channel;

    use super::*;

    #[tokio::test]
    async fn what_is_pending_is_polled_again_only_once_it_has_woken_the_task() {
        let (sender, mut receiver) = unbounded_channel();
        let (mut cue, mut polls) = (Cue::default(), 0);
        poll_fn(|cx| {
            let mut poll = || {
                let outcome = cue.poll(cx, |cx| {
                    polls += 1;
                    receiver.poll_recv(cx)
                });
                (outcome, polls)
            };
            assert_eq!([poll(), poll()], [(Poll::Pending, 1); 2]);
            sender.send('a').and(sender.send('b')).unwrap();
            assert_eq!([poll(), poll()], [(Poll::Ready(Some('a')), 2), (Poll::Ready(Some('b')), 3)]);
            assert_eq!([poll(), poll()], [(Poll::Pending, 4); 2]);
            Poll::Ready(())
        })
        .await;
    }
}
