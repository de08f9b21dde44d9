//! How small files have changed since a baseline.

use std::collections::BTreeMap;

use super::baseline::{area_hash, area_rules_hash, name_hash};
use super::{Baseline, Jump, Mark, PathHashes, Window};
use crate::census::{Census, Directory};

/// The changes in small files over one window.
#[derive(Debug)]
pub struct Growth {
    /// The window, whose cut-off told which files are new.
    pub window: Window,
    /// The checkpoint compared with.
    pub since: Mark,
    /// Of the whole namespace.
    pub small_files: i64,
    /// The change in all inodes, if the input tells.
    pub inodes: Option<i64>,
    /// Of each user that has files now.
    pub users: BTreeMap<String, i64>,
    /// Absent if the baseline was counted by other rules for areas.
    pub areas: Option<AreaGrowth>,
    /// Empty until filled by [`find_jumps`](super::find_jumps).
    pub jumps: Vec<Jump>,
    directories: Vec<i32>,
}

/// The changes in the small files of areas.
#[derive(Debug)]
pub struct AreaGrowth {
    /// In the order of [`Areas::all`](crate::census::Areas::all).
    pub by_area: Vec<i64>,
    /// With the areas that are gone.
    pub by_kind: BTreeMap<String, i64>,
}

impl Growth {
    /// `census` must have been read with the baseline's last birth as the window's cut-off.
    pub fn measure(census: &Census, hashes: &PathHashes, baseline: &Baseline, window: Window) -> Self {
        let users = census.users(&[Directory::ROOT]).into_iter();
        let inodes = census.origin().image.zip(baseline.inodes);
        Self {
            window,
            since: baseline.mark,
            small_files: change(census.small_files(Directory::ROOT), baseline.small_files),
            inodes: inodes.and_then(|(now, then)| now.inodes.checked_signed_diff(then)),
            users: users
                .map(|(user, now)| (user.to_owned(), change(now.small_files, baseline.users.get(name_hash(user)))))
                .collect(),
            areas: (baseline.area_rules == area_rules_hash(census)).then(|| of_areas(census, baseline)),
            jumps: Vec::new(),
            directories: of_directories(census, hashes, baseline, window),
        }
    }

    /// The small files that a subtree has gained by new files, or has lost.
    #[inline]
    pub fn of(&self, directory: Directory) -> i64 {
        self.directories[directory.index()].into()
    }
}

fn change(now: u32, then: u32) -> i64 {
    i64::from(now) - i64::from(then)
}

/// A directory grows by no more than its net change, so an overwrite is no growth; and by no more
/// than its new files, so neither is a rename.
fn of_directories(census: &Census, hashes: &PathHashes, baseline: &Baseline, window: Window) -> Vec<i32> {
    let tree = census.tree();
    let new = |directory| census.new_files(directory, window as usize).map(|(_, files)| files.cast_signed()).sum();
    let mut growth: Vec<i32> = tree.all().map(new).collect();
    for &trash in census.trash() {
        growth[tree.span(trash)].fill(0);
    }
    // Backwards, so that each directory is done after all that it holds.
    for directory in tree.all().rev() {
        let net = change(census.small_files(directory), baseline.directories.get(hashes.get(directory)));
        let own = net.clamp(i32::MIN.into(), growth[directory.index()].into()) as i32;
        growth[directory.index()] = own;
        if let Some(parent) = tree.parent(directory) {
            growth[parent.index()] += own.max(0);
        }
    }
    growth
}

fn of_areas(census: &Census, baseline: &Baseline) -> AreaGrowth {
    let mut by_kind = BTreeMap::new();
    let by_area = census.areas().all().iter().map(|area| {
        let now = census.tally_all(&area.roots).small_files;
        *by_kind.entry(area.kind.clone()).or_insert_with(|| change(0, baseline.areas.get(name_hash(&area.kind)))) +=
            i64::from(now);
        change(now, baseline.areas.get(area_hash(area)))
    });
    AreaGrowth { by_area: by_area.collect(), by_kind }
}
