//! Passes a program's calls on to a model's server, and reports a copy of each.
//!
//! Each upstream has a port of its own on loopback. Nothing in a request can change where it goes.

use std::net::Ipv4Addr;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use argus_core::Timestamp;
use argus_import::wire::Body;
use http_body_util::BodyExt;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderMap};
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use url::Url;

use super::Report;
use super::playback::{Outcome, Playback};
use super::upstreams::Upstream;
use crate::context::now;

/// These are about one connection, and not about the call.
const OF_THE_CONNECTION: [&str; 5] =
    ["host", "connection", "keep-alive", "transfer-encoding", "proxy-authorization"];

pub(super) struct Sent {
    pub(super) id: u64,
    pub(super) at: Timestamp,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) body: Bytes,
}

#[derive(Default)]
pub(super) struct Received {
    pub(super) id: u64,
    pub(super) at: Timestamp,
    pub(super) status: Option<u16>,
    pub(super) encoding: String,
    pub(super) body: Vec<u8>,
    pub(super) broken_by: Option<&'static str>,
}

/// It listens until it is dropped.
pub(super) struct Relay {
    runtime: Option<Runtime>,
    /// Each upstream, and the URL that stands for it.
    routes: Vec<(Upstream, String)>,
}

impl Relay {
    pub(super) fn start(
        upstreams: Vec<Upstream>,
        reporter: &Sender<Report>,
        playback: Option<&Arc<Playback>>,
    ) -> Result<Self> {
        let mut relay = Self { runtime: None, routes: Vec::new() };
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        for upstream in upstreams {
            let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
            let address = listener.local_addr()?.to_string();
            relay.routes.push((upstream.clone(), stand_in(&upstream, &address)));
            let route = Route {
                upstream,
                address,
                reporter: reporter.clone(),
                playback: playback.cloned(),
                client: OnceLock::new(),
            };
            runtime.spawn(listen(listener, Arc::new(route)));
        }
        relay.runtime = Some(runtime);
        Ok(relay)
    }

    /// Points the variables of `command` at the relay.
    pub(super) fn direct(&self, command: &mut Command, is_offline: bool) {
        let mut relayed = String::new();
        let mut providers = String::new();
        for (upstream, url) in &self.routes {
            match upstream.variable {
                Some(name) => {
                    command.env(name, url);
                    relayed += &format!("{name} {url} {}\n", upstream.written.trim());
                }
                None => providers += &format!("{} {url}\n", upstream.written),
            }
        }
        command.env("ARGUS_RELAYED", relayed).env("ARGUS_PROVIDERS", providers);
        if let Some((_, url)) = self.routes.last().filter(|_| is_offline) {
            command.env("ARGUS_PLAYBACK", url);
        }
        // A proxy would look for the relay on its own machine.
        if ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]
            .iter()
            .any(|it| std::env::var_os(it).is_some())
        {
            let own = std::env::var("no_proxy").or_else(|_| std::env::var("NO_PROXY")).ok();
            let hosts = own
                .filter(|own| !own.is_empty())
                .into_iter()
                .chain(self.routes.iter().map(|(_, url)| address_in(url)));
            let hosts = hosts.collect::<Vec<_>>().join(",");
            if !hosts.starts_with("*,") {
                command.env("no_proxy", &hosts).env("NO_PROXY", &hosts);
            }
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        // A lookup of a host's name cannot be cancelled, and is not waited for.
        self.runtime.take().into_iter().for_each(|it| it.shutdown_timeout(Duration::from_secs(1)));
    }
}

fn address_in(url: &str) -> String {
    Url::parse(url)
        .map(|url| url[url::Position::BeforeHost..url::Position::AfterPort].to_owned())
        .unwrap_or_default()
}

/// The upstream's URL with the relay's address. A password in it stays with the program.
fn stand_in(upstream: &Upstream, address: &str) -> String {
    let url = &upstream.url;
    let user = &url[url::Position::BeforeUsername..url::Position::BeforeHost];
    let rest = &url[url::Position::BeforePath..];
    let has_added_slash = rest == "/" && !upstream.written.ends_with('/');
    format!("http://{user}{address}{}", if has_added_slash { "" } else { rest })
}

async fn listen(listener: TcpListener, route: Arc<Route>) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let route = Arc::clone(&route);
        // An error closes the connection, which is what the program would have seen.
        let service =
            hyper::service::service_fn(move |request| Arc::clone(&route).forward(request));
        let server = hyper::server::conn::http1::Builder::new().auto_date_header(false).clone();
        tokio::spawn(server.serve_connection(TokioIo::new(stream), service).with_upgrades());
    }
}

struct Route {
    upstream: Upstream,
    address: String,
    reporter: Sender<Report>,
    playback: Option<Arc<Playback>>,
    /// Making it takes time, which a Python program would spend for nothing.
    client: OnceLock<reqwest::Result<reqwest::Client>>,
}

impl Route {
    async fn forward(
        self: Arc<Self>,
        mut request: Request<Incoming>,
    ) -> Result<Response<reqwest::Body>> {
        let Some(url) = self.target(&request) else {
            let refusal = "This relay forwards only to the server that it was started for.\n";
            return Ok(Response::builder().status(StatusCode::FORBIDDEN).body(refusal.into())?);
        };
        let upgrade = request
            .headers()
            .contains_key(header::UPGRADE)
            .then(|| hyper::upgrade::on(&mut request));
        let (head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes();
        let mut copy =
            (head.method == Method::POST).then(|| self.report(&url, &head.headers, &body));
        let sent = Body::new(Some(&body), encoding_of(&head.headers));
        match self.playback.as_ref().map(|it| it.answer(&url[url::Position::BeforePath..], sent)) {
            None | Some(Outcome::PassOn) => {}
            Some(Outcome::Reply(reply)) => return played(reply, copy),
            Some(Outcome::Refuse) => {
                let refusal = "This is a replay, which reaches no model's server.\n";
                let status = StatusCode::MISDIRECTED_REQUEST;
                return Ok(Response::builder().status(status).body(refusal.into())?);
            }
            Some(Outcome::End) => {
                let _ = self.reporter.send(Report::Unrecorded);
                return std::future::pending().await;
            }
        }
        let mut headers = without_connection_headers(head.headers);
        if upgrade.is_some() {
            headers.insert(header::CONNECTION, header::HeaderValue::from_static("upgrade"));
        }
        let client =
            self.client.get_or_init(client).as_ref().map_err(|error| anyhow!("{error}"))?;
        let sent = client.request(head.method, url).headers(headers).body(body).send().await;
        let response = sent.inspect_err(|_| {
            copy.iter_mut().for_each(|it| it.received.broken_by = Some("ConnectionError"))
        })?;
        if let Some(own) = upgrade.filter(|_| response.status() == StatusCode::SWITCHING_PROTOCOLS)
        {
            return Ok(tunnel(own, response));
        }
        let (mut head, body) = Response::<reqwest::Body>::from(response).into_parts();
        head.headers = without_connection_headers(head.headers);
        let Some(mut copy) = copy else { return Ok(Response::from_parts(head, body)) };
        copy.received.status = Some(head.status.as_u16());
        encoding_of(&head.headers).clone_into(&mut copy.received.encoding);
        Ok(Response::from_parts(head, reqwest::Body::wrap(Tee { body, copy })))
    }

    /// `None` for a request that is meant for a proxy, or that a web page has made under its own name.
    fn target(&self, request: &Request<Incoming>) -> Option<Url> {
        let is_for_relay =
            request.headers().get(header::HOST).is_some_and(|host| *host == *self.address);
        let path = Some(request.uri().path())
            .filter(|_| is_for_relay && request.uri().authority().is_none())?;
        let mut url = Url::parse(&self.upstream.url.origin().ascii_serialization()).ok()?;
        url.set_path(path);
        url.set_query(request.uri().query());
        Some(url)
    }

    fn report(&self, url: &Url, headers: &HeaderMap, body: &Bytes) -> Copy {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let id = COUNT.fetch_add(1, Ordering::Relaxed);
        let sent =
            Sent { id, at: now(), url: url.clone(), headers: headers.clone(), body: body.clone() };
        let _ = self.reporter.send(Report::Sent(sent));
        Copy { received: Received { id, ..Received::default() }, reporter: self.reporter.clone() }
    }
}

fn played(reply: argus_replay::Reply, copy: Option<Copy>) -> Result<Response<reqwest::Body>> {
    if let Some(mut copy) = copy {
        copy.received.status = Some(reply.status);
        copy.received.body = reply.body.clone();
    }
    let response = Response::builder().status(reply.status);
    let response =
        reply.headers.iter().fold(response, |it, (name, value)| it.header(*name, *value));
    Ok(response.body(reply.body.into())?)
}

fn client() -> reqwest::Result<reqwest::Client> {
    // The program trusts these, so its relay must.
    let more = std::env::var_os("NODE_EXTRA_CA_CERTS").and_then(|path| std::fs::read(path).ok());
    let more = more.and_then(|bundle| reqwest::Certificate::from_pem_bundle(&bundle).ok());
    let builder =
        reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).http1_only();
    builder.tls_certs_merge(more.unwrap_or_default()).build()
}

fn without_connection_headers(mut headers: HeaderMap) -> HeaderMap {
    OF_THE_CONNECTION.iter().for_each(|name| drop(headers.remove(*name)));
    headers
}

pub(super) fn encoding_of(headers: &HeaderMap) -> &str {
    headers.get(header::CONTENT_ENCODING).and_then(|it| it.to_str().ok()).unwrap_or_default()
}

/// A WebSocket is passed through, and not read.
fn tunnel(own: hyper::upgrade::OnUpgrade, response: reqwest::Response) -> Response<reqwest::Body> {
    let mut agreement = Response::new(reqwest::Body::default());
    *agreement.status_mut() = response.status();
    *agreement.headers_mut() = response.headers().clone();
    tokio::spawn(async move {
        let mut own = TokioIo::new(own.await?);
        let mut theirs = response.upgrade().await?;
        tokio::io::copy_bidirectional(&mut own, &mut theirs).await.context("the tunnel broke")
    });
    agreement
}

/// What has come of a response. It is reported when it is dropped, however the exchange ends.
struct Copy {
    received: Received,
    reporter: Sender<Report>,
}

impl Drop for Copy {
    fn drop(&mut self) {
        self.received.at = now();
        let _ = self.reporter.send(Report::Received(std::mem::take(&mut self.received)));
    }
}

/// Passes each piece of a body on as it arrives.
struct Tee {
    body: reqwest::Body,
    copy: Copy,
}

impl hyper::body::Body for Tee {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(
        mut self: std::pin::Pin<&mut Self>,
        context: &mut std::task::Context<'_>,
    ) -> std::task::Poll<Option<reqwest::Result<hyper::body::Frame<Bytes>>>> {
        let frame = std::task::ready!(std::pin::Pin::new(&mut self.body).poll_frame(context));
        let received = &mut self.copy.received;
        match &frame {
            Some(Ok(frame)) if received.body.len() <= Body::LARGEST => {
                received.body.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
            }
            Some(Err(_)) => received.broken_by = Some("ConnectionError"),
            _ => {}
        }
        frame.into()
    }
}
