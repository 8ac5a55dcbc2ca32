//! One pass over a cluster, which gives each fault as soon as it is sure of it.

use std::collections::BTreeSet;
use std::time::Duration;

use argus_core::Subject;
use argus_incident::{Edit, Fault, Report};
use tokio::time::Instant;

use super::Observer;
use crate::ClusterError;
use crate::heuristics::some_of;

/// The state of one pass. What has only just gone wrong is watched for the sustain period, to see
/// whether it lasts.
#[derive(Default)]
pub struct Scan {
    /// The object that was asked about, and its workload.
    focus: Vec<Subject>,
    /// The roots and the sufferers of the faults that have been given.
    told: BTreeSet<Subject>,
    told_keys: BTreeSet<String>,
    deadline: Option<Instant>,
    is_over: bool,
}

impl Scan {
    /// The next faults, worst first, or `None` after the last. The last report may have none.
    /// `progress` hears what it is waiting for.
    pub async fn next(
        &mut self,
        observer: &mut Observer,
        mut progress: impl FnMut(&str),
    ) -> Result<Option<Report>, ClusterError> {
        if self.is_over {
            return Ok(None);
        }
        observer.settle(&mut progress).await?;
        // A missing Secret's period begins with the answer, and must end before the deadline.
        observer.check_secrets().await;
        let patience = observer.sustain.min(Duration::from_secs(86_400)) + Duration::from_secs(1);
        let deadline = *self.deadline.get_or_insert(Instant::now() + patience);
        loop {
            // A report can be slow, and only one that began after the deadline is the last.
            let left = deadline.saturating_duration_since(Instant::now());
            let mut report = observer.report().await;
            observer.require_sight()?;
            let is_asked =
                |subject: &Subject| self.focus.is_empty() || self.focus.contains(subject);
            let waiting = observer.undecided.iter().filter(|subject| is_asked(subject)).count();
            self.is_over = waiting == 0 || left.is_zero() || observer.world.is_from_files;
            report.faults.retain(|fault| {
                let is_sure = self.is_over || !observer.incomplete.contains(&fault.key);
                is_sure
                    && involved(fault).chain(&fault.workloads).any(is_asked)
                    && self.is_news(fault)
            });
            self.told.extend(
                report.faults.iter().filter(|it| is_built_in(it)).flat_map(involved).cloned(),
            );
            self.told_keys.extend(report.faults.iter().map(|fault| fault.key.clone()));
            report.faults.sort_by_key(|fault| {
                let pods = fault.circumstances.pods.unwrap_or_default();
                let is_outage = pods.wanted > 0 && pods.serving == 0;
                (
                    std::cmp::Reverse((
                        fault.severity(),
                        is_outage,
                        pods.wanted.saturating_sub(pods.serving),
                    )),
                    fault.circumstances.began_at,
                )
            });
            if self.is_over || !report.faults.is_empty() {
                return Ok(Some(report));
            }
            progress(&format!(
                "waiting up to {} s to see whether {waiting} objects stay unwell",
                left.as_secs()
            ));
            observer.follow(left.min(Duration::from_secs(1))).await;
        }
    }

    fn is_news(&self, fault: &Fault) -> bool {
        let mut sufferers = fault.symptoms.iter().map(|symptom| &symptom.subject);
        !self.told_keys.contains(&fault.key)
            && (!is_built_in(fault) || sufferers.any(|it| !self.told.contains(it)))
    }

    /// A pass that is only about the object `KIND/NAME`, as kubectl takes it.
    pub async fn about(observer: &mut Observer, object: &str) -> Result<Self, ClusterError> {
        observer.settle(&mut |_| {}).await?;
        let world = &observer.world;
        let unknown = ClusterError::NoSuchObject;
        let (kind, name) = object
            .split_once('/')
            .ok_or_else(|| unknown(format!("write `{object}` as KIND/NAME, such as deploy/web")))?;
        let (kind, _) = world
            .kind_called(kind)
            .filter(|(kind, _)| world.sees(kind))
            .ok_or_else(|| unknown(format!("no kind `{kind}` can be seen; check its spelling")))?;
        let found: Vec<_> = world.everywhere(kind).filter(|it| it.subject.name == name).collect();
        let item = match found[..] {
            [item] => item,
            [] => {
                let mut names: Vec<_> = world.everywhere(kind).map(|it| &it.subject.name).collect();
                names.sort_by_key(|other| strsim::osa_distance(name, other));
                return Err(unknown(format!(
                    "there is no {kind} {name}; there are: {}",
                    some_of(names)
                )));
            }
            _ => {
                let places = some_of(found.iter().filter_map(|it| it.subject.namespace.as_ref()));
                return Err(unknown(format!(
                    "a {kind} {name} is in each of {places}; choose one with -n"
                )));
            }
        };
        let behind = if kind == "Service" { world.behind(item) } else { Vec::new() };
        let focus = [item, world.holder(item)]
            .into_iter()
            .chain(behind)
            .map(|it| it.subject.clone())
            .collect();
        Ok(Self { focus, ..Self::default() })
    }

    /// The object that it is about, and what is known to have changed in it lately.
    pub fn subject(&self, observer: &Observer) -> Option<(Subject, Vec<Edit>)> {
        let item = observer.world.get(self.focus.first()?)?;
        Some((item.subject.clone(), observer.history(observer.world.holder(item))))
    }

    /// The objects that are unwell, but have not been for long enough to tell why.
    pub fn undecided<'a>(&self, observer: &'a Observer) -> Vec<&'a Subject> {
        observer
            .undecided
            .iter()
            .filter(|it| self.focus.is_empty() || self.focus.contains(it))
            .collect()
    }
}

fn is_built_in(fault: &Fault) -> bool {
    fault.key == fault.subject.to_string()
}

fn involved(fault: &Fault) -> impl Iterator<Item = &Subject> {
    fault.symptoms.iter().map(|symptom| &symptom.subject).chain([&fault.subject])
}

impl Observer {
    /// Waits until every kind has been listed.
    pub(crate) async fn settle(
        &mut self,
        progress: &mut dyn FnMut(&str),
    ) -> Result<(), ClusterError> {
        while !self.world.has_settled() && !self.world.is_from_files {
            progress("listing the cluster");
            self.follow(Duration::from_millis(50)).await;
        }
        self.require_sight()
    }

    fn require_sight(&self) -> Result<(), ClusterError> {
        let sight = self.world.sight();
        let why = match sight.lost {
            _ if self.world.is_from_files => return Ok(()),
            Some(why) => why,
            None if sight.is_starting => "its API server is restarting".to_owned(),
            None if self.world.sees("Pod") => return Ok(()),
            None => "this identity may not list and watch pods; give it that right, or name its namespace with -n".to_owned(),
        };
        Err(ClusterError::Blind(why))
    }
}
