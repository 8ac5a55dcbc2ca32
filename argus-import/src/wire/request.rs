//! What a program asked of a model.

use argus_core::{Message, Part, Role, Value, excerpt};

use super::Body;
use crate::json::{self, first, optional_text};
use crate::messages::{self, bodies};

/// How the paths of the known APIs end. What comes before differs from server to server.
const CONVERSATIONS: [&str; 6] = [
    "/chat/completions",
    "/responses",
    ":generateContent",
    ":streamGenerateContent",
    "/converse",
    "/converse-stream",
];
/// These take a model and a text too, and hold no conversation.
const OTHER_WORK: [&str; 10] = [
    "embed",
    "moderation",
    "token",
    "rerank",
    "/images",
    "/audio",
    "/videos",
    "/batch",
    "/cachedcontents",
    "/compact",
];
/// Where OpenAI, Anthropic, Gemini and Bedrock take the words at which a model is to stop.
const STOP_WORDS: [&str; 4] =
    ["stop", "stop_sequences", "generationConfig.stopSequences", "inferenceConfig.stopSequences"];

/// A request to a model.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// The model's name.
    pub model: String,
    /// Its instructions, then the messages that it carries.
    pub history: Vec<Message>,
    /// The tools that it offers, as [`Call::tools`](argus_core::Call).
    pub tools: Value,
    /// The id of the response that it goes on from, whose history only the server has.
    pub previous_response: Option<String>,
    /// The id of a conversation whose history only the server has.
    pub conversation: Option<String>,
    /// Whether it names words at which the model is to stop.
    pub has_stop_words: bool,
    /// Whether its body asks for a stream.
    pub is_streamed: bool,
    /// Whether its body names a version of Anthropic's API, as it must through Bedrock.
    pub is_anthropics: bool,
    /// What it is, if it is for a model and could not be read.
    pub unread: Option<String>,
}

impl Request {
    /// Reads the body of a `POST` to `path`. `None` if it is no call to a model.
    pub fn read(path: &str, body: Body<'_>) -> Option<Self> {
        let path = path.split('?').next().unwrap_or(path).trim_end_matches('/');
        let is_known = CONVERSATIONS.iter().any(|end| path.ends_with(end));
        let unread = |why: &str| Self {
            unread: Some(format!("a request to `{}` {why}", excerpt(path, 100))),
            ..Self::default()
        };
        let Some(sent) = body.decoded().and_then(|bytes| json::parse(&bytes).ok()) else {
            // A survey has responses too, and a chat has messages.
            let is_distinctive = is_known && !path.ends_with("/responses");
            return (is_distinctive || ["/v1/responses", "/v1/messages"].contains(&path))
                .then(|| unread("that could not be parsed"));
        };
        let model = optional_text(&sent, &["model"]).or_else(|| model_in(path));
        let has_history = first(&sent, &["messages", "contents"]).is_some();
        let has_prompt =
            first(&sent, &["input", "inputs", "prompt", "previous_response_id"]).is_some();
        let last_words = path.rsplit('/').take(2).map(|word| format!("/{}", word.to_lowercase()));
        let is_other_work = !is_known
            && last_words.into_iter().any(|word| OTHER_WORK.iter().any(|it| word.contains(it)));
        if is_other_work || !(has_history || has_prompt) || model.is_none() && !is_known {
            return None;
        }
        if !has_history && !is_known {
            return Some(unread("in an API that Argus does not know"));
        }
        Some(Self::of(&sent, model.unwrap_or_else(|| "model".to_owned())))
    }

    fn of(sent: &Value, model: String) -> Self {
        // A bare text would be taken for JSON that was cut short, if it began like that.
        let history = match sent.get("input").filter(|input| input.as_str().is_some()) {
            Some(text) => {
                let instructions = first(sent, &["instructions"]).map(bodies::instructions);
                let said = Message::new(Role::User, vec![Part::text(text.clone())]);
                instructions.into_iter().chain([said]).collect()
            }
            None => bodies::history(sent).unwrap_or_default(),
        };
        let tools = first(sent, &["tools", "functions"]).unwrap_or(sent.at("toolConfig.tools"));
        Self {
            model,
            history,
            tools: messages::tools(tools),
            previous_response: optional_text(sent, &["previous_response_id"]),
            conversation: optional_text(sent, &["conversation"])
                .or_else(|| optional_text(sent.at("conversation"), &["id"])),
            has_stop_words: STOP_WORDS.iter().any(|path| !sent.at(path).is_empty()),
            is_streamed: sent.at("stream").as_bool() == Some(true),
            is_anthropics: sent.get("anthropic_version").is_some(),
            unread: None,
        }
    }
}

/// Gemini, Bedrock and Azure name the model in the path.
fn model_in(path: &str) -> Option<String> {
    let mut words =
        path.split('/').skip_while(|it| !matches!(*it, "models" | "model" | "deployments"));
    let name = words.nth(1)?;
    let name =
        name.rsplit_once(':').filter(|_| words.next().is_none()).map_or(name, |(name, _)| name);
    Some(percent_encoding::percent_decode_str(name).decode_utf8_lossy().into_owned())
}
