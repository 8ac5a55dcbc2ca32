//! OpenAI chat transcripts.

use std::sync::Arc;

use argus_core::{Call, CallKind, Event, Role, Timestamp, Transcript, Value};

use crate::messages::{self, openai};

/// A transcript has no times, so its run is placed at `now`. Its id is a hash of its content, so
/// that scanning it again replaces the run. The error completes a sentence about `document`.
pub(crate) fn read(document: &Value, now: Timestamp) -> Result<Transcript, String> {
    let written = document.get("messages").unwrap_or(document);
    if document.get("messages").is_some_and(Value::is_empty) {
        return Err("has no messages".to_owned());
    }
    if written.item(0).is_none() {
        return Err(
            "is neither OTLP, with `resourceSpans`, nor a transcript, with a list of `messages`"
                .to_owned(),
        );
    }
    let mut all = Vec::new();
    for (position, message) in written.items().enumerate() {
        let mut message = openai::message(message).ok_or_else(|| {
            format!("has no known `role` in message {position}; use system, developer, user, assistant or tool")
        })?;
        message.source_id = Some(position.to_string());
        all.push(message);
    }
    let mut transcript = Transcript::new(format!("{:016x}", written.digest()), "chat", now);
    transcript.run.summary.imported_size = Some(all.len() as u64);
    let opening = all.iter().take_while(|message| message.role != Role::Assistant).count();
    transcript.run.summary.usage = openai::usage(document.at("usage"));
    let tools = messages::tools(document.at("tools"));
    let rest = all.split_off(opening);
    transcript.events.push(Event::History(all.into_iter().map(Arc::new).collect()));
    transcript.events.extend(rest.into_iter().map(|message| {
        if message.role != Role::Assistant {
            return Event::Message(message);
        }
        let mut call = Call::new(CallKind::Model, document.get_str("model").unwrap_or("model"));
        call.node = Some("assistant".to_owned());
        call.tools = tools.clone();
        Event::call(call, Some(message))
    }));
    Ok(transcript)
}
