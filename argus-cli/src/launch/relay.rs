//! Listens in the place of the models' servers, and points a program's variables at itself.
//!
//! Each upstream has a port of its own on loopback. Nothing in a request can change where it goes.

use std::net::Ipv4Addr;
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use anyhow::Result;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use url::Url;

use super::Report;
use super::forwarding::Route;
use super::playback::Playback;
use super::upstreams::Upstream;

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
            let route = Route::new(upstream, address, reporter.clone(), playback.cloned());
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
