//! A dump or a snapshot of a cluster, which is then diagnosed.
#![no_main]

use std::time::Duration;

use argus_k8s::{Access, Observer, Scan};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, data).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    runtime.block_on(async {
        let paths = [file.path().to_owned()];
        let sustain = Duration::from_secs(60);
        if let Ok(mut observer) =
            Observer::of_files(&paths, &Access::default(), Default::default(), sustain)
        {
            let _ = Scan::default().next(&mut observer, |_| {}).await;
        }
    });
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    argus_fuzz::mutate(data, size, max_size, seed)
});
