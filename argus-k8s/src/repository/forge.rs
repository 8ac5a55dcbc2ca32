//! GitHub's and Gitea's APIs, which differ in three calls. Nothing here can merge.

use std::collections::BTreeMap;

use argus_core::{Value, excerpt};
use argus_incident::{Approved, Incident, PullRequest, PullState, SourceEdit};
use argus_watch::{ForgeKind, Repository};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::{Method, RequestBuilder, Url};
use serde_json::json;

use super::wire::Wire;
use crate::heuristics::Fields;

const LARGEST_FILE: i64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ForgeError {
    #[error("the forge cannot be reached ({0})")]
    Unavailable(String),
    #[error("the forge limits requests until {} UTC", .0.to_the_second())]
    Throttled(argus_core::Timestamp),
    #[error("the forge answered {0} ({1}); check the repository's URL, and the token's rights")]
    Refused(u16, String),
    #[error("{0}")]
    Unfit(String),
}

type Result<T> = std::result::Result<T, ForgeError>;

pub(crate) struct Forge {
    wire: Wire,
    base: Url,
    is_github: bool,
}

impl Forge {
    pub(crate) fn new(repository: &Repository) -> Result<Self> {
        let variable = &repository.token_env;
        let token = std::env::var(variable).ok().filter(|token| !token.trim().is_empty());
        let token = token
            .ok_or(ForgeError::Unfit(format!("the variable {variable} is not set")))?
            .trim()
            .to_owned();
        let base = Url::parse(&repository.api_url())
            .map_err(|error| ForgeError::Unfit(format!("its API's URL is not one: {error}")))?;
        Ok(Self { wire: Wire::new(token)?, base, is_github: repository.forge == ForgeKind::Github })
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.extend(path.split('/').filter(|segment| !segment.is_empty()));
        }
        let request = self.wire.request(method, url);
        match self.is_github {
            true => request
                .header("accept", "application/vnd.github+json")
                .header("x-github-api-version", "2022-11-28"),
            false => request.header("accept", "application/json"),
        }
    }

    async fn get(&self, path: &str, query: &[(&str, &str)]) -> Result<Value> {
        self.wire.send(self.request(Method::GET, path).query(query)).await
    }

    async fn find(&self, path: &str, query: &[(&str, &str)]) -> Result<Option<Value>> {
        match self.get(path, query).await {
            Err(ForgeError::Refused(404, _)) => Ok(None),
            found => found.map(Some),
        }
    }

    async fn head(&self, branch: &str) -> Result<Option<String>> {
        let found = self.find(&format!("branches/{branch}"), &[]).await?;
        Ok(found.map(|found| {
            found.text(if self.is_github { "commit.sha" } else { "commit.id" }).to_owned()
        }))
    }

    /// The branch's name, and the hashes of its YAML files by path.
    pub(super) async fn tree(
        &self,
        branch: Option<&str>,
    ) -> Result<(String, BTreeMap<String, String>)> {
        let about = self.get("", &[]).await?;
        let branch = branch.unwrap_or(about.text("default_branch"));
        let head = self
            .head(branch)
            .await?
            .ok_or(ForgeError::Unfit(format!("it has no branch {branch}")))?;
        let mut files = BTreeMap::new();
        for page in 1..=if self.is_github { 1 } else { 50 } {
            let tree = self
                .get(
                    &format!("git/trees/{head}"),
                    &[("recursive", "true"), ("page", &page.to_string())],
                )
                .await?;
            let is_yaml = |path: &str| {
                path.ends_with(".yaml")
                    || path.ends_with(".yml")
                    || super::locating::is_kustomization(path)
            };
            let entries = tree.at("tree").items().filter(|e| {
                e.text("type") == "blob" && e.int("size") <= LARGEST_FILE && is_yaml(e.text("path"))
            });
            files.extend(
                entries.map(|entry| (entry.text("path").to_owned(), entry.text("sha").to_owned())),
            );
            if !tree.is_true("truncated") || tree.at("tree").is_empty() {
                return Ok((branch.to_owned(), files));
            }
        }
        Err(ForgeError::Unfit("it has too many files to list".to_owned()))
    }

    pub(super) async fn blob(&self, sha: &str) -> Result<String> {
        Ok(content(&self.get(&format!("git/blobs/{sha}"), &[]).await?))
    }

    pub(crate) async fn find_pull(&self, base: &str, branch: &str) -> Result<Option<u64>> {
        let found = match self.is_github {
            true => {
                // A repository that has moved may have another owner than its URL names.
                let about = self.get("", &[]).await?;
                let named = self.base.path_segments().and_then(|mut parts| parts.nth_back(1));
                let head = format!(
                    "{}:{branch}",
                    about.at("owner").get_str("login").or(named).unwrap_or_default()
                );
                self.get("pulls", &[("state", "all"), ("head", &head)]).await?.item(0).cloned()
            }
            false => self.find_gitea_pull(base, branch).await?,
        };
        Ok(found.map(|pull| pull.int("number").unsigned_abs()))
    }

    /// The base is one segment of the path, and the head is all that follows.
    async fn find_gitea_pull(&self, base: &str, branch: &str) -> Result<Option<Value>> {
        if !base.contains('/') {
            return self.find(&format!("pulls/{base}/{branch}"), &[]).await;
        }
        let latest = self.get("pulls", &[("state", "all"), ("limit", "50")]).await?;
        Ok(latest.items().find(|pull| pull.text("head.ref") == branch).cloned())
    }

    /// Each step is skipped if an earlier try has made it. `wrote` is called once the branch
    /// exists, since a failure from then on leaves it behind.
    pub(crate) async fn open_pull(
        &self,
        approved: &Approved,
        incident: &Incident,
        branch: &str,
        wrote: impl FnOnce(),
    ) -> Result<u64> {
        let proposal = approved.proposal();
        let edit = proposal
            .source
            .as_ref()
            .ok_or(ForgeError::Unfit("the plan names no file".to_owned()))?;
        if let Some(number) = self.find_pull(&edit.branch, branch).await? {
            return Ok(number);
        }
        let base = self
            .head(&edit.branch)
            .await?
            .ok_or(ForgeError::Unfit(format!("the branch {} is gone", edit.branch)))?;
        let contents = format!("contents/{}", edit.path);
        let started = self.head(branch).await?;
        let original = self.get(&contents, &[("ref", &base)]).await?;
        let edited = super::editing::apply(&content(&original), edit.document, &edit.changes)
            .map_err(ForgeError::Unfit)?;
        let file = match started {
            Some(head) => self.get(&contents, &[("ref", &head)]).await?,
            None => {
                let (path, body) = match self.is_github {
                    true => {
                        ("git/refs", json!({"ref": format!("refs/heads/{branch}"), "sha": base}))
                    }
                    false => ("branches", json!({"new_branch_name": branch, "old_ref_name": base})),
                };
                self.wire.send(self.request(Method::POST, path).json(&body)).await?;
                original
            }
        };
        wrote();
        let title = excerpt(&format!("{}: {}", proposal.plan.target, proposal.summary), 200);
        if content(&file) != edited {
            let body = json!({"message": title, "content": BASE64_STANDARD.encode(&edited), "sha": file.text("sha"), "branch": branch});
            self.wire.send(self.request(Method::PUT, &contents).json(&body)).await?;
        }
        let body = json!({"title": title, "head": branch, "base": edit.branch, "body": description(incident, edit)});
        Ok(self
            .wire
            .send(self.request(Method::POST, "pulls").json(&body))
            .await?
            .int("number")
            .unsigned_abs())
    }

    /// The pull request, and the commit that merged it.
    pub(crate) async fn pull(&self, number: u64) -> Result<(PullRequest, Option<String>)> {
        let pull = self.get(&format!("pulls/{number}"), &[]).await?;
        let state = match pull.text("state") {
            _ if pull.is_true("merged") => PullState::Merged,
            "closed" => PullState::Closed,
            _ => PullState::Open,
        };
        // GitHub gives an open one the hash of a trial merge.
        let commit = pull
            .get_str("merge_commit_sha")
            .filter(|_| state == PullState::Merged)
            .map(str::to_owned);
        Ok((PullRequest::new(number, pull.text("html_url").to_owned(), state), commit))
    }

    /// Whether `descendant` is `commit`, or has it in its history.
    pub(crate) async fn is_ancestor(&self, commit: &str, descendant: &str) -> Result<bool> {
        if commit == descendant || !descendant.chars().all(|c| c.is_ascii_hexdigit()) {
            return Ok(commit == descendant);
        }
        let missing = self.find(&format!("compare/{descendant}...{commit}"), &[]).await?;
        Ok(missing.is_some_and(|missing| missing.at("total_commits").as_i64() == Some(0)))
    }
}

/// A file that is not UTF-8 reads as empty, so nothing is ever found or changed in it.
fn content(file: &Value) -> String {
    let bytes = BASE64_STANDARD.decode(file.text("content").replace('\n', "")).unwrap_or_default();
    String::from_utf8(bytes).unwrap_or_default()
}

/// Text from the cluster is indented as code, where Markdown and mentions do nothing.
fn description(incident: &Incident, edit: &SourceEdit) -> String {
    let code = |text: &str| format!("    {}\n", argus_core::printable(text));
    let mut text = format!(
        "Argus found this, in the incident {}:\n\n{}",
        incident.id,
        code(&incident.forensics.root_cause.explanation)
    );
    if let Some(approval) = &incident.approval {
        text += &format!(
            "\nThe approval:\n\n{}",
            code(&format!("{}: {}", approval.by, approval.reason))
        );
    }
    if !edit.overlays.is_empty() {
        text += &format!(
            "\nThe change reaches:\n\n{}",
            edit.overlays.iter().map(|overlay| code(overlay)).collect::<String>()
        );
    }
    text + "\nArgus does not merge this. The incident shows how far the fix has come.\n"
}
