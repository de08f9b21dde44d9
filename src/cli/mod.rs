//! The command line: one file for each command.

mod account;
mod diff;
mod filters;
mod list;
mod logging;
mod newest;
mod options;
mod output;
mod overview;
mod plan;
mod progress;
mod report;
mod serve;
mod trend;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::config::ConfigError;
use crate::view::text::printable;
use crate::web::server::WebConfigError;

/// Finds the small files in HDFS checkpoints, and the directory in which they jumped.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  hdfs-smallfiles-exporter serve /srv/fsimage
  hdfs-smallfiles-exporter report /srv/fsimage
  hdfs-smallfiles-exporter plan /srv/fsimage --free 30M
  hdfs-smallfiles-exporter trend /var/lib/hdfs-smallfiles-exporter --capacity 250M
  hdfs-smallfiles-exporter diff fsimage_0000000000000000100 fsimage_0000000000000000200
  hdfs-smallfiles-exporter list /srv/fsimage --under /warehouse/sales.db --format csv"
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    counting: options::Counting,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::ServeArgs),
    Report(report::ReportArgs),
    Plan(plan::PlanArgs),
    Trend(trend::TrendArgs),
    Diff(diff::DiffArgs),
    List(list::ListArgs),
    /// Print a script that completes this program's arguments in a shell.
    #[command(after_help = "Example:\n  source <(hdfs-smallfiles-exporter completions bash)")]
    Completions {
        shell: Shell,
    },
}

/// Arguments that cannot work together.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct UsageError(String);

/// Runs the program. It exits with 1 for bad input, and 2 for bad usage or configuration.
pub fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    // Whoever reads our output has seen enough.
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    _ = writeln!(io::stderr(), "error: {}", printable(&format!("{error:#}")));
    let is_misuse = error.is::<UsageError>() || error.is::<ConfigError>() || error.is::<WebConfigError>();
    ExitCode::from(if is_misuse { 2 } else { 1 })
}

fn run(Arguments { command, counting }: Arguments) -> anyhow::Result<()> {
    if !matches!(command, Command::Serve(_)) {
        logging::start_for_command();
    }
    match command {
        Command::Serve(serve) => serve.run(&counting),
        Command::Report(report) => report.run(&counting),
        Command::Plan(plan) => plan.run(&counting),
        Command::Trend(trend) => trend.run(&counting),
        Command::Diff(diff) => diff.run(&counting),
        Command::List(list) => list.run(&counting),
        Command::Completions { shell } => {
            // The generator would panic on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), env!("CARGO_PKG_NAME"), &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}
