//! One incident's six stages, and the decisions on it.

use argus_core::RunSummary;
use argus_incident::{Decision, Incident, Resolution, Stage};
use argus_service::requests::{Decide, GetIncident, ListRunsDuring};
use argus_store::Capability;
use askama::Template;
use axum::Form;
use axum::extract::Path;
use axum::response::{Html, IntoResponse, Redirect};
use serde::Deserialize;

use super::charts::Chart;
use super::{Frame, as_typed, outage, wording};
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

#[derive(Template)]
#[template(path = "incident.html")]
struct Page {
    frame: Frame,
    incident: Incident,
    runs: Vec<RunSummary>,
    may_decide: bool,
    /// Why a decision was not taken, and the reason that came with it.
    refusal: Option<(String, String)>,
}

impl Page {
    async fn of(app: &Shared, caller: &Caller, id: String) -> Reply<Self> {
        let frame = Frame::new("incidents", caller);
        let may_decide = caller.may(Capability::Approve);
        let incident = app.ask(caller, GetIncident { id }).await?;
        let runs = match frame.sees_runs {
            true => app.ask(caller, ListRunsDuring { id: incident.id.clone() }).await?,
            false => Vec::new(),
        };
        Ok(Self { frame, incident, runs, may_decide, refusal: None })
    }

    /// Each stage's name, and whether it is `done`, `current`, or `ahead`.
    fn stages(&self) -> Vec<(&'static str, &'static str)> {
        let now = self.incident.stage;
        let was_fixed = self.incident.resolution == Some(Resolution::Fixed);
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

    /// Whether the latest attempt was at another plan than the one that is shown.
    fn is_attempt_past(&self) -> bool {
        matches!(self.incident.stage, Stage::Recommendation | Stage::Approve)
    }
}

pub(crate) async fn page(
    app: Shared,
    caller: Caller,
    Path(id): Path<String>,
) -> Reply<Html<String>> {
    Ok(Html(Page::of(&app, &caller, id).await?.render()?))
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
) -> Reply {
    let reason = as_typed(&reason);
    let approved = (decision == "approve").then(|| plan.clone());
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
    let back =
        |incident: &Incident| Redirect::to(&format!("/incidents/{}", incident.id)).into_response();
    let request = Decide { id: id.clone(), decision, reason: reason.clone() };
    let Failure(status, why) = match app.ask(&caller, request).await {
        Ok(incident) => return Ok(back(&incident)),
        Err(failure) => failure,
    };
    let page = Page::of(&app, &caller, id).await?;
    // A double click sends the approval twice.
    let standing = page.incident.approval.as_ref().filter(|it| it.by == caller.name);
    if standing.is_some_and(|it| Some(&it.digest) == approved.as_ref()) {
        return Ok(back(&page.incident));
    }
    Ok((status, Html(Page { refusal: Some((why, reason)), ..page }.render()?)).into_response())
}
