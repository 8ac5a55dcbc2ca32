//! Standard output: colour only on a terminal, and users' text never raw.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Stdout, Write};
use std::time::Instant;

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use argus_core::{Severity, printable};
use serde::Serialize;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();

pub(crate) fn style_of(severity: Severity) -> Style {
    match severity {
        Severity::Info => DIM,
        Severity::Warning => WARN,
        _ => BAD,
    }
}

/// A piece of a line. Its text is made safe to print.
pub(crate) struct Span(Style, String);

pub(crate) fn span(style: Style, text: impl Display) -> Span {
    Span(style, printable(&text.to_string()))
}

impl Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{:#}", self.0, self.1, self.0)
    }
}

pub(crate) struct Terminal(BufWriter<AutoStream<Stdout>>);

impl Terminal {
    pub(crate) fn new() -> Self {
        Self(BufWriter::new(AutoStream::auto(io::stdout())))
    }

    /// Writes spans with a space between them.
    pub(crate) fn line(&mut self, spans: impl IntoIterator<Item = Span>) -> io::Result<()> {
        let spans: Vec<String> = spans.into_iter().map(|span| span.to_string()).collect();
        writeln!(self, "{}", spans.join(" "))
    }

    pub(crate) fn heading(&mut self, title: &str) -> io::Result<()> {
        writeln!(self, "\n{}", span(BOLD, title))
    }

    /// Writes rows with their columns aligned. The last column may be ragged.
    pub(crate) fn table(&mut self, indent: &str, rows: Vec<Vec<Span>>) -> io::Result<()> {
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let width = |column| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|cell: &Span| cell.1.chars().count())
                .max()
        };
        let widths: Vec<usize> = (0..columns).filter_map(width).collect();
        for row in rows {
            let padded = |(cell, width): (&Span, &usize)| {
                format!("{cell}{}", " ".repeat(width - cell.1.chars().count()))
            };
            let cells: Vec<String> = row.iter().zip(&widths).map(padded).collect();
            writeln!(self, "{indent}{}", cells.join("  ").trim_end())?;
        }
        Ok(())
    }

    pub(crate) fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        // JSON escapes only the first block of control characters.
        let mut line = String::new();
        for c in serde_json::to_string(value)?.chars() {
            if c.is_control() {
                line.push_str(&format!("\\u{:04x}", u32::from(c)))
            } else {
                line.push(c)
            }
        }
        writeln!(self, "{line}")
    }
}

/// A reader that has gone away, as `head` does, changes nothing about how a command ends.
fn unless_closed<T>(result: io::Result<T>, instead: T) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(instead),
        other => other,
    }
}

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}

/// Says on standard error what is being waited for: in place at a terminal, else now and then.
pub(crate) struct Progress {
    shown_at: Instant,
    is_terminal: bool,
}

impl Progress {
    pub(crate) fn new() -> Self {
        Self { shown_at: Instant::now(), is_terminal: io::stderr().is_terminal() }
    }

    pub(crate) fn clear(&self) {
        if self.is_terminal {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }

    pub(crate) fn show(&mut self, doing: &str) {
        if self.shown_at.elapsed().as_millis() >= if self.is_terminal { 200 } else { 5000 } {
            let (start, end) = if self.is_terminal { ("\r\x1b[K", "") } else { ("", "\n") };
            let _ = write!(io::stderr(), "{start}{}{end}", printable(doing));
            self.shown_at = Instant::now();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}

/// A time in the unit that suits it.
pub(crate) fn duration(milliseconds: f64) -> String {
    match milliseconds {
        ..10.0 => format!("{milliseconds:.1} ms"),
        ..1000.0 => format!("{milliseconds:.0} ms"),
        _ => format!("{:.1} s", milliseconds / 1000.0),
    }
}

/// A cost, with more decimals the smaller it is.
pub(crate) fn dollars(cost: Option<f64>) -> String {
    match cost {
        Some(cost @ ..0.001) if cost > 0.0 => format!("${cost:.6}"),
        Some(cost @ ..1.0) => format!("${cost:.4}"),
        Some(cost) => format!("${cost:.2}"),
        None => "-".to_owned(),
    }
}

/// `1 run`, `2 runs`.
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
