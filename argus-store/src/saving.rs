//! Saving runs, without one taking the place of another.

use argus_core::{Message, Role, Run, RunSummary, Status};

use crate::db::{Result, cells, json};
use crate::facts::Extract;
use crate::runs::indexed;
use crate::{Store, StoreError, codec, now};

/// A run as its row holds it. Encoding is the slow part, so it is done outside transactions.
pub(crate) struct EncodedRun<'a> {
    head: &'a RunSummary,
    messages: &'a [Message],
    extract: Extract,
    body: Vec<u8>,
}

impl<'a> EncodedRun<'a> {
    pub(crate) fn new(run: &'a Run) -> Result<Self> {
        Self::with(run, Extract::of(run)?)
    }

    fn with(run: &'a Run, extract: Extract) -> Result<Self> {
        let head = &run.summary;
        let body = codec::encode(run).map_err(|error| StoreError::damaged(&head.id, error))?;
        Ok(Self { head, messages: &run.messages, extract, body })
    }
}

/// What a run is to the stored one that has its id.
enum Relation {
    /// The same run, with at least as much in it.
    Update,
    /// The same run, with less in it.
    Part,
    /// Another run, such as a retry under its request's id. The number is its own.
    Other(u64),
}

fn relation(new: &RunSummary, known: &RunSummary) -> Relation {
    let is_part = if new.imported_size.is_some() && is_imported(known) {
        extent(new) < extent(known)
    } else if new.imported_size.is_none() && new.started_at == known.started_at {
        // A run is stored as cancelled when its process is asked to stop, and may still end.
        new.status == Status::Cancelled && known.status != Status::Cancelled
    } else {
        return Relation::Other(new.started_at.micros());
    };
    if is_part { Relation::Part } else { Relation::Update }
}

/// A hash of where two conversations part, if they do. A log's id comes from how it starts.
fn first_difference(new: &[Message], known: &[Message]) -> Option<u64> {
    let shorter = if new.len() < known.len() { new } else { known };
    // The last reply may have been half written.
    let settled = shorter.iter().rposition(|message| message.role == Role::Assistant)?;
    // Two scans may have redacted or cut a message differently.
    let is_altered = |message: &Message| {
        serde_json::to_string(message)
            .is_ok_and(|it| it.contains("[REDACTED]") || it.contains("[TRUNCATED"))
    };
    let differs = |(a, b): &(&Message, &Message)| {
        a.digest() != b.digest() && !is_altered(a) && !is_altered(b)
    };
    new.iter().zip(known).take(settled).find(differs).map(|(own, _)| own.digest() >> 32)
}

/// In format 1, only the count of its spans or its name says so.
fn is_imported(run: &RunSummary) -> bool {
    extent(run).1 > 0 || run.graph == "chat"
}

/// How much of its trace or log an imported run has: whether its end, then how many entries.
fn extent(run: &RunSummary) -> (bool, u64) {
    let spans = || run.metadata.at("spans").as_i64().map(i64::unsigned_abs);
    (!run.is_partial(), run.imported_size.or_else(spans).unwrap_or(0))
}

impl Store {
    /// Stores a run, and returns the id that it is stored under.
    ///
    /// Saving a run again replaces it, unless the stored one has more in it. If another run has
    /// its id, that one stays, and this one gets an id of its own.
    pub fn save(&self, run: &Run) -> Result<String> {
        let run = EncodedRun::new(run)?;
        self.db.saving(|| self.save_encoded(&run))
    }

    /// Stores all of `runs` or none, which is quicker than one by one. Others wait meanwhile, so
    /// give it a few dozen at most.
    pub fn save_all<'a>(&self, runs: impl IntoIterator<Item = &'a Run>) -> Result<Vec<String>> {
        self.save_together(runs.into_iter().map(EncodedRun::new))
    }

    /// Like [`Store::save_all`], for a caller who is kept waiting meanwhile. The runs are indexed
    /// by the first search, which takes that much longer.
    pub fn save_unindexed<'a>(
        &self,
        runs: impl IntoIterator<Item = &'a Run>,
    ) -> Result<Vec<String>> {
        let encode = |run| EncodedRun::with(run, Extract::without_words(run)?);
        self.save_together(runs.into_iter().map(encode))
    }

    fn save_together<'a>(
        &self,
        runs: impl Iterator<Item = Result<EncodedRun<'a>>>,
    ) -> Result<Vec<String>> {
        let runs: Vec<_> = runs.collect::<Result<_>>()?;
        self.db.saving(|| runs.iter().map(|run| self.save_encoded(run)).collect())
    }

    /// The caller holds a transaction.
    pub(crate) fn save_encoded(&self, run: &EncodedRun<'_>) -> Result<String> {
        self.save_as(run.head, run)
    }

    fn save_as(&self, head: &RunSummary, run: &EncodedRun<'_>) -> Result<String> {
        if self.insert(head, run)? {
            return Ok(head.id.clone());
        }
        let known =
            self.db.first("SELECT id, summary FROM runs WHERE id = $1", cells![&head.id])?;
        let known = known.and_then(|row| row.record::<RunSummary>().ok());
        let is_log = head.imported_size.is_some() && head.metadata.get("spans").is_none();
        let stored = is_log.then(|| self.load(&head.id).ok()).flatten();
        let fork = stored.and_then(|stored| first_difference(run.messages, &stored.messages));
        let related = || known.map_or(Relation::Update, |known| relation(head, &known));
        match fork.map_or_else(related, Relation::Other) {
            Relation::Update => {
                self.db.execute("DELETE FROM runs WHERE id = $1", cells![&head.id])?;
                // Another replica may have stored it meanwhile.
                return self.save_as(head, run);
            }
            Relation::Part => self.move_to_job(&head.id, head.job.as_deref())?,
            Relation::Other(own) => {
                // The id depends on the run alone, so that sending it twice stores it once.
                let mut renamed = head.clone();
                renamed.id = format!("{}-{own:x}", head.id);
                return self.save_as(&renamed, run);
            }
        }
        Ok(head.id.clone())
    }

    /// Counts a stored run as one that `job` has just stored.
    pub(crate) fn move_to_job(&self, id: &str, job: Option<&str>) -> Result<()> {
        let sql = "UPDATE run_facts SET job = $2, stored_at = $3 WHERE id = $1";
        self.db.execute(sql, cells![id, job.map(indexed), now()]).map(drop)
    }

    /// Returns whether it wrote the run, which it does unless the id is taken.
    fn insert(&self, head: &RunSummary, run: &EncodedRun<'_>) -> Result<bool> {
        let sql = "INSERT INTO runs (id, graph, thread_id, started_at, failing, namespace, size, summary, body, words, nodes)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, '', '') ON CONFLICT (id) DO NOTHING RETURNING seq";
        let summary = json(&head.id, head)?;
        let values = cells![
            &head.id,
            indexed(&head.graph),
            head.thread_id.as_deref().map(indexed),
            head.started_at,
            head.is_failing(),
            head.metadata.get_str("k8s.namespace.name"),
            summary.len() + run.body.len() + run.extract.size(head),
            &summary,
            &run.body[..],
        ];
        let Some(row) = self.db.first(sql, values)? else { return Ok(false) };
        self.write_facts(row.number(0), head, &run.extract, now()).map(|()| true)
    }
}
