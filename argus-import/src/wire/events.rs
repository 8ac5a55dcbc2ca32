//! Splits a streamed response into its events, however they are framed.

use argus_core::Value;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::json;

/// The events of a stream, and whether any could not be parsed.
pub(super) fn split(bytes: &[u8]) -> (Vec<Value>, bool) {
    // A frame of Amazon's begins with its length, which no text does.
    let events = if bytes.first() == Some(&0) { amazon_frames(bytes) } else { lines(bytes) };
    // The last may have been cut off, which shows in the reply's having no end.
    let is_damaged = events.iter().rev().skip(1).any(Option::is_none);
    (events.into_iter().flatten().collect(), is_damaged)
}

/// Server-sent events, or one JSON object on each line.
fn lines(bytes: &[u8]) -> Vec<Option<Value>> {
    let mut events = Vec::new();
    let mut data = Vec::new();
    for written in bytes.split(|byte| *byte == b'\n') {
        let line = written.trim_ascii();
        // Gemini breaks off a stream with an error in bare JSON, indented over several lines.
        if !data.is_empty() && !line.is_empty() && written.starts_with(b" ") {
            data.extend_from_slice(line);
            continue;
        }
        let is_bare = line.starts_with(b"{") || line == b"}" && !data.is_empty();
        let more = line.strip_prefix(b"data:").or(is_bare.then_some(line));
        match more.map(<[u8]>::trim_ascii) {
            Some(b"[DONE]") => {}
            // An event's data may go on over several lines.
            Some(more) => {
                data.extend_from_slice(more);
                if let Ok(event) = json::parse(&data) {
                    events.push(Some(event));
                    data.clear();
                }
            }
            None if line.is_empty() && !data.is_empty() => {
                events.push(None);
                data.clear();
            }
            None => {}
        }
    }
    events
}

/// Each frame of `application/vnd.amazon.eventstream`, as a map from its kind to its payload.
fn amazon_frames(mut bytes: &[u8]) -> Vec<Option<Value>> {
    const PRELUDE: usize = 12;
    const CHECKSUM: usize = 4;
    let number = |bytes: &[u8], at: usize| {
        Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
    };
    let mut events = Vec::new();
    while let Some(length) = number(bytes, 0).filter(|length| *length >= PRELUDE + CHECKSUM)
        && let Some((frame, rest)) = bytes.split_at_checked(length)
    {
        let read = || {
            let inside = &frame[PRELUDE..length - CHECKSUM];
            let (headers, payload) = inside.split_at_checked(number(frame, 4)?)?;
            let payload = json::parse(payload).ok()?;
            Some(match text_header(headers, ":event-type") {
                // InvokeModel passes on the events of the model's own API.
                Some("chunk") => {
                    json::parse(&STANDARD.decode(payload.get_str("bytes")?).ok()?).ok()?
                }
                Some(kind) => Value::map([(kind, payload)]),
                None => {
                    let class = text_header(headers, ":exception-type").unwrap_or_default();
                    let message =
                        json::first(&payload, &["message", "Message"]).unwrap_or(&payload);
                    let error = Value::map([("type", class.into()), ("message", message.clone())]);
                    Value::map([("error", error)])
                }
            })
        };
        events.push(read());
        bytes = rest;
    }
    events
}

/// After a header's name come one byte for its type, two for its length, and its text.
fn text_header<'a>(headers: &'a [u8], name: &str) -> Option<&'a str> {
    let at = memchr::memmem::find(headers, name.as_bytes())? + name.len() + 1;
    let (length, rest) = headers.get(at..)?.split_first_chunk()?;
    str::from_utf8(rest.get(..usize::from(u16::from_be_bytes(*length)))?).ok()
}
