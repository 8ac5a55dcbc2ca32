//! An export of traces, as a file and as a request whose spans wait in a server's store.
#![no_main]

use argus_import::{Importer, Telemetry, Trace, Traces};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut importer = Importer::default();
    let _ = importer.read(data, &mut argus_fuzz::judge);
    argus_fuzz::judge_traces(&importer.traces);

    for telemetry in [Telemetry::Traces, Telemetry::Logs, Telemetry::Metrics] {
        let sent =
            Traces::from_protobuf(telemetry, data).or_else(|_| Traces::from_json(telemetry, data));
        for (id, trace) in sent.unwrap_or_default().by_id {
            let mut stored = Trace::default();
            stored.add_encoded(&trace.encode().unwrap()).unwrap();
            stored.transcript(&id);
        }
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    argus_fuzz::mutate(data, size, max_size, seed)
});
