//! Bodies that released versions wrote, beside the run that each release read back from them.
#![allow(clippy::unwrap_used)]

use argus_core::{Category, Severity, Status};
use argus_store::{pack, unpack};
use serde_json::{Value as Json, json};

const PACKED: &[u8] = include_bytes!("golden/run-1.packed");

/// Whether `new` has all that `old` has. Objects may have gained fields.
fn is_within(old: &Json, new: &Json) -> bool {
    match (old, new) {
        (Json::Object(old), Json::Object(new)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| is_within(old, new)))
        }
        (Json::Array(old), Json::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_within(old, new))
        }
        _ => old == new,
    }
}

fn parts() -> (Json, Json) {
    let (summary, body) = PACKED.split_at(PACKED.iter().position(|byte| *byte == b'\n').unwrap());
    let body = zstd::decode_all(&body[1..]).unwrap();
    (serde_json::from_slice(summary).unwrap(), serde_json::from_slice(&body).unwrap())
}

fn joined(summary: &Json, body: &Json) -> Vec<u8> {
    let body = zstd::encode_all(body.to_string().as_bytes(), 1).unwrap();
    [format!("{summary}\n").into_bytes(), body].concat()
}

#[test]
fn a_body_of_format_1_opens_whole_and_is_written_again_without_loss() {
    let expected: Json = serde_json::from_str(include_str!("golden/run-1.json")).unwrap();
    let run = unpack(PACKED).unwrap();
    assert!(is_within(&expected, &json!(run)));
    assert_eq!(json!(unpack(&pack(&run).unwrap()).unwrap()), json!(run));
}

#[test]
fn values_and_fields_from_a_later_release_are_tolerated() {
    let (mut summary, mut body) = parts();
    summary["status"] = "hibernating".into();
    summary["detections"][0]["category"] = "ethics".into();
    summary["detections"][0]["severity"] = "dire".into();
    body["run"]["steps"][0]["status"] = "hibernating".into();
    body["run"]["steps"][0]["mood"] = "calm".into();

    let run = unpack(&joined(&summary, &body)).unwrap();
    let finding = &run.summary.detections[0];
    assert_eq!((run.summary.status, run.steps[0].status), (Status::Unknown, Status::Unknown));
    assert_eq!((finding.category, finding.severity), (Category::Unknown, Severity::Unknown));
    assert!(finding.fires());
}

#[test]
fn a_body_of_a_later_version_is_refused_by_name() {
    let error = unpack(&joined(&parts().0, &json!({"version": 99}))).unwrap_err();
    assert!(error.to_string().contains("version 99, from a later release"), "{error}");
}

#[test]
fn edits_that_describe_a_vast_value_or_do_not_fit_are_refused() {
    let doubling = |first: Json| {
        let edits = (0..60).map(|last| json!({"d": [last, [last, last]]}));
        [first].into_iter().chain(edits).collect::<Vec<_>>()
    };
    for (table, reason) in [
        (doubling(json!({"v": "text"})), "256 MB"),
        (doubling(json!({"v": [1, 2]})), "too large"),
        (vec![json!({"v": "text"}), json!({"d": [0, [[2, 9]]]})], "missing"),
    ] {
        let (summary, mut body) = parts();
        body["parts"] = table.into();
        let error = unpack(&joined(&summary, &body)).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}
