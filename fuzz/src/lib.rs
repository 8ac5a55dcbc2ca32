//! What the targets share: the way from a transcript to a stored run, and a mutator for JSON.

use std::sync::LazyLock;

use argus_core::{Run, Transcript};
use argus_import::Traces;
use argus_replay::{Case, Script};
use argus_watch::Watch;
use fastrand::Rng;
use serde_json::{Value as Json, json};

static WATCH: LazyLock<Watch> = LazyLock::new(|| Watch::new(Default::default()).unwrap());

/// Runs the rules. Whatever run they give must be stored and read back.
pub fn judge(transcript: Transcript) {
    let run = WATCH.analyse(transcript);
    examine(&argus_store::unpack(&argus_store::pack(&run).unwrap()).unwrap());
}

/// Judges each trace.
pub fn judge_traces(traces: &Traces) {
    traces.by_id.iter().filter_map(|(id, trace)| trace.transcript(id)).for_each(judge);
}

/// Does what the store and the commands do with a run.
pub fn examine(run: &Run) {
    argus_fleet::Facts::of(run);
    argus_fleet::words_of(run);
    argus_forensics::investigate(run);
    argus_forensics::brief(run);
    argus_forensics::diff(run, run);
    Script::of(run);
    let _ = Case::of(run, "program").write();
}

/// Changes one value of a JSON document or line, since few changes to bytes leave JSON whole.
/// One time in three, and for other input, libFuzzer changes the bytes.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size]).ok().filter(|_| rng.u8(..3) > 0);
    let changed =
        text.and_then(|text| changed(text, &mut rng).or_else(|| changed_line(text, &mut rng)));
    match changed.filter(|text| text.len() <= max_size) {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

fn changed_line(text: &str, rng: &mut Rng) -> Option<String> {
    let mut lines: Vec<_> = text.split('\n').map(str::to_owned).collect();
    let line = rng.choice(&mut lines)?;
    let start = line.find(['{', '['])?;
    line.replace_range(start.., &changed(&line[start..], rng)?);
    Some(lines.join("\n"))
}

fn changed(text: &str, rng: &mut Rng) -> Option<String> {
    let mut document: Json = serde_json::from_str(text).ok()?;
    let mut places = Vec::new();
    list_places(&document, String::new(), &mut places);
    let donor = document.pointer(rng.choice(&places)?)?.clone();
    let value = document.pointer_mut(rng.choice(&places)?)?;
    let numbers =
        json!([0, 1, 2, -1, i32::MAX, u32::MAX, i64::MAX, i64::MIN, u64::MAX, 1e308, -1e308]);
    let number = rng.choice(numbers.as_array()?)?.clone();
    match (rng.u8(..6), &mut *value) {
        (0, _) => *value = donor,
        (1, _) => *value = rng.choice([json!(null), json!([]), json!({}), json!(""), number])?,
        (2, Json::Array(items)) => items.truncate(rng.usize(..=items.len())),
        (_, Json::Array(items)) => {
            let item = rng.choice(&*items)?.clone();
            items.insert(rng.usize(..=items.len()), item);
        }
        (_, Json::Object(fields)) => drop(fields.remove(&rng.choice(fields.keys())?.clone())),
        (_, Json::String(text)) if text.parse::<u64>().is_ok() => *text = number.to_string(),
        (_, Json::String(text)) => {
            *text = changed(text, rng).unwrap_or_else(|| changed_text(text, rng))
        }
        (_, Json::Bool(flag)) => *flag ^= true,
        _ => *value = number,
    }
    Some(document.to_string())
}

fn changed_text(text: &str, rng: &mut Rng) -> String {
    if rng.bool() {
        // Some of these change their length with their letter case.
        let wide = ["é", "İ", "\u{212a}", "ß", "。", "🌊", "\u{a0}", "\n", "99999999999999999999"];
        let (before, after) = text.split_at(text.floor_char_boundary(rng.usize(..=text.len())));
        return [before, wide[rng.usize(..wide.len())], after].concat();
    }
    let mut bytes = [text.as_bytes(), &[0; 64]].concat();
    let size = libfuzzer_sys::fuzzer_mutate(&mut bytes, text.len(), text.len() + 64);
    String::from_utf8_lossy(&bytes[..size]).into_owned()
}

/// Lists the JSON pointer of every value.
fn list_places(value: &Json, place: String, places: &mut Vec<String>) {
    for (key, child) in value.as_object().into_iter().flatten() {
        let key = key.replace('~', "~0").replace('/', "~1");
        list_places(child, format!("{place}/{key}"), places);
    }
    for (at, child) in value.as_array().into_iter().flatten().enumerate() {
        list_places(child, format!("{place}/{at}"), places);
    }
    places.push(place);
}
