//! The logs that have been scanned. A stamp is any text that changes when the verdict might.

use std::path::Path;

use argus_core::{Message, RunSummary};
use sha2::{Digest, Sha256};

use crate::Store;
use crate::db::{Result, cells, json};

/// A run's id, and how many messages or spans it was made from.
type Scanned = (String, Option<u64>);

fn key(path: &Path) -> String {
    hex::encode(Sha256::digest(path.as_os_str().as_encoded_bytes()))
}

impl Store {
    /// Notes the runs that the file made when it had this `stamp`.
    pub fn note_scanned(&self, path: &Path, stamp: &str, ids: &[Scanned]) -> Result<()> {
        let sql = "SELECT path, runs FROM scanned_files WHERE path = $1";
        let earlier = self.db.sound_records::<Vec<Scanned>>(sql, cells![key(path)])?.concat();
        // A saved conversation's id is a hash of it, and so changes as it grows.
        if let ([(earlier, _)], [(id, _)]) = (&earlier[..], ids)
            && earlier != id
            && self.has_grown_into(earlier, id)
        {
            self.db.execute("DELETE FROM failures WHERE run_id = $1", cells![earlier])?;
            self.drop_where("id = $1", cells![earlier])?;
        }
        let sql = "INSERT INTO scanned_files (path, stamp, runs) VALUES ($1, $2, $3)
                   ON CONFLICT (path) DO UPDATE SET stamp = $2, runs = $3";
        self.db.execute(sql, cells![key(path), stamp, json("a scanned file", &ids)?]).map(drop)
    }

    fn has_grown_into(&self, earlier: &str, later: &str) -> bool {
        let said =
            |id| Some(self.load(id).ok()?.messages.iter().map(Message::digest).collect::<Vec<_>>());
        said(earlier)
            .zip(said(later))
            .is_some_and(|(start, all)| !start.is_empty() && all.starts_with(&start))
    }

    /// Those runs, if the stamp is the same and all are still there. They become part of `job`.
    pub fn recall_scanned(
        &self,
        path: &Path,
        stamp: &str,
        job: &str,
    ) -> Result<Option<Vec<RunSummary>>> {
        let sql = "SELECT path, runs FROM scanned_files WHERE path = $1 AND stamp = $2";
        let Some(ids) = self.db.sound_records::<Vec<Scanned>>(sql, cells![key(path), stamp])?.pop()
        else {
            return Ok(None);
        };
        let mut runs = Vec::new();
        for (id, size) in &ids {
            let stored = self.summary(id)?;
            // Another file may hold more of the same run, with another verdict.
            runs.extend(stored.filter(|run| run.imported_size == *size));
            self.move_to_job(id, Some(job))?;
        }
        Ok((runs.len() == ids.len()).then_some(runs))
    }
}
