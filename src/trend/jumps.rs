//! Finds the directories that explain a sudden growth, and whose files they are.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Baseline, Growth, PathHashes, Window};
use crate::census::{Census, Directory};

/// This many sibling jumps of one user are taken to be one job.
const SIBLINGS_OF_ONE_JOB: usize = 3;

/// Too many new small files in one place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Jump {
    /// The deepest directory that explains them.
    pub directory: Directory,
    /// Who owns most of them.
    pub user: String,
    /// How many.
    pub files: u64,
}

/// Growth that needs no further explanation higher up.
struct Explained {
    directory: Directory,
    files: i64,
    is_cycle: bool,
}

/// The jumps in `growth`, largest first.
///
/// `usual_peak` gives the small files that a path's hash had at most a day earlier, if known.
pub fn find_jumps(
    census: &Census,
    hashes: &PathHashes,
    baseline: &Baseline,
    growth: &Growth,
    mut usual_peak: impl FnMut(u64) -> Option<u32>,
) -> Vec<Jump> {
    let (tree, rule) = (census.tree(), census.config().jump);
    let all_files = f64::from(census.tally(Directory::ROOT).files);
    let least = f64::from(rule.min_files).max(rule.min_share * all_files);
    let is_large = |files: i64, before: u32| {
        files as f64 >= least.max((rule.min_ratio * f64::from(before)).min(rule.always_share * all_files))
    };
    // The walk is backwards, so whatever is below the directory in hand is at the end of these.
    let mut jumps: Vec<Jump> = Vec::new();
    let mut explained: Vec<Explained> = Vec::new();
    for directory in tree.all().rev() {
        let deeper = || explained.iter().rev().take_while(|deeper| tree.contains(directory, deeper.directory));
        let files = growth.of(directory) - deeper().map(|deeper| deeper.files).sum::<i64>();
        let hash = hashes.get(directory);
        if files as f64 >= least && is_large(files, baseline.directories.get(hash)) && !census.is_partition(directory) {
            let is_cycle = usual_peak(hash).is_some_and(|peak| {
                let jumped: i64 = deeper().filter(|deeper| !deeper.is_cycle).map(|deeper| deeper.files).sum();
                let settled = i64::from(census.small_files(directory)) - jumped - in_flight(census, directory);
                !is_large(settled - i64::from(peak), peak)
            });
            if !is_cycle {
                let user = main_user(census, directory, growth.window, deeper().map(|deeper| deeper.directory));
                jumps.push(Jump { directory, user, files: files.unsigned_abs() });
            }
            explained.push(Explained { directory, files, is_cycle });
        }
        let inside = jumps.iter().rev().take_while(|jump| tree.contains(directory, jump.directory)).count();
        if directory != Directory::ROOT && inside >= SIBLINGS_OF_ONE_JOB {
            let inside = jumps.split_off(jumps.len() - inside);
            jumps.extend(merge_siblings(census, directory, inside));
        }
    }
    jumps.sort_by(|a, b| {
        b.files.cmp(&a.files).then_with(|| tree.compare_paths(a.directory, b.directory)).then(a.user.cmp(&b.user))
    });
    jumps
}

/// The small files that running jobs have staged in a subtree during the last hour. Yesterday's
/// checkpoints may have fallen before and after the same job, and so not show them.
fn in_flight(census: &Census, directory: Directory) -> i64 {
    let tree = census.tree();
    let staged =
        tree.within(directory, census.staging(), |&staging| staging).iter().flat_map(|&staging| tree.subtree(staging));
    staged.flat_map(|staged| census.new_files(staged, Window::Hour as usize)).map(|(_, files)| i64::from(files)).sum()
}

/// Who owns most of the new small files in a subtree, outside the trash and outside `explained`.
fn main_user(
    census: &Census,
    directory: Directory,
    window: Window,
    explained: impl Iterator<Item = Directory>,
) -> String {
    let tree = census.tree();
    let trash = tree.within(directory, census.trash(), |&trash| trash);
    let mut left_out: Vec<Directory> = explained.chain(trash.iter().copied()).collect();
    left_out.sort_unstable();
    let mut left_out = left_out.into_iter().peekable();

    let mut files_by_user: BTreeMap<&str, u64> = BTreeMap::new();
    let mut skip_until = 0;
    for inner in tree.subtree(directory) {
        while left_out.next_if_eq(&inner).is_some() {
            skip_until = tree.span(inner).end.max(skip_until);
        }
        if inner.index() >= skip_until {
            for (user, files) in census.new_files(inner, window as usize) {
                *files_by_user.entry(user).or_default() += u64::from(files);
            }
        }
    }
    let most = files_by_user.into_iter().min_by_key(|&(user, files)| (Reverse(files), user));
    most.map(|(user, _)| user.to_owned()).unwrap_or_default()
}

/// Where enough children of `directory` have jumps of one user, makes them one jump on it.
fn merge_siblings(census: &Census, directory: Directory, jumps: Vec<Jump>) -> Vec<Jump> {
    let is_on_child = |jump: &Jump| census.tree().parent(jump.directory) == Some(directory);
    let (near, mut kept): (Vec<_>, Vec<_>) =
        jumps.into_iter().partition(|jump| is_on_child(jump) || jump.directory == directory);
    let mut by_user: BTreeMap<String, Vec<Jump>> = BTreeMap::new();
    for jump in near {
        by_user.entry(jump.user.clone()).or_default().push(jump);
    }
    for (user, jumps) in by_user {
        if jumps.iter().filter(|jump| is_on_child(jump)).count() >= SIBLINGS_OF_ONE_JOB {
            kept.push(Jump { directory, user, files: jumps.iter().map(|jump| jump.files).sum() });
        } else {
            kept.extend(jumps);
        }
    }
    kept
}
