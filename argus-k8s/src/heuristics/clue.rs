//! The lines of a log that say why a program fails, in the words of common runtimes and clients.

/// A kind of trouble that can be checked against the cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Clue {
    Credentials,
    Forbidden,
    EvictionRefused,
    PortInUse,
    DiskFull,
    ReadOnly,
    UnknownHost,
    NoConnection,
    NoFile,
    NoPermission,
    OutOfMemory,
    Certificate,
}

/// The first that fits counts.
const PHRASES: [(Clue, &[&str]); 12] = [
    (Clue::Forbidden, &["is forbidden: user", "cannot get resource", "cannot list resource"]),
    (
        Clue::Credentials,
        &[
            "authentication failed",
            "authentication error",
            "auth failed",
            "login failed",
            "access denied for user",
            "unauthorized",
            "invalid password",
            "wrong password",
            "bad password",
            "invalid credentials",
            "wrongpass",
            "noauth",
            "invalid api key",
            "access_refused",
            "not authorized",
        ],
    ),
    (Clue::EvictionRefused, &["disruption budget"]),
    (Clue::PortInUse, &["address already in use", "address in use", "eaddrinuse"]),
    (
        Clue::DiskFull,
        &["no space left on device", "disk quota exceeded", "enospc", "disk is full", "disk full"],
    ),
    (Clue::ReadOnly, &["read-only file system", "erofs"]),
    (
        Clue::UnknownHost,
        &[
            "no such host",
            "name or service not known",
            "enotfound",
            "eai_again",
            "nxdomain",
            "unknownhost",
            "unknown host",
            "could not resolve",
            "can't resolve",
            "cannot resolve",
            "failed to resolve",
            "unable to resolve",
            "name resolution",
            "bad address",
            "host not found",
            "name does not resolve",
            "server misbehaving",
            "getaddrinfo",
            "tcp: lookup ",
            "unknown mysql server host",
            "nodename nor servname",
        ],
    ),
    (
        Clue::NoConnection,
        &[
            "connection refused",
            "econnrefused",
            "timed out",
            "i/o timeout",
            "etimedout",
            "timeout expired",
            "deadline exceeded",
            "connect timeout",
            "connection timeout",
            "timeouterror",
            "timeoutexception",
            "no route to host",
            "unreachable",
            "connection reset",
            "econnreset",
            "cannot connect",
            "can't connect",
            "could not connect",
            "couldn't connect",
            "unable to connect",
            "failed to connect",
            "error connecting",
            "connection failed",
            "connection error",
            "connectionerror",
            "connectexception",
            "cannot reach",
            "unable to reach",
            "not reachable",
            "no reachable",
            "link failure",
            "no healthy upstream",
            "unavailable",
            "bad gateway",
            "gateway timeout",
            "waiting for",
        ],
    ),
    (Clue::NoFile, &["no such file", "enoent", "filenotfound", "file not found", "nosuchfile"]),
    (Clue::NoPermission, &["permission denied", "eacces", "operation not permitted"]),
    (Clue::OutOfMemory, &["outofmemory", "out of memory", "cannot allocate memory"]),
    (Clue::Certificate, &["x509:", "certificate has expired", "certificate verify failed"]),
];
const BAD_NEWS: [&str; 14] = [
    "error",
    "fatal",
    "panic",
    "exception",
    "fail",
    "denied",
    "refused",
    "invalid",
    "not found",
    "no such",
    "cannot",
    "can't",
    "missing",
    "read-only",
];

/// What a line tells of, and the words that say so.
pub(crate) fn clue_in(line: &str) -> Option<(Clue, &'static str)> {
    let line = line.to_lowercase();
    let found = |phrases: &[&'static str]| phrases.iter().copied().find(|it| line.contains(it));
    PHRASES.iter().find_map(|(clue, phrases)| Some((*clue, found(phrases)?)))
}

pub(crate) fn is_bad_news(line: &str) -> bool {
    let lower = line.to_lowercase();
    !line.starts_with("at ")
        && (BAD_NEWS.iter().any(|it| lower.contains(it)) || clue_in(line).is_some())
}

/// The words of a line, as names of variables and objects are spelt.
pub(crate) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !(c.is_alphanumeric() || "_-".contains(c))).filter(|word| !word.is_empty())
}
