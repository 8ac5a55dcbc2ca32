//! Incidents. Each transition is stored with its effects, in one transaction.

use argus_core::{RunSummary, Severity};
use argus_incident::{AuditRecord, Decision, Effect, Event, Incident, Progress, Refusal, Stage};
use serde::{Deserialize, Serialize};

use crate::db::{Conditions, Result, cells, json};
use crate::{Page, Store, StoreError, now};

/// Which incidents to list.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct IncidentFilter {
    /// Resolved ones too.
    pub all: bool,
    /// Only this cluster's.
    pub cluster: Option<String>,
    /// Only this namespace's.
    pub namespace: Option<String>,
    /// Only those at this stage.
    pub stage: Option<Stage>,
    /// Only those of this severity.
    pub severity: Option<Severity>,
    /// Only those that are muted, or only those that are not.
    pub muted: Option<bool>,
    /// Only those that the run with this id counts for.
    pub run: Option<String>,
}

impl IncidentFilter {
    /// Refuses a stage or a severity that does not exist, which would match nothing.
    fn check(&self) -> Result<()> {
        let why = if self.stage == Some(Stage::Unknown) {
            "`stage` must be recommendation, approve, apply, validate or resolved"
        } else if self.severity == Some(Severity::Unknown) {
            "`severity` must be info, warning or critical"
        } else {
            return Ok(());
        };
        Err(StoreError::Invalid(why.to_owned()))
    }
}

pub(crate) fn scope_of(incident: &Incident) -> String {
    incident.cluster_id.clone().unwrap_or_else(|| graph_scope(&incident.subject.name))
}

pub(crate) fn graph_scope(graph: &str) -> String {
    format!("graph:{}", argus_core::excerpt(graph, 200))
}

impl Store {
    /// Lists incidents, newest first, without those that are [damaged](Self::damaged_incidents).
    pub fn incidents(&self, filter: &IncidentFilter, page: Page) -> Result<Vec<Incident>> {
        filter.check()?;
        let is_open_only = !filter.all && filter.stage.is_none();
        let Conditions { sql, values } = Conditions::default()
            .and("stage <> ?", Some("detection"))
            .and("live = 1 AND stage <> ?", is_open_only.then_some("resolved"))
            .and("stage = ?", filter.stage.map(|stage| stage.to_string()))
            .and("severity = ?", filter.severity.map(|severity| severity.to_string()))
            .and("lower(cluster) = lower(?)", filter.cluster.as_ref())
            .and("lower(namespace) = lower(?)", filter.namespace.as_ref())
            .and("cause IN (SELECT cause FROM failures WHERE run_id = ?)", filter.run.as_ref());
        let sql =
            format!("SELECT id, body FROM incidents {sql} ORDER BY first_seen DESC, namespace, id");
        let Some(muted) = filter.muted else {
            return self.db.sound_records(&format!("{sql} {}", page.sql()), &values);
        };
        // A mute ends by itself, so no column can say whether it still holds.
        let all = self.db.sound_records::<Incident>(&sql, &values)?.into_iter();
        let chosen = all.filter(|it| it.is_muted(now()) == muted).skip(page.offset as usize);
        Ok(chosen.take(page.limit.unwrap_or(u32::MAX) as usize).collect())
    }

    /// How many incidents are at each stage.
    pub fn count_incidents(&self) -> Result<Vec<(String, u64)>> {
        let sql = "SELECT stage, count(*) FROM incidents WHERE stage <> 'detection' GROUP BY stage";
        Ok(self
            .db
            .query(sql, &[])?
            .iter()
            .map(|row| (row.text(0).to_owned(), row.number(1)))
            .collect())
    }

    /// Loads an incident by its id, or by a prefix that only it has.
    pub fn incident(&self, id: &str) -> Result<Incident> {
        let id = self.db.resolve("incidents", id)?;
        let found =
            self.db.records("SELECT id, body FROM incidents WHERE id = $1", cells![&id])?.pop();
        found.ok_or(StoreError::NotFound { what: "incident", id })
    }

    /// Records the decision of the person `by`, and signs it if it is an approval.
    pub fn decide(&self, id: &str, decision: Decision, by: &str, reason: &str) -> Result<Incident> {
        let signer =
            matches!(decision, Decision::Approve { .. }).then(|| self.signer()).transpose()?;
        self.transition(
            || self.incident(id),
            |incident| {
                let is_reborn =
                    |other: &Incident| other.key == incident.key && other.id != incident.id;
                if decision == Decision::Undo
                    && !incident.is_of_an_agent()
                    && self.live(&scope_of(incident))?.iter().any(is_reborn)
                {
                    let why = "the subject has a newer incident; decide on that one";
                    return Err(StoreError::Denied(why.to_owned()));
                }
                Ok(match (decision, signer) {
                    (Decision::Approve { plan }, Some(signer)) => Event::Approved(signer.approve(
                        incident,
                        &plan,
                        (by, reason),
                        crate::keys::random()?,
                        now(),
                    )),
                    (decision, _) => {
                        Event::Decided { by: by.to_owned(), reason: reason.to_owned(), decision }
                    }
                })
            },
        )
    }

    /// Marks the cause of the run `id` a false alarm, and returns its incident.
    pub fn mark_false_alarm(&self, id: &str, by: &str, reason: &str) -> Result<Incident> {
        let by = by.to_owned();
        let reason = reason.to_owned();
        let event = Event::Decided { by, reason, decision: Decision::FalseAlarm };
        self.transition(|| self.incident_of_run(id), |_| Ok(event))
    }

    /// Records how far the agent `by` has come.
    pub fn progress(&self, id: &str, progress: Progress, by: &str) -> Result<Incident> {
        self.transition(
            || self.incident(id),
            |incident| {
                let others = self.live(&scope_of(incident))?.into_iter();
                let siblings = others.filter(|other| other.is_open_sibling_of(incident));
                Ok(Event::Progressed {
                    by: by.to_owned(),
                    progress,
                    siblings: siblings.map(|s| s.id).collect(),
                })
            },
        )
    }

    pub(crate) fn transition<'a>(
        &self,
        find: impl FnOnce() -> Result<Incident>,
        event: impl FnOnce(&Incident) -> Result<Event<'a>>,
    ) -> Result<Incident> {
        self.db.exclusively(|| {
            let mut incident = find()?;
            let effects = incident.advance(event(&incident)?, now())?;
            self.put_incident(&incident)?;
            self.carry_out(effects)?;
            Ok(incident)
        })
    }

    pub(crate) fn live(&self, scope: &str) -> Result<Vec<Incident>> {
        self.db.sound_records(
            "SELECT id, body FROM incidents WHERE live = 1 AND scope = $1",
            cells![scope],
        )
    }

    /// Lets `change` work on the live incidents of `scope`, and stores what it changed.
    pub(crate) fn revise(
        &self,
        scope: &str,
        change: impl FnOnce(&mut Vec<Incident>) -> Vec<Effect>,
    ) -> Result<Vec<Incident>> {
        let before = self.live(scope)?;
        let mut after = before.clone();
        let effects = change(&mut after);
        for (_, incident) in
            after.iter().enumerate().filter(|(at, new)| before.get(*at) != Some(new))
        {
            self.put_incident(incident)?;
        }
        self.carry_out(effects).map(|()| after)
    }

    pub(crate) fn put_incident(&self, incident: &Incident) -> Result<()> {
        let Incident { id, subject, .. } = incident;
        if !incident.is_live() && incident.occurrences == 0 {
            return self.db.execute("DELETE FROM incidents WHERE id = $1", cells![id]).map(drop);
        }
        let values = cells![
            id,
            scope_of(incident),
            subject.cluster.as_ref(),
            subject.namespace.as_ref(),
            incident.stage.to_string(),
            incident.severity.to_string(),
            incident.is_live(),
            incident.first_seen,
            incident.last_seen,
            json(id, incident)?,
            (incident.recurrence.is_some() || incident.regression.is_some())
                .then_some(&incident.key),
            incident.resolution.map(|resolution| resolution.to_string()),
        ];
        let sql = "INSERT INTO incidents (id, scope, cluster, namespace, stage, severity, live, first_seen,
                                          last_seen, body, cause, resolution)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT (id) DO UPDATE
                   SET cluster = $3, stage = $5, severity = $6, live = $7, first_seen = $8, last_seen = $9,
                       body = $10, cause = coalesce($11, incidents.cause), resolution = $12";
        self.db.execute(sql, values).map(drop)
    }

    pub(crate) fn carry_out(&self, effects: Vec<Effect>) -> Result<()> {
        effects.into_iter().try_for_each(|effect| match effect {
            Effect::Audit(entry) => {
                let sql =
                    "SELECT CAST(seq AS TEXT), record FROM audit ORDER BY audit.seq DESC LIMIT 1";
                let record = AuditRecord::after(self.db.records(sql, &[])?.last(), entry);
                let values = cells![record.seq, json("audit", &record)?];
                self.db.execute("INSERT INTO audit (seq, record) VALUES ($1, $2)", values).map(drop)
            }
            Effect::Notify(notice) => self.post_notice(&notice),
            Effect::Spend(nonce) => {
                let sql = "INSERT INTO spent_nonces (nonce) VALUES ($1) ON CONFLICT DO NOTHING";
                (self.db.execute(sql, cells![nonce])? == 1)
                    .then_some(())
                    .ok_or(Refusal::Replayed.into())
            }
            other => Err(StoreError::Denied(format!("this store cannot carry out {other:?}"))),
        })
    }

    /// The audit log, from the record after `after`.
    pub fn audit(&self, after: u64, page: Page) -> Result<Vec<AuditRecord>> {
        let sql =
            "SELECT CAST(seq AS TEXT), record FROM audit WHERE audit.seq > $1 ORDER BY audit.seq";
        self.db.records(&format!("{sql} {}", page.sql()), cells![after])
    }

    /// The latest failed runs on the incident's workloads, while it stood.
    pub fn runs_during(&self, incident: &Incident) -> Result<Vec<RunSummary>> {
        let (from, to) = incident.period();
        let mut runs: Vec<RunSummary> = self.db.sound_records(
            "SELECT id, summary FROM runs WHERE started_at BETWEEN $1 AND $2 AND failing = 1 AND namespace = $3
             ORDER BY started_at DESC LIMIT 500",
            cells![from, to, incident.subject.namespace.as_ref()],
        )?;
        runs.retain(|run| incident.coincides_with(run));
        runs.truncate(20);
        Ok(runs)
    }

    /// An incident may open after the run is stored, so this is done on reading.
    pub(crate) fn mention_incidents(&self, run: &mut RunSummary) -> Result<()> {
        let Some(namespace) = run.metadata.get_str("k8s.namespace.name") else { return Ok(()) };
        let sql =
            "SELECT id, body FROM incidents WHERE namespace = $1 AND (live = 1 OR last_seen >= $2)
                   ORDER BY first_seen LIMIT 500";
        let since = run.started_at - Incident::SLACK;
        for incident in self.db.sound_records::<Incident>(sql, cells![namespace, since])? {
            incident.mention_in(run);
        }
        Ok(())
    }
}
