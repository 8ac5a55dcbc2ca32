//! Takes files apart into objects and logs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use argus_core::Timestamp;
use serde_json::Value as Json;
use walkdir::WalkDir;

use super::failure;
use super::snapshot::{About, FORMAT};
use crate::ClusterError;

const LARGEST_FILE: u64 = 1 << 30;
const LOG_LINES: usize = 60;

#[derive(Default)]
pub(super) struct Contents {
    pub(super) objects: Vec<(Arc<PathBuf>, Json)>,
    /// The `apiVersion` and `kind` of each list, which may be empty.
    pub(super) kinds: BTreeSet<(String, String)>,
    pub(super) logs: BTreeMap<String, String>,
    pub(super) snapshot: Option<About>,
    pub(super) written_at: Timestamp,
}

impl Contents {
    pub(super) fn add(&mut self, path: &Path) -> Result<(), ClusterError> {
        for entry in WalkDir::new(path).sort_by_file_name() {
            let entry = entry.map_err(|error| failure(path, crate::cause_of(&error)))?;
            let extension =
                entry.path().extension().unwrap_or_default().to_string_lossy().to_lowercase();
            let is_known =
                ["json", "yaml", "yml"].contains(&&*extension) || entry.file_name() == "logs.txt";
            if !entry.path().is_dir() && (is_known || entry.depth() == 0) {
                self.add_file(entry.path()).map_err(|why| failure(entry.path(), why))?;
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
        let metadata = path.metadata()?;
        if metadata.len() > LARGEST_FILE {
            return Err("it is larger than 1 GB; dump one namespace at a time".into());
        }
        self.written_at = self.written_at.max(metadata.modified()?.into());
        let bytes = std::fs::read(path)?;
        // PowerShell writes what kubectl prints as UTF-16.
        let text = self.without_logs(&encoding_rs::UTF_8.decode(&bytes).0);
        // A parser's message may quote the file, which may hold a Secret.
        let documents: Vec<Json> = match text.trim_start().starts_with(['{', '[']) {
            _ if path.ends_with("logs.txt") => Vec::new(),
            true => {
                let all = serde_json::Deserializer::from_str(&text).into_iter();
                all.collect::<Result<_, _>>().map_err(|error| {
                    format!("its JSON breaks off or is wrong at line {}", error.line())
                })?
            }
            false => {
                serde_saphyr::from_multiple_with_options(&text, unlimited()).map_err(|error| {
                    let line = error.location().map(|it| format!(" at line {}", it.line()));
                    format!("it is neither JSON nor YAML{}", line.unwrap_or_default())
                })?
            }
        };
        let file = Arc::new(path.to_owned());
        documents.into_iter().try_for_each(|document| self.add_document(&file, document))
    }

    fn add_document(
        &mut self,
        file: &Arc<PathBuf>,
        mut document: Json,
    ) -> Result<(), Box<dyn std::error::Error>> {
        if let Json::Array(items) = document {
            return items.into_iter().try_for_each(|item| self.add_document(file, item));
        }
        if let Some(about) = document.get_mut("argus").map(Json::take) {
            if about["snapshot"].as_u64() > Some(FORMAT) {
                return Err("a later release wrote this snapshot; upgrade Argus".into());
            }
            if self.snapshot.is_some() {
                return Err("it is a second snapshot; name one at a time".into());
            }
            self.snapshot = Some(serde_json::from_value(about)?);
        }
        let text = |key: &str| document[key].as_str().map(str::to_owned);
        // kubectl writes a list's kind after its items.
        if document["items"].is_array() && text("apiVersion").is_some() && text("kind").is_none() {
            return Err("its list has no `kind`, so it seems to be cut off; dump it again".into());
        }
        let Some((api_version, kind)) = text("apiVersion").zip(text("kind")) else { return Ok(()) };
        let Some(each) = kind.strip_suffix("List").filter(|_| document.get("items").is_some())
        else {
            self.objects.extend((kind != "Secret").then(|| (file.clone(), document)));
            return Ok(());
        };
        if !each.is_empty() {
            self.kinds.insert((api_version.clone(), each.to_owned()));
        }
        let Json::Array(items) = document["items"].take() else { return Ok(()) };
        for mut item in items.into_iter().filter(Json::is_object) {
            // The items of a list of one kind do not repeat it.
            if !each.is_empty() {
                item["apiVersion"] = api_version.as_str().into();
                item["kind"] = each.into();
            }
            self.add_document(file, item)?;
        }
        Ok(())
    }

    /// Takes out the logs that `cluster-info dump` writes between two marks.
    fn without_logs(&mut self, text: &str) -> String {
        let mut rest = String::new();
        let mut log = None::<(String, Vec<&str>)>;
        for line in text.lines() {
            let start = line
                .strip_prefix("==== START logs for container ")
                .and_then(|it| it.strip_suffix(" ====")?.split_once(" of pod "));
            match (start, &mut log) {
                (Some((container, pod)), _) => {
                    log = Some((format!("{pod}/{container}"), Vec::new()))
                }
                (_, Some((key, lines))) if line.contains("==== END logs for container ") => {
                    lines.extend(line.split("==== END").next().filter(|it| !it.is_empty()));
                    let last = lines[lines.len().saturating_sub(LOG_LINES)..].join("\n");
                    if !last.starts_with("Request log error")
                        && !last.starts_with("unable to retrieve")
                    {
                        self.logs.insert(std::mem::take(key), last);
                    }
                    log = None;
                }
                (_, Some((_, lines))) => lines.push(line),
                (_, None) => rest += line,
            }
            rest.push('\n');
        }
        rest
    }
}

/// A dump is far larger than a file of settings, and its size has been checked.
fn unlimited() -> serde_saphyr::Options {
    serde_saphyr::options! { budget: None }
}
