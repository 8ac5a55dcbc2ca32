use serde::{Deserialize, Serialize};

/// One HTTP request that a step made, and what came back. Request headers are never kept.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Exchange {
    /// The index of the step.
    pub step: u32,
    /// The method.
    pub method: String,
    /// The whole URL.
    pub url: String,
    /// The request's body, unless it was an upload.
    pub request: Option<String>,
    /// The response's status, unless none came.
    pub status: Option<u16>,
    /// The response's headers.
    pub headers: Vec<(String, String)>,
    /// The response's body, decompressed, unless it was too large.
    pub body: Option<String>,
    /// Whether the body is not UTF-8, so that each character stands for one byte.
    pub is_binary: bool,
    /// The class of the exception that ended the exchange, such as `ReadTimeout`.
    pub error: Option<String>,
}
