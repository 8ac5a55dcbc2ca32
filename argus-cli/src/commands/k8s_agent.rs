//! The work of `argus k8s`, which not every build has.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use argus_incident::{Event, Hub, Incident, Progress, Verifier};
use argus_k8s::{Access, Agent, Cluster, Observer, Powers};
use argus_service::{Pool, Remote};
use argus_store::{IncidentFilter, Page, Store, StoreError};
use argus_watch::Options;

use super::incident_view;
use super::k8s::{Command, Target, Watch};
use crate::context::{Context, now, until_stopped, user};
use crate::terminal::{Progress as Waiting, Terminal, count};
use crate::{Exit, remark};

pub(super) fn run(command: Command, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    match command {
        Command::Scan(target) => runtime.block_on(scan(&target, context, out)),
        Command::Watch(args) => watch(&args, &runtime, context, out),
    }
}

async fn observe(target: &Target, options: Options) -> Result<Observer> {
    let mut access = Access::default();
    (access.kubeconfig, access.context) = (target.kubeconfig.clone(), target.context.clone());
    (access.namespace, access.name) = (target.namespace.clone(), target.cluster.clone());
    Ok(Observer::new(Cluster::connect(&access).await?, options, target.sustain)?)
}

async fn scan(target: &Target, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let options = context.options()?;
    let model = argus_server::Model::of(&options)?;
    let (mut observer, mut waiting) = (observe(target, options).await?, Waiting::new());
    let report = observer.scan(|doing| waiting.show(doing)).await?;
    let mut incidents = Vec::new();
    report.apply(&mut incidents);
    for incident in &mut incidents {
        if let Some(model) = &model {
            waiting.show(&format!("asking the model about {}", incident.subject));
            let observer = &observer;
            let found = model
                .investigate(incident, async |tool, arguments| {
                    observer.answer(&tool, &arguments).await
                })
                .await;
            let progress = Progress::Investigated(found);
            incident
                .advance(Event::Progressed { by: user(), progress, siblings: Vec::new() }, now())?;
        }
    }
    drop(waiting);
    for incident in &incidents {
        if context.json { out.json(incident) } else { incident_view::diagnosis(incident, out) }?;
    }
    out.flush()?;
    observer.plugin_failures().iter().for_each(|failure| remark(failure));
    let mut unseen = BTreeMap::<_, Vec<_>>::new();
    report
        .sight
        .unseen
        .iter()
        .for_each(|hidden| unseen.entry(&hidden.why).or_default().push(&*hidden.what));
    unseen
        .iter()
        .for_each(|(why, kinds)| remark(&format!("cannot see {}: {why}", kinds.join(", "))));
    let place = report.sight.namespace.map_or(report.cluster.clone(), |name| {
        format!("the namespace {name} of {}", report.cluster)
    });
    let next = if incidents.iter().any(|found| found.recommendation.plan.is_some()) {
        "; to approve a fix, run `argus k8s watch`"
    } else {
        ""
    };
    remark(&format!(
        "{} in {place}, across {}{next}",
        count(incidents.len() as u64, "incident"),
        count(report.sight.kinds.len() as u64, "kind")
    ));
    Ok(if !observer.plugin_failures().is_empty() {
        Exit::Trouble
    } else if incidents.is_empty() {
        Exit::Clean
    } else {
        Exit::Findings
    })
}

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

fn watch(
    args: &Watch,
    runtime: &tokio::runtime::Runtime,
    context: &Context,
    out: &mut Terminal,
) -> Result<Exit> {
    let options = context.options()?;
    let observer = runtime.block_on(observe(&args.target, options.clone()))?;
    let server =
        args.hub.as_ref().or(Some(&options.store).filter(|store| argus_service::is_server(store)));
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
    let chores = pool
        .as_ref()
        .map(|pool| argus_server::Chores::for_incidents(pool.clone(), &options))
        .transpose()?;
    remark(&format!(
        "watching, {}; `argus incidents list` shows what is open",
        if args.allow_writes { "and applying approved plans" } else { "read-only" }
    ));
    // Database and HTTP clients that block must be dropped outside the runtime, so `hub` outlives it.
    let mut agent = Agent::new(observer, hub.clone(), powers);
    let work = async {
        chores.map(|chores| tokio::spawn(chores.run()));
        let (mut obstacles, mut told) = (Vec::new(), (now(), BTreeMap::new()));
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
