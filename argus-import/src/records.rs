//! Splits a stream of JSON into records, without holding more than one.
//!
//! A record is a value at the top, or an item of a list at the top. That covers JSON lines, one
//! indented document, several of them, and one long list.

use std::io::{self, BufRead, Read};

use crate::ImportError;

/// A record is held in memory, several times over while it is read.
const LARGEST_RECORD: usize = 1 << 30;

pub(crate) fn too_large() -> ImportError {
    ImportError::Foreign("one document in it is over 1 GB; split it".to_owned())
}

/// All of `source`, for a format that cannot be read in pieces.
pub(crate) fn whole(source: impl Read) -> Result<Vec<u8>, ImportError> {
    let mut bytes = Vec::new();
    source.take(LARGEST_RECORD as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > LARGEST_RECORD { Err(too_large()) } else { Ok(bytes) }
}

/// What comes next in the stream.
#[derive(Debug, PartialEq)]
pub(crate) enum Piece {
    /// Something that should be JSON. Its bytes are in [`Records::bytes`].
    Record,
    /// The same, but the stream ended inside it.
    Unfinished,
    TooLarge,
    EndOfList,
    /// The stream ended inside a list at the top.
    UnfinishedList,
}

pub(crate) struct Records<R> {
    source: R,
    pub(crate) bytes: Vec<u8>,
    /// The line on which the latest record starts, from 1.
    pub(crate) line: u64,
    newlines: u64,
    pub(crate) is_in_list: bool,
    /// The line on which the list at the top starts.
    list_line: u64,
}

/// How far a record has come.
#[derive(Default)]
struct Progress {
    depth: usize,
    is_in_text: bool,
    is_escaped: bool,
    /// The last byte outside a text that was not space.
    last: u8,
}

impl Progress {
    /// Returns where the record ends in `chunk`, if it does. A record that was cut off ends with
    /// its line, so that the lines after it can still be read.
    fn advance(&mut self, chunk: &[u8], newlines: &mut u64, starts_line: bool) -> Option<usize> {
        let mut at = 0;
        while let Some(&byte) = chunk.get(at) {
            if self.is_in_text {
                if std::mem::take(&mut self.is_escaped) && byte != b'\n' {
                    at += 1;
                    continue;
                }
                at += memchr::memchr3(b'"', b'\\', b'\n', &chunk[at..])?;
                match chunk[at] {
                    b'\n' => return Some(at),
                    b'\\' => self.is_escaped = true,
                    _ => self.is_in_text = false,
                }
                at += 1;
                continue;
            }
            let is_line_start = if at == 0 { starts_line } else { chunk[at - 1] == b'\n' };
            match byte {
                b'"' => self.is_in_text = true,
                b'{' | b'[' if is_line_start && self.depth > 0 && !b"[,:".contains(&self.last) => {
                    return Some(at);
                }
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth <= 1 => return Some(at + 1),
                b'}' | b']' => self.depth -= 1,
                b'\n' => *newlines += 1,
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                self.last = byte;
            }
            at += 1;
        }
        None
    }
}

impl<R: BufRead> Records<R> {
    pub(crate) fn new(source: R) -> Self {
        Self { source, bytes: Vec::new(), line: 1, newlines: 0, is_in_list: false, list_line: 0 }
    }

    /// Whether the latest record, and the list that it is in, lie on one line.
    pub(crate) fn is_one_line(&self) -> bool {
        (if self.is_in_list { self.list_line } else { self.line }) == self.newlines + 1
    }

    pub(crate) fn has_line_to_itself(&self) -> bool {
        !self.is_in_list && self.is_one_line()
    }

    pub(crate) fn is_list_on_one_line(&self) -> bool {
        self.list_line == self.newlines + 1
    }

    /// `is_lines` says that the stream has turned out to have a record on each line.
    pub(crate) fn next(&mut self, is_lines: bool) -> io::Result<Option<Piece>> {
        self.bytes.clear();
        let last_line = self.newlines + 1;
        loop {
            let Some(&byte) = self.source.fill_buf()?.first() else {
                return Ok(self.is_in_list.then_some(Piece::UnfinishedList));
            };
            self.line = self.newlines + 1;
            match byte {
                b'\n' => self.newlines += 1,
                b' ' | b'\t' | b'\r' | b',' => {}
                b'[' if !self.is_in_list => (self.is_in_list, self.list_line) = (true, self.line),
                b']' if self.is_in_list => {
                    self.source.consume(1);
                    self.is_in_list = false;
                    return Ok(Some(Piece::EndOfList));
                }
                b'{' if is_lines
                    && self.line > last_line
                    && !self.is_in_list
                    && !self.is_alone_on_its_line()? =>
                {
                    return self.rest_of_line().map(Some);
                }
                b'{' | b'[' => return self.value().map(Some),
                _ => {
                    // No record starts this way, so what looked like a list was other text.
                    self.is_in_list &= self.list_line != self.line;
                    return self.rest_of_line().map(Some);
                }
            }
            self.source.consume(1);
        }
    }

    /// An indented document starts with a line that has only its brace.
    fn is_alone_on_its_line(&mut self) -> io::Result<bool> {
        Ok(matches!(self.source.fill_buf()?.get(1), None | Some(b'\r' | b'\n')))
    }

    fn rest_of_line(&mut self) -> io::Result<Piece> {
        self.until(|chunk, _, _| memchr::memchr(b'\n', chunk))
    }

    fn value(&mut self) -> io::Result<Piece> {
        let mut progress = Progress::default();
        self.until(|chunk, newlines, starts_line| progress.advance(chunk, newlines, starts_line))
    }

    fn until(
        &mut self,
        mut find_end: impl FnMut(&[u8], &mut u64, bool) -> Option<usize>,
    ) -> io::Result<Piece> {
        while self.bytes.len() <= LARGEST_RECORD {
            let chunk = self.source.fill_buf()?;
            if chunk.is_empty() {
                return Ok(Piece::Unfinished);
            }
            let end = find_end(chunk, &mut self.newlines, self.bytes.last() == Some(&b'\n'));
            let length = end.unwrap_or(chunk.len());
            self.bytes.extend_from_slice(&chunk[..length]);
            self.source.consume(length);
            if end.is_some() {
                return Ok(Piece::Record);
            }
        }
        Ok(Piece::TooLarge)
    }
}
