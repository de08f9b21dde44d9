//! `serve` as a process: its routes, flags, logs and signals.

use std::io::Read;
use std::net::TcpListener;
use std::path::Path;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Exporter, Namespace, Sandbox, Scrape, assert_mentions, eventually, features, hour, run};

fn with_features() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.publish(305, &features(), hour(0));
    sandbox
}

#[test]
fn metrics_are_gzipped_only_for_a_client_that_accepts_it() {
    let sandbox = with_features();
    let exporter = sandbox.serve();
    let packed = exporter.get_with("/metrics", "Accept-Encoding: deflate, gzip\r\n");
    assert_mentions(&packed.headers, &["content-encoding: gzip", "content-type: text/plain; version=0.0.4"]);
    let mut body = Vec::new();
    flate2::read::GzDecoder::new(&packed.body[..]).read_to_end(&mut body).unwrap();
    Scrape::parse(body).assert_same_figures(&exporter.scrape());

    for header in ["", "Accept-Encoding: br\r\n", "Accept-Encoding: gzip;q=0\r\n"] {
        assert!(!exporter.get_with("/metrics", header).headers.contains("content-encoding"), "{header}");
    }
}

#[test]
fn the_process_and_the_build_have_series() {
    let sandbox = Sandbox::new();
    let scrape = sandbox.serve().scrape();
    assert!(scrape.get("process_resident_memory_bytes") > 0 && scrape.get("process_open_fds") > 0);
    let version = scrape.labels("hdfs_smallfiles_exporter_build_info", "version").pop_first().unwrap();
    assert_mentions(run(&["--version"]).text(), &[version]);
}

#[test]
fn the_metrics_can_be_moved() {
    let sandbox = with_features();
    let exporter = Exporter::start(&sandbox, &["--web.telemetry-path", "/hdfs/metrics"]).ready();
    assert_eq!(Scrape::parse(exporter.get("/hdfs/metrics?x=1").body).get("hdfs_files"), 46);
    assert_eq!(exporter.get("/metrics").status, 404);
}

#[test]
fn the_first_page_says_when_there_is_no_checkpoint_yet() {
    let sandbox = Sandbox::new();
    let page = sandbox.serve().get("/");
    assert_eq!(page.status, 200);
    assert_mentions(&String::from_utf8(page.body).unwrap().to_lowercase(), &["no checkpoint", "metrics"]);
}

#[test]
fn during_the_first_read_it_is_healthy_but_not_ready_and_stops_cleanly() {
    for signal in [Signal::TERM, Signal::INT] {
        let sandbox = Sandbox::new();
        let path = sandbox.publish_endless(1, &Namespace::with_files(5).image(1));
        let exporter = Exporter::start(&sandbox, &[]);
        exporter.until_reading(&path);
        assert_eq!([exporter.get("/-/healthy").status, exporter.get("/-/ready").status], [200, 503]);
        assert!(exporter.scrape().figures().is_empty());
        assert_eq!(exporter.stop(signal).code(), Some(0));
    }
}

#[test]
fn an_idle_connection_does_not_prevent_a_clean_stop() {
    let sandbox = with_features();
    let exporter = sandbox.serve();
    let _idle = std::net::TcpStream::connect(&exporter.address).unwrap();
    assert_eq!(exporter.stop(Signal::TERM).code(), Some(0));
}

#[test]
fn a_port_in_use_is_named() {
    let (sandbox, taken) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap().to_string();
    let outcome =
        run(&["serve", &sandbox.folder(), "--web.listen-address", &address, "--state.dir", &sandbox.path("s")]);
    assert!(matches!(outcome.code, Some(1 | 2)), "{outcome:?}");
    assert_mentions(&outcome.stderr, &[&address, "in use"]);
}

#[test]
fn logs_can_be_json() {
    let sandbox = with_features();
    let exporter = Exporter::start(&sandbox, &["--log.format", "json", "--log.level", "debug"]).ready();
    exporter.until_logged(&["fsimage_0000000000000000305"]);
    let log = eventually(|| Some(exporter.log()).filter(|log| log.ends_with('\n')).ok_or("half a line".to_owned()));
    for line in log.lines() {
        assert!(serde_json::from_str::<Value>(line).unwrap()["level"].is_string(), "{line}");
    }
}

#[test]
fn the_log_level_hides_lesser_messages() {
    let (sandbox, taken) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap().to_string();
    let log_at = |level| {
        let flags = ["--web.listen-address", &address, "--state.dir", &sandbox.path("state"), "--log.level", level];
        run(&[&["serve", &sandbox.folder()], &flags[..]].concat()).stderr
    };
    assert!(log_at("info").contains("level=info") && !log_at("warn").contains("level=info"));
}

#[test]
fn state_goes_to_systemds_folder_or_else_the_users() {
    let sandbox = with_features();
    let (of_systemd, of_user) = (sandbox.path("systemd"), sandbox.path("user"));
    let environment = [("STATE_DIRECTORY", &*of_systemd), ("XDG_STATE_HOME", &*of_user)];
    Exporter::exactly(&sandbox, &[&sandbox.folder()], &environment).ready();
    assert!(Path::new(&of_systemd).join("default").is_dir() && !Path::new(&of_user).exists());
    Exporter::exactly(&sandbox, &[&sandbox.folder()], &environment[1..]).ready();
    assert!(Path::new(&of_user).join("hdfs-smallfiles-exporter/default").is_dir());
}

#[test]
fn bad_usage_exits_with_2() {
    let cases: [(&[&str], &str); 12] = [
        (&[], "Usage"),
        (&["serve"], "FOLDER"),
        (&["serve", "a", "b"], "NAME=FOLDER"),
        (&["serve", "..=a"], "nameservice"),
        (&["serve", "a", "--web.listen-address", "nonsense"], "nonsense"),
        (&["serve", "a", "--web.telemetry-path", "metrics"], "start with /"),
        (&["serve", "a", "--log.level", "loud"], "loud"),
        (&["report", "a", "--by", "colour"], "directory, user, group, area, reclaimable"),
        (&["report", "a", "--by", "user", "--depth", "2"], "--depth"),
        (&["report", "a", "--small-file-limit", "tiny"], "30MB"),
        (&["list", "a", "--format", "xml"], "table, csv, json"),
        (&["diff", "a"], "NEW"),
    ];
    for (arguments, phrase) in cases {
        run(arguments).assert_misused(&[phrase]);
    }
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    for command in ["serve", "report", "diff", "list"] {
        assert_mentions(run(&[command, "--help"]).text(), &["Examples:", &format!("exporter {command} ")]);
    }
    for shell in ["bash", "zsh", "fish"] {
        assert_mentions(run(&["completions", shell]).text(), &["small-file-limit"]);
    }
}
