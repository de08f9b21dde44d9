//! The routes: `/`, the telemetry path, `/-/healthy` and `/-/ready`.

use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};

use hyper::header::{ALLOW, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, StatusCode};

use super::response::{self, Response};
use crate::metrics;
use crate::watch::Watcher;

/// Answers requests from what the watcher has published, and never waits for it.
pub struct Site {
    /// The source of every answer.
    pub watcher: Watcher,
    /// Where the metrics are.
    pub telemetry_path: TelemetryPath,
    /// Who may see the browser.
    pub browser: Browser,
    /// Whether the configuration file was good when last read.
    pub last_reload_successful: AtomicBool,
}

/// Who may see the browser and its API, which show names that HDFS permissions would hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Browser {
    /// Nobody.
    Off,
    /// Those who ask for this host as `localhost` or by its address.
    Local,
    /// Whoever the server admits.
    On,
}

/// A path that no other route has.
#[derive(Clone, Debug)]
pub struct TelemetryPath(String);

impl FromStr for TelemetryPath {
    type Err = &'static str;

    fn from_str(path: &str) -> Result<Self, Self::Err> {
        if !path.starts_with('/') || !path.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.~".contains(c)) {
            Err("it must start with / and hold only letters, digits and /-_.~")
        } else if ["/", "/browse"].contains(&path) || path.starts_with("/-/") || path.starts_with("/api/") {
            Err("another page has that path")
        } else {
            Ok(Self(path.to_owned()))
        }
    }
}

impl Site {
    /// Answers one request.
    pub fn respond(&self, request: &Parts) -> Response {
        if ![Method::GET, Method::HEAD].contains(&request.method) {
            let mut response = response::text(StatusCode::METHOD_NOT_ALLOWED, "Only GET and HEAD are allowed.");
            response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
            return response;
        }
        let statuses = self.watcher.statuses();
        let response = match request.uri.path() {
            path if path == self.telemetry_path.0 => {
                let body = metrics::exposition(&statuses, self.last_reload_successful.load(Ordering::Relaxed));
                response::new(StatusCode::OK, metrics::CONTENT_TYPE, body)
            }
            "/-/healthy" => response::text(StatusCode::OK, "Healthy."),
            "/-/ready" if statuses.iter().all(|status| status.has_looked) => response::text(StatusCode::OK, "Ready."),
            "/-/ready" => response::text(StatusCode::SERVICE_UNAVAILABLE, "Still taking a first look at the folders."),
            _ => response::text(StatusCode::NOT_FOUND, "Not found."),
        };
        response::compressed(response, &request.headers)
    }
}
