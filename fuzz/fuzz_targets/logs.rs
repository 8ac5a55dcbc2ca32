//! A file for `argus scan`, seeded with the agents' logs.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut importer = argus_import::Importer::default();
    let _ = importer.read(data, &mut argus_fuzz::judge);
    argus_fuzz::judge_traces(&importer.traces);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    argus_fuzz::mutate(data, size, max_size, seed)
});
