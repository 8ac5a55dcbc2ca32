//! Passes a program's call on to a model's server, and reports a copy of it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};

use anyhow::{Context as _, Result, anyhow};
use argus_core::Timestamp;
use argus_import::wire::Body;
use http_body_util::BodyExt;
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderMap};
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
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

/// The way from one port of the relay to its upstream.
pub(super) struct Route {
    upstream: Upstream,
    address: String,
    reporter: Sender<Report>,
    playback: Option<Arc<Playback>>,
    /// Making it takes time, which a Python program would spend for nothing.
    client: OnceLock<reqwest::Result<reqwest::Client>>,
}

impl Route {
    pub(super) fn new(
        upstream: Upstream,
        address: String,
        reporter: Sender<Report>,
        playback: Option<Arc<Playback>>,
    ) -> Self {
        Self { upstream, address, reporter, playback, client: OnceLock::new() }
    }

    pub(super) async fn forward(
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
