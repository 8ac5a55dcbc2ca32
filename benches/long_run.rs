//! `cargo bench -p argus-benches --bench long_run`: how a conversation's cost grows with its length.
#![allow(clippy::unwrap_used, clippy::print_stdout, missing_docs, reason = "a benchmark")]

use std::time::Instant;

use argus_import::Importer;
use argus_watch::{Options, Watch};
use serde_json::json;

/// A transcript with `calls` tool calls, each of which learns something new.
fn transcript(calls: usize) -> Vec<u8> {
    let mut messages = vec![json!({"role": "user", "content": "Read the whole ledger."})];
    for page in 0..calls {
        let id = format!("call_{page}");
        let function = json!({"name": "read_page", "arguments": json!({"page": page}).to_string()});
        let rows = (0..8).map(|row| format!("Entry {page}.{row}: {}", page * 7919 % (row + 997)));
        messages.extend([
            json!({"role": "assistant", "tool_calls": [{"id": id, "function": function}]}),
            json!({"role": "tool", "tool_call_id": id, "content": json!(rows.collect::<Vec<_>>()).to_string()}),
        ]);
    }
    messages.push(json!({"role": "assistant", "content": "The ledger balances."}));
    serde_json::to_vec(&messages).unwrap()
}

fn main() {
    let watch = Watch::new(Options::default()).unwrap();
    println!("calls  µs a call  stored bytes a call");
    for calls in [250, 500, 1000, 2000, 4000] {
        let bytes = transcript(calls);
        let pass = || {
            let began = Instant::now();
            let mut found = Vec::new();
            Importer::default().read(&bytes[..], &mut |transcript| found.push(transcript)).unwrap();
            let stored = argus_store::pack(&watch.analyse(found.remove(0))).unwrap();
            (began.elapsed(), stored.len())
        };
        let (time, stored) = (0..7).map(|_| pass()).min().unwrap();
        println!("{calls:5}  {:9}  {:19}", time.as_micros() / calls as u128, stored / calls);
    }
}
