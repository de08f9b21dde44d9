//! Logs, which go to standard error.

use std::io;

use clap::{Args, ValueEnum};
use tracing::Level;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::prelude::*;

#[derive(Args)]
#[command(next_help_heading = "Logging")]
pub struct Logging {
    /// The least severe messages to log: debug, info, warn or error.
    #[arg(long = "log.level", value_name = "LEVEL", default_value = "info")]
    level: Level,
    /// How to write log lines.
    #[arg(long = "log.format", value_name = "FORMAT", default_value = "logfmt")]
    format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Logfmt,
    Json,
}

impl Logging {
    pub fn start(&self) {
        let layer = match self.format {
            LogFormat::Logfmt => tracing_logfmt::builder()
                .with_target(false)
                .layer()
                .with_writer(io::stderr)
                .log_internal_errors(false)
                .boxed(),
            LogFormat::Json => {
                let json = tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false);
                json.with_writer(io::stderr).log_internal_errors(false).boxed()
            }
        };
        tracing_subscriber::registry().with(layer).with(LevelFilter::from(self.level)).init();
    }
}

/// A command that a person is waiting for only warns.
pub fn start_for_command() {
    tracing_subscriber::fmt()
        .without_time()
        .with_target(false)
        .with_max_level(Level::WARN)
        .with_writer(io::stderr)
        .init();
}
