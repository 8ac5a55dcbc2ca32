//! Sums over runs.

use std::time::{Duration, SystemTime};

use argus_core::Timestamp;
use argus_store::Capability::View;
use argus_store::{Filter, Overview, Page, Stats, Store, StoreError, Token};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::get;
use crate::Need::Everywhere;
use crate::{Request, Result, Route};

/// Sums runs by group, without replays.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetStats {
    /// `graph`, which is the default, `release`, `model`, `tool`, `day` or a key of the metadata.
    pub by: Option<String>,
    /// Which runs.
    #[serde(flatten)]
    pub filter: Filter,
    /// How many groups: the newest releases or days, and otherwise the largest.
    #[serde(flatten)]
    pub page: Page,
}

impl Request for GetStats {
    type Reply = Vec<Stats>;
    const ROUTE: Route =
        get("/api/v1/stats", Everywhere(View), "Runs, failures, tokens, cost and time, by group");

    fn answer(self, store: &Store, _: &Token) -> Result<Self::Reply> {
        let groups = store.stats(&self.filter, self.by.as_deref().unwrap_or("graph"))?.into_iter();
        let limit = self.page.limit.unwrap_or(u32::MAX);
        Ok(groups.skip(self.page.offset as usize).take(limit as usize).collect())
    }

    fn page(&mut self) -> Option<&mut Page> {
        Some(&mut self.page)
    }

    fn needs_counts(&self) -> bool {
        true
    }
}

/// Gets failures over time.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetOverview {
    /// Over how many days, from 1 to 90. The default is 7.
    pub days: Option<u32>,
    /// Up to when. The default is now.
    pub until: Option<Timestamp>,
}

impl Request for GetOverview {
    type Reply = Overview;
    const ROUTE: Route = get(
        "/api/v1/overview",
        Everywhere(View),
        "Failures over time, and what is most often to blame",
    );

    fn answer(self, store: &Store, _: &Token) -> Result<Overview> {
        let (hours, count) = match self.days.unwrap_or(7) {
            1 => (1, 24),
            days @ 2..=7 => (6, 4 * days),
            days @ 8..=90 => (24, days),
            _ => return Err(StoreError::Invalid("`days` must be from 1 to 90".to_owned())),
        };
        let until = self.until.unwrap_or_else(|| SystemTime::now().into());
        store.overview(Duration::from_secs(3600 * hours), count, until)
    }

    fn needs_counts(&self) -> bool {
        true
    }
}
