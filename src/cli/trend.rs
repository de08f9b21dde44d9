//! `trend`: how small files and objects have changed, from the exporter's state or from old checkpoints.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::Args;

use super::UsageError;
use super::options::{Counting, Under};
use super::output::{self, ALARM, FAINT, Field, Format, HEADING, chart};
use super::progress::with_progress;
use crate::census::{Census, Directory};
use crate::config::{Config, Size};
use crate::input::{self, Input, ReadOptions};
use crate::store::Store;
use crate::trend::{Forecast, Holder, Holding, Incident, Mark, Point, Timeline, cutoffs, is_within};
use crate::view::capacity::{Verdict, fullness};
use crate::view::text::{count, printable, time, timestamp};
use crate::view::{Measure, Period, Series};

const JUMPS: usize = 5;

/// Chart the small files and objects of the namespace, a directory, a user or an area.
#[derive(Args)]
#[command(after_help = "\
Examples:
  hdfs-smallfiles-exporter trend /var/lib/hdfs-smallfiles-exporter --capacity 250M
  hdfs-smallfiles-exporter trend /var/lib/hdfs-smallfiles-exporter --user etl --period month
  hdfs-smallfiles-exporter trend /backup/fsimage --under /warehouse/sales.db --format csv")]
pub struct TrendArgs {
    /// The --state.dir of serve, which may be running; or a folder of checkpoints, which are all read.
    source: PathBuf,
    /// Which of those in the state, if there are several.
    #[arg(long, value_name = "NAME")]
    nameservice: Option<String>,
    /// Only this HDFS directory and what is below it.
    #[arg(long, value_name = "PATH", group = "holder")]
    under: Option<Under>,
    /// Only this user's files.
    #[arg(long, value_name = "NAME", group = "holder")]
    user: Option<String>,
    /// Only this area; as KIND/NAME if several kinds have that name.
    #[arg(long, value_name = "NAME", group = "holder")]
    area: Option<String>,
    /// How far back from the last checkpoint.
    #[arg(long, default_value = "year")]
    period: Period,
    /// How to print it.
    #[arg(long, default_value = "table")]
    format: Format,
}

/// What a source tells of what was asked for.
struct Past {
    points: Vec<Point>,
    /// Of the namespace, for the forecast.
    objects: Vec<(i64, u64)>,
    incidents: Vec<Incident>,
    small_file_limit: Size,
    capacity: Option<u64>,
}

impl TrendArgs {
    pub fn run(&self, counting: &Counting) -> anyhow::Result<()> {
        let config = counting.config()?;
        let past = match self.state_folder()? {
            Some(folder) => self.recall(&folder, counting, &config)?,
            None => self.read(counting, &config)?,
        };
        if self.format == Format::Table {
            return Ok(output::print(&self.describe(&past)?)?);
        }
        if past.small_file_limit != config.small_file_limit {
            tracing::warn!("the state's small files are those of at most {}", past.small_file_limit);
        }
        let rows = self.period.last_of(&past.points).iter().map(|point| {
            let figures = Measure::ALL.map(|measure| measure.of(point).map_or(Field::Absent, Field::Count));
            [timestamp(point.time).into()].into_iter().chain(figures).collect()
        });
        Ok(output::print_rows(self.format, &["time", "small_files", "objects"], rows)?)
    }

    fn path(&self) -> &str {
        self.under.as_ref().map_or("", Under::path)
    }

    /// Such as `of user etl`; nothing for the namespace.
    fn subject(&self) -> Option<String> {
        let path = Some(self.path()).filter(|path| !path.is_empty());
        let names = [("directory", path), ("user", self.user.as_deref()), ("area", self.area.as_deref())];
        names.into_iter().find_map(|(noun, name)| Some(format!("{noun} {}", printable(name?))))
    }

    /// The one nameservice's folder in the source, unless that holds no state.
    fn state_folder(&self) -> anyhow::Result<Option<PathBuf>> {
        let source = self.source.display();
        let entries = fs::read_dir(&self.source)
            .with_context(|| format!("{source}: give a state folder, or a folder of checkpoints"))?;
        let folders = entries.flatten().map(|entry| entry.path()).chain([self.source.clone()]);
        let mut folders: Vec<PathBuf> = folders.filter(|folder| Store::is_in(folder)).collect();
        folders.sort();
        let known = folders.iter().filter_map(|folder| name_of(folder)).collect::<Vec<_>>().join(", ");
        folders.retain(|folder| self.nameservice.is_none() || name_of(folder) == self.nameservice.as_deref());
        if folders.len() != 1 && !known.is_empty() {
            bail!(UsageError(format!("{source} has the state of {known}; give one of them as --nameservice")));
        }
        Ok(folders.pop())
    }

    fn recall(&self, folder: &Path, counting: &Counting, config: &Config) -> anyhow::Result<Past> {
        let (mut store, mut timeline) = (Store::inspect(folder.to_owned()), Timeline::default());
        let followed = store.keys().max_by_key(|key| key.mark.copied).map(|key| key.lineage.source);
        let own = store.keys().filter(|key| Some(key.lineage.source) == followed);
        let last = own.max_by_key(|key| (key.mark.time, key.lineage.small_file_limit == config.small_file_limit.0));
        let last = last.with_context(|| format!("{}: none of its state can be read", folder.display()))?;
        store.update(&mut timeline, last.lineage, last.mark.time);

        let holder = match (&self.user, &self.area) {
            (Some(user), _) => Some(Holder::user(user)),
            (_, Some(area)) => only_area(area, config, |kind, name| timeline.knows(Holder::area(kind, name)))?
                .map(|(kind, name)| Holder::area(kind, name)),
            _ => Some(Holder::directory(self.path())),
        };
        let Some(holder) = holder.filter(|&holder| timeline.knows(holder)) else {
            let why = "only the largest are kept, and no partitions; give a folder of checkpoints to follow any";
            bail!("{}: it has no history of {}: {why}", folder.display(), self.subject().unwrap_or_default());
        };
        let (points, objects) = (timeline.of(holder), timeline.objects());
        let mut incidents = timeline.incidents;
        incidents.retain(|it| self.area.is_none() && is_within(&it.path, self.path()));
        incidents.retain(|it| self.user.as_ref().is_none_or(|user| *user == it.user));
        let (small_file_limit, capacity) = (Size(last.lineage.small_file_limit), counting.capacity(name_of(folder))?);
        Ok(Past { points, objects, incidents, small_file_limit, capacity })
    }

    fn read(&self, counting: &Counting, config: &Config) -> anyhow::Result<Past> {
        let (options, capacity) = (counting.read_options(config), counting.capacity(self.nameservice.as_deref())?);
        let (mut marks, mut points, mut failure, mut is_found) = (Vec::new(), Vec::new(), None, false);
        for (file, checkpoint) in input::checkpoints(&self.source, &options)? {
            let options = ReadOptions { cutoffs: cutoffs(&marks[marks.len().saturating_sub(1)..]), ..options.clone() };
            match Input::open_file(&file).and_then(|input| {
                let options = with_progress(&options, &input);
                input.read(&options)
            }) {
                Ok(census) => {
                    let (mark, holding) = (
                        Mark::of(&census, checkpoint.sequence, checkpoint.copied, &marks),
                        self.holding(&census, config)?,
                    );
                    is_found |= holding.is_some();
                    points
                        .push(Point { time: mark.time, holding: holding.or(Some(Holding::of_subtrees(&census, &[]))) });
                    marks.push(mark);
                }
                Err(error) => {
                    failure.replace(error).into_iter().for_each(|error| tracing::warn!(%error, "passing over a file"))
                }
            }
        }
        match failure {
            Some(error) if points.is_empty() => bail!(error),
            last => last.into_iter().for_each(|error| tracing::warn!(%error, "passing over a file")),
        }
        ensure!(
            is_found,
            "{}: none of its checkpoints has {}",
            self.source.display(),
            self.subject().unwrap_or_default()
        );
        let objects = points.iter().filter_map(|point| point.objects()).collect();
        Ok(Past { points, objects, incidents: Vec::new(), small_file_limit: config.small_file_limit, capacity })
    }

    /// `None` if the checkpoint has nothing of that name.
    fn holding(&self, census: &Census, config: &Config) -> anyhow::Result<Option<Holding>> {
        let area = |kind: &str, name: &str| census.areas().named(kind, name);
        Ok(match (&self.user, &self.area, self.path()) {
            (Some(user), ..) => census.users(&[Directory::ROOT]).get(user.as_str()).copied().map(Holding::of_files),
            (_, Some(text), _) => only_area(text, config, |kind, name| area(kind, name).is_some())?
                .and_then(|(kind, name)| Some(Holding::of_subtrees(census, &area(kind, name)?.roots))),
            (.., "") => Some(Holding::of_namespace(census)),
            (.., path) => census.tree().find(path).map(|directory| Holding::of_subtrees(census, &[directory])),
        })
    }

    fn describe(&self, past: &Past) -> Result<String, std::fmt::Error> {
        let subject = self.subject().map_or_default(|subject| format!(", {subject}"));
        let source = printable(&self.source.to_string_lossy()).into_owned();
        let mut text = format!("{FAINT}{source}{subject}; small is at most {}{FAINT:#}\n", past.small_file_limit);
        for measure in Measure::ALL {
            let series = Series::of(&past.points, self.period, measure);
            write!(text, "\n{HEADING}{}:{HEADING:#} {}\n{}", measure.title(), series.summary(), chart(&series))?;
        }
        if past.points.len() == 1 {
            writeln!(text, "\nThere is only one checkpoint, so there is no trend yet.")?;
        }
        let start = self.period.last_of(&past.points).first().map_or(0, |first| first.time);
        let jumps: Vec<&Incident> = past.incidents.iter().filter(|it| it.raised >= start).collect();
        for (place, Incident { path, user, raised, files, .. }) in
            jumps[jumps.len().saturating_sub(JUMPS)..].iter().enumerate()
        {
            let (space, [path, user]) = (if place == 0 { "\n" } else { "" }, [path, user].map(|name| printable(name)));
            writeln!(
                text,
                "{space}{ALARM}Jump{ALARM:#} at {}: {} small files in {path}, mostly by {user}",
                time(*raised),
                count(*files)
            )?;
        }
        if subject.is_empty() {
            let forecast = past.capacity.and_then(|capacity| Forecast::of(&past.objects, capacity));
            let Verdict { headline, reason, .. } = Verdict::of(forecast.as_ref(), past.capacity);
            writeln!(text, "\n{HEADING}Time left: {headline}{HEADING:#} ({reason}).")?;
            forecast.iter().try_for_each(|it| writeln!(text, "{}.", fullness(it.objects, it.capacity)))?;
        }
        Ok(text)
    }
}

fn name_of(folder: &Path) -> Option<&str> {
    folder.file_name()?.to_str()
}

/// The kind and name of the one area that `NAME` or `KIND/NAME` stands for.
fn only_area<'a>(
    text: &'a str,
    config: &'a Config,
    exists: impl Fn(&str, &str) -> bool,
) -> anyhow::Result<Option<(&'a str, &'a str)>> {
    let named = config.areas.iter().map(|rule| (rule.kind.as_str(), text)).chain(text.split_once('/'));
    let mut found: Vec<(&str, &str)> = named.filter(|(kind, name)| exists(kind, name)).collect();
    found.sort_unstable();
    found.dedup();
    if let [(kind, _), (other, _), ..] = found[..] {
        bail!(UsageError(format!("several areas are named {text}; give {kind}/{text} or {other}/{text}")));
    }
    Ok(found.pop())
}
