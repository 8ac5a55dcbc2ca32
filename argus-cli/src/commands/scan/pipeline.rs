//! Reads files on one thread and judges their runs on others, with few runs in memory at once.

use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, Scope, ScopedJoinHandle};

use anyhow::{Result, anyhow};
use argus_core::{Run, Transcript};
use argus_import::{ImportError, Importer, Reading};
use argus_watch::Watch;

use super::files::File;
use super::pieces::Pieces;
use crate::context::now;

/// Runs wait in a queue of this many places. A long run takes more of them, up to half, so that
/// short runs do not leave a core idle and long ones do not fill the memory.
const PLACES: usize = 16;
const EVENTS_A_PLACE: usize = 100;

/// What a scan finds, in the order of the files. Traces come last, since they may span files.
pub(super) enum Found<'a, R = Box<Run>> {
    Run(Option<&'a File>, R),
    EndOf(&'a File, Result<Reading, ImportError>),
}

type Pending<'a, 'scope> = Found<'a, ScopedJoinHandle<'scope, Run>>;

pub(super) fn run<'a>(
    files: &'a [File],
    watch: &'a Watch,
    mut take: impl FnMut(Found<'a>) -> Result<()>,
) -> Result<()> {
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(PLACES);
        scope.spawn(move || read_all(files, watch, scope, &sender));
        receiver.into_iter().flatten().try_for_each(|pending| {
            take(match pending {
                Found::EndOf(file, outcome) => Found::EndOf(file, outcome),
                Found::Run(file, judging) => {
                    let run = judging.join().map_err(|_| anyhow!("judging a run panicked"))?;
                    Found::Run(file, Box::new(run))
                }
            })
        })
    })
}

fn read_all<'a: 'scope, 'scope>(
    files: &'a [File],
    watch: &'a Watch,
    scope: &'scope Scope<'scope, '_>,
    sender: &SyncSender<Option<Pending<'a, 'scope>>>,
) {
    let judge = |file, transcript: Transcript| {
        let more_places = (transcript.events.len() / EVENTS_A_PLACE).min(PLACES / 2);
        sender.send(Some(Found::Run(file, scope.spawn(|| watch.analyse(transcript))))).is_ok()
            && (0..more_places).all(|_| sender.send(None).is_ok())
    };
    let mut importer = Importer::default();
    importer.now = now();
    for file in files {
        let outcome =
            read(file, &mut importer, &mut |transcript| _ = judge(Some(file), transcript));
        if sender.send(Some(Found::EndOf(file, outcome))).is_err() {
            return;
        }
    }
    let mut pieces = Pieces::new(watch.options());
    for (id, trace) in importer.traces.by_id {
        if pieces.join(&id, trace).is_some_and(|transcript| !judge(None, transcript)) {
            return;
        }
    }
    if pieces.unjoined > 0 {
        let traces = crate::terminal::count(pieces.unjoined, "trace");
        crate::remark(&format!(
            "the rest of {traces} was scanned earlier, with the root; scan that file again to join them"
        ));
    }
}

fn read(
    file: &File,
    importer: &mut Importer,
    found: &mut dyn FnMut(Transcript),
) -> Result<Reading, ImportError> {
    let mut reading = if file.is_standard_input() {
        importer.read(std::io::stdin(), found)?
    } else {
        importer.read(std::fs::File::open(&file.path)?, found)?
    };
    let rejected = std::mem::take(&mut importer.traces.rejected);
    if rejected > 0 {
        let spans = crate::terminal::count(rejected, "span");
        reading.bad_lines.push(format!("{spans} left out for want of a trace id and a span id"));
    }
    Ok(reading)
}
