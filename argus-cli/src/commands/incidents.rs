use std::io::{IsTerminal, Write};
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use argus_incident::{Decision, Incident};
use argus_service::Client;
use argus_service::requests::{
    Decide, GetIncident, ListAgents, ListIncidents, MarkFalseAlarm, RetireAgents,
};
use argus_store::{IncidentFilter, Page};

use super::incident_view;
use crate::context::Context;
use crate::terminal::{Terminal, count};
use crate::{Exit, remark};

const MOST_IN_A_TABLE: usize = 100;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List open incidents, newest first
    List {
        /// Resolved ones too
        #[arg(long)]
        all: bool,
        /// Only this cluster's
        #[arg(long)]
        cluster: Option<String>,
        /// Only this namespace's
        #[arg(long, short)]
        namespace: Option<String>,
    },
    /// Show an incident: its cause, its plan and how far it has come
    Show {
        /// An incident's id, or the start of one
        id: String,
    },
    /// Approve an incident's plan, for an hour
    Approve(OnPlan),
    /// Turn an incident's plan down
    Reject(OnPlan),
    /// Take back a false alarm, or propose to take the last change back, which needs approval too
    Undo(Why),
    /// Send no notices about an incident for a while
    Mute {
        #[command(flatten)]
        why: Why,
        /// For how long, such as 2h. 0s ends a mute
        #[arg(long = "for", value_parser = humantime::parse_duration, value_name = "TIME")]
        time: Duration,
    },
    /// End an incident as it stands
    Close(Why),
    /// Take a closure back, while the fault still stands
    Reopen(Why),
    /// Forget a cluster's agents that have fallen silent, and close their incidents
    Retire {
        /// The cluster's name
        cluster: String,
        /// Why, for the audit log
        #[arg(long)]
        reason: String,
    },
    /// Say that an agent's incident is no fault. That silences its cause, until `undo`
    FalseAlarm {
        #[command(flatten)]
        why: Why,
        /// The id is a run's, and the cause is that run's
        #[arg(long)]
        run: bool,
    },
}

#[derive(clap::Args)]
pub(crate) struct Why {
    /// An incident's id, or the start of one
    id: String,
    /// Why, for the audit log. Asked for at a terminal
    #[arg(long)]
    reason: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct OnPlan {
    #[command(flatten)]
    why: Why,
    /// The digest of the plan that you have read. Needed away from a terminal
    #[arg(long, value_name = "DIGEST")]
    plan: Option<String>,
}

pub(super) fn run(command: Command, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let none_yet = format!(
        "no incidents are stored in {}; `argus k8s watch` records them",
        argus_store::shown(&context.options()?.store)
    );
    let Some(store) = context.store()? else {
        ensure!(matches!(command, Command::List { .. }), none_yet);
        remark(&none_yet);
        return Ok(Exit::Clean);
    };
    let incident = |id: &String| store.ask(GetIncident { id: id.clone() });
    let is_of_a_run = matches!(command, Command::FalseAlarm { run: true, .. });
    let (why, decision) = match command {
        Command::List { all, cluster, namespace } => {
            let mut filter = IncidentFilter::default();
            filter.all = all;
            filter.cluster = cluster;
            filter.namespace = namespace;
            return list(&store, &filter, context, out);
        }
        Command::Show { id } => {
            let incident = incident(&id)?;
            if context.json { out.json(&incident) } else { incident_view::whole(&incident, out) }?;
            return Ok(Exit::Clean);
        }
        Command::Approve(OnPlan { why, plan }) => {
            let asked = || confirm("Approve", &incident(&why.id)?, context, out);
            let plan = plan.map_or_else(asked, Ok)?;
            (why, Decision::Approve { plan })
        }
        Command::Reject(OnPlan { why, plan }) => {
            let asked = || confirm("Reject", &incident(&why.id)?, context, out);
            let plan = plan.map_or_else(asked, Ok)?;
            (why, Decision::Reject { plan })
        }
        Command::Undo(why) => (why, Decision::Undo),
        Command::Mute { why, time } => (why, Decision::Mute { seconds: time.as_secs() }),
        Command::Close(why) => (why, Decision::Close),
        Command::Reopen(why) => (why, Decision::Reopen),
        Command::Retire { cluster, reason } => {
            let retired = store.ask(RetireAgents { cluster: cluster.clone(), reason })?;
            ensure!(
                !retired.is_empty(),
                "no agent of the cluster {cluster} has fallen silent; stop it, and wait a minute"
            );
            remark(&format!("retired {} of {cluster}", count(retired.len() as u64, "agent")));
            return Ok(Exit::Clean);
        }
        Command::FalseAlarm { why, .. } => (why, Decision::FalseAlarm),
    };
    let reason = why.reason.map_or_else(|| ask("Reason:", "give the reason with --reason"), Ok)?;
    let incident = match is_of_a_run {
        true => store.ask(MarkFalseAlarm { id: why.id, reason })?,
        false => store.ask(Decide { id: why.id, decision: decision.clone(), reason })?,
    };
    if context.json {
        out.json(&incident)?;
    } else if decision == Decision::Undo && !incident.is_of_an_agent() {
        incident_view::plan(&incident, out)?;
    } else if let Some(entry) = incident.history.last() {
        incident_view::news(&incident, entry, out)?;
        incident_view::ignore_entry(&incident, out)?;
    }
    Ok(Exit::Clean)
}

fn list(
    store: &Client,
    filter: &IncidentFilter,
    context: &Context,
    out: &mut Terminal,
) -> Result<Exit> {
    let page = if context.json { Page::default() } else { Page::first(MOST_IN_A_TABLE as u32 + 1) };
    let incidents = store.list(ListIncidents { filter: filter.clone(), page })?;
    store.damaged_incidents()?.iter().for_each(|damage| remark(&damage.to_string()));
    for agent in store.ask(ListAgents {})? {
        agent.sight.lost.iter().for_each(|why| {
            remark(&format!("the cluster {} is out of sight: {why}", agent.cluster))
        });
    }
    match &incidents[..] {
        _ if context.json => incidents.iter().try_for_each(|incident| out.json(incident))?,
        [] => remark(if filter.all {
            "no incidents match"
        } else {
            "no open incidents match; --all lists resolved ones too"
        }),
        all => {
            incident_view::table(&all[..all.len().min(MOST_IN_A_TABLE)], out)?;
            if all.len() > MOST_IN_A_TABLE {
                out.flush()?;
                remark(&format!("these are the newest {MOST_IN_A_TABLE}; --json lists them all"));
            }
        }
    }
    Ok(Exit::Clean)
}

/// Shows the plan, and returns its digest if the person agrees to `verb` it.
fn confirm(
    verb: &str,
    incident: &Incident,
    context: &Context,
    out: &mut Terminal,
) -> Result<String> {
    let plan = incident.recommendation.plan.as_ref().context(
        "this incident has no plan to decide on; `argus incidents show` gives its guidance",
    )?;
    let elsewhere = "read the plan with `argus incidents show`, and name its digest with --plan";
    ensure!(
        std::io::stdin().is_terminal() && std::io::stdout().is_terminal() && !context.json,
        elsewhere
    );
    incident_view::diagnosis(incident, out)?;
    incident_view::plan(incident, out)?;
    out.flush()?;
    match ask(&format!("{verb} this plan? [y/N]"), elsewhere)?.to_lowercase().as_str() {
        "y" | "yes" => Ok(plan.digest.clone()),
        _ => bail!("nothing was decided"),
    }
}

fn ask(question: &str, otherwise: &'static str) -> Result<String> {
    ensure!(std::io::stdin().is_terminal(), otherwise);
    write!(std::io::stderr(), "{question} ")?;
    Ok(std::io::stdin().lines().next().transpose()?.unwrap_or_default().trim().to_owned())
}
