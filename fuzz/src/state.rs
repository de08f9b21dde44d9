#![no_main]

use std::sync::LazyLock;

use hdfs_smallfiles_exporter::census::Census;
use hdfs_smallfiles_exporter::input::Input;
use hdfs_smallfiles_exporter::store::decode;
use xxhash_rust::xxh3::xxh3_64;

static CENSUS: LazyLock<Census> = LazyLock::new(|| {
    let features = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data/features");
    Input::open(features.as_ref()).unwrap().read(&fuzz::OPTIONS).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // No fuzzer guesses a checksum, so each input is also tried with the right one.
    let body = &bytes[..bytes.len().saturating_sub(8)];
    for bytes in [bytes, &[body, &xxh3_64(body).to_le_bytes()].concat()] {
        if let Ok((_, mut baseline)) = decode(bytes) {
            baseline.fold_in(&baseline.clone());
            fuzz::compare(&CENSUS, &baseline);
        }
    }
});
