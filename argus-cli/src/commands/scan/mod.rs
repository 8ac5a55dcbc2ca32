use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use argus_core::Run;
use argus_import::Imported;
use argus_store::{Remote, Store, StoreError};
use argus_watch::Options;

use crate::context::{Context, now};
use crate::terminal::{BOLD, DIM, Progress, Terminal, count, span};
use crate::{Exit, remark};

const LARGEST_FILE: u64 = 1 << 30;
const EXTENSIONS: [&str; 6] = ["json", "jsonl", "ndjson", "pb", "binpb", "otlp"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files of OTLP or of chat transcripts, folders of them, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let (watch, mut imported, mut progress) =
        (context.watch()?, Imported::default(), Progress::new());
    let (files, mut troubles): (Vec<_>, Vec<String>) =
        (args.paths.iter().flat_map(|path| files_in(path)).collect(), Vec::new());
    let mut chat_files = Vec::new();
    for (done, file) in files.iter().enumerate() {
        progress.show(&format!("read {done} of {} files", files.len()));
        troubles.extend(
            read(file, &mut imported).err().map(|error| format!("{}: {error:#}", file.display())),
        );
        chat_files.resize(imported.chats.len(), file);
    }
    let traces = imported.traces.by_id.iter().filter_map(|(id, trace)| trace.transcript(id));
    let traces = traces.map(|transcript| (transcript.run.summary.graph.clone(), transcript));
    let chats = chat_files.iter().map(|file| file.display().to_string()).zip(imported.chats);
    let (mut keeper, mut total, mut failing, mut unread) = (None, 0, 0, Vec::new());
    let job = context.job();
    for (source, mut transcript) in traces.chain(chats) {
        transcript.run.summary.job = Some(job.clone());
        let run = watch.analyse(transcript);
        (total, failing) = (total + 1, failing + u64::from(run.summary.is_failing()));
        unread.extend(run.summary.unread.first().cloned());
        progress.show(&format!("analysed {total} runs"));
        let kept = keeper.get_or_insert_with(|| keeper_for(watch.options()));
        if let Some(error) = kept.as_ref().ok().and_then(|keep| keep(&run).err()) {
            *kept = Err(error);
        }
        if context.json {
            out.json(&run.summary)?;
        } else if run.summary.is_failing() {
            progress.clear();
            out.line([
                span(DIM, "\u{2500}\u{2500} Run"),
                span(BOLD, &run.summary.id),
                span(DIM, format!("of {source}")),
            ])?;
            super::show::verdict(&run.summary, out)?;
            out.line([])?;
            std::io::Write::flush(out)?;
        }
    }
    drop(progress);
    if let Some(Err(error)) = keeper {
        troubles.push(format!(
            "the runs were not stored: {error}; to scan without storing, set ARGUS_PERSIST_STATE=false"
        ));
    }
    troubles.extend(watch.roster().failures());
    troubles.iter().for_each(|trouble| remark(trouble));
    ensure!(
        total > 0 || !troubles.is_empty(),
        "found no transcript, and no span of a model, a tool or a graph's node"
    );
    remark(&format!("{} scanned, {failing} with findings", count(total, "run")));
    if let Some(example) = unread.first() {
        remark(&format!("{} not all read, such as {example}", count(unread.len() as u64, "run")));
    }
    Ok(if !troubles.is_empty() {
        Exit::Trouble
    } else if failing > 0 {
        Exit::Findings
    } else {
        Exit::Clean
    })
}

/// What cannot be listed is returned too, so that reading it reports why.
fn files_in(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let is_data = |path: &Path| {
        path.is_file()
            && path.extension().is_some_and(|found| {
                EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known))
            })
    };
    let entries =
        walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible);
    entries
        .filter_map(|entry| {
            entry.map_or_else(
                |error| error.path().map(Path::to_owned),
                |entry| Some(entry.into_path()).filter(|path| is_data(path)),
            )
        })
        .collect()
}

fn read(path: &Path, imported: &mut Imported) -> Result<()> {
    let too_large = "it is over 1 GB; split it by lines";
    ensure!(path.metadata().map_or(0, |file| file.len()) <= LARGEST_FILE, too_large);
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path)?)
    };
    let mut bytes = Vec::new();
    ensure!(
        source.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 <= LARGEST_FILE,
        too_large
    );
    imported.read(&bytes, now())?;
    let rejected = std::mem::take(&mut imported.traces.rejected);
    ensure!(
        rejected == 0,
        "{} left out for want of a trace id and a span id in hex",
        count(rejected, "span")
    );
    Ok(())
}

type Keeper = Box<dyn Fn(&Run) -> Result<(), StoreError>>;

fn keeper_for(options: &Options) -> Result<Keeper, StoreError> {
    let most_bytes = options.max_store_size;
    Ok(match &options.store {
        _ if !options.persist_state => Box::new(|_| Ok(())),
        place if argus_store::is_server(place) => {
            let server = Remote::new(place)?;
            Box::new(move |run| server.save(run))
        }
        place => {
            let (store, is_folder) = (Store::open(place)?, !place.contains("://"));
            Box::new(move |run| {
                store.save(run)?;
                // A server keeps PostgreSQL to its size, where measuring it takes longer.
                if is_folder { store.keep_to_size(most_bytes) } else { Ok(()) }
            })
        }
    })
}
