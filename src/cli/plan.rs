//! `plan`: what to do, best first.

use std::collections::HashMap;
use std::fmt::{self, Formatter};
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::filters::{Filtered, Filters};
use super::options::{Counting, RowLimit};
use super::output::{self, FAINT, Field, Format, HEADING, markdown};
use crate::census::{Ages, Census};
use crate::config::Count;
use crate::view::text::{bytes, count, printable};
use crate::view::{Plan, Step};

const COLUMNS: [&str; 9] = ["path", "user", "area", "writer", "action", "objects", "total_objects", "bytes", "command"];

/// Say what to do to free the NameNode's objects, best first. It only prints.
#[derive(Args)]
#[command(after_help = "\
Examples:
  hdfs-smallfiles-exporter plan /srv/fsimage
  hdfs-smallfiles-exporter plan /srv/fsimage --free 30M --format csv
  hdfs-smallfiles-exporter plan /srv/fsimage --area sales --format markdown")]
pub struct PlanArgs {
    /// An fsimage, a listing from `hdfs oiv -p Delimited` (gzipped too, or - for standard input),
    /// or a folder, meaning its newest checkpoint.
    input: PathBuf,
    /// Print as many steps as it takes to free this many objects, such as 30M.
    #[arg(long, value_name = "COUNT")]
    free: Option<Count>,
    #[command(flatten)]
    limit: RowLimit,
    /// How to print the steps.
    #[arg(long, default_value = "table")]
    format: PlanFormat,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum PlanFormat {
    Table,
    Csv,
    Json,
    Markdown,
}

/// A plan for people.
struct Text<'a> {
    census: &'a Census,
    title: String,
    summary: String,
    steps: &'a [Step<'a>],
    is_markdown: bool,
}

/// Each piece of advice, with the step that first gave it.
#[derive(Default)]
struct Told<'a>(HashMap<&'a str, usize>);

impl<'a> Told<'a> {
    fn advice(&mut self, step: &'a Step<'_>, number: usize) -> String {
        match *self.0.entry(&step.advice).or_insert(number) {
            first if first == number => step.advice.clone(),
            first => format!("As step {first}."),
        }
    }
}

impl PlanArgs {
    pub fn run(&self, counting: &Counting) -> anyhow::Result<()> {
        let filtered = self.filters.read(&self.input, counting, Ages::Cold)?;
        let Filtered { file, census, under } = &filtered;
        let limit = if self.free.is_some() && !self.limit.is_given() { usize::MAX } else { self.limit.rows() };
        let (plan, goal) = (Plan::of(census, *under, limit), self.free.map_or(u64::MAX, |goal| goal.0));
        let steps: Vec<Step<'_>> = plan
            .steps(census, counting.invocation(file, census))
            .take_while(|step| step.total_objects - step.objects < goal)
            .collect();
        let format = match self.format {
            PlanFormat::Csv => Format::Csv,
            PlanFormat::Json => Format::Json,
            PlanFormat::Table | PlanFormat::Markdown => {
                let (title, summary) = (filtered.title(&self.filters), self.summary(&steps));
                let is_markdown = self.format == PlanFormat::Markdown;
                return Ok(output::print(&Text { census, title, summary, steps: &steps, is_markdown }.to_string())?);
            }
        };
        let warnings = Plan::caveats(census).map(str::to_owned).chain(self.shortfall(&steps));
        warnings.for_each(|warning| tracing::warn!("{warning}"));
        let rows = steps.iter().map(|step| {
            let names = [step.user, step.area, step.writer].map(|name| name.map_or(Field::Absent, Field::from));
            let figures = [Field::Count(step.objects), Field::Count(step.total_objects), Field::Bytes(step.bytes)];
            let path = census.tree().path(step.directory).into();
            [path]
                .into_iter()
                .chain(names)
                .chain([step.action.name().into()])
                .chain(figures)
                .chain([step.line().into()])
                .collect()
        });
        Ok(output::print_rows(format, &COLUMNS, rows)?)
    }

    fn summary(&self, steps: &[Step<'_>]) -> String {
        let (sure, all) = totals(steps);
        let sum = match (sure, all - sure) {
            (0, 0) => "Nothing here is known to be safe to free.".to_owned(),
            (sure, 0) => format!("These steps free {} objects.", count(sure)),
            (0, more) => format!("These steps free at most {} objects.", count(more)),
            (sure, more) => {
                format!("These steps free {} objects, and those with ≤ at most {} more.", count(sure), count(more))
            }
        };
        [sum].into_iter().chain(self.shortfall(steps)).collect::<Vec<_>>().join(" ")
    }

    fn shortfall(&self, steps: &[Step<'_>]) -> Option<String> {
        let ((sure, all), Count(goal)) = (totals(steps), self.free?);
        let verb = if all < goal { "falls" } else { "may fall" };
        (sure < goal).then(|| format!("The plan {verb} short of {}.", count(goal)))
    }
}

/// What is sure to be freed, and the most that can be.
fn totals(steps: &[Step<'_>]) -> (u64, u64) {
    steps.last().map_or((0, 0), |last| (last.sure_objects, last.total_objects))
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let notes: Vec<&str> =
            [self.summary.as_str()].into_iter().chain(Plan::caveats(self.census).map(|it| it as &str)).collect();
        if self.is_markdown { self.write_markdown(out, &notes) } else { self.write_table(out, &notes) }
    }
}

impl Text<'_> {
    fn write_table(&self, out: &mut Formatter<'_>, notes: &[&str]) -> fmt::Result {
        writeln!(out, "{FAINT}{}{FAINT:#}\n{HEADING}{}{HEADING:#}", printable(&self.title), notes.join("\n"))?;
        if self.steps.is_empty() {
            return Ok(());
        }
        let rows = (1u32..).zip(self.steps).map(|(number, step)| {
            let [objects, total] = step.figures().map(|figure| Field::Figure(figure.into()));
            let mut row = vec![number.into(), objects, total, step.action.name().into()];
            row.extend([step.user, step.writer].map(|name| name.map_or(Field::Absent, Field::from)));
            row.push(self.census.tree().path(step.directory).into());
            row
        });
        write!(out, "\n{}", output::Table::new(&["", "objects", "total", "action", "user", "writer", "path"], rows))?;
        let mut told = Told::default();
        for (number, step) in (1..).zip(self.steps) {
            let rewrite = if step.bytes > 0 { format!(" It rewrites {}.", bytes(step.bytes)) } else { String::new() };
            writeln!(out, "\n{FAINT}# {number}. {}{rewrite}{FAINT:#}", told.advice(step, number))?;
            step.command.iter().try_for_each(|command| writeln!(out, "{command}"))?;
        }
        Ok(())
    }

    fn write_markdown(&self, out: &mut Formatter<'_>, notes: &[&str]) -> fmt::Result {
        writeln!(out, "# Plan for small files\n\nFrom {}.\n\n{}", markdown::code(&self.title), notes.join(" "))?;
        if !self.steps.is_empty() {
            writeln!(out, "\n| Step | Path | User | Area | Writer | Action | Objects | Total | To rewrite |")?;
            writeln!(out, "|--:|---|---|---|---|---|--:|--:|--:|")?;
        }
        let path = |step: &Step<'_>| self.census.tree().path(step.directory);
        for (number, step) in (1..).zip(self.steps) {
            let names = [Some(&*path(step)), step.user, step.area, step.writer, Some(step.action.name())]
                .map(|name| name.map_or_default(markdown::cell));
            let [objects, total] = step.figures();
            writeln!(out, "| {number} | {} | {objects} | {total} | {} |", names.join(" | "), bytes(step.bytes))?;
        }
        for (number, step) in (1..).zip(self.steps) {
            writeln!(out, "\n## {number}. {}\n\n{}", markdown::code(&path(step)), markdown::prose(&step.advice))?;
            step.command.iter().try_for_each(|command| writeln!(out, "\n```sh\n{command}\n```"))?;
        }
        Ok(())
    }
}
