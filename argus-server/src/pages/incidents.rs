//! The list of incidents, and one incident's six stages.

use argus_core::RunSummary;
use argus_incident::{Decision, Incident, Resolution, Stage};
use argus_service::requests::{Decide, GetIncident, ListAgents, ListIncidents, ListRunsDuring};
use argus_store::{Agent, Capability, IncidentFilter};
use askama::Template;
use axum::Form;
use axum::extract::{Path, Query};
use axum::response::{Html, Redirect};
use serde::Deserialize;

use super::plots::Bars;
use super::{Frame, PAGE, Pager, given, say, window};
use crate::Shared;
use crate::api::Caller;
use crate::failure::{Failure, Reply};

const STAGES: [(Stage, &str); 6] = [
    (Stage::Detection, "Detection"),
    (Stage::Analysis, "Analysis"),
    (Stage::Recommendation, "Recommendation"),
    (Stage::Approve, "Approve"),
    (Stage::Apply, "Apply"),
    (Stage::Validate, "Validate"),
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Choice {
    stage: String,
    severity: String,
    cluster: String,
    namespace: String,
    page: u32,
}

#[derive(Template)]
#[template(path = "incidents.html")]
struct List {
    frame: Frame,
    choice: Choice,
    incidents: Vec<Incident>,
    agents: Vec<Agent>,
    pager: Pager,
}

fn named<T: serde::de::DeserializeOwned>(name: &str) -> Reply<Option<T>> {
    given(name).map(|name| serde_json::from_value(name.into())).transpose().map_err(Failure::bad)
}

pub(crate) async fn list(
    app: Shared,
    caller: Caller,
    Query(choice): Query<Choice>,
) -> Reply<Html<String>> {
    let mut filter = IncidentFilter::default();
    filter.all = choice.stage == "all";
    (filter.stage, filter.severity) =
        (named(if filter.all { "" } else { &choice.stage })?, named(&choice.severity)?);
    (filter.cluster, filter.namespace) = (given(&choice.cluster), given(&choice.namespace));
    let mut incidents =
        app.ask(&caller, ListIncidents { filter, page: window(choice.page) }).await?;
    let query = [
        ("stage", &choice.stage),
        ("severity", &choice.severity),
        ("cluster", &choice.cluster),
        ("namespace", &choice.namespace),
    ];
    let pager = Pager::new(
        "/incidents",
        &query.map(|(name, value)| (name, value.clone())),
        choice.page.max(1),
        incidents.len() > PAGE as usize,
    );
    incidents.truncate(PAGE as usize);
    Ok(Html(
        List {
            frame: Frame::new("incidents", &caller),
            agents: app.ask(&caller, ListAgents {}).await?,
            choice,
            incidents,
            pager,
        }
        .render()?,
    ))
}

#[derive(Template)]
#[template(path = "incident.html")]
struct Page {
    frame: Frame,
    incident: Incident,
    runs: Vec<RunSummary>,
    rate: Bars,
    may_decide: bool,
}

impl Page {
    /// Each stage's name, and whether it is `done`, `current`, or `ahead`.
    fn stages(&self) -> Vec<(&'static str, &'static str)> {
        let (now, was_fixed) =
            (self.incident.stage, self.incident.resolution == Some(Resolution::Fixed));
        let state = |stage: Stage| match now {
            Stage::Resolved if !was_fixed && stage > Stage::Recommendation => "ahead",
            _ if stage < now => "done",
            _ if stage == now => "current",
            _ => "ahead",
        };
        let reachable = if self.incident.is_of_an_agent() { &STAGES[..3] } else { &STAGES };
        reachable.iter().map(|(stage, name)| (*name, state(*stage))).collect()
    }

    /// The runs that show an agent's incident.
    fn examples(&self) -> impl Iterator<Item = &String> {
        let of_regression = self.incident.regression.iter().flat_map(|it| &it.examples);
        self.incident.recurrence.iter().flat_map(|it| &it.examples).chain(of_regression)
    }

    fn is_muted(&self) -> bool {
        self.incident.is_muted(crate::now())
    }
}

pub(crate) async fn page(
    app: Shared,
    caller: Caller,
    Path(id): Path<String>,
) -> Reply<Html<String>> {
    let (frame, may_decide) = (Frame::new("incidents", &caller), caller.may(Capability::Approve));
    let incident = app.ask(&caller, GetIncident { id }).await?;
    let runs = if frame.sees_runs {
        app.ask(&caller, ListRunsDuring { id: incident.id.clone() }).await?
    } else {
        Vec::new()
    };
    let rate = incident.recurrence.as_ref().map(|it| Bars::of(&it.rate)).unwrap_or_default();
    Ok(Html(Page { frame, incident, runs, rate, may_decide }.render()?))
}

#[derive(Deserialize)]
pub(crate) struct Filled {
    decision: String,
    reason: String,
    #[serde(default)]
    plan: String,
}

pub(crate) async fn decide(
    app: Shared,
    caller: Caller,
    Path(id): Path<String>,
    Form(Filled { decision, reason, plan }): Form<Filled>,
) -> Reply<Redirect> {
    let decision = match &*decision {
        "approve" => Decision::Approve { plan },
        "reject" => Decision::Reject { plan },
        "undo" => Decision::Undo,
        "mute" => Decision::Mute { seconds: 86_400 },
        "unmute" => Decision::Mute { seconds: 0 },
        "false_alarm" => Decision::FalseAlarm,
        "close" => Decision::Close,
        "reopen" => Decision::Reopen,
        _ => return Err(Failure::bad("that is not a decision")),
    };
    let incident = app.ask(&caller, Decide { id, decision, reason }).await?;
    Ok(Redirect::to(&format!("/incidents/{}", incident.id)))
}
