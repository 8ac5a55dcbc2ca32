use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use argus_store::Store;
use bytesize::ByteSize;
use serde_json::json;

use crate::Exit;
use crate::context::Context;
use crate::terminal::{BAD, BOLD, GOOD, PLAIN, Terminal, count, span};

pub(super) fn run(context: &Context, out: &mut Terminal) -> Result<Exit> {
    let checks = [
        ("argus", Ok(format!("version {}", env!("CARGO_PKG_VERSION")))),
        ("project", Ok(context.sources.project_root().display().to_string())),
        ("options", options(context)),
        ("plugins", plugins(context)),
        ("store", store(context)),
        ("python", python(context)),
    ];
    let mut rows = Vec::new();
    for (name, outcome) in &checks {
        let detail = outcome.as_ref().map_or_else(|error| format!("{error:#}"), String::clone);
        if context.json {
            out.json(&json!({"check": name, "ok": outcome.is_ok(), "detail": detail}))?;
        } else {
            let mark = if outcome.is_ok() { span(GOOD, "ok") } else { span(BAD, "FAIL") };
            rows.push(vec![mark, span(BOLD, name), span(PLAIN, detail)]);
        }
    }
    out.table("", rows)?;
    Ok(if checks.iter().all(|(_, outcome)| outcome.is_ok()) { Exit::Clean } else { Exit::Trouble })
}

fn options(context: &Context) -> Result<String> {
    let options = context.options()?;
    let is_misnamed = context.sources.project_root().join("argus.yml").exists();
    ensure!(!is_misnamed, "argus.yml is not read; name it argus.yaml");
    let file = context
        .sources
        .file_path()
        .map_or("no argus.yaml".to_owned(), |path| path.display().to_string());
    Ok(if options.enabled { file } else { format!("{file}; watching is turned off by `enabled`") })
}

fn plugins(context: &Context) -> Result<String> {
    let roster = argus_watch::Roster::new(&context.options()?, Vec::new())?;
    ensure!(roster.failures().is_empty(), roster.failures().join("; "));
    let each = |(name, version): &(String, Option<String>)| {
        format!("{name} {}", version.as_deref().unwrap_or("(no version)"))
    };
    let all: Vec<_> = roster.plugins().iter().map(each).collect();
    Ok(if all.is_empty() { "none".to_owned() } else { all.join(", ") })
}

fn store(context: &Context) -> Result<String> {
    let place = context.options()?.store;
    let database =
        if argus_store::is_server(&place) { None } else { Store::open_existing(&place)? };
    let damage = database.as_ref().map(Store::damage).transpose()?.unwrap_or_default();
    if let Some(first) = damage.first() {
        bail!("{} cannot be read; {first}", count(damage.len() as u64, "record"));
    }
    if let Some(store) = context.store()?.filter(|_| place.contains("://")) {
        store.ask(argus_service::requests::ListAgents {})?;
        return Ok(format!("{} answers", argus_store::shown(&place)));
    }
    let stats = database.map(|store| store.size()).transpose()?;
    let nearest =
        Path::new(&place).ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(nearest).with_context(|| {
        format!("cannot write to {} (name another folder with ARGUS_STORE)", nearest.display())
    })?;
    Ok(match stats {
        Some(stats) => format!(
            "{place}: {}, {}",
            count(stats.runs, "run"),
            ByteSize(stats.bytes).display().si()
        ),
        None => format!("{place} will be made by the first run"),
    })
}

fn python(context: &Context) -> Result<String> {
    let output = context
        .python("_doctor")?
        .output()
        .context("cannot start Python (name it with ARGUS_PYTHON)")?;
    let said = |bytes: &[u8]| {
        String::from_utf8_lossy(bytes).lines().last().unwrap_or("").replace("argus: ", "")
    };
    ensure!(output.status.success(), said(&output.stderr));
    Ok(said(&output.stdout))
}
