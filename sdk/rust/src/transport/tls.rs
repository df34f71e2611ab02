//! Whose certificates are believed: the system's authorities, and any that the game adds.

use std::io;
use std::sync::{Arc, LazyLock};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, ConfigBuilder, RootCertStore, SupportedProtocolVersion, WantsVerifier};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::socket::Socket;
use crate::{Error, Result};

/// Read once, when first needed.
static SYSTEM_ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots.into()
});

/// `None` while it is the system's alone.
#[derive(Clone, Default)]
pub struct Trust(Option<Arc<RootCertStore>>);

impl Trust {
    pub fn with(self, pem: &[u8]) -> Result<Self> {
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::new("bad_request", format!("the root certificate cannot be used: {cause}"))
        };
        let mut roots = Arc::unwrap_or_clone(self.roots());
        let before = roots.len();
        for certificate in CertificateDer::pem_slice_iter(pem) {
            roots.add(certificate.map_err(|cause| refuse(&cause))?).map_err(|cause| refuse(&cause))?;
        }
        if roots.len() == before {
            return Err(refuse(&"it has no `BEGIN CERTIFICATE`, as PEM does"));
        }
        Ok(Self(Some(roots.into())))
    }

    pub fn roots(&self) -> Arc<RootCertStore> {
        self.0.clone().unwrap_or_else(|| SYSTEM_ROOTS.clone())
    }

    pub async fn secure(&self, host: &str, stream: TcpStream) -> io::Result<Socket> {
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        let config = config(rustls::DEFAULT_VERSIONS).with_root_certificates(self.roots());
        let connector = TlsConnector::from(Arc::new(config.with_no_client_auth()));
        Ok(Box::new(connector.connect(name, stream).await?))
    }
}

/// It names its provider, as rustls panics if a program has two and no choice.
pub fn config(versions: &[&'static SupportedProtocolVersion]) -> ConfigBuilder<ClientConfig, WantsVerifier> {
    let builder = ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    builder.with_protocol_versions(versions).expect("the provider has TLS 1.2 and 1.3")
}
