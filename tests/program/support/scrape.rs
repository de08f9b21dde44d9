//! A strict reader of Prometheus's text format.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Table;

type Labels = BTreeMap<String, String>;

/// One answer from `/metrics`. Questions are about one nameservice, at first `default`.
pub struct Scrape {
    pub text: String,
    samples: Vec<(String, Labels, f64)>,
    nameservice: String,
}

impl Scrape {
    /// Panics on a line that Prometheus would refuse, and on a series that appears twice.
    pub fn parse(body: Vec<u8>) -> Self {
        let text = String::from_utf8(body).expect("metrics are UTF-8");
        let mut seen = HashSet::new();
        let sample = |line: &str| {
            let (series, value) = line.rsplit_once(' ').unwrap();
            assert!(seen.insert(series.to_owned()), "twice: {series}");
            let (name, labels) = series.split_once('{').unwrap_or((series, "}"));
            let labels = parse_labels(labels).unwrap_or_else(|| panic!("bad labels: {line}"));
            let value: f64 = value.parse().unwrap();
            assert!(value.is_finite(), "{line}");
            (name.to_owned(), labels, value)
        };
        let samples = text.split_terminator('\n').filter(|line| !line.starts_with('#')).map(sample).collect();
        Self { text, samples, nameservice: "default".to_owned() }
    }

    pub fn of(self, nameservice: &str) -> Self {
        Self { nameservice: nameservice.to_owned(), ..self }
    }

    fn samples(&self) -> impl Iterator<Item = &(String, Labels, f64)> {
        self.samples.iter().filter(|(_, labels, _)| labels.get("nameservice").is_none_or(|it| *it == self.nameservice))
    }

    pub fn series_count(&self) -> usize {
        self.samples().count()
    }

    /// The series of `name` that have all of `wanted`.
    pub fn select(&self, name: &str, wanted: &[(&str, &str)]) -> Vec<(&Labels, i64)> {
        let matches =
            |labels: &Labels| wanted.iter().all(|&(key, value)| labels.get(key).is_some_and(|it| it == value));
        let found = self.samples().filter(|(own, labels, _)| own == name && matches(labels));
        found.map(|(_, labels, value)| (labels, *value as i64)).collect()
    }

    #[track_caller]
    pub fn find(&self, name: &str, labels: &[(&str, &str)]) -> Option<i64> {
        let found = self.select(name, labels);
        assert!(found.len() <= 1, "several series of {name}: {found:?}");
        found.first().map(|&(_, value)| value)
    }

    #[track_caller]
    pub fn get(&self, name: &str) -> i64 {
        self.find(name, &[]).unwrap_or_else(|| panic!("there is no {name}"))
    }

    pub fn sum(&self, name: &str) -> i64 {
        self.select(name, &[]).iter().map(|(_, value)| value).sum()
    }

    /// The values that `label` has on `name`.
    pub fn labels(&self, name: &str, label: &str) -> BTreeSet<&str> {
        self.select(name, &[]).into_iter().map(|(labels, _)| labels[label].as_str()).collect()
    }

    pub fn paths(&self) -> BTreeSet<&str> {
        self.labels("hdfs_directory_small_files", "path")
    }

    /// The figures of the series that start with `prefix`, by their label `key`.
    pub fn table(&self, prefix: &str, key: &str) -> Table {
        let mut table = Table::default();
        for (name, labels, value) in self.samples() {
            if let Some(figure) = name.strip_prefix(prefix) {
                table.add(&labels[key], figure, *value as i64);
            }
        }
        table
    }

    /// The path, user and size of each jump in `window`, by path.
    pub fn jumps(&self, window: &str) -> Vec<(&str, &str, i64)> {
        let found = self.select("hdfs_small_files_jump", &[("window", window)]);
        let mut jumps: Vec<_> = found.into_iter().map(|(it, files)| (&*it["path"], &*it["user"], files)).collect();
        jumps.sort_unstable();
        jumps
    }

    /// The transaction id, whether the last read was good, and how many reads have failed.
    pub fn health(&self) -> (Option<u64>, bool, i64) {
        let served = self.find("hdfs_checkpoint_transaction_id", &[]).map(i64::cast_unsigned);
        let is_good = self.get("hdfs_checkpoint_last_read_successful") == 1;
        (served, is_good, self.sum("hdfs_checkpoint_read_failures_total"))
    }

    pub fn failures(&self, reason: &str) -> i64 {
        self.find("hdfs_checkpoint_read_failures_total", &[("reason", reason)]).unwrap()
    }

    /// Every series that describes HDFS, as against the checkpoint's file or the exporter.
    pub fn figures(&self) -> BTreeSet<String> {
        let is_ours =
            |name: &str| ["hdfs_checkpoint_", "hdfs_smallfiles_", "process_"].iter().any(|it| name.starts_with(it));
        let figures = self.samples().filter(|(name, ..)| !is_ours(name));
        figures.map(|(name, labels, value)| format!("{name}{labels:?} {value}")).collect()
    }

    #[track_caller]
    pub fn assert_same_figures(&self, expected: &Self) {
        let (found, expected) = (self.figures(), expected.figures());
        let some = |a: &BTreeSet<String>, b| a.difference(b).take(8).cloned().collect::<Vec<_>>();
        assert!(found == expected, "missing: {:#?}\nextra: {:#?}", some(&expected, &found), some(&found, &expected));
    }

    /// Whether any series compares the checkpoint with a baseline.
    pub fn has_growth(&self) -> bool {
        self.samples().any(|(_, labels, _)| labels.contains_key("window"))
    }
}

/// Reads `a="b",c="d"}`.
fn parse_labels(mut rest: &str) -> Option<Labels> {
    let mut labels = Labels::new();
    while rest != "}" {
        let (name, quoted) = rest.split_once("=\"")?;
        name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_').then_some(())?;
        let (mut characters, mut value) = (quoted.chars(), String::new());
        loop {
            value.push(match characters.next()? {
                '"' => break,
                '\\' => match characters.next()? {
                    'n' => '\n',
                    escaped @ ('"' | '\\') => escaped,
                    _ => return None,
                },
                plain => plain,
            });
        }
        labels.insert(name.to_owned(), value);
        rest = characters.as_str().trim_start_matches(',');
    }
    Some(labels)
}
