//! From a URL to a connection, or to advice on what to set.

use std::error::Error;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use postgres::config::SslMode;
use postgres::error::SqlState;
use postgres::{Client, Config};
use rustls::{AlertDescription, CertificateError};
use tokio_postgres_rustls::MakeRustlsConnect;
use url::Url;

use super::Failure;
use super::tls::{Mode, Tls};
use crate::StoreError;

const TIMEOUT: Duration = Duration::from_secs(5);

pub(super) fn connect(url: &str) -> Result<Client, Failure> {
    let (mut config, tls) = parse(url)?;
    if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
        config.password(password);
    }
    config.connect_timeout(TIMEOUT).tcp_user_timeout(4 * TIMEOUT).keepalives_idle(4 * TIMEOUT);
    config.application_name("argus");
    let mode = tls.mode()?;
    let connector = MakeRustlsConnect::new(tls.client_config()?);
    let mut attempt = |way| config.ssl_mode(way).connect(connector.clone());
    // A certificate that fails its check is never a reason to go on without TLS.
    let is_turned_away = |error: &postgres::Error| {
        error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
    };
    Ok(match mode {
        Mode::Disable => attempt(SslMode::Disable),
        Mode::Allow => match attempt(SslMode::Disable) {
            Err(error) if error.as_db_error().is_some() => attempt(SslMode::Prefer),
            first => first,
        },
        Mode::Prefer => match attempt(SslMode::Prefer) {
            Err(error) if is_turned_away(&error) => attempt(SslMode::Disable).or(Err(error)),
            first => first,
        },
        Mode::Require | Mode::VerifyCa | Mode::VerifyFull => attempt(SslMode::Require),
    }?)
}

/// Takes the parameters of TLS out of the URL, since the client knows few of them.
fn parse(url: &str) -> Result<(Config, Tls), Failure> {
    // This escapes an `@` in a password. A list of hosts is not a URL, and stays as it is.
    let url = Url::parse(url).map_or_else(|_| url.to_owned(), String::from);
    let (address, query) = url.split_once('?').unwrap_or((&url, ""));
    let mut tls = Tls::default();
    let mut others = Vec::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        if !tls.set(key, &percent_decode_str(value).decode_utf8_lossy()) {
            others.push(pair);
        }
    }
    Ok((format!("{address}?{}", others.join("&")).parse()?, tls))
}

pub(super) fn explain(place: &str, error: &(dyn Error + 'static)) -> StoreError {
    let causes = std::iter::successors(Some(error), |error| (*error).source());
    let cause = causes.last().unwrap_or(error);
    let of_tls = cause.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref);
    let said = cause.to_string();
    let advice = match of_tls.and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(fault)) => advice_on_the_certificate(fault),
        Some(rustls::Error::AlertReceived(
            AlertDescription::CertificateRequired
            | AlertDescription::UnknownCA
            | AlertDescription::BadCertificate,
        )) => CLIENT_CERTIFICATE,
        _ if said.contains("client certificate") => CLIENT_CERTIFICATE,
        _ if said.contains("does not support TLS") => {
            "turn TLS on in the server, or set `sslmode=disable` on a network that you trust"
        }
        _ => "check that the database is up, and the URL's user, password and `sslmode`",
    };
    StoreError::unusable(place, said, advice)
}

const CLIENT_CERTIFICATE: &str =
    "name a certificate that the server accepts, and its key, with `sslcert=FILE&sslkey=FILE`";

fn advice_on_the_certificate(fault: &CertificateError) -> &'static str {
    use CertificateError::{
        Expired, ExpiredContext, NotValidForName, NotValidForNameContext, NotValidYet,
        NotValidYetContext,
    };
    match fault {
        NotValidForName | NotValidForNameContext { .. } => {
            "connect by a name that the certificate has, or set `sslmode=verify-ca&sslrootcert=FILE`, \
             which does not check the name"
        }
        Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. } => {
            "renew the server's certificate, or correct this machine's clock"
        }
        _ => {
            "name the server's certificate, or its authority's, with `sslrootcert=FILE`; on a \
             network that you trust, `sslmode=allow` connects without a check"
        }
    }
}
