//! Checks the server's certificate.
//!
//! rustls follows the rules of the web, which refuse three kinds that libpq accepts and that
//! PostgreSQL's manual has people make: one that is its own root, one of X.509 version 1, and one
//! whose only name is its common name. Those are accepted here, from the user's own roots only.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::{CertificateDer, ServerName, SignatureVerificationAlgorithm, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode, EncodeValue};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{NameConstraints, SubjectAltName};
use x509_cert::spki::AlgorithmIdentifierOwned;
use x509_cert::{Certificate, Version};

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

#[derive(Debug)]
pub(super) struct Verifier {
    /// The user's own roots.
    pub(super) roots: Vec<CertificateDer<'static>>,
    /// Whether a certificate from those must have the host's name.
    pub(super) checks_the_name: bool,
    /// Whether the system's roots count too. Anyone can get a certificate from them, so its name is
    /// always checked.
    pub(super) trusts_the_system: bool,
    /// For a connection that would as soon have gone without TLS.
    pub(super) accepts_any: bool,
    pub(super) provider: Arc<CryptoProvider>,
}

impl Verifier {
    fn check_issuer(
        &self,
        presented: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), Error> {
        if self.roots.iter().any(|root| root == presented) {
            return check_dates(&decode(presented)?, now);
        }
        if let Some(old) = of_version_1(presented) {
            let mut roots = self.roots.iter().filter_map(|root| decode(root).ok());
            let issuer = roots.find(|root| self.has_issued(root, &old));
            return check_dates(&issuer.ok_or(CertificateError::UnknownIssuer)?, now)
                .and(check_dates(&old, now));
        }
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(self.roots.iter().cloned());
        let algorithms = self.provider.signature_verification_algorithms.all;
        let parsed = ParsedCertificate::try_from(presented)?;
        verify_server_cert_signed_by_trust_anchor(&parsed, &roots, intermediates, now, algorithms)
    }

    fn has_issued(&self, root: &Certificate, issued: &Certificate) -> bool {
        let all = self.provider.signature_verification_algorithms.all.iter().copied();
        let named = all.filter(|algorithm| {
            is_named(&issued.signature_algorithm, &algorithm.signature_alg_id())
        });
        // Limits on the names that a root may vouch for are not followed here.
        matches!(root.tbs_certificate.get::<NameConstraints>(), Ok(None))
            && root.tbs_certificate.subject == issued.tbs_certificate.issuer
            && issued
                .tbs_certificate
                .to_der()
                .is_ok_and(|signed| has_signed(root, named, &signed, issued.signature.raw_bytes()))
    }
}

fn decode(certificate: &CertificateDer<'_>) -> Result<Certificate, Error> {
    Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding.into())
}

fn of_version_1(certificate: &CertificateDer<'_>) -> Option<Certificate> {
    decode(certificate).ok().filter(|decoded| decoded.tbs_certificate.version == Version::V1)
}

fn is_named(identifier: &AlgorithmIdentifierOwned, encoded: &[u8]) -> bool {
    let mut own = Vec::new();
    identifier.encode_value(&mut own).is_ok() && own == encoded
}

fn has_signed(
    signer: &Certificate,
    mut algorithms: impl Iterator<Item = Algorithm>,
    message: &[u8],
    signature: &[u8],
) -> bool {
    let key = &signer.tbs_certificate.subject_public_key_info;
    algorithms.any(|algorithm| {
        is_named(&key.algorithm, &algorithm.public_key_alg_id())
            && algorithm
                .verify_signature(key.subject_public_key.raw_bytes(), message, signature)
                .is_ok()
    })
}

fn check_dates(certificate: &Certificate, now: UnixTime) -> Result<(), Error> {
    let validity = certificate.tbs_certificate.validity;
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet.into())
    } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired.into())
    } else {
        Ok(())
    }
}

fn check_name(presented: &CertificateDer<'_>, host: &ServerName<'_>) -> Result<(), Error> {
    if decode(presented).is_ok_and(|decoded| has_as_common_name(&decoded, host)) {
        return Ok(());
    }
    let parsed = ParsedCertificate::try_from(presented);
    verify_server_name(&parsed.map_err(|_| CertificateError::NotValidForName)?, host)
}

/// As in libpq, it counts only where the certificate has no alternative name of the host's kind.
fn has_as_common_name(certificate: &Certificate, host: &ServerName<'_>) -> bool {
    let Ok(alternatives) = certificate.tbs_certificate.get::<SubjectAltName>() else {
        return false;
    };
    let is_address = matches!(host, ServerName::IpAddress(_));
    let is_replaced = alternatives.iter().flat_map(|(_, names)| &names.0).any(|name| match name {
        GeneralName::DnsName(_) => !is_address,
        GeneralName::IpAddress(_) => is_address,
        _ => false,
    });
    let host = host.to_str();
    let wildcard =
        host.split_once('.').filter(|_| !is_address).map(|(_, rest)| format!("*.{rest}"));
    let mut parts = certificate.tbs_certificate.subject.0.iter().flat_map(|part| part.0.iter());
    let common_name = parts.find(|part| part.oid == COMMON_NAME).filter(|_| !is_replaced);
    common_name.is_some_and(|name| {
        let mut fitting = [&*host].into_iter().chain(wildcard.as_deref());
        fitting.any(|fit| name.value.value().eq_ignore_ascii_case(fit.as_bytes()))
    })
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if !self.accepts_any {
            match self.check_issuer(presented, intermediates, now) {
                Ok(()) if self.checks_the_name => check_name(presented, host)?,
                Err(_) if self.trusts_the_system => {
                    let system = rustls_platform_verifier::Verifier::new(self.provider.clone())?;
                    system.verify_server_cert(presented, intermediates, host, ocsp, now)?;
                }
                checked => checked?,
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        presented: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let supported = &self.provider.signature_verification_algorithms;
        let Some(old) = of_version_1(presented) else {
            return crypto::verify_tls12_signature(message, presented, signed, supported);
        };
        let of_scheme = supported.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let algorithms = of_scheme.flat_map(|(_, algorithms)| algorithms.iter().copied());
        match has_signed(&old, algorithms, message, signed.signature()) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        presented: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let supported = &self.provider.signature_verification_algorithms;
        let Some(old) = of_version_1(presented) else {
            return crypto::verify_tls13_signature(message, presented, signed, supported);
        };
        let key = old.tbs_certificate.subject_public_key_info.to_der();
        let key = key.map_err(|_| CertificateError::BadEncoding)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key.into(), signed, supported)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
