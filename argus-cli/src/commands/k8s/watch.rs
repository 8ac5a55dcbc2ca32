//! `argus k8s watch`.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use argus_incident::{Hub, Incident, Verifier};
use argus_k8s::{Agent, Powers};
use argus_service::{Pool, Remote};
use argus_store::{IncidentFilter, Page, Store, StoreError};
use argus_watch::Options;

use super::Watch;
use crate::commands::incident_view;
use crate::context::{Context, now, until_stopped, user};
use crate::terminal::{Progress as Waiting, Terminal};
use crate::{Exit, remark};

/// The hub's key: the one that was given, or else the one that it first offered.
fn hub_key(args: &Watch, hub: &Remote, url: &str, options: &Options) -> Result<Verifier> {
    if let Some(key) = &args.hub_key {
        return Ok(key.clone());
    }
    let mut waiting = Waiting::new();
    let offered = loop {
        match hub.verifier() {
            Err(error @ StoreError::Unusable { .. }) => waiting.show(&error.to_string()),
            answer => break answer?,
        }
        std::thread::sleep(Duration::from_secs(2));
    };
    // An agent that never writes has no need of a trusted key, or of a folder to keep one in.
    if args.allow_writes {
        let folder = if options.store.contains("://") { ".argus/runs" } else { &options.store };
        Store::open(folder)?.pin_key(&argus_store::shown(url), &offered)?;
    }
    Ok(offered)
}

pub(super) fn watch(
    args: &Watch,
    runtime: &tokio::runtime::Runtime,
    context: &Context,
    out: &mut Terminal,
) -> Result<Exit> {
    let options = context.options()?;
    let observer = runtime.block_on(args.target.observe(options.clone()))?;
    let server =
        args.hub.as_ref().or(Some(&options.store).filter(|store| argus_store::is_server(store)));
    let pool = server.is_none().then(|| {
        Arc::new(Pool::new(&options.store, &format!("agent of {}", user()), options.prices.clone()))
    });
    let (hub, verifier): (Arc<dyn Hub>, _) = match &pool {
        Some(pool) => (pool.clone(), pool.with(Store::verifier)?),
        None => {
            let url = server.map_or("", String::as_str);
            let remote = Arc::new(Remote::new(url)?);
            (remote.clone(), hub_key(args, &remote, url, &options)?)
        }
    };
    let mut powers = Powers::new(verifier, args.grace);
    powers.may_write = args.allow_writes;
    let jobs = pool
        .as_ref()
        .map(|pool| argus_server::BackgroundJobs::for_incidents(pool.clone(), &options))
        .transpose()?;
    remark(&format!(
        "watching, {}; `argus incidents list` shows what is open",
        if args.allow_writes { "and applying approved plans" } else { "read-only" }
    ));
    // Database and HTTP clients that block must be dropped outside the runtime, so `hub` outlives it.
    let mut agent = Agent::new(observer, hub.clone(), powers);
    let work = async {
        jobs.map(|jobs| tokio::spawn(jobs.run()));
        let mut obstacles = Vec::new();
        let mut told = (now(), BTreeMap::new());
        loop {
            let standing = agent.turn().await;
            standing.iter().filter(|new| !obstacles.contains(*new)).for_each(|new| remark(new));
            obstacles = standing;
            if let Some(pool) = pool.clone() {
                let mut filter = IncidentFilter::default();
                filter.all = true;
                let latest = tokio::task::spawn_blocking(move || {
                    pool.with(|store| store.incidents(&filter, Page::first(200)))
                })
                .await?;
                tell_news(&latest.unwrap_or_default(), &mut told, context, out)?;
            }
        }
    };
    runtime.block_on(until_stopped(work))
}

/// Prints each line of history once.
fn tell_news(
    incidents: &[Incident],
    (start, told): &mut (argus_core::Timestamp, BTreeMap<String, argus_core::Timestamp>),
    context: &Context,
    out: &mut Terminal,
) -> Result<()> {
    for incident in incidents {
        let since = *told.get(&incident.id).unwrap_or(start);
        let news: Vec<_> = incident.history.iter().filter(|entry| entry.at > since).collect();
        let Some(last) = news.last() else { continue };
        told.insert(incident.id.clone(), last.at);
        match context.json {
            true => out.json(incident)?,
            false => news.iter().try_for_each(|entry| incident_view::news(incident, entry, out))?,
        }
    }
    Ok(out.flush()?)
}
