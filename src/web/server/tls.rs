//! TLS, and which client certificates are let in.

use std::net::IpAddr;
use std::sync::Arc;

use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{RootCertStore, ServerConfig, SupportedProtocolVersion, version};
use tokio_rustls::TlsAcceptor;
use webpki::EndEntityCert;

use super::file::{TlsSection, shown};

/// The one mode in which a client must show a certificate from a trusted CA.
const VERIFY: &str = "RequireAndVerifyClientCert";

/// Oldest first.
const VERSIONS: [(&str, &SupportedProtocolVersion); 2] = [("TLS12", &version::TLS12), ("TLS13", &version::TLS13)];

/// A checked `tls_server_config`.
pub(super) struct Tls {
    pub acceptor: TlsAcceptor,
    verifier: Option<Arc<dyn ClientCertVerifier>>,
    allowed_names: Option<Vec<String>>,
}

impl Tls {
    pub fn new(section: &TlsSection) -> Result<Self, String> {
        let provider = provider();
        let verifier = verifier(section, &provider)?;
        let chain = certificates("cert", section.cert.as_deref())?;
        let key = required("key", section.key.as_deref())?;
        let key = PrivateKeyDer::from_pem_slice(key)
            .map_err(|_| "key or key_file must hold an unencrypted PEM private key")?;
        let clients = verifier.clone();
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_protocol_versions(&versions(section)?)
            .map_err(|error| error.to_string())?
            .with_client_cert_verifier(clients.unwrap_or_else(WebPkiClientVerifier::no_client_auth))
            .with_single_cert(chain, key)
            .map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => "the key is not the certificate's".into(),
                error => format!("cannot use the certificate and key: {error}"),
            })?;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(Self { acceptor: Arc::new(config).into(), verifier, allowed_names: allowed_names(section)? })
    }

    pub fn verifies_clients(&self) -> bool {
        self.verifier.is_some()
    }

    pub fn limits_names(&self) -> bool {
        self.allowed_names.is_some()
    }

    /// Whether a client that showed `chain` in its handshake may make a request
    /// now. Its connection may have outlived the CA that let it in.
    pub fn admits(&self, chain: &[CertificateDer<'_>]) -> bool {
        let Some(verifier) = &self.verifier else {
            return true;
        };
        let Some((leaf, issuers)) = chain.split_first() else {
            return false;
        };
        let verdict = verifier.verify_client_cert(leaf, issuers, UnixTime::now());
        let names = self.allowed_names.as_ref();
        verdict.is_ok() && names.is_none_or(|names| names.iter().any(|name| bears(leaf, name)))
    }
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build")]
pub(super) fn provider() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

/// Whether `name` is exactly one of the subject's alternative names. A wildcard
/// in a certificate stands only for itself.
fn bears(certificate: &CertificateDer<'_>, name: &str) -> bool {
    let Ok(certificate) = EndEntityCert::try_from(certificate) else {
        return false;
    };
    if let Ok(ip) = name.parse::<IpAddr>() {
        let verdict = certificate.verify_is_valid_for_subject_name(&ip.into());
        return verdict.is_ok();
    }
    let uris = certificate.valid_uri_names();
    certificate.valid_dns_names().chain(uris).any(|n| n == name)
}

fn verifier(
    section: &TlsSection,
    provider: &Arc<CryptoProvider>,
) -> Result<Option<Arc<dyn ClientCertVerifier>>, String> {
    match section.client_auth_type.as_deref() {
        Some(VERIFY) => {}
        None | Some("" | "NoClientCert") => {
            if section.client_ca.is_some() || section.client_allowed_sans.is_some() {
                return Err(format!(
                    "a client CA or client_allowed_sans checks nothing \
                     without client_auth_type: {VERIFY}"
                ));
            }
            return Ok(None);
        }
        Some(mode) => {
            let mode = shown(mode);
            return Err(format!("client_auth_type {mode} is unsafe or unknown: use {VERIFY} or NoClientCert"));
        }
    }
    let mut roots = RootCertStore::empty();
    for root in certificates("client_ca", section.client_ca.as_deref())? {
        roots.add(root).map_err(unusable_ca)?;
    }
    let builder = WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(provider));
    builder.build().map(Some).map_err(unusable_ca)
}

fn unusable_ca(error: impl std::error::Error) -> String {
    format!("cannot use the client CA: {error}")
}

fn allowed_names(section: &TlsSection) -> Result<Option<Vec<String>>, String> {
    let is_email = |name: &String| name.contains('@') && !name.contains(':');
    match &section.client_allowed_sans {
        Some(names) if names.is_empty() => Err("client_allowed_sans is empty: list a name or remove it".into()),
        Some(names) if names.iter().any(is_email) => {
            Err("e-mail addresses in client_allowed_sans are not implemented: \
                 use DNS names, IP addresses or URIs"
                .into())
        }
        names => Ok(names.clone()),
    }
}

fn versions(section: &TlsSection) -> Result<Vec<&'static SupportedProtocolVersion>, String> {
    let position = |key: &str, name: &str| {
        let found = VERSIONS.iter().position(|(known, _)| *known == name);
        found.ok_or_else(|| format!("{key} {} is unsafe or unknown: use TLS12 or TLS13", shown(name)))
    };
    let min = position("min_version", section.min_version.as_deref().unwrap_or("TLS12"))?;
    let max = position("max_version", section.max_version.as_deref().unwrap_or("TLS13"))?;
    if min > max {
        return Err("min_version is above max_version".into());
    }
    Ok(VERSIONS[min..=max].iter().map(|entry| entry.1).collect())
}

fn certificates(key: &str, pem: Option<&str>) -> Result<Vec<CertificateDer<'static>>, String> {
    CertificateDer::pem_slice_iter(required(key, pem)?)
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|certificates| !certificates.is_empty())
        .ok_or_else(|| format!("{key} or {key}_file must hold whole PEM certificates"))
}

fn required<'a>(key: &str, pem: Option<&'a str>) -> Result<&'a [u8], String> {
    pem.map(str::as_bytes).ok_or_else(|| format!("tls_server_config needs {key}_file or {key}"))
}
