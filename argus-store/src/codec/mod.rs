//! A run's body: versioned JSON under zstd. Servers are sent the same bytes.

mod layout;
mod parts;

use std::error::Error;
use std::io::Read;

use argus_core::{Run, RunSummary};
use serde::{Deserialize, Serialize};

use crate::StoreError;
use layout::StoredRun;
use parts::{Part, Table, Values};

/// Goes up when an older reader would get a body wrong, and not when it would only miss a field.
const VERSION: u32 = 1;
const ZSTD_LEVEL: i32 = 1;
const LARGEST_IN_TRANSIT: u64 = 256 << 20;
const TOO_LARGE: &str = "it unpacks to more than 256 MB";

type Damage = Box<dyn Error + Send + Sync>;

#[derive(Serialize, Deserialize)]
struct Body<'a> {
    /// Absent in the bodies of store format 1.
    #[serde(default)]
    version: u32,
    parts: Vec<Part<'a>>,
    run: StoredRun,
}

#[derive(Deserialize)]
struct Versioned {
    #[serde(default)]
    version: u32,
}

/// Encodes everything but the summary, which is stored beside the body.
pub(crate) fn encode(run: &Run) -> Result<Vec<u8>, Damage> {
    let mut table = Table::default();
    let run = StoredRun::new(run, &mut table);
    let body = Body { version: VERSION, parts: table.parts, run };
    Ok(zstd::bulk::compress(&serde_json::to_vec(&body)?, ZSTD_LEVEL)?)
}

pub(crate) fn decode(summary: RunSummary, bytes: &[u8]) -> Result<Run, Damage> {
    decode_within(summary, bytes, u64::MAX)
}

fn decode_within(summary: RunSummary, bytes: &[u8], most_bytes: u64) -> Result<Run, Damage> {
    let mut text = Vec::new();
    zstd::Decoder::with_buffer(bytes)?.take(most_bytes).read_to_end(&mut text)?;
    if text.len() as u64 == most_bytes {
        return Err(TOO_LARGE.into());
    }
    let Versioned { version } = serde_json::from_slice(&text)?;
    if version > VERSION {
        return Err(format!("its body has version {version}, from a later release of Argus").into());
    }
    let body: Body<'_> = serde_json::from_slice(&text)?;
    body.run.restore(summary, &Values::new(body.parts, most_bytes)?)
}

/// The first line of a packed run.
#[derive(Serialize, Deserialize)]
struct Head<Summary> {
    #[serde(flatten)]
    summary: Summary,
    job: Option<String>,
}

/// A whole run as bytes, to hand to another process. [`unpack`] reads them.
pub fn pack(run: &Run) -> Result<Vec<u8>, StoreError> {
    let packed = || -> Result<_, Damage> {
        let head = Head { summary: &run.summary, job: run.summary.job.clone() };
        Ok([serde_json::to_vec(&head)?, vec![b'\n'], encode(run)?].concat())
    };
    packed().map_err(|error| StoreError::damaged(&run.summary.id, error))
}

/// Reads what [`pack`] made.
pub fn unpack(bytes: &[u8]) -> Result<Run, StoreError> {
    let mut parts = bytes.splitn(2, |byte| *byte == b'\n');
    let mut unpacked = || {
        let Head::<RunSummary> { mut summary, job } =
            serde_json::from_slice(parts.next().unwrap_or_default())?;
        summary.job = job;
        decode_within(summary, parts.next().unwrap_or_default(), LARGEST_IN_TRANSIT)
    };
    unpacked().map_err(|error| StoreError::damaged("in transit", error))
}
