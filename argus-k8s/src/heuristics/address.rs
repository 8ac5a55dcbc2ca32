//! Hosts and ports, as variables and logs write them.

use std::sync::LazyLock;

use regex::Regex;

use super::pod::Container;
use super::{Fields, pattern};

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(//|@)?\b([a-z0-9](?:[a-z0-9._-]*[a-z0-9])?)\.?(?::(\d{1,5})\b)?")
});
static PORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)(?:\bport\W{1,3}|['"]([^'"]+)['"], ?)(\d{1,5})\b"#));
static SOUGHT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(?:lookup|enotfound|eai_again|host ?name|resolve(?: host)?|can't find|unknownhostexception|unknown host|bad address|in upstream|server host|host=|connecting to)\W{0,4}([a-z0-9][a-z0-9.-]*[a-z0-9])"#,
    )
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Address<'a> {
    pub(crate) host: &'a str,
    pub(crate) port: Option<i64>,
    /// Whether it is written as only an address is, and not as any word.
    pub(crate) is_plain: bool,
}

impl<'a> Address<'a> {
    /// Whether it is plainly a name on the internet.
    pub(crate) fn is_public(&self) -> bool {
        let domains = ["com", "net", "org", "io", "ai", "co", "dev", "app", "cloud"];
        // A Java class has dots too, and capitals.
        !self.host.contains(char::is_uppercase)
            && self.host.rsplit_once('.').is_some_and(|(_, last)| domains.contains(&last))
    }

    /// The Service's name and namespace, if the host has the form of one.
    pub(crate) fn service(&self, home: &'a str) -> Option<(&'a str, &'a str)> {
        let before = self
            .host
            .split_once(".svc")
            .filter(|(_, rest)| rest.is_empty() || rest.starts_with('.'));
        match before.map_or(self.host, |(name, _)| name).split('.').collect::<Vec<_>>()[..] {
            [name] => Some((name, home)),
            [name, namespace] => Some((name, namespace)),
            [_, name, namespace] if before.is_some() => Some((name, namespace)),
            _ => None,
        }
    }
}

/// Everything in `text` that may be a host.
pub(crate) fn addresses(text: &str) -> impl Iterator<Item = Address<'_>> {
    ADDRESS.captures_iter(text).filter_map(|found| {
        let host = found.get(2)?.as_str();
        let port = found.get(3).and_then(|it| it.as_str().parse().ok());
        let is_plain = found.get(1).is_some() || port.is_some() || host.contains('.');
        Some(Address { host, port, is_plain })
    })
}

/// A port that a line names apart from `host`: after the word, or as in `('db', 5432)`.
pub(crate) fn port_in(line: &str, host: &str) -> Option<i64> {
    let is_of_it = |quoted: &str| quoted == host || quoted.parse::<std::net::IpAddr>().is_ok();
    let found =
        PORT.captures_iter(line).find(|it| it.get(1).is_none_or(|it| is_of_it(it.as_str())));
    found?.get(2)?.as_str().parse().ok()
}

/// The name that a resolver's error is about.
pub(crate) fn sought_host(line: &str) -> Option<Address<'_>> {
    let hosts = SOUGHT.captures_iter(line).filter_map(|found| Some(found.get(1)?.as_str()));
    let is_prose = |host: &&str| {
        ["failed", "host", "hostname", "name", "for", "of", "the", "address"].contains(host)
    };
    hosts.filter(|host| !is_prose(host)).last().map(|host| Address {
        host,
        port: None,
        is_plain: true,
    })
}

/// The addresses in a container's variables, each with its variable's name.
pub(crate) fn configured(container: Container<'_>) -> impl Iterator<Item = (&str, Address<'_>)> {
    container.spec.at("env").items().flat_map(|variable| {
        let name = variable.text("name");
        let value = variable.text("value");
        let is_for_a_host = ["HOST", "ADDR", "SERVER", "SERVICE", "ENDPOINT", "UPSTREAM"]
            .iter()
            .any(|it| name.contains(it));
        let is_meant = move |it: &Address<'_>| it.is_plain || is_for_a_host && it.host == value;
        addresses(value).filter(is_meant).map(move |address| (name, address))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolvers_name_their_host() {
        let lines = [
            "user lookup failed: dial tcp: lookup orders on 10.0.0.10:53: no such host",
            "Error: getaddrinfo ENOTFOUND orders",
            "could not translate host name \"orders\" to address",
            "java.net.UnknownHostException: orders",
            "curl: (6) Could not resolve host: orders",
            "nc: bad address 'orders'",
        ];
        assert_eq!(lines.map(|line| sought_host(line).map(|it| it.host)), [Some("orders"); 6]);
    }

    #[test]
    fn a_number_after_other_words_is_no_port() {
        assert_eq!(port_in("Connect call failed ('db', 5432)", "db"), Some(5432));
        assert_eq!(port_in("GET http://orders/ failed: ('bad status', 500)", "orders"), None);
    }

    #[test]
    fn a_host_names_its_service() {
        let service = |host| Address { host, port: None, is_plain: true }.service("home");
        assert_eq!(service("db"), Some(("db", "home")));
        assert_eq!(service("db-0.db.data.svc.cluster.local"), Some(("db", "data")));
        assert_eq!(service("api.example.com"), None);
    }
}
