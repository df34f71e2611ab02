//! Choosing a transport: each starts when the one before it has failed or is slow, and the first to open wins.

use std::io;
use std::pin::pin;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, sleep, sleep_until};

use super::offers::Offer;
use super::socket::Route;
use super::{Address, Link, Offers, Transport, Trust, polling, tcp, websocket};
use crate::{Error, Result};

/// How long `/transports`, and then each transport, has to itself.
const HEAD_START: Duration = Duration::from_secs(1);
/// A link that ends sooner than this speaks against its transport. One that has lasted does not, or any passing
/// fault would leave a player on a worse transport for good.
const TRIAL_TIME: Duration = Duration::from_secs(30);

pub struct Dialler {
    route: Route,
    /// The best first.
    transports: Vec<Transport>,
    /// Those that have just failed, which go last. If all have, as when the server is down, none is put back.
    failed: Vec<Transport>,
    opened_at: Instant,
}

impl Dialler {
    /// Without a list, it has all that are built.
    pub fn new(address: Address, trust: Trust, list: Option<Vec<Transport>>) -> Result<Self> {
        let list = list.unwrap_or(Transport::ALL.into());
        let mut transports = Vec::new();
        for &transport in &list {
            if transport.is_built() && !transports.contains(&transport) {
                transports.push(transport);
            }
        }
        if transports.is_empty() {
            let problem = match list.is_empty() {
                true => "the list of transports is empty",
                false => "this was built without the feature `webtransport`",
            };
            return Err(Error::new("bad_request", problem));
        }
        Ok(Self {
            route: Route { address, trust },
            transports,
            failed: Vec::new(),
            opened_at: Instant::now(),
        })
    }

    /// The link that `dial` last gave has ended. If the server dismissed it, that is no fault of its transport.
    pub fn note_end(&mut self, transport: Transport, was_dismissed: bool) {
        if self.opened_at.elapsed() >= TRIAL_TIME {
            self.failed.clear();
        } else if !was_dismissed {
            self.failed.push(transport);
        }
    }

    fn order(&self) -> Vec<Transport> {
        let mut order = self.transports.clone();
        order.sort_by_key(|transport| self.failed.contains(transport));
        order
    }

    /// It has no time limit of its own, and may be dropped.
    pub async fn dial(&mut self) -> Result<Link> {
        let mut waiting = self.order();
        // Each counts as failed from its start until it wins.
        self.failed.clear();

        let route = &self.route;
        let mut is_asking = waiting.iter().any(|transport| transport.needs_offer());
        let (mut asking, asked_until) = (pin!(Offers::ask(route)), Instant::now() + HEAD_START);
        let (mut offers, mut attempts) = (None::<Offers>, FuturesUnordered::new());
        let (mut causes, mut turn, mut is_due) = (Vec::new(), pin!(sleep(HEAD_START)), true);
        loop {
            // Those that wait for an offer hold up the others only for a while. A late answer is still used.
            let is_patient = is_asking && Instant::now() < asked_until;
            let can_start = |transport: &Transport| !(is_asking && transport.needs_offer());
            let next = waiting.iter().position(can_start).filter(|&place| place == 0 || !is_patient);
            if let Some(place) = next.filter(|_| is_due) {
                let transport = waiting.remove(place);
                let offer = offers.as_ref().and_then(|offers| offers.of(transport)).cloned();
                attempts.push(async move { (transport, open(route, transport, offer).await) });
                self.failed.push(transport);
                turn.as_mut().reset(Instant::now() + HEAD_START);
                is_due = false;
            }
            if waiting.is_empty() && attempts.is_empty() {
                return Err(self.failure(&causes));
            }
            tokio::select! {
                biased;
                Some((transport, outcome)) = attempts.next() => match outcome {
                    Ok(link) => {
                        self.failed.retain(|&failed| failed != transport);
                        self.opened_at = Instant::now();
                        return Ok(link);
                    }
                    Err(cause) => {
                        causes.push((transport, cause.to_string()));
                        is_due = true;
                    }
                },
                answer = &mut asking, if is_asking => {
                    is_asking = false;
                    let is_lacking = |transport: &mut Transport| {
                        transport.needs_offer() && !answer.as_ref().is_ok_and(|it| it.of(*transport).is_some())
                    };
                    for transport in waiting.extract_if(.., is_lacking) {
                        self.failed.push(transport);
                        causes.push((transport, match &answer {
                            Ok(_) => format!("the server does not offer {transport}"),
                            Err(cause) => cause.to_string(),
                        }));
                    }
                    offers = answer.ok();
                }
                () = &mut turn, if !is_due => is_due = true,
                () = sleep_until(asked_until), if is_patient => {}
            }
        }
    }

    fn failure(&self, causes: &[(Transport, String)]) -> Error {
        let address = &self.route.address;
        let url = if self.transports == [Transport::Ws] { address.socket_url() } else { address.game_url() };
        let cause = match causes {
            [(_, first), rest @ ..] if rest.iter().all(|(_, cause)| cause == first) => first.clone(),
            _ => Vec::from_iter(causes.iter().map(|(name, cause)| format!("by {name}, {cause}"))).join("; "),
        };
        Error::new(Error::CONNECTION_FAILED, format!("cannot connect to {url}: {cause}"))
    }
}

async fn open(route: &Route, transport: Transport, offer: Option<Offer>) -> io::Result<Link> {
    match (transport, &offer) {
        (Transport::Ws, _) => websocket::open(route).await,
        (Transport::Http, _) => polling::open(route).await,
        (Transport::Tcp, Some(offer)) => tcp::open(route, offer).await,
        #[cfg(feature = "webtransport")]
        (Transport::WebTransport, Some(offer)) => super::webtransport::open(route, offer).await,
        _ => unreachable!("only a transport that is built and offered is started"),
    }
}

#[cfg(test)]
mod tests {
    use super::Transport::{Http, Tcp, Ws};
    use super::*;

    #[test]
    fn only_a_transport_that_has_just_failed_goes_last() {
        // With how long the link on `Ws` lasted, after `Tcp` had not opened.
        for (lasted, was_dismissed, order) in [
            (Duration::ZERO, false, [Http, Tcp, Ws]),
            (Duration::ZERO, true, [Ws, Http, Tcp]),
            (TRIAL_TIME, false, [Tcp, Ws, Http]),
        ] {
            let address = Address::parse("http://127.0.0.1").unwrap();
            let mut dialler = Dialler::new(address, Trust::default(), Some(vec![Tcp, Ws, Http, Ws])).unwrap();
            (dialler.failed, dialler.opened_at) = (vec![Tcp], Instant::now() - lasted);
            dialler.note_end(Ws, was_dismissed);
            assert_eq!(dialler.order(), order);
        }
    }
}
