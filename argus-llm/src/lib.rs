//! A client for any OpenAI-compatible chat endpoint, and one bounded tool loop.
//!
//! Every call ends within its time limit, and reports the tokens that it spent even if it fails.
//!
//! ```
//! use std::time::Duration;
//!
//! let endpoint = argus_llm::Endpoint::new("http://localhost:8080/v1", "key", "gpt-4o")?;
//! let client = argus_llm::Client::new(endpoint, Duration::from_secs(30))?;
//! let schema = serde_json::json!({"type": "object"});
//! // Nothing is sent until this is awaited.
//! let _answer = client.ask::<serde_json::Value>("Reply in JSON.", "Is 7 prime?", &schema);
//! # Ok::<(), argus_llm::LlmError>(())
//! ```

mod client;
mod dialect;
mod endpoint;
mod tools;
mod wire;

pub use argus_core;
pub use client::{Answer, Client};
pub use endpoint::{Endpoint, base_url_in};
pub use tools::{Limits, Tool, ToolCall, Toolbox};

/// Why a model gave no usable answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LlmError {
    /// There is no key.
    #[error("OPENAI_API_KEY is not set; set it, to any text if the server needs no key")]
    NoKey,
    /// The base URL is not one.
    #[error("OPENAI_BASE_URL is not an http or https URL; set it like https://HOST/v1")]
    BadUrl,
    /// No connection could be made or kept.
    #[error("the model could not be reached ({0}); check OPENAI_BASE_URL")]
    Unreachable(String),
    /// The time limit passed.
    #[error("the model did not answer within {0:?}")]
    TimedOut(std::time::Duration),
    /// The server answered with an error.
    #[error("the model's server answered {status}: {message}")]
    Refused {
        /// The HTTP status.
        status: u16,
        /// What the server said.
        message: String,
    },
    /// The reply is not what was asked for.
    #[error("the model's reply was not usable: {0}")]
    Nonsense(String),
    /// The model kept asking for tools.
    #[error("the model had no answer after {0} round trips")]
    OutOfRounds(u32),
}
