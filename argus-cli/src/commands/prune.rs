use std::time::Duration;

use anyhow::Result;
use argus_store::{Retention, Store};
use bytesize::ByteSize;
use serde_json::json;

use crate::context::{Context, now};
use crate::terminal::{PLAIN, Terminal, count, span};
use crate::{Exit, remark};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Drop runs older than this, such as 30d
    #[arg(long, value_parser = humantime::parse_duration, value_name = "AGE")]
    older_than: Option<Duration>,
    /// Keep only this many of the newest
    #[arg(long, value_name = "N")]
    keep: Option<u32>,
    /// Keep only this much, such as 500MB, and drop clean runs first [default: the store's size]
    #[arg(long, value_name = "SIZE")]
    max_size: Option<ByteSize>,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let Some(store) = Store::open_existing(&context.options()?.store)? else {
        remark(&context.no_runs_yet()?);
        return Ok(Exit::Clean);
    };
    let store = store.with_prices(context.options()?.prices);
    // An incident counts its runs before they go.
    store.catch_up()?;
    let mut keep = Retention::default();
    keep.since = args.older_than.map(|age| now() - age);
    keep.count = args.keep;
    keep.bytes =
        args.max_size.map(|size| size.0).or(store.size_limit(context.options()?.max_store_size)?);
    let dropped = store.prune(keep)?;
    store.compact()?;
    let left = store.size()?;
    if context.json {
        out.json(&json!({"dropped": dropped, "kept": left.runs, "bytes": left.bytes}))?;
    } else {
        let size = ByteSize(left.bytes).display().si();
        out.line([span(
            PLAIN,
            format!("Dropped {}, and kept {} ({size}).", count(dropped, "run"), left.runs),
        )])?;
    }
    Ok(Exit::Clean)
}
