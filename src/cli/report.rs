//! `report`: where the small files are.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use anyhow::ensure;
use clap::{Args, ValueEnum};

use super::UsageError;
use super::filters::{Filtered, Filters};
use super::options::{Counting, RowLimit};
use super::output::{self, Field, Format};
use super::overview::Overview;
use crate::census::{Ages, Census, Directory, Tally, Totals, by_small_files};
use crate::view::text::{age_class, timestamp};
use crate::view::{Cause, Figure, is_link_in_chain, top_directories};
use crate::writers::Writer;

/// Show where the small files are; with no flags, as a one-screen overview.
#[derive(Args)]
#[command(after_help = "\
Examples:
  hdfs-smallfiles-exporter report /srv/fsimage
  hdfs-smallfiles-exporter report /srv/fsimage --depth 2
  hdfs-smallfiles-exporter report /srv/fsimage --under /user/abc --depth 3
  hdfs-smallfiles-exporter report /srv/fsimage --by user --unread-for 180d
  hdfs-smallfiles-exporter report listing.txt.gz --by user --top 0 --format csv")]
pub struct ReportArgs {
    /// An fsimage, a listing from `hdfs oiv -p Delimited` (gzipped too, or - for standard input),
    /// or a folder, meaning its newest checkpoint.
    input: PathBuf,
    /// What each row stands for.
    #[arg(long)]
    by: Option<ReportBy>,
    /// Show only directories of this depth; /user/abc has depth 2.
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    #[command(flatten)]
    limit: RowLimit,
    /// How to print the rows.
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ReportBy {
    /// Directories, by their small files.
    Directory,
    /// The owners of the files.
    User,
    /// The groups of the files.
    Group,
    /// The tenants that the configuration defines.
    Area,
    /// Directories, by what compaction could free.
    Reclaimable,
    /// Directories, by all their files, directories and blocks.
    Objects,
    /// The programs that wrote the files.
    Writer,
    /// The time since the files were written.
    Age,
}

/// A row's name, its figures, and a field for each column of remarks.
struct ReportRow<'a> {
    key: Field<'a>,
    totals: Totals,
    remarks: Vec<Field<'a>>,
}

/// The names of a report's columns.
struct Columns {
    key: &'static str,
    figures: &'static [Figure],
    remarks: &'static [&'static str],
}

impl ReportArgs {
    pub fn run(&self, counting: &Counting) -> anyhow::Result<()> {
        let is_overview =
            self.by.is_none() && self.depth.is_none() && self.format == Format::Table && !self.limit.is_given();
        let by = self.by.unwrap_or(ReportBy::Directory);
        ensure!(
            self.depth.is_none() || [ReportBy::Directory, ReportBy::Reclaimable, ReportBy::Objects].contains(&by),
            UsageError("--depth goes only with --by directory, reclaimable or objects".to_owned())
        );
        let ages = if by == ReportBy::Age { Ages::Classes } else { Ages::Unwanted };
        let filtered = self.filters.read(&self.input, counting, ages)?;
        let Filtered { ref census, under, .. } = filtered;
        if self.depth.is_some_and(|depth| depth < census.tree().depth(under)) {
            tracing::warn!("--depth counts from /, and the directory of --under is deeper than that");
        }
        if is_overview {
            let (title, capacity) = (&filtered.title(&self.filters), counting.capacity(None)?);
            return Ok(output::print(&Overview { census, title, under, capacity }.to_string())?);
        }
        if by == ReportBy::Age && !census.keeps_access_times() {
            tracing::warn!("the NameNode keeps no access times, so no file is called cold");
        }
        let shares =
            |tallies| by_small_files(tallies).into_iter().map(|(name, tally)| ReportRow::of_share(name, tally));
        let of_shares = |key, remarks| Columns { key, figures: &Figure::OF_SHARES, remarks };
        let of_directories = |remarks| Columns { key: "path", figures: &Figure::OF_SUBTREES, remarks };
        let directories = || self.directories(census, under, by);
        Ok(match by {
            ReportBy::User => self.print(census, &of_shares("user", &[]), shares(census.users(&[under]))),
            ReportBy::Group => self.print(census, &of_shares("group", &[]), shares(census.groups(&[under]))),
            ReportBy::Writer => {
                self.print(census, &of_shares("writer", &[]), shares(writers(census, under, self.format)))
            }
            ReportBy::Area => self.print(census, &of_shares("area", &["kind"]), areas(census, under)),
            ReportBy::Age => {
                self.print(census, &of_shares("age", &[Figure::COLD_SMALL_FILES.name]), ages_of(census, under))
            }
            ReportBy::Objects => {
                self.print(census, &of_directories(&["objects", "empty_directories", "writer"]), directories())
            }
            ReportBy::Directory | ReportBy::Reclaimable if self.format == Format::Json => {
                self.print(census, &of_directories(&["cause", "writer", "last_write", "last_read"]), directories())
            }
            ReportBy::Directory | ReportBy::Reclaimable => {
                self.print(census, &of_directories(&["cause", "writer"]), directories())
            }
        }?)
    }

    fn directories<'a>(
        &self,
        census: &'a Census,
        under: Directory,
        by: ReportBy,
    ) -> impl Iterator<Item = ReportRow<'a>> {
        let (tree, filter, format) = (census.tree(), census.filter(), self.format);
        let empty =
            |directory| census.empty_directories(directory).iter().filter(|empty| empty.is_chosen).count() as u64;
        // Only an empty directory's owner and date are kept.
        let objects = move |directory| match filter.chooses_by_inode() {
            true => census.tally(directory).objects() + empty(directory),
            false => census.totals(directory).objects(),
        };
        let score = |directory| match by {
            ReportBy::Reclaimable => census.totals(directory).reclaimable_objects.into(),
            ReportBy::Objects => objects(directory).cast_signed(),
            _ => census.small_files(directory).into(),
        };
        let at_depth =
            tree.subtree(under).filter(|&directory| self.depth.is_none_or(|depth| tree.depth(directory) == depth));
        let is_of_interest = |directory| {
            filter.is_empty()
                || if by == ReportBy::Objects { objects(directory) > 0 } else { census.tally(directory).files > 0 }
        };
        let has_chains_whole = self.depth.is_some() || self.limit.rows() == usize::MAX;
        let is_worth_a_row = |it| is_of_interest(it) && (has_chains_whole || !is_link_in_chain(tree, under, it, score));
        let top = top_directories(tree, self.limit.rows(), at_depth.map(|it| (it, score(it))), is_worth_a_row);
        top.into_iter().map(move |(directory, _)| {
            let word = |word: Option<&'static str>| word.map_or(Field::Absent, Field::from);
            let cause = || Cause::of(census, directory, census.time());
            let mut remarks = match by {
                ReportBy::Objects => vec![Field::Count(objects(directory)), Field::Count(empty(directory))],
                _ => vec![word(cause().map(if format == Format::Table { Cause::title } else { Cause::name }))],
            };
            remarks.push(word(census.writer(directory).and_then(Writer::name)));
            if format == Format::Json && by != ReportBy::Objects {
                let times = [census.last_write(tree.span(directory)), census.last_read(tree.span(directory))];
                remarks.extend(times.map(|time| time.map_or(Field::Absent, |time| timestamp(time).into())));
            }
            ReportRow { key: tree.path(directory).into(), totals: census.totals(directory), remarks }
        })
    }

    /// As many as fit a terminal of 80 columns beside a path and a cause.
    fn table_figures(&self) -> [&'static str; 3] {
        let third = match self.by {
            Some(ReportBy::Reclaimable) => Figure::RECLAIMABLE_OBJECTS,
            Some(ReportBy::Objects) => Figure::DIRECTORIES,
            _ => Figure::BYTES,
        };
        [Figure::SMALL_FILES.name, Figure::FILES.name, third.name]
    }

    fn print<'a>(
        &self,
        census: &Census,
        columns: &Columns,
        rows: impl Iterator<Item = ReportRow<'a>>,
    ) -> io::Result<()> {
        let is_table = self.format == Format::Table;
        let is_left_out = |figure: &Figure| is_table && !self.table_figures().contains(&figure.name);
        // Directories have no place in one user's files, or in the old ones.
        let is_known = |figure: &Figure| !census.filter().chooses_by_inode() || figure.name != Figure::DIRECTORIES.name;
        let figures = || columns.figures.iter().filter(|figure| !is_left_out(figure));
        let names: Vec<&str> = [columns.key]
            .into_iter()
            .chain(figures().map(|figure| figure.name))
            .chain(columns.remarks.iter().copied())
            .collect();
        let rows = rows.take(self.limit.rows()).map(|ReportRow { key, totals, remarks }| {
            let figures = figures().map(|figure| {
                (figure.of)(&totals)
                    .filter(|_| is_known(figure))
                    .map_or(Field::Absent, if figure.is_in_bytes() { Field::Bytes } else { Field::Count })
            });
            [key].into_iter().chain(figures).chain(remarks).collect()
        });
        output::print_rows(self.format, &names, rows)
    }
}

impl<'a> ReportRow<'a> {
    fn of_share(name: impl Into<Field<'a>>, tally: Tally) -> Self {
        Self { key: name.into(), totals: tally.into(), remarks: Vec::new() }
    }
}

/// What has no known writer is one row, whose name is empty for programs.
fn writers(census: &Census, under: Directory, format: Format) -> BTreeMap<&str, Tally> {
    let shown = |name: &'static str| if name.is_empty() && format == Format::Table { "(unknown)" } else { name };
    census.writer_names(under).into_iter().map(|(name, tally)| (shown(name), tally)).collect()
}

/// Youngest first.
fn ages_of(census: &Census, under: Directory) -> impl Iterator<Item = ReportRow<'_>> {
    census.age_classes(under).into_iter().enumerate().map(|(class, (all, cold))| {
        let cold = if census.knows_cold_files() { cold.small_files.into() } else { Field::Absent };
        ReportRow { remarks: vec![cold], ..ReportRow::of_share(age_class(class), all) }
    })
}

/// The parts of areas that lie under a directory.
fn areas(census: &Census, under: Directory) -> impl Iterator<Item = ReportRow<'_>> {
    let tree = census.tree();
    let parts = census.areas().all().iter().filter_map(|area| {
        let roots = area.under(tree, under);
        let is_chosen = roots.iter().any(|&root| !census.is_left_out(root) || census.tally(root).files > 0);
        is_chosen.then(|| ((area.name.as_str(), area.kind.as_str()), census.tally_all(&roots)))
    });
    let sorted = by_small_files(parts.collect::<BTreeMap<_, _>>()).into_iter();
    sorted.map(|((name, kind), tally)| ReportRow { remarks: vec![kind.into()], ..ReportRow::of_share(name, tally) })
}
