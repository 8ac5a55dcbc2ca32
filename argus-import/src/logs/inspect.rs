//! Inspect's evaluation logs, as JSON or as a zip. Each sample and epoch is a run.

use std::io::{Cursor, Read, Seek};

use argus_core::{Message, Part, Role, Usage, Value};
use zip::{CompressionMethod, ZipArchive};

use super::session::Session;
use super::{Format, Layout, Output};
use crate::ImportError;
use crate::json::{self, count, first, text};
use crate::messages::{self, content, tool_call};
use crate::records::whole;

pub(super) const FORMAT: Format = Format {
    name: "Inspect",
    recognises: |log| log.get("version").is_some() && log.at("eval").get("task").is_some(),
    layout: Layout::Document(|log, output| {
        log.at("samples").items().for_each(|sample| read(log.at("eval"), sample, output));
        Ok(())
    }),
};

pub(crate) fn read_archive(bytes: &[u8], output: &mut Output<'_>) -> Result<(), ImportError> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))
        .map_err(|error| ImportError::Foreign(format!("it is not a whole zip: {error}")))?;
    // An evaluation that is under way has only the journal.
    let header =
        ["header.json", "_journal/start.json"].iter().find_map(|name| archive.index_for_name(name));
    let header = entry(&mut archive, header.ok_or(ImportError::UnknownFormat)?)?;
    for index in 0..archive.len() {
        let name = archive.name_for_index(index).unwrap_or_default().to_owned();
        if name.starts_with("samples/") && name.ends_with(".json") {
            match entry(&mut archive, index) {
                Ok(sample) => read(header.at("eval"), &sample, output),
                Err(error) => output.reading.bad_lines.push(format!("{name}: {error}")),
            }
        }
    }
    Ok(())
}

fn entry(archive: &mut ZipArchive<impl Read + Seek>, index: usize) -> Result<Value, ImportError> {
    let damaged = |error| ImportError::Foreign(format!("the zip is damaged: {error}"));
    // The zip crate's own Zstandard would link a second copy of that library.
    let is_zstd =
        archive.by_index_raw(index).map_err(damaged)?.compression() == CompressionMethod::ZSTD;
    let bytes = match is_zstd {
        true => whole(zstd::Decoder::new(archive.by_index_raw(index).map_err(damaged)?)?)?,
        false => whole(archive.by_index(index).map_err(damaged)?)?,
    };
    json::parse(&bytes).map_err(ImportError::Json)
}

fn read(eval: &Value, sample: &Value, output: &mut Output<'_>) {
    let identity = [
        eval.at("task_id"),
        eval.at("run_id"),
        eval.at("created"),
        sample.at("id"),
        sample.at("epoch"),
    ];
    let mut session = Session::new(text(eval, &["task"]), &Value::list(identity.map(Value::clone)));
    session.describe("sample", sample.at("id"));
    session.describe("epoch", sample.at("epoch"));
    session.set_model(eval.at("model"));
    let events = || sample.at("events").items();
    let start = events().next().map(|event| event.at("timestamp"));
    session.set_time(start.unwrap_or(eval.at("created")));
    let messages = attached(sample.at("messages"), sample.at("attachments"));
    for (position, written) in messages.items().enumerate() {
        match message(written) {
            Some(mut message) => {
                message.source_id = Some(position.to_string());
                session.add(message);
            }
            None => session.note_unread(format!("message {position}, which has no known `role`")),
        }
    }
    events().next_back().into_iter().for_each(|last| session.set_time(last.at("timestamp")));
    let asked: usize = messages.items().map(|message| message.at("tool_calls").len()).sum();
    if events().filter(|event| event.get_str("event") == Some("tool")).count() > asked {
        session
            .note_unread("tool calls that only its events hold, such as a sub-agent's".to_owned());
    }
    sample.at("model_usage").children().for_each(|written| session.add_tokens(usage(written)));
    if let Some(limit) =
        first(sample, &["limit"]).filter(|limit| text(limit, &["type"]) != "operator")
    {
        session.reach_limit(&format!("{} limit of {}", text(limit, &["type"]), limit.at("limit")));
    }
    if let Some(error) = first(sample, &["error"]) {
        session.fail("Error", text(error, &["message"]));
    }
    session.finish(output);
}

/// Whether `input_tokens` includes the cached ones depends on the provider. The total always does.
fn usage(written: &Value) -> Usage {
    let tokens = |key| count(written, &[key]);
    let input =
        tokens("total_tokens").saturating_sub(tokens("output_tokens")).max(tokens("input_tokens"));
    Usage::new(input, tokens("output_tokens")).with_cached(tokens("input_tokens_cache_read"))
}

/// `value`, with each long text in the place of its reference.
fn attached(value: &Value, attachments: &Value) -> Value {
    let inner = |part| attached(part, attachments);
    match value.as_str().and_then(|text| attachments.get(text.strip_prefix("attachment://")?)) {
        Some(text) => text.clone(),
        None if value.item(0).is_some() => Value::list(value.items().map(inner)),
        None if value.entry(0).is_some() => {
            Value::map(value.entries().map(|(key, part)| (key, inner(part))))
        }
        None => value.clone(),
    }
}

fn message(written: &Value) -> Option<Message> {
    let role = messages::role(written.get_str("role")?)?;
    if role == Role::Tool {
        let error = first(written, &["error", "tool_error"]);
        let said = error.map(|error| error.get("message").unwrap_or(error).clone());
        let content = said.unwrap_or_else(|| content::tool_output(written.at("content")));
        let id = text(written, &["tool_call_id"]);
        let name = text(written, &["function"]);
        return Some(Message::new(
            role,
            vec![Part::tool_result(id, name, content, error.is_some())],
        ));
    }
    let mut parts = content::parts(written.at("content"), |block| {
        matches!(block.get_str("type")?, "tool_use" | "data")
            .then(|| vec![content::media("server tool")])
    });
    let call =
        |call| tool_call(text(call, &["id"]), text(call, &["function"]), call.get("arguments"));
    parts.extend(written.at("tool_calls").items().map(call));
    Some(Message::new(role, parts))
}
