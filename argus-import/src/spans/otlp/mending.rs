//! Protobuf whose texts are not UTF-8.
//!
//! A text that was cut inside a character would cost the whole batch, since the decoder refuses it.
//! Ids and times may hold the same bytes, so the texts are found by walking the schema.

use super::Telemetry;
use crate::ImportError;

/// The decoder refuses anything deeper.
const DEEPEST: u32 = 100;

#[derive(Clone, Copy)]
enum Field {
    Text,
    Request,
    Group,
    Resource,
    Scoped,
    Item,
    Event,
    Link,
    Status,
    Pair,
    Any,
    List,
    Map,
}

impl Field {
    /// What its field `number` is, if a text can be in it.
    fn inner(self, number: usize, telemetry: Telemetry) -> Option<Self> {
        use Field::*;
        use Telemetry::{Logs, Traces};
        Some(match (self, number, telemetry) {
            (Request, 1, _) => Group,
            (Group, 1, _) => Resource,
            (Group, 2, _) => Scoped,
            (Scoped, 2, _) => Item,
            (Item, 11, Traces) => Event,
            (Item, 13, Traces) => Link,
            (Item, 15, Traces) => Status,
            (Item, 9, Traces) | (Item, 6, Logs) => Pair,
            (Resource | Map, 1, _) | (Event, 3, _) | (Link, 4, _) => Pair,
            (Item, 5, Logs) | (Pair, 2, _) | (List, 1, _) => Any,
            (Item, 5, Traces) | (Event | Status, 2, _) | (Pair | Any, 1, _) => Text,
            (Any, 5, _) => List,
            (Any, 6, _) => Map,
            _ => return None,
        })
    }
}

pub(super) fn decode<Request: prost::Message + Default>(
    telemetry: Telemetry,
    bytes: &[u8],
) -> Result<Request, ImportError> {
    let mended = |_| {
        let mut bytes = bytes.to_vec();
        mend(&mut bytes, Field::Request, telemetry, DEEPEST);
        Request::decode(&*bytes)
    };
    Request::decode(bytes).or_else(mended).map_err(ImportError::Protobuf)
}

/// Stops at anything that is not protobuf, which the decoder then reports.
fn mend(bytes: &mut [u8], field: Field, telemetry: Telemetry, depth: u32) -> Option<()> {
    if matches!(field, Field::Text) {
        mend_text(bytes);
        return Some(());
    }
    let mut at = 0;
    while at < bytes.len() {
        let key = varint(bytes, &mut at)?;
        let length = match key & 7 {
            0 => varint(bytes, &mut at).map(|_| 0)?,
            1 => 8,
            2 => varint(bytes, &mut at)?,
            5 => 4,
            _ => return None,
        };
        let content = bytes.get_mut(at..at.checked_add(length)?)?;
        if let Some(inner) = field.inner(key >> 3, telemetry) {
            mend(content, inner, telemetry, depth.checked_sub(1)?)?;
        }
        at += length;
    }
    Some(())
}

fn varint(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut rest = bytes.get(*at..)?;
    let number = prost::decode_length_delimiter(&mut rest).ok()?;
    *at = bytes.len() - rest.len();
    Some(number)
}

/// Keeps the length, which the enclosing messages have recorded.
fn mend_text(mut text: &mut [u8]) {
    while let Err(error) = std::str::from_utf8(text) {
        text = &mut text[error.valid_up_to()..];
        let is_surrogate = matches!(text, [0xed, 0xa0..=0xbf, 0x80..=0xbf, ..]);
        let mark = if is_surrogate { "\u{fffd}" } else { "?" };
        text[..mark.len()].copy_from_slice(mark.as_bytes());
    }
}
