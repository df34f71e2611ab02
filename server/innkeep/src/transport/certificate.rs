//! The server's certificate, which follows its files or else is made and renewed here.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, anyhow, ensure};
use parking_lot::{Mutex, RwLock};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{InconsistentKeys, ServerConfig};
use sha2::{Digest, Sha256};
use tracing::{error, info};

const MAX_FILE_BYTES: u64 = 1 << 20;
const DAY: Duration = Duration::from_secs(24 * 3600);
/// Browsers trust a certificate by its hash only if it lasts two weeks at most. One day of this is in the past,
/// for clocks that are behind.
const OWN_DAYS: u32 = 13;
const RENEWAL_DAYS: u32 = 6;
const REFRESH_TIME: Duration = Duration::from_secs(1);

pub struct Certificate {
    current: RwLock<Arc<CertifiedKey>>,
    source: Mutex<Source>,
}

enum Source {
    Files { chain: PathBuf, key: PathBuf, digest: [u8; 32], fault: Option<String> },
    Own { made_at: SystemTime },
}

impl Certificate {
    pub fn from_files(chain: &Path, key: &Path) -> anyhow::Result<Arc<Self>> {
        let texts = [read(chain)?, read(key)?];
        let (current, digest) = (parse(&texts, chain, key)?, Sha256::digest(texts.concat()).into());
        let source = Source::Files { chain: chain.into(), key: key.into(), digest, fault: None };
        Ok(Arc::new(Self { current: RwLock::new(current.into()), source: source.into() }))
    }

    pub fn own(now: SystemTime) -> anyhow::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            current: RwLock::new(make(now)?.into()),
            source: Source::Own { made_at: now }.into(),
        }))
    }

    /// For connections that speak this protocol, if they name one.
    pub fn config(self: &Arc<Self>, protocol: Option<&[u8]>) -> ServerConfig {
        let mut config = ServerConfig::builder_with_provider(default_provider().into())
            .with_safe_default_protocol_versions()
            .expect("the provider has both")
            .with_no_client_auth()
            .with_cert_resolver(self.clone());
        config.alpn_protocols.extend(protocol.map(Vec::from));
        config
    }

    /// In hex. Only one that was made here has a use for it.
    pub fn own_hash(&self) -> Option<String> {
        matches!(*self.source.lock(), Source::Own { .. }).then(|| {
            Sha256::digest(&self.current.read().cert[0]).iter().map(|byte| format!("{byte:02x}")).collect()
        })
    }

    /// Why the files, as they are now, are not in use.
    pub fn fault(&self) -> Option<String> {
        if let Source::Files { fault, .. } = &*self.source.lock() { fault.clone() } else { None }
    }

    pub async fn keep_fresh(self: Arc<Self>) {
        loop {
            tokio::time::sleep(REFRESH_TIME).await;
            let certificate = self.clone();
            tokio::task::spawn_blocking(move || certificate.refresh(SystemTime::now())).await.ok();
        }
    }

    fn refresh(&self, now: SystemTime) {
        match &mut *self.source.lock() {
            // A clock that has gone back may have left it in the future.
            Source::Own { made_at } if !(*made_at - DAY..*made_at + RENEWAL_DAYS * DAY).contains(&now) => {
                *made_at = now;
                match make(now) {
                    Ok(renewed) => *self.current.write() = renewed.into(),
                    Err(cause) => error!("cannot renew WebTransport's certificate: {cause:#}"),
                }
            }
            Source::Own { .. } => {}
            Source::Files { chain, key, digest, fault } => {
                let outcome = self.reload(chain, key, digest).err().map(|cause| format!("{cause:#}"));
                if let Some(cause) = outcome.as_ref().filter(|_| outcome != *fault) {
                    error!("the last good TLS certificate stays in use: {cause}");
                }
                *fault = outcome;
            }
        }
    }

    fn reload(&self, chain: &Path, key: &Path, digest: &mut [u8; 32]) -> anyhow::Result<()> {
        let texts = [read(chain)?, read(key)?];
        let new_digest = Sha256::digest(texts.concat()).into();
        if new_digest != *digest {
            *self.current.write() = parse(&texts, chain, key)?.into();
            *digest = new_digest;
            info!("loaded the TLS certificate {}", chain.display());
        }
        Ok(())
    }
}

impl ResolvesServerCert for Certificate {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        Some(self.current.read().clone())
    }
}

impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Certificate")
    }
}

fn read(path: &Path) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "{} is larger than 1 MiB", path.display());
    // One that is pasted into another file first is often indented.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.lines().flat_map(|line| [line.trim(), "\n"]).collect())
}

/// No error quotes a file, since either may hold the key.
fn parse([chain_text, key_text]: &[String; 2], chain: &Path, key: &Path) -> anyhow::Result<CertifiedKey> {
    let (chain, key) = (chain.display(), key.display());
    let certificates = CertificateDer::pem_slice_iter(chain_text.as_bytes()).collect::<Result<Vec<_>, _>>();
    let certificates = certificates.ok().filter(|all| !all.is_empty());
    let certificates = certificates.with_context(|| format!("{chain} holds no whole certificate in PEM"))?;
    let secret = PrivateKeyDer::from_pem_slice(key_text.as_bytes())
        .map_err(|_| anyhow!("{key} holds no whole private key in PEM, or one with a passphrase"))?;
    CertifiedKey::from_der(certificates, secret, &default_provider()).map_err(|error| match error {
        rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch) => {
            anyhow!("{key} is not the key of the first certificate in {chain}")
        }
        other => anyhow!("{chain} and {key} cannot be used: {other}"),
    })
}

/// Browsers trust no other kind of key by its hash.
fn make(now: SystemTime) -> anyhow::Result<CertifiedKey> {
    let (key, mut params) = (
        rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?,
        rcgen::CertificateParams::new(["localhost".into()])?,
    );
    params.not_before = (now - DAY).into();
    params.not_after = params.not_before + OWN_DAYS * DAY;
    let certificate = params.self_signed(&key)?.der().clone();
    Ok(CertifiedKey::from_der(vec![certificate], key.into(), &default_provider())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_own_certificate_is_renewed_long_before_it_ends_or_if_the_clock_goes_back() {
        let start = SystemTime::now();
        let certificate = Certificate::own(start).unwrap();
        let changes = [start + 5 * DAY, start + 6 * DAY, start + 11 * DAY, start].map(|now| {
            let before = certificate.own_hash();
            certificate.refresh(now);
            certificate.own_hash() != before
        });
        assert_eq!(changes, [false, true, false, true]);
    }
}
