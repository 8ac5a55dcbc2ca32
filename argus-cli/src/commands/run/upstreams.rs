//! Which models' servers a program will call, as far as its variables tell.
//!
//! Pointing a variable at the relay must not send a call anywhere new. So a variable that the user
//! has not set is set only where the program would otherwise use the provider's own server.

use std::path::Path;

use url::Url;

struct Provider {
    /// The variables that name its server. Only the first is ever set anew.
    variables: &'static [&'static str],
    keys: &'static [&'static str],
    /// Any of these shows that the program calls another server.
    rivals: &'static [&'static str],
    own_server: &'static str,
}

const PROVIDERS: [Provider; 3] = [
    Provider {
        variables: &["OPENAI_BASE_URL", "OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT"],
        keys: &["OPENAI_API_KEY"],
        rivals: &["AZURE_OPENAI_API_KEY", "OPENAI_API_VERSION"],
        own_server: "https://api.openai.com/v1",
    },
    Provider {
        variables: &["ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"],
        keys: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        rivals: &["ANTHROPIC_FOUNDRY_API_KEY"],
        own_server: "https://api.anthropic.com",
    },
    Provider {
        variables: &["GOOGLE_GEMINI_BASE_URL"],
        keys: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        rivals: &[],
        own_server: "https://generativelanguage.googleapis.com",
    },
];

#[derive(Clone)]
pub(super) struct Upstream {
    pub(super) variable: &'static str,
    pub(super) url: Url,
    /// The variable as the user set it, or nothing.
    pub(super) written: String,
}

#[derive(Default)]
pub(super) struct Upstreams {
    pub(super) relayed: Vec<Upstream>,
    /// Variables that a `.env` file sets. A value from Argus would take the place of the file's.
    in_files: Vec<&'static str>,
}

impl Upstreams {
    pub(super) fn find(project_root: &Path) -> Self {
        let here = std::env::current_dir().unwrap_or_default();
        Self::among(users_value, &[env_files(&here), env_files(project_root)].concat())
    }

    fn among(value: impl Fn(&str) -> Option<String>, files: &str) -> Self {
        let is_in_file = |name: &str| {
            let names = files.lines().filter_map(|line| line.split_once(['=', ':']));
            names
                .map(|(name, _)| {
                    name.trim_start_matches('\u{feff}').trim().trim_start_matches("export").trim()
                })
                .any(|it| it == name)
        };
        let is_set = |name: &&str| value(name).is_some() || is_in_file(name);
        let mut found = Self::default();
        for provider in &PROVIDERS {
            let is_own_server = provider.keys.iter().any(is_set)
                && !provider.variables.iter().chain(provider.rivals).any(is_set);
            for (at, variable) in provider.variables.iter().enumerate() {
                let written = value(variable);
                let url = written
                    .as_deref()
                    .or((at == 0 && is_own_server).then_some(provider.own_server));
                match url.and_then(|url| Url::parse(url).ok()) {
                    Some(url) if matches!(url.scheme(), "http" | "https") => {
                        found.relayed.push(Upstream {
                            variable,
                            url,
                            written: written.unwrap_or_default(),
                        });
                    }
                    _ => found.in_files.extend(is_in_file(variable).then_some(variable)),
                }
            }
        }
        found
    }

    pub(super) fn why_nothing_was_seen(&self) -> Vec<String> {
        let relayed: Vec<&str> = self.relayed.iter().map(|it| it.variable).collect();
        let mut reasons = vec![
            "No graph ran, and no model was called through httpx, requests, urllib3 or aiohttp.".to_owned(),
            match relayed[..] {
                [] => "A program that is not Python is seen only if its key or its base URL is in a variable, such as OPENAI_API_KEY.".to_owned(),
                _ => format!("A program that is not Python is seen only if it takes its base URL from {}.", relayed.join(" or ")),
            },
        ];
        let export = |name| {
            format!("{name} is set only in a .env file; export it, so that Argus can relay it.")
        };
        reasons.extend(self.in_files.iter().map(export));
        reasons
    }
}

/// Under another `argus run`, a variable names that one's relay, and the user's value is beside it.
fn users_value(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    let outer = std::env::var("ARGUS_RELAYED").unwrap_or_default();
    let own = outer.lines().find_map(|line| line.strip_prefix(&format!("{name} {value} ")));
    Some(own.map_or(value, str::to_owned)).filter(|value| !value.is_empty())
}

/// The text of the files from which programs load variables, apart from templates.
fn env_files(folder: &Path) -> String {
    let is_loaded = |name: &str| {
        name.starts_with(".env")
            && !["example", "sample", "template"].iter().any(|it| name.ends_with(it))
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    // One may be a pipe that a password manager fills, and is not Argus's to drain.
    let files =
        entries.filter(|it| is_loaded(&it.file_name().to_string_lossy()) && it.path().is_file());
    files
        .filter_map(|it| std::fs::read(it.path()).ok())
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned() + "\n")
        .collect()
}

#[cfg(test)]
mod tests {
    use super::Upstreams;

    fn relayed(variables: &[(&str, &str)], files: &str) -> Vec<String> {
        let value = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
        let found = Upstreams::among(value, files).relayed;
        found.iter().map(|it| format!("{} {}", it.variable, it.url)).collect()
    }

    #[test]
    fn a_key_alone_means_the_providers_own_server() {
        let own = ["OPENAI_BASE_URL https://api.openai.com/v1"];
        assert_eq!(relayed(&[("OPENAI_API_KEY", "k")], ""), own);
        assert_eq!(
            relayed(&[], "\u{feff}export OPENAI_API_KEY = k\r\n# OPENAI_BASE_URL=x\r\n"),
            own
        );
        assert!(relayed(&[], "").is_empty());
    }

    #[test]
    fn no_key_is_sent_to_a_server_that_it_is_not_for() {
        let key = ("OPENAI_API_KEY", "k");
        assert!(relayed(&[key], "OPENAI_BASE_URL=https://other.example/v1").is_empty());
        assert!(relayed(&[key, ("OPENAI_API_VERSION", "2025")], "").is_empty());
        assert!(relayed(&[key, ("OPENAI_BASE_URL", "no url")], "").is_empty());
        let other = relayed(&[key, ("OPENAI_API_BASE", "https://other.example/v1")], "");
        assert_eq!(other, ["OPENAI_API_BASE https://other.example/v1"]);
    }
}
