//! The programs that write to HDFS: how their names give them away, and what is safe to do about their files.

mod job;
mod name;
mod table;

use std::num::NonZero;
use std::sync::LazyLock;

pub use job::job_id;
use name::Name;
use table::WRITERS;

/// Hive's default `hive.exec.scratchdir`. Unlike other staging, it lies apart from the jobs' output.
pub const HIVE_SCRATCH: &str = "/tmp/hive";

/// One entry of the table of writers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Writer(NonZero<u8>);

/// All that is known of one writer.
pub struct Profile {
    /// The value of `writer`. Files that are only known not to be data have none.
    pub name: Option<&'static str>,
    /// Whether anything but the writer may touch its files.
    pub custody: Custody,
    /// What makes it write so many, as a sentence.
    pub setting: &'static str,
    /// What removes those that are there, as a sentence.
    pub remedy: &'static str,
    /// A shell command that does so, in which `{path}` is the layout's root and `{table}` its last two names.
    pub command: Option<&'static str>,
    /// How the names of its staging directories start.
    staging: &'static [&'static str],
    /// Whether a staging directory of this name is surely its own, and of no use once nothing is written to it.
    is_leftover: fn(Name<'_>) -> bool,
    files: &'static [Sign],
    directories: &'static [Sign],
}

/// Whether anything but the writer may touch its files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Custody {
    /// Readers list the directory, so closed files can be merged.
    Plain,
    /// The writer keeps track of them. One sign is enough to claim a whole subtree.
    Tracked(Upkeep),
    /// They are not data, and make no sense merged.
    Opaque,
}

/// What makes a writer's tracked files fewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Upkeep {
    /// Its own compaction.
    Maintenance,
    /// Keeping them for less long.
    Retention,
}

/// How files can be merged. Of several files, the greatest holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Merging {
    /// By `contrib/hdfs-compact.py`. Also said of markers such as `_SUCCESS`, which are in nobody's way.
    #[default]
    ByScript,
    /// By someone who knows their format and their table.
    ByOwner,
    /// They are unknown, unfinished, tracked, or not data.
    Never,
}

/// What a file's name shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signature {
    /// Who names files so.
    pub writer: Option<Writer>,
    /// How such a file can be merged.
    pub merging: Merging,
}

/// A name that gives a writer away.
struct Sign {
    /// The bytes that it can start with; any, if empty. This keeps most names from being tested at all.
    starts: &'static [u8],
    matches: fn(Name<'_>) -> bool,
    reach: Reach,
    merging: Merging,
}

/// Which directory a sign claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The directory with that name, or the one that the file is in.
    Here,
    /// The one above, if it also has subdirectories of these names.
    Above(&'static [&'static str]),
    /// The one above, if its name starts like this.
    AboveNamed(&'static str),
}

/// For each first byte, the signs that a name could match, in the order of the table.
struct Index([Vec<(Writer, &'static Sign)>; 256]);

/// Tells the writers of files by their names.
#[derive(Clone, Copy)]
pub struct FileSigns(&'static Index);

impl Writer {
    /// Every writer.
    pub fn all() -> impl Iterator<Item = Self> {
        (1..=WRITERS.len() as u8).filter_map(NonZero::new).map(Self)
    }

    /// The one with this value of `writer`.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|writer| writer.name() == Some(name))
    }

    /// The writer whose layout has a directory of this name.
    #[inline]
    pub fn of_directory(name: &str) -> Option<(Self, Reach)> {
        static INDEX: LazyLock<Index> = LazyLock::new(|| Index::new(|profile| profile.directories));
        INDEX.find(name.as_bytes()).map(|(writer, sign)| (writer, sign.reach))
    }

    /// All that is known of it.
    pub fn profile(self) -> &'static Profile {
        &WRITERS[usize::from(self.0.get()) - 1]
    }

    /// The value of `writer`.
    pub fn name(self) -> Option<&'static str> {
        self.profile().name
    }

    /// Its place in a set of writers.
    pub fn bit(self) -> u64 {
        1 << self.0.get()
    }

    /// The writer that leaves a staging directory of this name behind when a job dies.
    pub fn of_leftover(name: &str) -> Option<Self> {
        Self::all().find(|writer| (writer.profile().is_leftover)(Name::new(name.as_bytes())))
    }

    /// Whether it keeps track of its files.
    pub fn tracks_files(self) -> bool {
        matches!(self.profile().custody, Custody::Tracked(_))
    }

    /// Whether it stands for files that are not data.
    pub fn is_opaque(self) -> bool {
        self.profile().custody == Custody::Opaque
    }

    /// Whether its files must be left to it, or alone.
    pub fn forbids_merging(self) -> bool {
        self.profile().custody != Custody::Plain
    }
}

impl Signature {
    /// Whether the two show no more than one writer.
    #[inline(always)]
    pub fn admits(self, other: Self) -> bool {
        self.writer == other.writer || self.writer.is_none() || other.writer.is_none()
    }

    /// What two show together, if one admits the other.
    #[inline(always)]
    #[must_use]
    pub fn join(self, other: Self) -> Self {
        Self { writer: self.writer.or(other.writer), merging: self.merging.max(other.merging) }
    }
}

impl Default for FileSigns {
    fn default() -> Self {
        static INDEX: LazyLock<Index> = LazyLock::new(|| Index::new(|profile| profile.files));
        Self(&INDEX)
    }
}

impl FileSigns {
    /// What a file's name shows.
    #[inline]
    pub fn read(self, name: &[u8]) -> Signature {
        match (self.0.find(name), name) {
            (Some((writer, sign)), _) => Signature { writer: Some(writer), merging: sign.merging },
            // Hadoop's readers pass over such names.
            (None, [b'_' | b'.', ..]) => Signature::default(),
            (None, _) => Signature { writer: None, merging: Merging::Never },
        }
    }
}

impl Index {
    fn new(signs: fn(&'static Profile) -> &'static [Sign]) -> Self {
        let all = || Writer::all().flat_map(|writer| signs(writer.profile()).iter().map(move |sign| (writer, sign)));
        Self(std::array::from_fn(|byte| {
            // A sign that knows its start is the quicker test.
            let by_start = all().filter(|(_, sign)| sign.starts.contains(&(byte as u8)));
            by_start.chain(all().filter(|(_, sign)| sign.starts.is_empty())).collect()
        }))
    }

    #[inline]
    fn find(&self, name: &[u8]) -> Option<(Writer, &'static Sign)> {
        self.0[usize::from(*name.first()?)].iter().copied().find(|(_, sign)| (sign.matches)(Name::new(name)))
    }
}

/// Whether a directory is named like one in which a job writes before it commits.
pub fn is_staging_name(name: &str) -> bool {
    name.starts_with(['_', '.', '-']) && WRITERS.iter().flat_map(|it| it.staging).any(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_name_has_its_writer_or_none() {
        let uuid = "3f2b8c1e-9d4a-4e6b-8a57-0c1d2e3f4a5b";
        let cases = [
            (format!("part-00000-{uuid}-c000.snappy.parquet"), Some("spark")),
            (format!("part-{uuid}-12"), Some("flink")),
            ("part-12345678-9012-4345-8678-901234567890-0".to_owned(), Some("flink")),
            (format!(".part-{uuid}-0.inprogress.{uuid}"), Some("flink")),
            (format!("00000-12-{uuid}-00001.parquet"), Some("iceberg")),
            (format!("00003-{uuid}.metadata.json"), Some("iceberg")),
            ("part-r-00007.gz".to_owned(), Some("mapreduce")),
            ("000012_0_copy_3".to_owned(), Some("hive")),
            ("a04d4c5f3b2e1a90-7c1e2f3a00000001_1844674407_data.0.parq".to_owned(), Some("impala")),
            ("FlumeData.1796083200000.tmp".to_owned(), Some("flume")),
            ("page.views+3+0000000100+0000000199.avro".to_owned(), Some("kafka_connect")),
            ("job_1700000000000_0001-1700000000001-ann-count.jhist".to_owned(), Some("job_history")),
            (".regioninfo".to_owned(), Some("hbase")),
        ];
        let unknown =
            ["part-0.parquet", "part-", "20270104_1", "20270104_report.csv", "a+b.txt", "_SUCCESS", "x.jar", ""];
        for (name, expected) in cases.into_iter().chain(unknown.map(|name| (name.to_owned(), None))) {
            assert_eq!(FileSigns::default().read(name.as_bytes()).writer.and_then(Writer::name), expected, "{name}");
        }
    }

    #[test]
    fn only_a_finished_file_of_plain_output_can_be_merged() {
        let part = "part-00000-3f2b8c1e-9d4a-4e6b-8a57-0c1d2e3f4a5b";
        let cases = [
            (format!("{part}-c000.snappy.parquet"), Merging::ByScript),
            (format!("{part}.c000.orc"), Merging::ByScript),
            (format!("{part}_00003.c000.snappy.parquet"), Merging::ByOwner),
            (format!("{part}-c000.csv"), Merging::ByOwner),
            ("FlumeData.1".to_owned(), Merging::ByOwner),
            ("FlumeData.1.tmp".to_owned(), Merging::Never),
            (".part-3f2b8c1e-9d4a-4e6b-8a57-0c1d2e3f4a5b-0.inprogress.x".to_owned(), Merging::Never),
            ("report.parquet".to_owned(), Merging::Never),
        ];
        for (name, expected) in cases {
            assert_eq!(FileSigns::default().read(name.as_bytes()).merging, expected, "{name}");
        }
    }

    #[test]
    fn a_name_that_only_starts_like_staging_is_no_leftover() {
        let leftovers =
            ["_temporary", "_SCRATCH0.4711", "_DYN0.08", "_tmp.-ext-10000", ".hive-staging_hive_2027-01-04"];
        assert!(leftovers.iter().all(|name| is_staging_name(name) && Writer::of_leftover(name).is_some()));
        let others = ["_temporary_2026", "_SCRATCHPAD", "_DYNAMIC", "_tmp.keep", ".sparkStaging", ".staging"];
        assert!(others.iter().all(|name| Writer::of_leftover(name).is_none()));
    }

    #[test]
    fn every_staging_name_gets_past_the_quick_test() {
        assert!(WRITERS.iter().flat_map(|profile| profile.staging).all(|start| is_staging_name(start)));
    }
}
