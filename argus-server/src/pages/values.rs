//! A run's values as text for people: the start of each on its page, and the whole at an address.

use std::io::{self, Write};

use argus_core::{Kind, Part, Run, Value};

/// In bytes. An export has no server to ask for the rest.
const ON_A_PAGE: usize = 4000;
const IN_AN_EXPORT: usize = 100_000;

/// A value, or its start.
pub(super) struct Shown {
    pub(super) text: String,
    pub(super) is_cut: bool,
    /// The address of the whole, if it is cut and there is a server.
    pub(super) whole: Option<String>,
}

/// Shows the values of one run.
#[derive(Clone, Copy)]
pub(super) struct Values<'a> {
    pub(super) run: &'a str,
    pub(super) is_export: bool,
}

impl Values<'_> {
    /// `place` is what [`find`] takes.
    pub(super) fn show(&self, value: &Value, place: impl AsRef<str>) -> Shown {
        let mut buffer = vec![0; if self.is_export { IN_AN_EXPORT } else { ON_A_PAGE }];
        // Writing stops at the limit, so a vast value costs no more than a small one.
        let mut cursor = io::Cursor::new(&mut buffer[..]);
        let is_cut = write(value, &mut cursor).is_err();
        let length = cursor.position() as usize;
        let text = buffer[..length].utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let address = || {
            let path = format!("/runs/{}/text", super::in_a_path(self.run));
            super::link(&path, &[("of", place.as_ref().to_owned())])
        };
        Shown { text: text.to_owned(), is_cut, whole: (is_cut && !self.is_export).then(address) }
    }
}

/// A text as it is, and a map by its fields, so that a text of many lines keeps them.
pub(super) fn write(value: &Value, out: &mut impl Write) -> io::Result<()> {
    if let Some(text) = value.read() {
        return out.write_all(text.as_bytes());
    } else if value.kind() != Kind::Map || value.is_empty() {
        return Ok(serde_json::to_writer_pretty(out, value)?);
    }
    for (at, (name, field)) in value.entries().enumerate() {
        write!(out, "{}{name}: ", if at == 0 { "" } else { "\n" })?;
        match field.read().filter(|text| text.contains('\n')) {
            Some(text) => text.lines().try_for_each(|line| write!(out, "\n  {line}"))?,
            None => serde_json::to_writer_pretty(&mut *out, field)?,
        }
    }
    Ok(())
}

/// The value at a place such as `input`, `message.3.0`, `call.2.result` or `step.4.update.0`.
pub(super) fn find(run: &Run, place: &str) -> Option<Value> {
    let number = |text: &str| text.parse::<usize>().ok();
    let step = |at| run.steps.get(number(at)?);
    let call = |at: &str| run.call(at.parse().ok()?);
    let exchange = |at| run.http.get(number(at)?);
    Some(match place.split('.').collect::<Vec<_>>()[..] {
        ["input"] => run.input.clone(),
        ["output"] => run.output.clone(),
        ["metadata"] => run.summary.metadata.clone(),
        ["message", at, part] => {
            content(run.messages.get(number(at)?)?.parts.get(number(part)?)?)?.clone()
        }
        ["call", at, "arguments"] => call(at)?.arguments.clone(),
        ["call", at, "result"] => call(at)?.result.clone(),
        ["call", at, "error"] => call(at)?.error.as_ref()?.message.clone().into(),
        ["step", at, "error"] => step(at)?.error.as_ref()?.message.clone().into(),
        ["step", at, "update"] => step(at)?.update.clone(),
        ["step", at, "update", field] => step(at)?.update.entry(number(field)?)?.1.clone(),
        ["step", at, "replaced", field] => {
            step(at)?.input.get(step(at)?.update.entry(number(field)?)?.0)?.clone()
        }
        ["http", at, "request"] => exchange(at)?.request.clone()?.into(),
        ["http", at, "body"] => exchange(at)?.body.clone()?.into(),
        _ => return None,
    })
}

fn content(part: &Part) -> Option<&Value> {
    match part {
        Part::Text { text } | Part::Reasoning { text } | Part::Refusal { text } => Some(text),
        Part::ToolCall { arguments, .. } => Some(arguments),
        Part::ToolResult { content, .. } => Some(content),
        _ => None,
    }
}
