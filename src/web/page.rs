//! What all pages share, and the two that show no figures.

use std::sync::LazyLock;

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::StatusCode;
use hyper::header::{self, HeaderValue};
use sha2::{Digest, Sha256};

use super::cells::Link;
use super::response::{self, Response};
use super::visit::Refusal;

/// It is part of each page, so that a page saved into a ticket keeps its look.
pub const STYLE: &str = include_str!("templates/style.css");

/// Allows that one style sheet and the icon. Should a name ever pass unescaped, it could do nothing.
static POLICY: LazyLock<HeaderValue> = LazyLock::new(|| {
    let hash = BASE64_STANDARD.encode(Sha256::digest(STYLE));
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{hash}'; img-src data:; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    policy.try_into().expect("base64 is valid in a header")
});

/// What `layout.html` needs.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub telemetry_path: &'a str,
}

#[derive(Template)]
#[template(path = "landing.html")]
struct Landing<'a> {
    layout: Layout<'a>,
    note: &'a str,
}

#[derive(Template)]
#[template(path = "refusal.html")]
struct Refused<'a> {
    layout: Layout<'a>,
    title: &'a str,
    message: &'a str,
    instead: Option<Link>,
}

/// `/` for those who may not browse. It names nothing in HDFS, and no folder.
pub fn landing(layout: Layout<'_>, note: &str) -> Response {
    respond(StatusCode::OK, &Landing { layout, note })
}

pub fn refusal(layout: Layout<'_>, refusal: &Refusal<'_>) -> Response {
    let title = refusal.code.canonical_reason().unwrap_or_default();
    let instead = refusal.instead.as_deref().copied().map(Link::by_path);
    respond(refusal.code, &Refused { layout, title, message: &refusal.message, instead })
}

pub fn respond(code: StatusCode, page: &impl Template) -> Response {
    let html = page.render().expect("a String takes any text");
    let mut response = response::private(code, "text/html; charset=utf-8", html);
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, POLICY.clone());
    response
}
