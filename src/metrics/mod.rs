//! The body of `/metrics`. `docs/metrics.md` lists every family.

mod families;
mod figures;
mod health;
#[cfg(target_os = "linux")]
mod process;

use prometheus_client::encoding::prometheus_text;
pub use prometheus_client::encoding::prometheus_text::CONTENT_TYPE;
use prometheus_client::registry::Registry;

use crate::watch::Status;
use families::Families;

/// Made afresh from the statuses, so that what has left a checkpoint leaves the metrics.
pub fn exposition(statuses: &[Status], last_reload_successful: bool) -> String {
    let mut families = Families::default();
    let mut all = families.scope();
    for status in statuses {
        let mut nameservice = all.with([("nameservice", &status.nameservice)]);
        if let Some(served) = &status.served {
            figures::add(&mut nameservice, served);
        }
        health::add(&mut nameservice, status, last_reload_successful);
    }
    let build =
        [("version", env!("CARGO_PKG_VERSION")), ("revision", option_env!("GIT_REVISION").unwrap_or("unknown"))];
    all.with(build).add("hdfs_smallfiles_exporter_build_info", "Always 1; the labels say which build is running", true);
    #[cfg(target_os = "linux")]
    process::add(&mut all);

    let mut registry = Registry::default();
    registry.register_collector(Box::new(families));
    let mut body = String::new();
    prometheus_text::encode(&mut body, &registry).expect("a String takes any text");
    body
}
