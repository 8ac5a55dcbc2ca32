//! Finds out what a file is, by its content, and hands its records to that format's reader.

use std::io::{self, BufRead, BufReader, Read};

use argus_core::{Timestamp, Transcript, Value};

use crate::logs::{self, Dispatcher, Output};
use crate::records::{Piece, Records, too_large, whole};
use crate::{ImportError, Traces, json};

const BUFFER: usize = 256 << 10;
/// How much of a file's start tells what it is.
const OPENING: u64 = 4096;
/// A file that starts with this many lines that are not JSON, or records of no format, is no log.
const MOST_BAD_OPENING_LINES: usize = 20;
const MOST_UNKNOWN_OPENING_RECORDS: usize = 2000;

/// Reads any number of files. Memory follows the largest run of a log, and not its size.
#[derive(Default)]
#[non_exhaustive]
pub struct Importer {
    /// The spans that have been read. They are kept because a trace may be spread over files.
    pub traces: Traces,
    /// Where to place a run whose log has no times.
    pub now: Timestamp,
}

/// How the reading of one file went.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// A sentence for each line that was skipped.
    pub bad_lines: Vec<String>,
    /// Whether it added to [`Importer::traces`].
    pub has_spans: bool,
}

impl Importer {
    /// Reads a file, plain or under gzip, and hands over each run as it ends. On an error, the
    /// runs before it have been handed over.
    pub fn read(
        &mut self,
        mut source: impl Read,
        found: &mut dyn FnMut(Transcript),
    ) -> Result<Reading, ImportError> {
        let mut output = Output::new(&mut self.traces, self.now, found);
        let mut source = with_opening(&mut source)?;
        if source.fill_buf()?.starts_with(b"\x1f\x8b") {
            read_plain(
                with_opening(&mut flate2::bufread::MultiGzDecoder::new(source))?,
                &mut output,
            )?;
        } else {
            read_plain(source, &mut output)?;
        }
        Ok(output.reading)
    }
}

/// A reader whose first buffer holds the whole opening, however little a pipe gives at a time.
fn with_opening(source: &mut dyn Read) -> io::Result<impl BufRead> {
    let mut opening = Vec::new();
    source.take(OPENING).read_to_end(&mut opening)?;
    Ok(io::Cursor::new(opening).chain(BufReader::with_capacity(BUFFER, source)))
}

fn read_plain(mut source: impl BufRead, output: &mut Output<'_>) -> Result<(), ImportError> {
    let opening = source.fill_buf()?;
    let is_binary =
        opening.iter().any(|byte| *byte < 0x20 && !b"\t\r\n\x07\x08\x0b\x0c\x1b".contains(byte));
    match opening {
        [b'P', b'K', 3, 4, ..] => logs::inspect::read_archive(&whole(source)?, output),
        // Every OTLP message starts with this tag.
        [0x0a, ..] if is_binary => output.traces().read_protobuf(&whole(source)?),
        [0xff, 0xfe, b'{' | b'[', ..] | [0xfe, 0xff, 0, b'{' | b'[', ..] => {
            Err(ImportError::Foreign("it is UTF-16; save it as UTF-8".to_owned()))
        }
        [0xef, 0xbb, 0xbf, ..] => {
            source.consume(3);
            read_json(source, output)
        }
        [first, ..] if is_binary && !b"{[".contains(first) => Err(ImportError::UnknownFormat),
        _ => read_json(source, output),
    }
}

fn read_json(source: impl BufRead, output: &mut Output<'_>) -> Result<(), ImportError> {
    let mut dispatcher = Dispatcher::default();
    let outcome = dispatch_records(Records::new(source), &mut dispatcher, output);
    if outcome.is_err() {
        output.note_gap("the rest of its file".to_owned());
    }
    dispatcher.finish(output);
    outcome
}

fn dispatch_records(
    mut records: Records<impl BufRead>,
    dispatcher: &mut Dispatcher,
    output: &mut Output<'_>,
) -> Result<(), ImportError> {
    let mut count = 0;
    let mut is_lines = false;
    let mut broken_document = None;
    while let Some(piece) = records.next(is_lines)? {
        // In a file of lines, the last may be still being written.
        let is_being_written = is_lines && records.is_one_line();
        if is_being_written
            && matches!(piece, Piece::Unfinished | Piece::UnfinishedList)
            && records.is_in_list
        {
            dispatcher.discard();
            break;
        }
        let parsed = match piece {
            Piece::TooLarge => return Err(too_large()),
            Piece::EndOfList => {
                is_lines = records.is_list_on_one_line();
                dispatcher.finish(output);
                continue;
            }
            Piece::UnfinishedList if !dispatcher.has_format() => break,
            Piece::UnfinishedList => {
                return Err(ImportError::Foreign(
                    "it is not whole JSON: its list has no end".into(),
                ));
            }
            Piece::Record | Piece::Unfinished => json::parse(&records.bytes),
        };
        let line = records.line;
        match parsed {
            Ok(record) => {
                count += 1;
                is_lines |= records.has_line_to_itself();
                take(&record, line, dispatcher, output);
            }
            Err(_) if piece == Piece::Unfinished && is_being_written => break,
            Err(error) => {
                let swallowed = swallowed_lines(&records.bytes);
                if piece == Piece::Unfinished
                    && records.bytes.starts_with(b"{")
                    && swallowed.is_empty()
                {
                    return Err(ImportError::Json(error));
                }
                if records.bytes.starts_with(b"{") && error.line() > 1 {
                    let line = line + error.line() as u64 - 1;
                    broken_document
                        .get_or_insert(ImportError::Syntax { line, cause: cause(&error) });
                }
                output.skip_line(format!("line {line} is not JSON: {}", cause(&error)));
                swallowed.iter().for_each(|record| take(record, line + 1, dispatcher, output));
            }
        }
        let is_hopeless = output.reading.bad_lines.len() > MOST_BAD_OPENING_LINES
            || count > MOST_UNKNOWN_OPENING_RECORDS;
        if is_hopeless && !dispatcher.has_format() {
            break;
        }
    }
    match (dispatcher.has_format(), count + output.reading.bad_lines.len()) {
        (true, _) => Ok(()),
        (false, 0) => Err(ImportError::Empty),
        (false, _) => Err(broken_document.unwrap_or(ImportError::UnknownFormat)),
    }
}

fn take(record: &Value, line: u64, dispatcher: &mut Dispatcher, output: &mut Output<'_>) {
    let outcome = if record.item(0).is_none() {
        dispatcher.take(record, output)
    } else {
        // A list inside the list at the top is a conversation of its own.
        let outcome = record.items().try_for_each(|item| dispatcher.take(item, output));
        dispatcher.finish(output);
        outcome
    };
    if let Err(why) = outcome {
        output.skip_line(format!("the JSON at line {line} {why}"));
    }
}

/// A first line that was cut off can look like the start of a document that goes on in the next.
fn swallowed_lines(bytes: &[u8]) -> Vec<Value> {
    let lines =
        bytes.split(|byte| *byte == b'\n').skip(1).filter(|line| !line.trim_ascii().is_empty());
    let record = |line: &[u8]| line.starts_with(b"{").then(|| json::parse(line).ok()).flatten();
    lines.map(record).collect::<Option<_>>().unwrap_or_default()
}

/// The parser's own position counts from the start of the record, and not of the file.
fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause).to_owned()
}
