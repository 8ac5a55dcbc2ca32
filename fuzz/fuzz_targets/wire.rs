//! Calls to a model, with 0x1e between them. Each is a line of path, status and encoding, a line
//! with the request, and then the response.
#![no_main]

use argus_core::Timestamp;
use argus_import::wire::{Body, Request, Response};
use argus_wire::{Caller, Sorter, Stop};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut sorter = Sorter::new("program", 7);
    for (id, call) in (1..).zip(data.split(|byte| *byte == 0x1e)) {
        let mut lines = call.splitn(3, |byte| *byte == b'\n');
        let head = String::from_utf8_lossy(lines.next().unwrap_or_default());
        let mut words = head.split(' ');
        let path = words.next().unwrap_or_default();
        let status = words.next().and_then(|word| word.parse().ok());
        let encoding = words.next().unwrap_or_default();
        let Some(request) = Request::read(path, Body::new(lines.next(), "")) else { continue };
        let response = Response::read(status, Body::new(lines.next(), encoding), words.next());
        let now = Timestamp::from_micros(id * 1000);
        sorter.begin(id, request, Caller::default(), now);
        sorter.end(id, response, now);
    }
    for ended in sorter.stop(None, &Stop::Finished, Timestamp::from_micros(1 << 30)) {
        argus_fuzz::judge(ended.transcript);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    argus_fuzz::mutate(data, size, max_size, seed)
});
