//! All the addresses that the settings ask for.

use std::net::SocketAddr;
use std::time::SystemTime;

use axum::Router;
use futures_util::future::OptionFuture;

use super::listener::Listener;
use super::webtransport::QuicListener;
use super::{Attendant, Certificate, Gateway, Offers};
use crate::settings::Settings;

pub struct Listeners {
    game: Listener,
    dashboard: Listener,
    /// For this machine's `innkeep` commands, which no certificate's name would fit, if the dashboard has TLS.
    commands: Option<Listener>,
    tcp: Option<Listener>,
    webtransport: Option<QuicListener>,
    pub offers: Offers,
}

impl Listeners {
    pub async fn bind(settings: &Settings) -> anyhow::Result<Self> {
        let files = settings.tls_certificate.as_deref().zip(settings.tls_key.as_deref());
        let certificate = files.map(|(chain, key)| Certificate::from_files(chain, key)).transpose()?;
        let game = Listener::bind(&settings.listen, "--listen", certificate.clone()).await?;
        let dashboard =
            Listener::bind(&settings.admin_address(), "--admin-listen", certificate.clone()).await?;
        let commands = certificate.as_ref().map(|_| Listener::bind("127.0.0.1:0", "--admin-listen", None));
        let tcp = settings.tcp.as_ref().map(|address| Listener::bind(address, "--tcp", certificate.clone()));
        let (commands, tcp) =
            (OptionFuture::from(commands).await.transpose()?, OptionFuture::from(tcp).await.transpose()?);
        let webtransport = settings.webtransport.as_ref().map(|address| {
            QuicListener::bind(
                address,
                certificate.clone().map_or_else(|| Certificate::own(SystemTime::now()), Ok)?,
            )
        });
        let webtransport = webtransport.transpose()?;
        let offers = Offers {
            game: game.address,
            certificate,
            tcp: tcp.as_ref().map(|tcp| tcp.address),
            webtransport: webtransport.as_ref().map(|it| (it.address, it.certificate.clone())),
        };
        Ok(Self { game, dashboard, commands, tcp, webtransport, offers })
    }

    /// Puts in the ports that were picked, so that the same can be bound again.
    pub fn pin(&self, settings: &mut Settings) {
        let Offers { game, tcp, webtransport, .. } = &self.offers;
        (settings.listen, settings.admin_listen) =
            (game.to_string(), Some(self.dashboard.address.to_string()));
        settings.tcp = tcp.map(|address| address.to_string());
        settings.webtransport = webtransport.as_ref().map(|(address, _)| address.to_string());
    }

    pub fn dashboard_address(&self) -> SocketAddr {
        self.dashboard.address
    }

    pub fn commands_address(&self) -> SocketAddr {
        self.commands.as_ref().unwrap_or(&self.dashboard).address
    }

    /// Runs until it is dropped. Connections that are open by then carry on.
    pub async fn serve(self, gateway: &Gateway, game_routes: Router, admin: Attendant) {
        let Self { game, dashboard, commands, tcp, webtransport, offers } = self;
        let (settings, certificate) =
            (&gateway.0.settings, offers.certificate.or(offers.webtransport.map(|it| it.1)));
        tokio::join!(
            game.serve_http(Attendant::http(game_routes, settings), Some(gateway)),
            dashboard.serve_http(admin.clone(), None),
            OptionFuture::from(commands.map(|commands| commands.serve_http(admin, None))),
            OptionFuture::from(tcp.map(|tcp| tcp.serve_frames(gateway))),
            OptionFuture::from(webtransport.as_ref().map(|webtransport| webtransport.serve(gateway))),
            OptionFuture::from(certificate.map(Certificate::keep_fresh)),
        );
    }
}
