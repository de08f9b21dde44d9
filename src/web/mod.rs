//! The web interface: [`server`] carries requests, and [`Site`] answers them.

mod response;
pub mod server;
mod site;

pub use site::{Browser, Site, TelemetryPath};
