use anyhow::Result;
use argus_service::requests::ListAudit;
use serde_json::json;

use crate::Exit;
use crate::context::Context;
use crate::terminal::{GOOD, PLAIN, Terminal, count, span};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Check that no record has been changed, or removed from before the last
    Verify,
    /// Print every record as a line of JSON
    Export,
}

pub(super) fn run(command: &Command, context: &Context, out: &mut Terminal) -> Result<Exit> {
    let Some(store) = context.store()? else {
        anyhow::bail!("there is no store at {}; name one with --store", context.options()?.store);
    };
    let records = store.list(ListAudit::default())?;
    if let Command::Export = command {
        records.iter().try_for_each(|record| out.json(record))?;
        return Ok(Exit::Clean);
    }
    let broken = argus_incident::verify_chain(&records).err();
    let head = records.last().map(|last| &last.hash);
    match &broken {
        _ if context.json => out.json(&json!({"ok": broken.is_none(), "records": records.len(), "head": head, "broken_at": broken.as_ref().map(|at| at.0)}))?,
        Some(broken) => out.line([span(crate::terminal::BAD, broken)])?,
        None => {
            let head = head.map(|hash| format!("; the last one's hash is {hash}")).unwrap_or_default();
            out.line([span(GOOD, "ok"), span(PLAIN, format!("{}{head}", count(records.len() as u64, "record")))])?;
        }
    }
    Ok(if broken.is_some() { Exit::Findings } else { Exit::Clean })
}
