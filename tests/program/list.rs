//! `list` prints exactly the files that the NameNode has.

use serde_json::{Value, json};

use crate::support::{Truth, data, fixture, run, run_with_input};

fn sorted(rows: impl Iterator<Item = Value>) -> Vec<String> {
    let mut rows: Vec<_> = rows.map(|row| row.to_string()).collect();
    rows.sort();
    rows
}

#[track_caller]
fn assert_lists(input: &str, flags: &[&str], truth: &Truth) {
    let rows = run(&[&["list", &data(input), "--format", "json"], flags].concat()).json_lines();
    let found = rows.iter().map(|row| json!([row["path"], row["bytes"], row["blocks"], row["user"], row["group"]]));
    let expected = truth.files().map(|file| json!([file.path, file.bytes, file.blocks, file.user, file.group]));
    assert_eq!(sorted(found), sorted(expected), "{input} {flags:?}");
}

#[test]
fn it_prints_the_small_files_or_all() {
    let inputs = [
        ("features", Truth::features()),
        ("encodings/subsections-gzip", Truth::encodings()),
        ("delimited/features-3.5.0-sp-ec.csv", Truth::features()),
        ("delimited/trend/fsimage_0000000000000216464.txt.gz", Truth::trend(3)),
    ];
    for (input, truth) in inputs {
        assert_lists(input, &["--all"], &truth);
        assert_lists(input, &[], &truth.only(|file| file.bytes <= 30_000_000));
    }
}

#[test]
fn it_keeps_to_under_user_and_the_limit() {
    for input in ["features", "delimited/features-3.5.0.tsv"] {
        let only = |keep: fn(&str, &str, i64) -> bool| Truth::features().only(|it| keep(&it.path, &it.user, it.bytes));
        assert_lists(input, &["--under", "/snap"], &only(|path, _, _| path.starts_with("/snap/")));
        assert_lists(input, &["--under", "/limits/empty-directory"], &only(|_, _, _| false));
        assert_lists(input, &["--under", "/names/line\nfeed/"], &only(|path, _, _| path.starts_with("/names/line")));
        assert_lists(input, &["--user", "Dave"], &only(|_, user, _| user == "Dave"));
        assert_lists(input, &["--user", "erin", "--under", "/quota"], &only(|path, _, _| path.starts_with("/quota/")));
        assert_lists(input, &["--small-file-limit", "1"], &only(|_, _, bytes| bytes <= 1));
    }
}

#[test]
fn csv_has_the_raw_size_and_the_time() {
    let rows = run(&["list", &data("features"), "--all", "--format", "csv"]).csv();
    let [path, raw_bytes, modified] =
        ["path", "raw_bytes", "modified"].map(|name| rows[0].iter().position(|column| column == name).unwrap());
    let found = rows[1..].iter().map(|row| json!([row[path], row[raw_bytes], row[modified]]));
    let truth = Truth::features();
    let expected = truth.files().map(|file| json!([file.path, file.raw_bytes.to_string(), "2026-12-01T00:00:00Z"]));
    assert_eq!(sorted(found), sorted(expected));
}

#[test]
fn it_reads_a_listing_from_standard_input() {
    let listing = fixture("delimited/features-3.5.0.tsv");
    assert_eq!(run_with_input(&["list", "-", "--format", "json"], &listing).json_lines().len(), 41);
    run_with_input(&["list", "-", "--under", "/limit", "--format", "json"], &listing).assert_refused(&["/limit"]);
}
