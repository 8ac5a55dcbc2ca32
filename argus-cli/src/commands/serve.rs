use std::io::Write;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use argus_server::Server;
use argus_service::Pool;
use argus_store::Store;
use serde_json::json;

use crate::context::{Context, until_stopped, user};
use crate::terminal::{BOLD, DIM, PLAIN, Terminal, span};
use crate::{Exit, remark};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1:4318", value_name = "ADDR")]
    listen: String,
    /// A name by which it is reached, besides localhost and IP addresses
    #[arg(long = "host", value_name = "NAME", value_delimiter = ',')]
    hosts: Vec<String>,
}

pub(super) fn run(args: Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let watch = context.watch()?;
    let pool = Arc::new(Pool::new(&watch.options().store, "argus", watch.options().prices.clone()));
    let key = pool.with(Store::verifier)?;
    let tokens = pool.with(Store::tokens)?;
    // The pool outlives the runtime, inside which a database client must not be dropped.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .max_blocking_threads(32)
        .build()?;
    let listener = runtime.block_on(tokio::net::TcpListener::bind(&args.listen));
    let listener = listener.with_context(|| {
        format!("cannot listen on {} (name another address with --listen)", args.listen)
    })?;
    let address = listener.local_addr()?;
    // No browser or exporter can reach 0.0.0.0.
    let url = if address.ip().is_unspecified() {
        let host = args.hosts.first().map_or("localhost", String::as_str);
        format!("http://{host}:{}", address.port())
    } else {
        format!("http://{address}")
    };
    let root = context.sources.project_root().to_owned();
    let options = watch.options().clone();
    let (server, token) = Server::new(listener, pool.clone(), watch, args.hosts, &user())?;
    let server = server.with_source(move |run| crate::source::at_cause(run, &root, &options));
    if context.json {
        out.json(&json!({"url": url, "token": token, "hub_key": key.to_string()}))?;
    } else {
        let open = token.as_ref().map_or(url.clone(), |token| format!("{url}/signin#{token}"));
        let mut rows = vec![vec![span(DIM, "Open"), span(BOLD, open)]];
        rows.extend(token.iter().map(|token| vec![span(DIM, "Token"), span(PLAIN, token)]));
        rows.push(vec![
            span(DIM, "Traces"),
            span(PLAIN, format!("OTEL_EXPORTER_OTLP_ENDPOINT={url}")),
        ]);
        rows.push(vec![span(DIM, "Hub key"), span(PLAIN, key)]);
        out.table("", rows)?;
    }
    out.flush()?;
    if token.is_none() && tokens.is_empty() {
        remark(
            "on this address everything needs a token; make one with `argus tokens create NAME`",
        );
    }
    runtime.block_on(until_stopped(async { Ok(server.run().await?) }))
}
