//! A file that cannot be used gets one line with its name, the cause and what to do.

use crate::support::{Image, Namespace, Sandbox, data, features, fixture, gzip, hour, image_name, run, run_with_input};

/// The bytes, words from the cause and the remedy, and the `reason` label.
fn bad_files() -> Vec<(Vec<u8>, [&'static str; 2], &'static str)> {
    let whole = Namespace::with_files(100).image(900);
    let with_codec = |codec: &str| Image { codec: codec.to_owned(), ..whole.clone() }.bytes();
    let inodes = |change: fn(&mut Vec<_>)| whole.clone().edit("INODE", change).bytes();
    let mut zeroed = whole.clone();
    zeroed.section("INODE")[1000..3000].fill(0);
    vec![
        (Vec::new(), ["empty", "copy"], "incomplete"),
        (b"HDFS".to_vec(), ["cut short", "copy"], "incomplete"),
        (whole.bytes()[..3000].to_vec(), ["cut short", "copy"], "incomplete"),
        (zeroed.bytes(), ["damaged", "copy"], "corrupt"),
        (inodes(|records| records[50] = Default::default()), ["empty", "copy"], "corrupt"),
        (inodes(|records| records[0].set(2, 101)), ["101", "copy"], "corrupt"),
        (inodes(|records| records[0].set(2, 103)), ["103", "copy"], "corrupt"),
        (whole.clone().edit("INODE_DIR", |records| _ = records.pop()).bytes(), ["no directory", "copy"], "corrupt"),
        (b"\xff\xff\xff\xd1\0\0\0\0legacy".to_vec(), ["before 2.4", "use"], "unsupported"),
        (b"\xff\xff\xff\xbd\0\0\0\0\x18".to_vec(), ["edit log", "fsimage"], "unsupported"),
        (with_codec("com.hadoop.compression.lzo.LzoCodec"), ["LZO", "codec"], "unsupported"),
        (with_codec("com.example.NewCodec"), ["com.example.NewCodec", "codec"], "unsupported"),
        (gzip(&whole.bytes()), ["gzipped", "gunzip"], "unsupported"),
        (zstd::encode_all(&whole.bytes()[..], 1).unwrap(), ["zstd", "unpack"], "unsupported"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".to_vec(), ["fsimage", "listing"], "unsupported"),
        (b"<html><body>403 Forbidden</body></html>\n".to_vec(), ["fsimage", "listing"], "unsupported"),
    ]
}

#[test]
fn every_command_refuses_a_bad_file_on_one_line() {
    let sandbox = Sandbox::new();
    let good = sandbox.write("good", Namespace::new().image(1).bytes());
    for (bytes, [cause, remedy], _) in bad_files() {
        let bad = sandbox.write("fsimage_bad", bytes);
        run(&["report", &bad]).assert_refused(&[&bad, cause, remedy]);
        run(&["diff", &good, &bad]).assert_refused(&[&bad, cause, remedy]);
        // `list` streams, so some rows may come before the fault is met.
        let listed = run(&["list", &bad]);
        assert!(listed.code == Some(1) && listed.stderr.contains(&bad), "{cause}: {listed:?}");
    }
}

#[test]
fn a_bad_file_is_a_failure_and_the_last_good_result_stays() {
    let sandbox = Sandbox::new();
    sandbox.save(&Namespace::with_files(7), 1);
    let exporter = sandbox.serve();
    let good = exporter.scrape();
    for (n, (bytes, [cause, _], reason)) in (1..).zip(bad_files()) {
        let before = exporter.scrape().failures(reason);
        let name = image_name(900 + n);
        sandbox.put(&name, bytes, hour(1 + n));
        let scrape = exporter.after_a_look();
        assert_eq!(scrape.health(), (Some(1), false, n as i64), "{cause}");
        assert_eq!(scrape.failures(reason), before + 1, "{cause} should count as {reason}");
        scrape.assert_same_figures(&good);
        exporter.until_logged(&[&name, cause]);
    }
    sandbox.save(&Namespace::with_files(8), 990);
    assert!(exporter.until_serving(990).health().1);
}

#[test]
fn an_old_edit_log_is_told_from_an_old_image_by_its_name() {
    let log = Sandbox::new();
    let path = log.write("edits_0000000000000000001-0000000000000000002", b"\xff\xff\xff\xd1\x18\0\0\0");
    run(&["report", &path]).assert_refused(&[&path, "edit log"]);
}

#[test]
fn a_mistyped_path_is_named() {
    let sandbox = Sandbox::new();
    let typo = sandbox.path("fodler");
    for command in ["report", "list", "serve"] {
        run(&[command, &typo]).assert_refused(&[&typo, "No such file"]);
    }
    run(&["diff", &data("features"), &typo]).assert_refused(&[&typo]);
    run(&["serve", &sandbox.folder(), &format!("other={typo}")]).assert_refused(&[&typo]);
    run(&["serve", &sandbox.write("file", features())]).assert_refused(&[&sandbox.path("file"), "folder"]);
    run(&["report", &sandbox.folder()]).assert_refused(&[&sandbox.folder(), "no checkpoint"]);
}

#[test]
fn a_file_that_does_not_match_its_md5_is_refused_unless_that_is_turned_off() {
    let sandbox = Sandbox::new();
    let path = sandbox.put("fsimage_copy", features(), hour(0));
    sandbox.put_md5("fsimage_copy", b"another file");
    run(&["report", &path]).assert_refused(&[&path, "md5"]);
    run(&["report", &sandbox.folder()]).assert_refused(&[&path, "md5"]);
    assert_eq!(run(&["list", &path]).code, Some(1));
    assert_eq!(run(&["report", &path, "--no-verify", "--format", "json"]).json()[0]["small_files"], 41);

    sandbox.put("fsimage_copy.md5", "not a digest\n", hour(0));
    run(&["report", &path]).assert_refused(&["fsimage_copy", "MD5"]);
}

#[test]
fn an_md5_is_read_as_hadoop_or_md5sum_writes_it() {
    let sandbox = Sandbox::new();
    let line = String::from_utf8(fixture(&format!("features/{}.md5", image_name(305)))).unwrap();
    let path = sandbox.put("fsimage_renamed", features(), hour(0));
    for line in [line.replace('*', " "), line.replace('\n', "\r\n"), line.to_uppercase(), line[..32].to_owned()] {
        sandbox.put("fsimage_renamed.md5", &line, hour(0));
        assert_eq!(run(&["report", &path, "--format", "json"]).json()[0]["small_files"], 41, "{line}");
    }
}

#[test]
fn an_image_on_standard_input_is_refused_with_the_remedy() {
    run_with_input(&["report", "-"], &features()).assert_refused(&["pipe", "file name"]);
}

#[test]
fn a_few_unreachable_inodes_are_left_out() {
    let mut namespace = Namespace::with_files(5000);
    let sandbox = Sandbox::new();
    for (lost, is_accepted) in [(4, true), (7, false)] {
        let image = namespace.remove("/lost").files("/lost", lost, "etl").image(1);
        let path = sandbox.write("image", image.edit("INODE_DIR", |entries| _ = entries.pop()).bytes());
        let outcome = run(&["report", &path, "--format", "json"]);
        if is_accepted {
            assert_eq!(outcome.json()[0]["files"], 5000);
        } else {
            outcome.assert_refused(&["7 of"]);
        }
    }
}
