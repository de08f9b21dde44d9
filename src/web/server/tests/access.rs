//! Who is let in, before and after the configuration changes.

use rustls::version::{TLS12, TLS13};
use tokio::time::sleep;

use super::super::config::RELOAD_INTERVAL;
use super::{ALICE, Authority, CLIENTS, Site, TLS, get, status, users};

const NAMES: &str = "  client_allowed_sans: [a.example, 192.0.2.1, 'spiffe://example/a']\n";

#[tokio::test]
async fn only_the_right_password_is_let_in() {
    let server = Site::new().serve(&users("right", 4));
    // The second round is answered from remembered verdicts.
    for _ in 0..2 {
        assert_eq!(server.status(ALICE).await, Some(200));
        // Bob is checked against Alice's hash, which his password matches.
        for wrong in ["", "alice", "alice:", "alice:wrong", "bob:right"] {
            assert_eq!(server.status(wrong).await, Some(401), "{wrong}");
        }
    }
}

#[tokio::test]
async fn every_path_is_guarded_and_has_the_configured_headers() {
    let headers = "http_server_config: {http2: false, headers: {X-Frame-Options: deny}}";
    let server = Site::new().serve(&(users("right", 4) + headers));
    let mut stream = server.plain().await;
    for path in ["/", "/-/healthy", "/unknown"] {
        let refused = get(&mut stream, path, "").await.unwrap();
        assert!(refused.contains("www-authenticate: Basic"), "{refused}");
        for head in [refused, get(&mut stream, path, ALICE).await.unwrap()] {
            assert!(head.contains("x-frame-options: deny"), "{head}");
        }
    }
}

#[tokio::test]
async fn only_the_configured_tls_versions_are_spoken() {
    let site = Site::new();
    for (limit, spoken, refused) in [("min_version: TLS13", &TLS13, &TLS12), ("max_version: TLS12", &TLS12, &TLS13)] {
        let server = site.serve(&format!("{TLS}  {limit}"));
        for (version, expected) in [(spoken, Some(200)), (refused, None)] {
            let client = site.client_of(&[version], None);
            assert_eq!(server.secure_status(&client, "").await, expected);
        }
        assert_eq!(server.status("").await, None);
    }
}

#[tokio::test]
async fn a_client_certificate_needs_the_ca_and_an_allowed_name() {
    let site = Site::new();
    let server = site.serve(&format!("{TLS}{CLIENTS}{NAMES}"));
    let own = |name| Some(site.authority.issue(name));
    for (identity, expected) in [
        (own("a.example"), Some(200)),
        (own("192.0.2.1"), Some(200)),
        (own("spiffe://example/a"), Some(200)),
        (own("b.example"), Some(403)),
        (own("*.example"), Some(403)),
        (Some(Authority::new().issue("a.example")), None),
        (None, None),
    ] {
        let client = site.client(identity.as_ref());
        // The second connection resumes the first one's session.
        for _ in 0..2 {
            assert_eq!(server.secure_status(&client, "").await, expected);
        }
    }
}

#[tokio::test]
async fn a_renewed_certificate_and_a_changed_password_take_effect() {
    let site = Site::new();
    let server = site.serve(&format!("{TLS}{}", users("right", 4)));
    let mut old = server.secure(&site.client(None)).await.unwrap();
    assert_eq!(status(&mut old, ALICE).await, Some(200));

    site.renew();
    sleep(RELOAD_INTERVAL).await;
    let new = server.secure(&site.client(None)).await.unwrap();
    assert_ne!(old.get_ref().1.peer_certificates(), new.get_ref().1.peer_certificates());

    site.write("web.yml", &format!("{TLS}{}", users("changed", 4)));
    sleep(RELOAD_INTERVAL).await;
    assert_eq!(status(&mut old, ALICE).await, Some(401));
    assert_eq!(status(&mut old, "alice:changed").await, Some(200));
}

#[tokio::test]
async fn an_open_connection_does_not_outlive_its_ca() {
    let site = Site::new();
    let server = site.serve(&format!("{TLS}{CLIENTS}"));
    let client = site.client(Some(&site.authority.issue("a.example")));
    let mut stream = server.secure(&client).await.unwrap();
    assert_eq!(status(&mut stream, "").await, Some(200));
    site.write("ca.pem", &Authority::new().0.pem());
    sleep(RELOAD_INTERVAL).await;
    assert_eq!(status(&mut stream, "").await, Some(403));
}

#[tokio::test]
async fn a_broken_or_weaker_reload_changes_nothing() {
    let users = users("right", 4);
    let mut cases = Vec::new();
    for (file, text) in [
        ("web.yml", String::new()),
        ("web.yml", "basic_auth_users: [".into()),
        ("web.yml", users.clone()),
        ("web.yml", format!("{users}{TLS}")),
        ("web.yml", format!("{users}{TLS}{CLIENTS}")),
        ("web.yml", format!("{TLS}{CLIENTS}{NAMES}")),
        ("cert.pem", String::new()),
        ("key.pem", Authority::new().issue("localhost").1),
    ] {
        let site = Site::new();
        let server = site.serve(&format!("{users}{TLS}{CLIENTS}{NAMES}"));
        site.write(file, &text);
        cases.push((site, server));
    }
    sleep(RELOAD_INTERVAL).await;
    for (site, server) in cases {
        let named = |name| site.client(Some(&site.authority.issue(name)));
        let (allowed, other) = (named("a.example"), named("b.example"));
        assert_eq!(server.secure_status(&allowed, ALICE).await, Some(200));
        assert_eq!(server.secure_status(&allowed, "").await, Some(401));
        assert_eq!(server.secure_status(&other, ALICE).await, Some(403));
    }
}
