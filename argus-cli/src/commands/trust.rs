use std::io::Write;

use anyhow::Result;
use argus_watch::GuardedSetting;
use serde_json::json;

use crate::context::Context;
use crate::terminal::{BOLD, PLAIN, Terminal, span};
use crate::trust::{effect_of, record};
use crate::{Exit, remark};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Take the trust back
    #[arg(long)]
    revoke: bool,
}

pub(super) fn run(args: &Args, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let Some(file) = context.sources.file_path() else {
        remark("this project has no argus.yaml, so nothing needs trust");
        return Ok(Exit::Clean);
    };
    let settings = if args.revoke { Vec::new() } else { GuardedSetting::all_in(&context.sources)? };
    record(&file, &settings)?;
    let mut rows = Vec::new();
    for setting in &settings {
        let effect = effect_of(setting);
        if context.json {
            out.json(&json!({"setting": setting.name, "effect": effect}))?;
        } else {
            rows.push(vec![span(BOLD, setting.name), span(PLAIN, effect)]);
        }
    }
    out.table("", rows)?;
    out.flush()?;
    let file = file.display();
    remark(&match (args.revoke, settings.is_empty()) {
        (true, _) => format!("nothing in {file} is trusted now"),
        (false, true) => format!("nothing in {file} needs trust"),
        (false, false) => format!("these settings of {file} are trusted until they change"),
    });
    Ok(Exit::Clean)
}
