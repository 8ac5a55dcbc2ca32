//! Clusters' agents: their reports, their sight, and the questions put to them.

use std::time::Duration;

use argus_core::Timestamp;
use argus_incident::{
    Decision, Event, Incident, Notice, Orders, Question, Reconciler, Report, Sight, Stage,
};
use serde::{Deserialize, Serialize};

use crate::db::{Result, cells, json};
use crate::{Store, now};

/// An agent reports at least every ten seconds.
const SILENCE: Duration = Duration::from_secs(35);

/// What was last heard from the agent of a cluster, or of one namespace.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Agent {
    /// The cluster's name.
    pub cluster: String,
    /// Its identity.
    pub cluster_id: String,
    /// When the last report came.
    pub heard_at: Timestamp,
    /// What it can see.
    pub sight: Sight,
    /// The agent's start and its last report, by its own clock.
    latest: (Timestamp, Timestamp),
    reconcilers: Vec<Reconciler>,
}

impl Agent {
    fn key(&self) -> String {
        format!("{}/{}", self.cluster_id, self.sight.namespace.as_deref().unwrap_or_default())
    }

    fn is_silent(&self) -> bool {
        now().since(self.heard_at) > SILENCE
    }

    /// Whether this one reports on all that `other` did.
    fn replaces(&self, other: &Agent) -> bool {
        let is_wider = self.sight.namespace.is_none() && other.sight.namespace.is_some();
        self.cluster_id == other.cluster_id && is_wider && !self.is_silent() && other.is_silent()
    }
}

impl Store {
    /// Every agent that has reported.
    pub fn agents(&self) -> Result<Vec<Agent>> {
        self.db.sound_records("SELECT key, body FROM agents ORDER BY key", &[])
    }

    /// Takes an agent's report, and returns its work. A report that was heard before is skipped.
    pub fn report(&self, report: &Report) -> Result<Orders> {
        let agent = Agent {
            cluster: report.cluster.clone(),
            cluster_id: report.cluster_id.clone(),
            heard_at: now(),
            sight: report.sight.clone(),
            latest: (report.started_at, report.at),
            reconcilers: report.reconcilers.clone(),
        };
        self.db.exclusively(|| {
            let agents = self.agents()?;
            let earlier = agents.iter().find(|known| known.key() == agent.key());
            let is_news =
                earlier.is_none_or(|e| e.latest.0 != report.started_at || e.latest.1 < report.at);
            // Its first reports may have waited for a long time, and carry the time of their making.
            let is_back = earlier.is_some_and(Agent::is_silent)
                && report.sight.lost.is_none()
                && !report.sight.is_starting;
            let live = self.revise(&report.cluster_id, |live| {
                for incident in live.iter_mut().filter(|it| is_back && report.sight.covers(it)) {
                    let _ = incident.advance(Event::SightRegained, now());
                }
                if is_news { report.apply(live) } else { Vec::new() }
            })?;
            if is_news && report.is_of_a_cluster() {
                for old in agents.iter().filter(|old| agent.replaces(old)) {
                    self.forget_agent(old)?;
                }
                self.put_agent(&agent, earlier.is_some_and(|known| known.sight.lost.is_none()))?;
            }
            for (id, reply) in &report.answers {
                let sql = "UPDATE questions SET reply = $1 WHERE id = $2 AND cluster_id = $3";
                self.db.execute(sql, cells![reply, id, &report.cluster_id])?;
            }
            self.orders(report, live, agents)
        })
    }

    fn orders(
        &self,
        report: &Report,
        mut live: Vec<Incident>,
        agents: Vec<Agent>,
    ) -> Result<Orders> {
        live.retain(|incident| report.sight.covers(incident));
        let mut orders = Orders::default();
        let is_followed = |it: &&Incident| it.awaits_undo() || it.awaits_merge();
        orders.followed = live.iter().filter(is_followed).cloned().collect();
        live.retain(Incident::is_open);
        let sql = "SELECT id, body FROM questions WHERE cluster_id = $1 AND reply IS NULL";
        orders.questions = self.db.records(sql, cells![&report.cluster_id])?;
        let sql = "SELECT name FROM leases WHERE name LIKE 'investigate:%' AND until > $1 LIMIT 1";
        orders.is_busy = self.db.first(sql, cells![now()])?.is_some()
            || live.iter().any(|i| i.stage >= Stage::Approve || i.last_seen < report.at);
        orders.work = live.into_iter().filter(|incident| incident.stage >= Stage::Apply).collect();
        let elsewhere = agents.into_iter().filter(|other| other.cluster_id != report.cluster_id);
        let known = elsewhere
            .filter(|other| other.sight.lost.is_none())
            .flat_map(|other| other.reconcilers);
        orders.reconcilers = known.filter(|found| report.wanted.contains(&found.name)).collect();
        Ok(orders)
    }

    fn put_agent(&self, agent: &Agent, had_sight: bool) -> Result<()> {
        if let Some(why) = agent.sight.lost.as_ref().filter(|_| had_sight) {
            self.post_notice(&Notice::sight_lost(
                &agent.key(),
                &agent.cluster,
                why,
                agent.latest.1,
            ))?;
        }
        let sql = "INSERT INTO agents (key, body) VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET body = $2";
        self.db.execute(sql, cells![agent.key(), json(&agent.cluster, agent)?]).map(drop)
    }

    fn forget_agent(&self, agent: &Agent) -> Result<()> {
        self.db.execute("DELETE FROM agents WHERE key = $1", cells![agent.key()]).map(drop)
    }

    /// Forgets the agents of `cluster` that have fallen silent, and closes the incidents that no
    /// other agent reports on. Returns those agents.
    pub fn retire_agents(&self, cluster: &str, by: &str, reason: &str) -> Result<Vec<Agent>> {
        self.db.exclusively(|| {
            let (retired, others): (Vec<_>, Vec<_>) =
                self.agents()?.into_iter().partition(|it| it.cluster == cluster && it.is_silent());
            for agent in &retired {
                self.forget_agent(agent)?;
                let is_orphan = |incident: &&mut Incident| {
                    let mut same = others.iter().filter(|it| it.cluster_id == agent.cluster_id);
                    agent.sight.covers(incident) && !same.any(|it| it.sight.covers(incident))
                };
                let close = |incident: &mut Incident| {
                    let by = by.to_owned();
                    let reason = format!("Its agent was retired. {reason}");
                    let event = Event::Decided { by, reason, decision: Decision::Close };
                    incident.advance(event, now()).unwrap_or_default()
                };
                self.revise(&agent.cluster_id, |live| {
                    live.iter_mut().filter(is_orphan).flat_map(close).collect()
                })?;
            }
            Ok(retired)
        })
    }

    pub(crate) fn mark_silent_agents(&self) -> Result<()> {
        let is_newly_silent = |agent: &Agent| agent.sight.lost.is_none() && agent.is_silent();
        if !self.agents()?.iter().any(is_newly_silent) {
            return Ok(());
        }
        self.db.exclusively(|| {
            let agents = self.agents()?;
            for mut agent in agents.iter().filter(|it| is_newly_silent(it)).cloned() {
                if agents.iter().any(|other| other.replaces(&agent)) {
                    self.forget_agent(&agent)?;
                    continue;
                }
                let since = agent.heard_at.to_the_second();
                agent.sight.lost = Some(format!("its agent has not reported since {since} UTC"));
                self.put_agent(&agent, true)?;
                self.revise(&agent.cluster_id, |live| {
                    let own = live.iter_mut().filter(|incident| agent.sight.covers(incident));
                    own.flat_map(|i| i.advance(Event::SightLost, now()).unwrap_or_default())
                        .collect()
                })?;
            }
            Ok(())
        })
    }

    /// Leaves a tool call for the cluster's agent, and returns its id.
    pub fn ask(
        &self,
        cluster_id: &str,
        tool: String,
        arguments: serde_json::Value,
    ) -> Result<String> {
        let question = Question { id: crate::keys::random()?, tool, arguments };
        let values = cells![&question.id, cluster_id, now(), json("question", &question)?];
        self.db.execute("INSERT INTO questions (id, cluster_id, asked_at, body, reply) VALUES ($1, $2, $3, $4, NULL)", values)?;
        Ok(question.id)
    }

    /// Takes the reply to a tool call, if it has come.
    pub fn take_reply(&self, id: &str) -> Result<Option<String>> {
        let sql = "DELETE FROM questions WHERE id = $1 AND reply IS NOT NULL RETURNING reply";
        Ok(self.db.first(sql, cells![id])?.map(|row| row.text(0).to_owned()))
    }
}
