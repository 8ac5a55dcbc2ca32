//! libpq's parameters for TLS, with its variables and its usual files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::ClientConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};

use super::Failure;
use super::certificates::Verifier;

/// `sslmode`, from the weakest to the strictest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Mode {
    fn named(name: &str) -> Result<Self, Failure> {
        match name {
            "disable" => Ok(Self::Disable),
            "allow" => Ok(Self::Allow),
            "prefer" => Ok(Self::Prefer),
            "require" => Ok(Self::Require),
            "verify-ca" => Ok(Self::VerifyCa),
            "verify-full" => Ok(Self::VerifyFull),
            _ => Err(format!(
                "`sslmode` must be disable, allow, prefer, require, verify-ca or verify-full, not `{name}`"
            )
            .into()),
        }
    }
}

/// The parameters that the URL has.
#[derive(Default)]
pub(super) struct Tls {
    mode: Option<String>,
    roots: Option<String>,
    certificate: Option<String>,
    key: Option<String>,
}

impl Tls {
    /// Returns whether `parameter` is one of these.
    pub(super) fn set(&mut self, parameter: &str, value: &str) -> bool {
        let field = match parameter {
            "sslmode" => &mut self.mode,
            "sslrootcert" => &mut self.roots,
            "sslcert" => &mut self.certificate,
            "sslkey" => &mut self.key,
            _ => return false,
        };
        *field = Some(value.to_owned()).filter(|value| !value.is_empty());
        true
    }

    pub(super) fn mode(&self) -> Result<Mode, Failure> {
        match (&self.mode, variable("PGSSLMODE")) {
            (Some(name), _) => Mode::named(name),
            // A variable that was set for another database must not turn this one's check off.
            (None, Some(name)) => Ok(Mode::named(&name)?.max(Mode::Prefer)),
            (None, None) if self.roots.as_deref() == Some("system") => Ok(Mode::VerifyFull),
            (None, None) => Ok(Mode::Prefer),
        }
    }

    pub(super) fn client_config(&self) -> Result<ClientConfig, Failure> {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = ClientConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()?;
        if self.mode()? == Mode::Disable {
            return Ok(builder
                .with_root_certificates(rustls::RootCertStore::empty())
                .with_no_client_auth());
        }
        let verifier = Arc::new(self.verifier(provider.clone())?);
        let builder = builder.dangerous().with_custom_certificate_verifier(verifier);
        Ok(match self.identity(&provider)? {
            Some(own) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(own))),
            None => builder.with_no_client_auth(),
        })
    }

    fn verifier(&self, provider: Arc<CryptoProvider>) -> Result<Verifier, Failure> {
        let file = match self.roots.as_deref() {
            Some("system") => None,
            Some(file) => Some(file.into()),
            None => variable("PGSSLROOTCERT")
                .filter(|file| file != "system")
                .map(PathBuf::from)
                .or_else(|| usual_file("root.crt")),
        };
        let roots = file.map(|file| certificates("sslrootcert", &file)).transpose()?;
        let mode = self.mode()?;
        Ok(Verifier {
            accepts_any: mode == Mode::Allow && roots.is_none() && self.roots.is_none(),
            // Roots that the URL does not name may be another database's.
            trusts_the_system: roots.is_none() || self.roots.is_none(),
            checks_the_name: !matches!(mode, Mode::Allow | Mode::VerifyCa),
            roots: roots.unwrap_or_default(),
            provider,
        })
    }

    /// The client's own certificate, if it has one.
    fn identity(&self, provider: &CryptoProvider) -> Result<Option<CertifiedKey>, Failure> {
        let file = |given: &Option<String>, name, usual| {
            given
                .clone()
                .or_else(|| variable(name))
                .map(PathBuf::from)
                .or_else(|| usual_file(usual))
        };
        let Some(certificate) = file(&self.certificate, "PGSSLCERT", "postgresql.crt") else {
            return Ok(None);
        };
        let chain = certificates("sslcert", &certificate)?;
        let file = file(&self.key, "PGSSLKEY", "postgresql.key").unwrap_or(certificate);
        let key = PrivateKeyDer::from_pem_file(&file).map_err(|error| {
            format!(
                "`sslkey` must be a PEM key with no passphrase, unlike {} ({error})",
                file.display()
            )
        })?;
        Ok(Some(CertifiedKey::new(chain, provider.key_provider.load_private_key(key)?)))
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn usual_file(name: &str) -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".postgresql").join(name)).filter(|file| file.is_file())
}

fn certificates(parameter: &str, file: &Path) -> Result<Vec<CertificateDer<'static>>, Failure> {
    let read = CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let why = match read {
        Ok(found) if !found.is_empty() => return Ok(found),
        Ok(_) => "it has no PEM certificate".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(format!("cannot read `{parameter}` {}: {why}", file.display()).into())
}
