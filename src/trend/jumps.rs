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
    // The walk is backwards, so the jumps below the directory in hand are always the last ones.
    let mut jumps: Vec<Jump> = Vec::new();
    let mut explained: Vec<Directory> = Vec::new();
    for directory in tree.all().rev() {
        let first_below =
            jumps.len() - jumps.iter().rev().take_while(|jump| tree.contains(directory, jump.directory)).count();
        let found: u64 = jumps[first_below..].iter().map(|jump| jump.files).sum();
        let unexplained = growth.of(directory) - found.cast_signed();
        let size = unexplained as f64;
        let hash = hashes.get(directory);
        let is_jump = size >= least
            && (size >= rule.min_ratio * f64::from(baseline.directories.get(hash))
                || size >= rule.always_share * all_files)
            && !census.is_partition(directory)
            && usual_peak(hash).is_none_or(|peak| census.small_files(directory) >= peak.saturating_add(rule.min_files));
        if is_jump {
            let user = main_user(census, directory, growth.window, &explained);
            jumps.push(Jump { directory, user, files: unexplained.unsigned_abs() });
            explained.push(directory);
        }
        if directory != Directory::ROOT && jumps.len() - first_below >= SIBLINGS_OF_ONE_JOB {
            let below = jumps.split_off(first_below);
            jumps.extend(merge_siblings(census, directory, below));
        }
    }
    jumps.sort_by(|a, b| {
        b.files.cmp(&a.files).then_with(|| tree.compare_paths(a.directory, b.directory)).then(a.user.cmp(&b.user))
    });
    jumps
}

/// Who owns most of the new small files in a subtree, outside the trash and outside `explained`,
/// which is in descending order.
fn main_user(census: &Census, directory: Directory, window: Window, explained: &[Directory]) -> String {
    let tree = census.tree();
    let deeper = explained.iter().rev().take_while(|&&deeper| tree.contains(directory, deeper));
    let mut left_out: Vec<Directory> =
        deeper.chain(tree.within(directory, census.trash(), |&trash| trash)).copied().collect();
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
