//! Tells a task which of the things that it waits for has woken it, so that it need not poll the others.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Wake, Waker};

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
    use std::task::Poll;

    use tokio::sync::mpsc::unbounded_channel;

    use super::*;

    #[tokio::test]
    async fn what_is_pending_is_polled_again_only_once_it_has_woken_the_task() {
        let (sender, mut receiver) = unbounded_channel();
        let mut cue = Cue::default();
        poll_fn(|cx| {
            let mut poll = || cue.take(cx).map(|mut cx| receiver.poll_recv(&mut cx));
            assert_eq!([poll(), poll()], [Some(Poll::Pending), None]);
            sender.send('a').unwrap();
            assert_eq!([poll(), poll()], [Some(Poll::Ready(Some('a'))), None]);
            Poll::Ready(())
        })
        .await;
    }
}
