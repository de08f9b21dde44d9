//! Random histories against a naive model of `docs/growth.md`, which works on whole paths.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fastrand::Rng;
use hdfs_smallfiles_exporter::config::JumpRule;
use hdfs_smallfiles_exporter::trend::Window;

use crate::namespace::{Exporter, Files, LARGE, Namespace, SMALL, USERS, is_within};

const HOUR: i64 = 3600;

/// A path, a user and a number of files.
type Jump = (String, String, i64);

struct Model<'a> {
    now: &'a Namespace,
    then: &'a Namespace,
    day_earlier: Vec<&'a Namespace>,
    rule: JumpRule,
}

fn files_under<'a>(namespace: &'a Namespace, directory: &'a str) -> impl Iterator<Item = (&'a str, Files)> {
    let inside = namespace.directories.iter().filter(move |(path, _)| is_within(path, directory));
    inside.flat_map(|(path, written)| written.iter().map(move |&files| (&**path, files)))
}

fn count<'a>(files: impl Iterator<Item = (&'a str, Files)>) -> i64 {
    files.map(|(_, files)| i64::from(files.count)).sum()
}

fn small_files(namespace: &Namespace, directory: &str) -> i64 {
    count(files_under(namespace, directory).filter(|(_, files)| files.bytes == SMALL))
}

fn parent(path: &str) -> Option<&str> {
    path.rsplit_once('/').map(|(parent, _)| parent)
}

impl Model<'_> {
    fn children<'a>(&'a self, directory: &'a str) -> impl Iterator<Item = &'a str> {
        self.now.directories.keys().map(String::as_str).filter(move |path| parent(path) == Some(directory))
    }

    fn new_files<'a>(&'a self, directory: &'a str) -> impl Iterator<Item = (&'a str, Files)> {
        let is_new = |(path, files): &(&str, Files)| {
            files.bytes == SMALL && files.id > self.then.last_id && !path.contains("/.Trash")
        };
        files_under(self.now, directory).filter(is_new)
    }

    fn growth(&self, directory: &str) -> i64 {
        let own = count(self.new_files(directory).filter(|(path, _)| *path == directory));
        let below: i64 = self.children(directory).map(|child| self.growth(child).max(0)).sum();
        (small_files(self.now, directory) - small_files(self.then, directory)).min(own + below)
    }

    /// `explained` gathers the directories that had a jump before any merging, or a cycle.
    fn jumps(&self, directory: &str, explained: &mut Vec<(String, i64)>) -> Vec<Jump> {
        let mut jumps: Vec<Jump> = self.children(directory).flat_map(|child| self.jumps(child, explained)).collect();
        let deeper: Vec<_> = explained.iter().filter(|(path, _)| is_within(path, directory)).cloned().collect();
        let unexplained = self.growth(directory) - deeper.iter().map(|(_, files)| files).sum::<i64>();
        let all_files = count(files_under(self.now, "")) as f64;
        let is_large = |files: i64, before: i64| {
            let (files, rule) = (files as f64, self.rule);
            files >= f64::from(rule.min_files).max(rule.min_share * all_files)
                && (files >= rule.min_ratio * before as f64 || files >= rule.always_share * all_files)
        };
        let is_partition = directory.split('/').skip(2).any(|name| name.contains('='));
        if !is_partition && is_large(unexplained, small_files(self.then, directory)) {
            explained.push((directory.to_owned(), unexplained));
            let peak = self.day_earlier.iter().map(|earlier| small_files(earlier, directory)).max();
            let settled = small_files(self.now, directory) - jumps.iter().map(|jump| jump.2).sum::<i64>();
            if peak.is_none_or(|peak| is_large(settled - peak, peak)) {
                let is_unexplained = |path: &str| !deeper.iter().any(|(deeper, _)| is_within(path, deeper));
                let owned = |user| {
                    count(self.new_files(directory).filter(|(path, files)| files.user == user && is_unexplained(path)))
                };
                let user = USERS.into_iter().min_by_key(|&user| (Reverse(owned(user)), user)).unwrap();
                jumps.push((directory.to_owned(), user.to_owned(), unexplained));
            }
        }
        for user in USERS.into_iter().filter(|_| !directory.is_empty()) {
            let is_on_child = |jump: &Jump| jump.1 == user && parent(&jump.0) == Some(directory);
            if jumps.iter().filter(|jump| is_on_child(jump)).count() >= 3 {
                let merged = jumps.extract_if(.., |jump| is_on_child(jump) || jump.1 == user && jump.0 == directory);
                let files = merged.map(|jump| jump.2).sum();
                jumps.push((directory.to_owned(), user.to_owned(), files));
            }
        }
        jumps
    }
}

fn random_path(random: &mut Rng) -> String {
    (0..random.usize(1..=3)).flat_map(|_| ["/", random.choice(["a", "a-b", "b", "c", "p=1"]).unwrap()]).collect()
}

fn change(namespace: &mut Namespace, random: &mut Rng) {
    let (path, user, files) = (random_path(random), random.choice(USERS).unwrap(), random.u32(1..30));
    match random.u8(..12) {
        0 => drop(namespace.remove(&path)),
        1 => namespace.rename(&path, &random_path(random)),
        2 => namespace.trash(&path, user),
        3 => {
            namespace.remove(&path);
            namespace.write(&path, files, user, SMALL);
        }
        4 => namespace.write(&path, files, user, LARGE),
        5 => ["a", "b", "c"].iter().for_each(|child| namespace.write(&format!("{path}/{child}"), files, user, SMALL)),
        _ => namespace.write(&path, files, user, SMALL),
    }
}

#[test]
fn growth_and_jumps_agree_with_the_model() {
    let mut jumps_seen = 0;
    for seed in 0..25 {
        let mut random = Rng::with_seed(seed);
        let mut exporter = Exporter::new("jump: {min_files: 15, min_share: 0.01, min_ratio: 0.5, always_share: 0.1}");
        let mut history: BTreeMap<i64, Namespace> = BTreeMap::new();
        let (mut namespace, mut time) = (Namespace::new(), 0);
        for _ in 0..20 {
            (0..random.u8(..8)).for_each(|_| change(&mut namespace, &mut random));
            time += HOUR * random.i64(1..=4);
            let (census, growths) = exporter.checkpoint(&namespace, time);
            assert_eq!(growths.len(), if history.is_empty() { 0 } else { 3 });
            for growth in &growths {
                let span = [HOUR, 24 * HOUR, 7 * 24 * HOUR][growth.window as usize];
                let (&since, then) = history.range(..=time - span).next_back().or(history.first_key_value()).unwrap();
                let day_earlier =
                    history.range(time - 26 * HOUR..=time - 22 * HOUR).filter(|_| growth.window == Window::Day);
                let model = Model {
                    now: &namespace,
                    then,
                    day_earlier: day_earlier.map(|(_, earlier)| earlier).collect(),
                    rule: exporter.config.jump,
                };
                let context = format!("seed {seed}, hour {}, {:?}", time / HOUR, growth.window);

                assert_eq!(growth.since.time, since, "{context}");
                assert_eq!(growth.small_files, small_files(&namespace, "") - small_files(then, ""), "{context}");
                for path in namespace.directories.keys() {
                    assert_eq!(growth.of(census.tree().find(path).unwrap()), model.growth(path), "{path}, {context}");
                }
                for (user, &files) in &growth.users {
                    let owned = |namespace| {
                        count(
                            files_under(namespace, "").filter(|(_, files)| files.user == user && files.bytes == SMALL),
                        )
                    };
                    assert_eq!(files, owned(&namespace) - owned(then), "{user}, {context}");
                }
                let path = |directory| census.tree().path(directory).trim_end_matches('/').to_owned();
                let mut found: Vec<Jump> = growth
                    .jumps
                    .iter()
                    .map(|jump| (path(jump.directory), jump.user.clone(), jump.files as i64))
                    .collect();
                let mut expected =
                    if growth.window == Window::Week { Vec::new() } else { model.jumps("", &mut Vec::new()) };
                found.sort();
                expected.sort();
                assert_eq!(found, expected, "{context}");
                jumps_seen += found.len();
            }
            history.insert(time, namespace.clone());
        }
    }
    assert!(jumps_seen > 1000, "the histories are too tame: {jumps_seen} jumps");
}
