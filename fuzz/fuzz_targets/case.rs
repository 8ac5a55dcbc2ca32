//! A case file, whose replies are then played back.
#![no_main]

use argus_import::wire::Body;
use argus_replay::{Case, Script};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(case) = Case::read(text) else { return };
    argus_fuzz::examine(&case.run);
    let asked = br#"{"model": "m", "messages": [{"role": "user", "content": "Book a berth for the Petrel."}]}"#;
    for path in ["/chat/completions", "/responses", "/messages", "/converse", "/m:generateContent"]
    {
        Script::of(&case.run).answer(path, Body::plain(asked));
    }
    let _ = argus_replay::conclude(&case.run, &mut case.run.clone(), None);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    argus_fuzz::mutate(data, size, max_size, seed)
});
