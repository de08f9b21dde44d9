//! What the fuzz targets do with their bytes.

use std::io::Write;
use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use hdfs_smallfiles_exporter::census::{Census, Directory};
use hdfs_smallfiles_exporter::input::{FileFilter, FileSink, Input, ListedFile, ReadOptions};
use hdfs_smallfiles_exporter::trend::{Baseline, Growth, PathHashes, Window, find_jumps};
use hdfs_smallfiles_exporter::view::Selection;

pub static OPTIONS: LazyLock<ReadOptions> = LazyLock::new(|| ReadOptions::new(Default::default(), false));

struct Count<'a>(&'a AtomicU32);

impl FileSink for Count<'_> {
    fn file(&mut self, _: &ListedFile<'_>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    fn flush(&mut self) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// Whatever is accepted as a checkpoint must be fit to serve, and agree with its own list of files.
pub fn read(bytes: &[u8]) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let Ok(census) = Input::open_file(file.path()).and_then(|input| input.read(&OPTIONS)) else { return };
    compare(&census, &Baseline::exact(&census, &PathHashes::of(census.tree())));

    let listed = AtomicU32::new(0);
    let everything = FileFilter { under: "", user: None, max_bytes: u64::MAX };
    Input::open_file(file.path()).unwrap().list(&OPTIONS, everything, || Count(&listed)).unwrap();
    assert_eq!(listed.into_inner(), census.tally(Directory::ROOT).files);
}

/// Does all that `serve` does with a census and a baseline.
pub fn compare(census: &Census, baseline: &Baseline) {
    let hashes = PathHashes::of(census.tree());
    let mut growth = Growth::measure(census, &hashes, baseline, Window::Day);
    growth.jumps = find_jumps(census, &hashes, baseline, &growth, |path| Some(baseline.peak(path)));
    let served = Selection::of(census, &[growth]).directories;
    let exclusive: u32 = served.iter().map(|directory| directory.exclusive_small_files).sum();
    assert_eq!(exclusive, census.small_files(Directory::ROOT));
}
