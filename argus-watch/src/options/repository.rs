//! An entry of the `repositories` option.

use serde::{Deserialize, Serialize};

/// The API that a repository's host speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ForgeKind {
    /// GitHub, or GitHub Enterprise.
    #[serde(alias = "GitHub", alias = "Github")]
    Github,
    /// Gitea.
    #[serde(alias = "Gitea")]
    Gitea,
}

/// A repository in which pull requests may be opened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Repository {
    url: String,
    /// Its host's API.
    pub forge: ForgeKind,
    /// The variable that holds a token for it.
    pub token_env: String,
    /// The root of the API, if it is not in the usual place.
    api: Option<String>,
    /// Namespaces whose manifests are here, though nothing in the cluster says so.
    #[serde(default)]
    pub namespaces: Vec<String>,
    /// The branch of those manifests. Otherwise the default one.
    pub branch: Option<String>,
    /// Their folder.
    #[serde(default)]
    pub path: String,
}

/// The host with any port, and the path, of an HTTP or SSH address.
fn parts(url: &str) -> (&str, &str) {
    let rest = url.trim().split_once("://").map_or(url.trim(), |(_, rest)| rest);
    let rest =
        rest.rsplit('@').next().unwrap_or_default().trim_end_matches('/').trim_end_matches(".git");
    let has_port = rest
        .split_once(':')
        .and_then(|(_, after)| after.split('/').next())
        .is_some_and(|port| port.parse::<u16>().is_ok());
    rest.split_once(if has_port { &['/'][..] } else { &['/', ':'] }).unwrap_or((rest, ""))
}

impl Repository {
    /// Its page, without any credentials.
    pub fn url(&self) -> String {
        let (host, path) = parts(&self.url);
        let scheme = if self.url.trim().starts_with("http://") { "http" } else { "https" };
        format!("{scheme}://{host}/{path}")
    }

    /// Whether `url` is an address of it, over HTTP or SSH.
    pub fn is_at(&self, url: &str) -> bool {
        let plain = |url| {
            let (host, path) = parts(url);
            (host.split(':').next().map(str::to_lowercase), path.to_lowercase())
        };
        plain(url) == plain(&self.url)
    }

    /// Its place in the forge's API.
    pub fn api_url(&self) -> String {
        let page = self.url();
        let mut from_the_end = page.rsplitn(3, '/');
        let [name, owner, site] = std::array::from_fn(|_| from_the_end.next().unwrap_or_default());
        let root = match (&self.api, self.forge) {
            (Some(api), _) => api.trim().trim_end_matches('/').to_owned(),
            _ if site.eq_ignore_ascii_case("https://github.com") => {
                "https://api.github.com".to_owned()
            }
            (_, ForgeKind::Github) => format!("{site}/api/v3"),
            (_, ForgeKind::Gitea) => format!("{site}/api/v1"),
        };
        format!("{root}/repos/{owner}/{name}")
    }
}
