//! Puts a streamed reply together. An event's shape tells which API it is from.

use argus_core::{Message, Part, Role, Usage, Value};

use super::Response;
use super::response::{UNPARSED, error_in, without_content};
use crate::json::{count, first, optional_text, text};
use crate::messages::{anthropic, bedrock, bodies, content, gemini, openai, tool_call};

#[derive(Clone, PartialEq)]
enum Block {
    Text,
    Reasoning,
    Refusal,
    Call {
        id: String,
        name: String,
    },
    /// It came in one piece.
    Whole(Part),
}

#[derive(Default)]
struct Stream {
    /// Each block with its API's number for it, and its text so far.
    blocks: Vec<(Block, u64, String)>,
    /// The latest of each count. They are totals, and never increments.
    counts: Vec<(String, Value)>,
    finish_reason: Option<String>,
    /// The Responses API ends with the whole response, after giving each item whole.
    last_response: Option<Value>,
    items: Vec<Value>,
    id: Option<String>,
    has_known_event: bool,
}

pub(super) fn assemble<'a>(events: impl Iterator<Item = &'a Value>) -> Response {
    let mut stream = Stream::default();
    let mut error = None;
    let mut has_events = false;
    for event in events {
        has_events = true;
        error = error.or_else(|| error_in(event));
        stream.take(event);
    }
    match error {
        Some(error) => {
            Response { error: Some(error), usage: stream.usage(), ..Response::default() }
        }
        None if has_events && !stream.has_known_event => Response::unread(UNPARSED),
        None => stream.into_response(),
    }
}

impl Stream {
    fn take(&mut self, event: &Value) {
        let kind = text(event, &["type"]);
        let has = |keys: &[&str]| first(event, keys).is_some();
        if has(&["choices"]) {
            self.chat_chunk(event);
        } else if has(&["candidates", "usageMetadata", "promptFeedback"]) {
            self.gemini_chunk(event);
        } else if let Some(kind) = kind.strip_prefix("response.") {
            self.responses_event(kind, event);
        } else if kind.starts_with("message_") || kind.starts_with("content_block_") {
            self.anthropic_event(kind, event);
        } else if has(&[
            "messageStart",
            "contentBlockStart",
            "contentBlockDelta",
            "messageStop",
            "metadata",
        ]) {
            self.bedrock_event(event);
        } else if has(&["done"]) && has(&["message"]) {
            self.ollama_chunk(event);
        } else {
            return;
        }
        self.has_known_event = true;
    }

    fn chat_chunk(&mut self, chunk: &Value) {
        self.count(chunk.at("usage"));
        let Some(choice) = chunk.at("choices").items().find(|it| count(it, &["index"]) == 0) else {
            return;
        };
        let delta = choice.at("delta");
        self.write(Block::Reasoning, 0, text(delta, &["reasoning_content", "reasoning"]));
        // Mistral's reasoning models send a list of blocks.
        self.extend(content::parts(delta.at("content"), |_| None));
        if first(delta, &["audio"]).is_some() {
            self.add_once(content::media("audio"));
        }
        self.write(Block::Refusal, 0, text(delta, &["refusal"]));
        for piece in delta.at("tool_calls").items().chain(first(delta, &["function_call"])) {
            let function = piece.get("function").unwrap_or(piece);
            let id = text(piece, &["id"]);
            let name = text(function, &["name"]);
            let number = count(piece, &["index"]);
            // Some servers give every call the number 0, and some repeat its id in every piece.
            let is_new = |(block, ..): &mut (Block, u64, String)| matches!(block, Block::Call { id: open, .. } if !id.is_empty() && !name.is_empty() && id != open);
            if self.open_call(number).is_none_or(is_new) {
                self.begin_call(number, id, name);
            }
            self.write_arguments(number, text(function, &["arguments"]));
        }
        self.finish(optional_text(choice, &["finish_reason"]));
    }

    fn anthropic_event(&mut self, kind: &str, event: &Value) {
        let number = count(event, &["index"]);
        let delta = event.at("delta");
        self.count(event.get("usage").unwrap_or(event.at("message.usage")));
        // Calls that the model's own code makes come whole, at the start of a message or a block.
        if let Some(start) = anthropic::message(event.at("message")) {
            self.extend(start.parts);
            self.finish(start.finish_reason);
        }
        if kind == "content_block_start" {
            let block = event.at("content_block");
            let id = text(block, &["id"]);
            let name = text(block, &["name"]);
            match text(block, &["type"]) {
                "tool_use" if block.at("input").is_empty() => self.begin_call(number, id, name),
                "tool_use" => self.add(tool_call(id, name, block.get("input"))),
                "text" => self.write(Block::Text, number, text(block, &["text"])),
                "thinking" | "redacted_thinking" => {}
                _ => self.add(content::media("server tool")),
            }
        }
        self.write(Block::Text, number, text(delta, &["text"]));
        self.write(Block::Reasoning, number, text(delta, &["thinking"]));
        self.write_arguments(number, text(delta, &["partial_json"]));
        self.finish(optional_text(delta, &["stop_reason"]));
    }

    fn bedrock_event(&mut self, event: &Value) {
        let Some((_, payload)) = event.entry(0) else { return };
        let number = count(payload, &["contentBlockIndex"]);
        let delta = payload.at("delta");
        match payload.at("start").entry(0) {
            Some(("toolUse", call)) if bedrock::is_server_tool(call) => {
                self.add(content::media("server tool"))
            }
            Some(("toolUse", call)) => {
                self.begin_call(number, text(call, &["toolUseId"]), text(call, &["name"]))
            }
            Some(("image", _)) => self.add(content::media("image")),
            _ => {}
        }
        self.write(Block::Text, number, text(delta, &["text"]));
        self.write(Block::Reasoning, number, text(delta.at("reasoningContent"), &["text"]));
        self.write_arguments(number, text(delta.at("toolUse"), &["input"]));
        self.count(payload.at("usage"));
        self.finish(optional_text(payload, &["stopReason"]));
    }

    fn gemini_chunk(&mut self, chunk: &Value) {
        self.count(chunk.at("usageMetadata"));
        let candidate = chunk.at("candidates").item(0).unwrap_or(chunk);
        let ending = without_content(chunk).unwrap_or_default();
        self.extend(gemini::parts(candidate.at("content.parts")));
        self.extend(ending.parts);
        self.finish(ending.finish_reason);
    }

    fn ollama_chunk(&mut self, chunk: &Value) {
        self.count(chunk);
        self.extend(openai::message(chunk.at("message")).unwrap_or_default().parts);
        self.finish(optional_text(chunk, &["done_reason"]));
    }

    fn responses_event(&mut self, kind: &str, event: &Value) {
        match kind {
            "created" => self.id = optional_text(event.at("response"), &["id"]),
            "output_text.delta" => self.write(Block::Text, 0, text(event, &["delta"])),
            "output_item.done" => self.items.push(event.at("item").clone()),
            "completed" | "incomplete" | "failed" => {
                self.last_response = event.get("response").cloned()
            }
            _ => {}
        }
    }

    fn write(&mut self, block: Block, number: u64, more: &str) {
        match self.blocks.iter_mut().rfind(|open| open.0 == block && open.1 == number) {
            Some((.., so_far)) => so_far.push_str(more),
            None if more.is_empty() => {}
            None => self.blocks.push((block, number, more.to_owned())),
        }
    }

    /// Texts go on from the earlier ones, and any other part is whole.
    fn extend(&mut self, parts: Vec<Part>) {
        for part in parts {
            match part {
                Part::Text { text } => self.write(Block::Text, 0, &text.to_string()),
                Part::Reasoning { text } => self.write(Block::Reasoning, 0, &text.to_string()),
                whole => self.add(whole),
            }
        }
    }

    fn add(&mut self, part: Part) {
        self.blocks.push((Block::Whole(part), 0, String::new()));
    }

    fn add_once(&mut self, part: Part) {
        if !self.blocks.iter().any(|(block, ..)| matches!(block, Block::Whole(it) if *it == part)) {
            self.add(part);
        }
    }

    fn begin_call(&mut self, number: u64, id: &str, name: &str) {
        let call = Block::Call { id: id.to_owned(), name: name.to_owned() };
        self.blocks.push((call, number, String::new()));
    }

    fn open_call(&mut self, number: u64) -> Option<&mut (Block, u64, String)> {
        self.blocks
            .iter_mut()
            .rfind(|open| matches!(open.0, Block::Call { .. }) && open.1 == number)
    }

    fn write_arguments(&mut self, number: u64, more: &str) {
        self.open_call(number).into_iter().for_each(|(.., so_far)| so_far.push_str(more));
    }

    fn count(&mut self, counts: &Value) {
        for (name, count) in counts.entries().filter(|(_, count)| !count.is_null()) {
            self.counts.retain(|(known, _)| known != name);
            self.counts.push((name.to_owned(), count.clone()));
        }
    }

    fn finish(&mut self, reason: Option<String>) {
        self.finish_reason = reason.or(self.finish_reason.take());
    }

    fn usage(&self) -> Usage {
        bodies::usage(&Value::map(self.counts.iter().map(|(name, count)| (&**name, count.clone()))))
    }

    fn into_response(self) -> Response {
        if let Some(last) = &self.last_response {
            // Some servers leave out the items that they have streamed.
            let output = first(last, &["output"]).filter(|output| !output.is_empty()).cloned();
            let rest = last.entries().filter(|(key, _)| *key != "output");
            let output = ("output", output.unwrap_or_else(|| Value::list(self.items)));
            return Response::of(&Value::map(
                rest.map(|(key, it)| (key, it.clone())).chain([output]),
            ));
        }
        let usage = self.usage();
        let parts = self.blocks.into_iter().map(|(block, _, text)| match block {
            Block::Text => Part::text(text),
            Block::Reasoning => Part::Reasoning { text: text.into() },
            Block::Refusal => Part::Refusal { text: text.into() },
            Block::Call { id, name } => tool_call(&id, &name, Some(&text.into())),
            Block::Whole(part) => part,
        });
        let mut reply = Message::new(Role::Assistant, parts.collect());
        let is_whole = self.finish_reason.is_some();
        reply.finish_reason = self.finish_reason;
        Response {
            reply: (is_whole || !reply.parts.is_empty()).then_some(reply),
            usage,
            id: self.id,
            is_whole,
            error: None,
            unread: (!is_whole)
                .then(|| "the rest of a stream that was not read to its end".to_owned()),
        }
    }
}
