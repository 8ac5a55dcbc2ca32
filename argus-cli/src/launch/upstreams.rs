//! The models' servers that a program's calls may be relayed to.
//!
//! A variable that the user has not set is set only if nothing is passed on. It would take the
//! place of a default in the program, and so send a key to a server that it is not for.

use argus_llm::base_url_in;
use url::Url;

const VARIABLES: [&str; 6] = [
    "OPENAI_BASE_URL",
    "OPENAI_API_BASE",
    "AZURE_OPENAI_ENDPOINT",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_API_URL",
    "GOOGLE_GEMINI_BASE_URL",
];
/// Node's hook relays a call that is on its way to one of these.
const PROVIDERS: [&str; 3] = [
    "https://api.openai.com",
    "https://api.anthropic.com",
    "https://generativelanguage.googleapis.com",
];

#[derive(Clone)]
pub(super) struct Upstream {
    /// The variable that names it, if one does.
    pub(super) variable: Option<&'static str>,
    pub(super) url: Url,
    /// The URL as it was written.
    pub(super) written: String,
}

pub(super) fn find(is_offline: bool) -> Vec<Upstream> {
    let value = |name| base_url_in(name).or_else(|| usual_value(name).filter(|_| is_offline));
    let named = VARIABLES.into_iter().filter_map(|name| Some((Some(name), value(name)?)));
    let upstream = |(variable, written): (_, String)| {
        let url =
            Url::parse(&written).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        Some(Upstream { variable, url, written })
    };
    named.chain(PROVIDERS.map(|url| (None, url.to_owned()))).filter_map(upstream).collect()
}

fn usual_value(name: &str) -> Option<String> {
    let [openai, anthropic, gemini] = PROVIDERS;
    match name {
        "OPENAI_BASE_URL" => Some(format!("{openai}/v1")),
        "ANTHROPIC_BASE_URL" => Some(anthropic.to_owned()),
        "GOOGLE_GEMINI_BASE_URL" => Some(gemini.to_owned()),
        _ => None,
    }
}
