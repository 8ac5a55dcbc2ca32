//! Finding, reading and labelling runs.

use argus_core::{Outcome, Run, RunSummary};
use argus_fleet::Turn;
use argus_forensics::Diff;
use argus_store::Capability::{Ingest, View};
use argus_store::{Filter, Page, Sort, Store, StoreError, Token};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{get, post};
use crate::Need::Everywhere;
use crate::{Request, Result, Route};

const MOST_TURNS: u32 = 500;

/// Lists runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListRuns {
    /// Which.
    #[serde(flatten)]
    pub filter: Filter,
    /// In what order.
    pub sort: Sort,
    /// How many.
    #[serde(flatten)]
    pub page: Page,
}

impl Request for ListRuns {
    type Reply = Vec<RunSummary>;
    const ROUTE: Route = get("/api/v1/runs", Everywhere(View), "List and search runs");

    fn answer(self, store: &Store, _: &Token) -> Result<Self::Reply> {
        store.list(&self.filter, self.sort, self.page)
    }

    fn page(&mut self) -> Option<&mut Page> {
        Some(&mut self.page)
    }

    fn needs_counts(&self) -> bool {
        !self.filter.is_basic() || self.sort != Sort::Time
    }
}

/// Gets a run, without the input of each step.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GetRun {
    /// Its id, a prefix that only it has, or `last`.
    pub id: String,
}

impl Request for GetRun {
    type Reply = Run;
    const ROUTE: Route = get("/api/v1/runs/{id}", Everywhere(View), "A run, with its steps");

    fn answer(self, store: &Store, _: &Token) -> Result<Run> {
        let mut run = store.load(&self.id)?;
        // Each step's input repeats the state, and would grow with the square of the run.
        run.steps.iter_mut().for_each(|step| step.input = Default::default());
        Ok(run)
    }
}

/// Gets a thread as one conversation: its latest 500 runs, oldest first, without replays.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GetThread {
    /// Its whole id.
    pub id: String,
}

impl Request for GetThread {
    type Reply = Vec<Turn>;
    const ROUTE: Route =
        get("/api/v1/threads/{id}", Everywhere(View), "A thread, as one conversation");

    fn answer(self, store: &Store, _: &Token) -> Result<Self::Reply> {
        let mut filter = Filter::default();
        filter.thread_id = Some(self.id.clone());
        let mut runs = store.list(&filter, Sort::Time, Page::first(MOST_TURNS))?;
        runs.retain(|run| run.replay.is_none());
        if runs.is_empty() {
            return Err(StoreError::NotFound { what: "thread", id: self.id });
        }
        argus_fleet::turns_of(runs.iter().rev().map(|run| store.load(&run.id)))
    }
}

/// Finds where two runs part.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DiffRuns {
    /// The first run.
    pub a: String,
    /// The second.
    pub b: String,
}

impl Request for DiffRuns {
    type Reply = Diff;
    const ROUTE: Route = get("/api/v1/diff", Everywhere(View), "Where two runs part");

    fn answer(self, store: &Store, _: &Token) -> Result<Diff> {
        Ok(argus_forensics::diff(&store.load(&self.a)?, &store.load(&self.b)?))
    }
}

/// Says how a run turned out, in place of any earlier label.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Label {
    /// The run's id, a prefix that only it has, or `last`. The answer has the whole id.
    pub id: String,
    /// `pass` or `fail`.
    pub outcome: Outcome,
    /// Up to 2,000 characters.
    pub note: Option<String>,
}

impl Request for Label {
    type Reply = Self;
    const ROUTE: Route =
        post("/api/v1/runs/{id}/label", Everywhere(Ingest), "Say how a run turned out");

    fn answer(self, store: &Store, _: &Token) -> Result<Self> {
        Ok(Self { id: store.label(&self.id, self.outcome, self.note.as_deref())?, ..self })
    }
}

/// Stores a run that another Argus has packed.
pub fn save_packed(store: &Store, token: &Token, packed: &[u8]) -> Result<()> {
    Everywhere(Ingest).check(token)?;
    let invalid = |why: &str| StoreError::Invalid(why.to_owned());
    let run = argus_store::unpack(packed).map_err(|_| {
        invalid("the body is not a run that Argus packed, or is over 256 MB unpacked")
    })?;
    if !(1..=200).contains(&run.summary.id.len())
        || run.steps.iter().zip(0..).any(|(step, index)| step.index != index)
    {
        return Err(invalid("a run needs an id of up to 200 bytes, and its steps in order"));
    }
    store.save(&run).map(drop)
}
