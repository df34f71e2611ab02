//! How nodes know each other: each makes a key that never leaves it, and puts its certificate on its card. So whoever
//! can write to Valkey can be a node, and nobody else.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::WebPkiClientVerifier;
use rustls::version::TLS13;
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::{TlsAcceptor, TlsConnector, client, server};

use super::{Card, Cluster, NodeId};

/// What every node's certificate is for.
const SERVER_NAME: &str = "node.innkeep.invalid";
const HANDSHAKE_TIME: Duration = Duration::from_secs(3);

pub(super) struct Identity {
    pub certificate: CertificateDer<'static>,
    key: PrivateKeyDer<'static>,
}

impl Identity {
    pub fn new(node: NodeId) -> anyhow::Result<Self> {
        let (key, mut params) =
            (rcgen::KeyPair::generate()?, rcgen::CertificateParams::new([SERVER_NAME.into()])?);
        params.distinguished_name.push(rcgen::DnType::CommonName, node.to_string());
        Ok(Self { certificate: params.self_signed(&key)?.der().clone(), key: key.into() })
    }

    fn connector(&self, theirs: &Card) -> anyhow::Result<TlsConnector> {
        let config = ClientConfig::builder_with_provider(default_provider().into())
            .with_protocol_versions(&[&TLS13])?
            .with_root_certificates(trusting([theirs]))
            .with_client_auth_cert(vec![self.certificate.clone()], self.key.clone_key())?;
        Ok(Arc::new(config).into())
    }

    fn acceptor(&self, trusted: RootCertStore) -> anyhow::Result<TlsAcceptor> {
        let verifier = WebPkiClientVerifier::builder_with_provider(trusted.into(), default_provider().into());
        let config = ServerConfig::builder_with_provider(default_provider().into())
            .with_protocol_versions(&[&TLS13])?
            .with_client_cert_verifier(verifier.build()?)
            .with_single_cert(vec![self.certificate.clone()], self.key.clone_key())?;
        Ok(Arc::new(config).into())
    }
}

fn trusting<'a>(cards: impl IntoIterator<Item = &'a Card>) -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(cards.into_iter().map(|card| card.certificate[..].into()));
    roots
}

impl Cluster {
    pub(super) async fn dial(&self, node: NodeId) -> io::Result<client::TlsStream<TcpStream>> {
        let card = self.view.borrow().nodes.get(&node).cloned();
        let card = card.ok_or_else(|| io::Error::other("it is not on the roster"))?;
        let connector = self.identity.connector(&card).map_err(io::Error::other)?;
        let connecting = async {
            let stream = TcpStream::connect(&card.address).await?;
            stream.set_nodelay(true)?;
            connector.connect(ServerName::try_from(SERVER_NAME).map_err(io::Error::other)?, stream).await
        };
        timeout(HANDSHAKE_TIME, connecting).await?
    }

    pub(super) async fn recognise(
        &self,
        stream: TcpStream,
    ) -> io::Result<(NodeId, server::TlsStream<TcpStream>)> {
        let nodes = self.view.borrow().nodes.clone();
        let acceptor = self.identity.acceptor(trusting(nodes.values().map(|card| &**card)));
        stream.set_nodelay(true)?;
        let stream = timeout(HANDSHAKE_TIME, acceptor.map_err(io::Error::other)?.accept(stream)).await??;
        let shown = stream.get_ref().1.peer_certificates().and_then(<[_]>::first).map(|it| it.to_vec());
        let known = nodes.iter().find(|(_, card)| Some(&card.certificate) == shown.as_ref());
        Ok((*known.ok_or_else(|| io::Error::other("its certificate is on no card"))?.0, stream))
    }
}
