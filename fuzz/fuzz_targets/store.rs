//! A packed run. Its body is given as plain JSON, since a change to zstd would only break it.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let line_end = data.iter().position(|byte| *byte == b'\n').map_or(0, |at| at + 1);
    let (summary, body) = data.split_at(line_end);
    let packed = [summary, &zstd::bulk::compress(body, 1).unwrap()].concat();
    if let Ok(run) = argus_store::unpack(&packed) {
        argus_fuzz::examine(&run);
        argus_store::unpack(&argus_store::pack(&run).unwrap()).unwrap();
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    argus_fuzz::mutate(data, size, max_size, seed)
});
