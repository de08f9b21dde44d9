//! `serve`: the exporter. This wires the watcher to the web server, and handles signals.

use std::collections::HashSet;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, bail, ensure};
use clap::Args;
use tokio::signal::unix::{SignalKind, signal};

use super::UsageError;
use super::logging::Logging;
use super::options::{Counting, DEFAULT_NAMESERVICE};
use crate::config::{Config, ConfigError};
use crate::watch::Watcher;
use crate::web::server::{ListenAddress, Server, WebConfig};
use crate::web::{Browser, Site, TelemetryPath};

/// Watch folders of checkpoints, and serve their figures to Prometheus.
#[derive(Args)]
#[command(after_help = "\
Examples:
  hdfs-smallfiles-exporter serve /srv/fsimage
  hdfs-smallfiles-exporter serve prod=/srv/fsimage/prod logs=/srv/fsimage/logs --web.listen-address :10709
  hdfs-smallfiles-exporter serve --config.file config.yml --config.check")]
pub struct ServeArgs {
    /// Where checkpoint copies land. NAME is the nameservice, by default "default".
    #[arg(value_name = "[NAME=]FOLDER", required_unless_present = "check")]
    folders: Vec<NamedFolder>,
    /// Where to listen; may be repeated. :10709 means every interface.
    #[arg(long = "web.listen-address", value_name = "ADDRESS", default_value = "127.0.0.1:10709")]
    addresses: Vec<ListenAddress>,
    /// Where the metrics are.
    #[arg(long = "web.telemetry-path", value_name = "PATH", default_value = "/metrics")]
    telemetry_path: TelemetryPath,
    /// TLS and authentication, in the format of the Prometheus exporter toolkit.
    #[arg(long = "web.config.file", value_name = "FILE")]
    web_config: Option<PathBuf>,
    /// Serve the directory browser even to clients that are neither local nor authenticated.
    #[arg(long = "web.enable-browser")]
    enable_browser: bool,
    /// Where to keep the history [default: systemd's state directory, or else the user's].
    #[arg(long = "state.dir", value_name = "FOLDER")]
    state_folder: Option<PathBuf>,
    /// Check the configuration files, and exit.
    #[arg(long = "config.check")]
    check: bool,
    #[command(flatten)]
    logging: Logging,
}

#[derive(Clone)]
struct NamedFolder {
    nameservice: String,
    folder: PathBuf,
}

impl FromStr for NamedFolder {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // A folder's own name may hold a `=`, but a nameservice's holds no `/`.
        let (nameservice, folder) =
            text.split_once('=').filter(|(name, _)| !name.contains('/')).unwrap_or((DEFAULT_NAMESERVICE, text));
        // It also names a folder of state.
        if !nameservice.starts_with(char::is_alphanumeric)
            || !nameservice.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        {
            return Err("a nameservice starts with a letter or digit, and holds only those and -_.");
        }
        Ok(Self { nameservice: nameservice.to_owned(), folder: folder.into() })
    }
}

impl ServeArgs {
    pub fn run(self, counting: &Counting) -> anyhow::Result<()> {
        self.logging.start();
        let config = load(counting, self.folders.iter().map(|named| named.nameservice.as_str()))?;
        let web_config = self.web_config.as_deref().map(WebConfig::load).transpose()?.unwrap_or_default();
        let mut names = HashSet::new();
        for NamedFolder { nameservice, .. } in &self.folders {
            ensure!(
                names.insert(nameservice),
                UsageError(format!("two folders are named {nameservice}; give each as NAME=FOLDER"))
            );
        }
        if self.check {
            return Ok(super::output::print("The configuration is valid.\n")?);
        }
        for NamedFolder { folder, .. } in &self.folders {
            // One that hangs is left to the watcher, so that the others are served.
            let ((sender, answer), own) = (mpsc::channel(), folder.clone());
            thread::spawn(move || sender.send(fs::read_dir(own).map(drop)));
            if let Ok(Err(error)) = answer.recv_timeout(Duration::from_secs(2)) {
                bail!("{}: {error}; give the folder in which checkpoint copies land", folder.display());
            }
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(self.serve(counting, config, web_config))
    }

    async fn serve(self, counting: &Counting, config: Config, web_config: WebConfig) -> anyhow::Result<()> {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let mut hangup = signal(SignalKind::hangup())?;
        let state_folder = self.state_folder.unwrap_or_else(default_state_folder);
        tracing::info!(version = env!("CARGO_PKG_VERSION"), state = %state_folder.display(), "starting");

        let server = Server::bind(&self.addresses, web_config.clone()).await?;
        let browser = match (self.enable_browser || web_config.authenticates(), server.is_loopback()) {
            (true, _) => Browser::On,
            (false, true) => Browser::Local,
            (false, false) => Browser::Off,
        };
        if browser == Browser::Off {
            tracing::warn!(
                "the browser is off, but the metrics show the names of directories and users to anyone who can connect"
            );
        }
        let folders = self.folders.into_iter().map(|named| (named.nameservice, named.folder)).collect();
        let watcher = Watcher::start(folders, &state_folder, Arc::new(config), counting.verifies());
        let site = Arc::new(Site {
            watcher,
            telemetry_path: self.telemetry_path,
            browser,
            last_reload_successful: true.into(),
            web_config,
        });

        let mut has_died = false;
        let until_stopped = async {
            loop {
                tokio::select! {
                    _ = hangup.recv() => reload(counting, &site),
                    _ = terminate.recv() => break,
                    _ = interrupt.recv() => break,
                    () = site.watcher.died() => break has_died = true,
                }
            }
            tracing::info!("shutting down");
        };
        let answering = site.clone();
        server.run(Arc::new(move |request| answering.respond(request)), until_stopped).await;
        // Frozen figures would look healthy, so let the supervisor start us again.
        (!has_died).then_some(()).context("the watcher has stopped")
    }
}

fn load<'a>(counting: &Counting, nameservices: impl Iterator<Item = &'a str> + Clone) -> Result<Config, ConfigError> {
    let config = counting.config_for(nameservices.clone())?;
    for nameservice in config.capacity.keys().filter(|&name| nameservices.clone().all(|served| served != name)) {
        tracing::warn!(nameservice, "a capacity is set for a nameservice that is not served");
    }
    Ok(config)
}

fn reload(counting: &Counting, site: &Site) {
    let loaded = load(counting, site.watcher.statuses().iter().map(|status| status.nameservice.as_str()));
    site.last_reload_successful.store(loaded.is_ok(), Ordering::Relaxed);
    match loaded {
        Ok(config) => {
            tracing::info!("reloaded the configuration");
            site.watcher.configure(Arc::new(config));
        }
        Err(error) => tracing::error!(%error, "keeping the old configuration"),
    }
}

fn default_state_folder() -> PathBuf {
    let of_systemd = env::var_os("STATE_DIRECTORY").and_then(|folders| env::split_paths(&folders).next());
    let of_user = || {
        dirs::state_dir()
            .or_else(dirs::data_local_dir)
            .unwrap_or_else(|| "/var/lib".into())
            .join(env!("CARGO_PKG_NAME"))
    };
    of_systemd.unwrap_or_else(of_user)
}
