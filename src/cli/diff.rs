//! `diff`: what changed between two checkpoints, by the code that `serve` uses.

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{bail, ensure};
use clap::{Args, ValueEnum};

use super::account::{Account, ChangeRow};
use super::filters::Filters;
use super::options::{Counting, RowLimit};
use super::output::{self, Field, Format};
use super::progress::with_progress;
use crate::census::{Census, Directory, Filter};
use crate::config::JumpRule;
use crate::input::{Header, Input, ReadOptions, Sighting};
use crate::trend::{Checkpoint, History, Jump, Mark, PathHashes, Trend, cutoffs, is_within};
use crate::view::{Change, Comparison, Explanation, Release, holder_of_most, share_out};

const TURNOVER: [&str; 4] = ["small_files_then", "small_files_new", "small_files_moved", "small_files_removed"];

/// Account for the change between two checkpoints: its jumps, and what is new, moved, removed and freed.
#[derive(Args)]
#[command(after_help = "\
Examples:
  hdfs-smallfiles-exporter diff fsimage_0000000000000000100 fsimage_0000000000000000200
  hdfs-smallfiles-exporter diff fsimage_0000000000000000100 /srv/fsimage --by user
  hdfs-smallfiles-exporter diff monday.txt tuesday.txt --under /warehouse --format csv")]
pub struct DiffArgs {
    /// The earlier fsimage or listing, or a folder, meaning its newest checkpoint.
    old: PathBuf,
    /// The later one, of the same kind.
    new: PathBuf,
    /// What each row stands for.
    #[arg(long, default_value = "directory")]
    by: DiffBy,
    #[command(flatten)]
    limit: RowLimit,
    /// How to print the rows.
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum DiffBy {
    /// Tables with their partitions. No file is in two rows.
    Directory,
    /// The owners of the files.
    User,
    /// The tenants that the configuration defines.
    Area,
    /// All of it in one row, with the objects that were freed or are still held.
    Total,
}

/// One of the two checkpoints.
struct Side {
    census: Census,
    hashes: PathHashes,
    mark: Mark,
}

impl DiffArgs {
    pub fn run(&self, counting: &Counting) -> anyhow::Result<()> {
        let (options, under) = (self.filters.read_options(counting)?, self.filters.under.path());
        let (old, new) = (Input::open(&self.old, &options)?, Input::open(&self.new, &options)?);
        require_comparable(&old, &new)?;
        let new_file = new.path().to_owned();
        let old = Side::read(old, &options, &[])?;
        // Or files would seem to come only by growing old.
        let filter = Filter { as_of: Some(old.census.time()), ..options.filter.clone() };
        let new = Side::read(new, &ReadOptions { filter, ..options }, &[old.mark])?;
        ensure!(
            [&old, &new].iter().any(|it| it.census.tree().find(under).is_some()),
            self.filters.under.not_found(&new_file)
        );
        self.filters.require_area(&new_file, &[&old.census, &new.census])?;

        let (tree, all_jumps) = (new.census.tree(), jumps(&old, &new, &counting.config()?.jump));
        let inside = all_jumps.iter().filter(|jump| is_within(&tree.path(jump.directory), under));
        let jumps = share_out(&new.census, inside, self.limit.rows());
        let blamed: Vec<Directory> = jumps.iter().map(|jump| jump.directory).collect();
        let comparison = Comparison { old: &old.census, new: &new.census, last_birth: old.mark.last_birth };
        let directories = comparison.by_directory([&old.hashes, &new.hashes], under, &blamed);
        let (total, release) = (comparison.of(under), comparison.release(under, &directories));
        let unnamed = |(name, change)| ChangeRow { name, kind: None, change };
        let rows: Vec<ChangeRow> = match self.by {
            DiffBy::Directory => {
                directories.into_iter().filter(|(path, _)| is_within(path, under)).map(unnamed).collect()
            }
            DiffBy::User => comparison.by_user(under).into_iter().map(unnamed).collect(),
            DiffBy::Area => {
                let areas = comparison.by_area(under).into_iter();
                areas.map(|((name, kind), change)| ChangeRow { name, kind: Some(kind), change }).collect()
            }
            DiffBy::Total => Vec::new(),
        };
        let explained = |jump: &Jump| {
            (tree.path(jump.directory), jump.clone(), Explanation::of(&new.census, jump, &old.mark, new.mark.time))
        };
        let jumps: Vec<_> = jumps.into_iter().map(explained).collect();
        let is_blamed =
            |row: &ChangeRow| self.by == DiffBy::Directory && jumps.iter().any(|(path, ..)| *path == row.name);
        let (rows, rest) = self.largest(rows, is_blamed);
        match (self.format, self.by) {
            (Format::Table, _) => {
                let (key, empty) = (self.key(), appeared_empty(&old, &new, under));
                Ok(output::print(&Account { total, release, empty, jumps, key, rows, rest }.to_string())?)
            }
            (_, DiffBy::Total) => self.print_total(total, release),
            _ => self.print_rows(&rows, &jumps),
        }
    }

    fn key(&self) -> &'static str {
        ["path", "user", "area", "path"][self.by as usize]
    }

    /// The jumps; then the largest gains, losses and replacements. And the sum of the changes that are left out.
    fn largest(
        &self,
        mut rows: Vec<ChangeRow>,
        is_blamed: impl Fn(&ChangeRow) -> bool,
    ) -> (Vec<ChangeRow>, Option<Change>) {
        rows.retain(|row| row.change.is_of_small_files() || is_blamed(row));
        let list = |row: &ChangeRow| (!is_blamed(row), [2, 3, 1][(row.change.small_files.net().signum() + 1) as usize]);
        let size = |row: &ChangeRow| Reverse((row.change.small_files.net().abs(), row.change.small_files.new));
        rows.sort_by_cached_key(|row| (list(row), size(row), row.name.clone()));
        let (mut shown, mut rest) = (Vec::new(), None);
        for (first, others) in
            rows.chunk_by(|a, b| list(a) == list(b)).map(|it| it.split_at(it.len().min(self.limit.rows())))
        {
            shown.extend_from_slice(first);
            others.iter().for_each(|row| *rest.get_or_insert_default() += row.change);
        }
        (shown, rest)
    }

    fn print_rows(&self, rows: &[ChangeRow], jumps: &[(String, Jump, Explanation)]) -> anyhow::Result<()> {
        let remarks: &[&str] = match self.by {
            DiffBy::Directory => &["small_files_jump", "user"],
            DiffBy::Area => &["kind"],
            DiffBy::User | DiffBy::Total => &[],
        };
        let columns = [&[self.key(), "small_files", "small_files_growth"], remarks, &TURNOVER].concat();
        let fields = rows.iter().flat_map(|ChangeRow { name, kind, change }| {
            let own = jumps.iter().filter(|(path, ..)| self.by == DiffBy::Directory && path == name);
            let mut lines: Vec<Vec<Field<'_>>> =
                own.map(|(_, jump, _)| vec![Field::Count(jump.files), jump.user.as_str().into()]).collect();
            if lines.is_empty() {
                lines.push(vec![kind.as_deref().map_or(Field::Absent, Field::from); remarks.len()]);
            }
            lines.into_iter().map(move |remarks| fields(name, change, remarks))
        });
        Ok(output::print_rows(self.format, &columns, fields)?)
    }

    fn print_total(&self, total: Change, Release { freed, trash, snapshots, .. }: Release) -> anyhow::Result<()> {
        let of_objects = ["objects_freed", "objects_trash_growth", "objects_snapshot_growth"];
        let columns = [&["path", "small_files", "small_files_growth"][..], &TURNOVER, &of_objects].concat();
        let mut row =
            fields(Some(self.filters.under.path()).filter(|it| !it.is_empty()).unwrap_or("/"), &total, Vec::new());
        row.extend(
            [freed.map(Field::Count), Some(Field::Change(trash)), snapshots.map(Field::Change)]
                .map(|it| it.unwrap_or(Field::Absent)),
        );
        Ok(output::print_rows(self.format, &columns, [row].into_iter())?)
    }
}

fn fields<'a>(name: &'a str, change: &Change, remarks: Vec<Field<'a>>) -> Vec<Field<'a>> {
    let [turnover @ .., now] = change.small_files.figures().map(Field::Count);
    [name.into(), now, Field::Change(change.growth())].into_iter().chain(remarks).chain(turnover).collect()
}

impl Side {
    fn read(input: Input, options: &ReadOptions, earlier: &[Mark]) -> anyhow::Result<Self> {
        let Sighting { sequence, copied, .. } = input.sighting();
        let options = ReadOptions { cutoffs: cutoffs(earlier), ..with_progress(options, &input) };
        let census = input.read(&options)?;
        Ok(Self { hashes: PathHashes::of(census.tree()), mark: Mark::of(&census, sequence, copied, earlier), census })
    }
}

/// As `serve` would find them, had it seen just these two.
fn jumps(old: &Side, new: &Side, rule: &JumpRule) -> Vec<Jump> {
    let mut history = History::default();
    Trend::jumps_since(Checkpoint { census: &old.census, mark: old.mark, earlier: &[] }, rule, &mut history);
    Trend::jumps_since(Checkpoint { census: &new.census, mark: new.mark, earlier: &[old.mark] }, rule, &mut history)
}

/// The empty directories that have appeared, which no count of files shows, and the directory that has most.
fn appeared_empty(old: &Side, new: &Side, under: &str) -> Option<(usize, String)> {
    let (before, tree) = (old.census.empty_directories(Directory::ROOT), new.census.tree());
    let before: foldhash::HashSet<u64> = before.iter().map(|empty| old.hashes.get(empty.directory)).collect();
    let now = new.census.empty_directories(tree.find(under)?).iter().filter(|empty| empty.is_chosen);
    let appeared: Vec<Directory> =
        now.map(|it| it.directory).filter(|&it| !before.contains(&new.hashes.get(it))).collect();
    Some((appeared.len(), tree.path(holder_of_most(tree, &appeared)?)))
}

fn require_comparable(old: &Input, new: &Input) -> anyhow::Result<()> {
    let cause = match (old.header(), new.header()) {
        (Header::Image(old), Header::Image(new)) if old.namespace_id != new.namespace_id => {
            "they are of different namespaces; give two checkpoints of one cluster"
        }
        (Header::Image(old), Header::Image(new)) if old.transaction_id > new.transaction_id => {
            "the first has the higher transaction id; give the earlier one first"
        }
        (Header::Image(_), Header::Listing) | (Header::Listing, Header::Image(_)) => {
            "a listing has no inode ids; give two images or two listings"
        }
        _ => return Ok(()),
    };
    bail!("{} cannot be compared with {}: {cause}", old.path().display(), new.path().display())
}
