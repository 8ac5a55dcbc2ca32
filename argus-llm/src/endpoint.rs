use reqwest::Url;

use crate::LlmError;

/// Where a model is, and the key to it. It has no `Debug`, so the key cannot reach a log.
#[derive(Clone)]
pub struct Endpoint {
    pub(crate) url: Url,
    pub(crate) key: String,
    pub(crate) model: String,
}

impl Endpoint {
    /// The model called `model` under `base_url`, which usually ends in `/v1`.
    pub fn new(base_url: &str, key: &str, model: &str) -> Result<Self, LlmError> {
        let url = Url::parse(base_url.trim()).ok().filter(|url| url.scheme().starts_with("http"));
        let mut url = url.ok_or(LlmError::BadUrl)?;
        url.set_path(&format!("{}/chat/completions", url.path().trim_end_matches('/')));
        match key.trim() {
            "" => Err(LlmError::NoKey),
            key => Ok(Self { url, key: key.to_owned(), model: model.to_owned() }),
        }
    }

    /// `model`, as `OPENAI_BASE_URL` and `OPENAI_API_KEY` locate it.
    pub fn from_environment(model: &str) -> Result<Self, LlmError> {
        let base_url = base_url_in("OPENAI_BASE_URL").filter(|url| !url.trim().is_empty());
        let key = std::env::var("OPENAI_API_KEY").unwrap_or_default();
        Self::new(base_url.as_deref().unwrap_or("https://api.openai.com/v1"), &key, model)
    }
}

/// The URL that the user put in an environment variable. Under `argus run` the variable itself
/// names a relay, which would record a call as the agent's.
pub fn base_url_in(variable: &str) -> Option<String> {
    let value = std::env::var(variable).ok()?;
    let relayed = std::env::var("ARGUS_RELAYED").unwrap_or_default();
    let own = relayed.lines().find_map(|line| line.strip_prefix(&format!("{variable} {value} ")));
    Some(own.map_or(value, str::to_owned))
}
