//! The state folder: a restart changes no answer, and nothing that is wrong with it stops the exporter.

use std::fmt::Display;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::thread;
use std::time::{Duration, UNIX_EPOCH};

use hdfs_smallfiles_exporter::store::Record;

use crate::growth::assert_trend_jumps;
use crate::support::{Exporter, Namespace, Sandbox, TREND, data, hour, seconds, trend, trend_hour};

const WRITABLE: &str = "hdfs_smallfiles_exporter_state_writable";

/// Serves a checkpoint and then one with a jump, which takes a baseline to find.
#[track_caller]
fn assert_finds_a_jump(sandbox: &Sandbox, exporter: &Exporter) {
    let mut namespace = Namespace::with_files(5);
    sandbox.save(&namespace, 1);
    exporter.until_serving(1);
    sandbox.empty_folder();
    sandbox.save(namespace.files("/jumped", 20, "bob"), 2);
    assert_eq!(exporter.until_serving(2).jumps("1h"), [("/jumped", "bob", 20)]);
}

fn sandbox() -> Sandbox {
    Sandbox::configured("jump: {min_files: 10}")
}

#[test]
fn a_kill_at_any_moment_and_a_restart_without_the_older_images_change_no_answer() {
    let (calm, killed) = (Sandbox::new(), Sandbox::new());
    let reference = calm.serve();
    let mut random = fastrand::Rng::with_seed(4);
    for (step, transaction_id) in TREND.into_iter().enumerate() {
        calm.publish_trend(step);
        let expected = reference.until_serving(transaction_id);
        killed.empty_folder();
        killed.publish_trend(step);
        // Ever later, until one gets through: that covers the read, the writing of state and the swap.
        let mut moment = Duration::from_micros(random.u64(500..1000));
        loop {
            let exporter = Exporter::start(&killed, &[]);
            thread::sleep(moment);
            if exporter.scrape().health().0.is_some() {
                break;
            }
            moment = moment.mul_f64(1.0 + random.f64());
        }
        let scrape = killed.serve().scrape();
        scrape.assert_same_figures(&expected);
        assert_trend_jumps(&scrape, step);
        assert_eq!((scrape.get(WRITABLE), scrape.get("hdfs_checkpoint_reads_total")), (1, 1));
    }
}

#[test]
fn a_death_in_the_middle_of_writing_state_changes_no_answer() {
    let sandbox = Sandbox::new();
    sandbox.publish_trend(2);
    drop(sandbox.serve());
    sandbox.empty_folder();
    // The system ends the process when the next baseline, of about 100 KB, passes 20 blocks.
    let exporter = Exporter::limited(&sandbox, "ulimit -c 0 && ulimit -f 20");
    sandbox.publish_trend(3);
    assert_eq!(exporter.until_ended().code(), None);

    assert_trend_jumps(&sandbox.serve().scrape(), 3);
    let files = fs::read_dir(sandbox.path("state/default")).unwrap().count();
    assert_eq!((sandbox.baselines().len(), files), (2, 7), "beside them are two histories, two summaries and the lock");
}

fn sandbox_with_sample(name: impl Display) -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in fs::read_dir(data(&format!("state/{name}"))).unwrap().map(Result::unwrap) {
        sandbox.write(&format!("state/default/{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
    }
    sandbox
}

#[test]
fn the_sample_of_each_format_still_opens() {
    // Format 1 has the times of the files that it was made from, which were dated 2024.
    for (version, midnight) in [(1, 1_704_067_200), (2, seconds(trend_hour(0)))] {
        let sandbox = sandbox_with_sample(version);
        sandbox.publish(TREND[3], &trend(3), UNIX_EPOCH + Duration::from_secs(midnight.unsigned_abs() + 3 * 3600));
        let scrape = sandbox.serve().scrape();
        assert_trend_jumps(&scrape, 3);
        assert_eq!(scrape.get("hdfs_smallfiles_exporter_state_unreadable_files"), 0);
        let in_an_hour = |name, label| scrape.find(name, &[label, ("window", "1h")]).unwrap();
        assert_eq!(in_an_hour("hdfs_baseline_timestamp_seconds", ("nameservice", "default")), midnight + 2 * 3600);
        assert_eq!(in_an_hour("hdfs_user_small_files_growth", ("user", "etl")), 12_000);
        assert_eq!(in_an_hour("hdfs_area_small_files_growth", ("area", "bob")), 11_000);
        assert_eq!(in_an_hour("hdfs_directory_small_files_growth", ("path", "/warehouse/sales.db/daily")), 0);
    }
}

#[test]
fn a_jump_between_checkpoints_that_format_1_gave_one_time_survives_the_upgrade_and_a_restart() {
    let sandbox = sandbox_with_sample("1-copied-together");
    sandbox.publish_trend(3);
    for _ in 0..2 {
        let scrape = sandbox.serve().scrape();
        assert_trend_jumps(&scrape, 3);
        assert_eq!(scrape.find("hdfs_user_small_files_growth", &[("user", "etl"), ("window", "1h")]), Some(12_000));
    }
}

#[test]
fn every_count_of_format_1_is_the_one_that_format_2_has() {
    let baselines = |version| {
        let files = sandbox_with_sample(version);
        let decode = |file| match Record::decode(&fs::read(file).unwrap()).unwrap() {
            Record::Baseline(it) => {
                (it.mark.last_birth, it.inodes, it.summary.area_rules, [it.directories, it.users, it.areas])
            }
            other => panic!("{other:?}"),
        };
        files.baselines().into_iter().map(decode).collect::<Vec<_>>()
    };
    assert_eq!((baselines(1).len(), baselines(1)), (3, baselines(2)));
}

#[test]
fn a_days_summary_outlives_its_baselines_by_400_days() {
    let sandbox = Sandbox::new();
    let exporter = sandbox.serve();
    let day = |n: u64| hour(0) - Duration::from_hours(24 * (500 - n));
    let mut namespace = Namespace::new();
    for n in [1, 2, 3, 200, 402] {
        namespace.at(day(n)).files("/user/alice/table", 10, "alice");
        sandbox.put("fsimage", namespace.image(n).bytes(), day(n));
        exporter.until_serving(n);
    }
    let summary = |file| match Record::decode(&fs::read(file).unwrap()).unwrap() {
        Record::Summary(it) => {
            let holders = [it.users, it.areas]
                .map(|holders| Vec::from_iter(holders.values().map(|it| (it.small_files, it.objects))));
            (it.time, it.namespace.objects, holders, it.directories.len())
        }
        other => panic!("{other:?}"),
    };
    let expected = [(2, 20), (3, 30), (200, 40), (402, 50)].map(|(n, files): (u64, u32)| {
        let objects = 2 * u64::from(files);
        (seconds(day(n)), Some(objects + 4), [vec![(files, Some(objects))], vec![(files, Some(objects + 2))]], 4)
    });
    assert_eq!(sandbox.state_files("summary").into_iter().map(summary).collect::<Vec<_>>(), expected);
    assert_eq!(sandbox.baselines().len(), 2);
}

#[test]
fn a_lost_history_is_made_again_from_the_baselines() {
    // The files are replaced daily and have no dates, so only the past can tell that as many are usual.
    let sandbox = sandbox();
    let mut namespace = Namespace::new();
    let mut save = |n: u64| {
        namespace.remove("/rolling").files("/rolling", 100 * (n / 24 + 1), "etl");
        sandbox.put("fsimage", namespace.image(n).bytes(), hour(n))
    };
    let exporter = sandbox.serve();
    for n in (0..=120).step_by(24) {
        save(n);
        exporter.until_serving(n);
    }
    drop(exporter);
    sandbox.state_files("history").into_iter().for_each(|file| fs::remove_file(file).unwrap());
    save(144);
    assert_eq!(sandbox.serve().scrape().jumps("1d"), []);
}

#[test]
fn state_is_private_to_the_user() {
    let sandbox = sandbox();
    assert_finds_a_jump(&sandbox, &sandbox.serve());
    for path in sandbox.baselines().into_iter().chain([sandbox.path("state/default").into()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_damaged_or_foreign_baseline_is_skipped_with_a_warning() {
    let damages: [fn(&mut Vec<u8>); 5] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes[30] ^= 1,
        |bytes| {
            // From a later release, with a checksum that is right.
            bytes[8] += 1;
            let (body, checksum) = bytes.split_last_chunk_mut().unwrap();
            *checksum = xxhash_rust::xxh3::xxh3_64(body).to_le_bytes();
        },
        |bytes| *bytes = b"some other program's file".to_vec(),
    ];
    let causes = ["not a state file", "damaged", "damaged", "format version 3", "not a state file"];
    for (damage, cause) in damages.into_iter().zip(causes) {
        let sandbox = sandbox();
        assert_finds_a_jump(&sandbox, &sandbox.serve());
        let oldest = &sandbox.baselines()[0];
        let mut bytes = fs::read(oldest).unwrap();
        damage(&mut bytes);
        fs::write(oldest, bytes).unwrap();

        let exporter = sandbox.serve();
        let scrape = exporter.scrape();
        assert_eq!((scrape.health(), scrape.has_growth()), ((Some(2), true, 0), false));
        assert_eq!(scrape.get("hdfs_smallfiles_exporter_state_unreadable_files"), 1);
        exporter.until_logged(&["level=warn", oldest.to_str().unwrap(), cause]);
    }
}

#[test]
fn other_files_in_the_state_folder_are_left_alone() {
    let sandbox = sandbox();
    let notes = sandbox.write("state/default/notes.txt", "mine");
    assert_finds_a_jump(&sandbox, &sandbox.serve());
    assert_eq!(fs::read_to_string(notes).unwrap(), "mine");
}

#[test]
fn a_locked_folder_is_used_once_its_holder_has_gone() {
    let sandbox = sandbox();
    let idle = sandbox.path("idle");
    fs::create_dir(&idle).unwrap();
    let holder = Exporter::exactly(&sandbox, &[&idle, "--state.dir", &sandbox.path("state")], &[]).ready();
    let exporter = sandbox.serve();
    assert_finds_a_jump(&sandbox, &exporter);
    assert_eq!((holder.scrape().get(WRITABLE), exporter.scrape().get(WRITABLE)), (1, 0));
    assert!(sandbox.baselines().is_empty());
    exporter.until_logged(&["level=warn", "locked"]);

    drop(holder);
    exporter.until(WRITABLE, 1);
    drop(exporter);
    assert_eq!(sandbox.serve().scrape().jumps("1h").len(), 1, "what was held in memory has been written");
}

#[test]
fn a_folder_that_cannot_be_made_leaves_the_exporter_working_from_memory() {
    // A file in the way stops root too, which permissions would not.
    let sandbox = sandbox();
    let obstacle = sandbox.write("state", "");
    let exporter = sandbox.serve();
    assert_finds_a_jump(&sandbox, &exporter);
    assert_eq!(exporter.scrape().get(WRITABLE), 0);
    exporter.until_logged(&["level=warn", &obstacle]);
    fs::remove_file(obstacle).unwrap();
    exporter.until(WRITABLE, 1);
}

#[test]
fn a_full_disk_leaves_the_exporter_working_from_memory() {
    // Files can be made, but every write to one fails.
    let sandbox = sandbox();
    let exporter = Exporter::limited(&sandbox, "trap '' XFSZ && ulimit -f 0");
    assert_finds_a_jump(&sandbox, &exporter);
    assert_eq!(exporter.scrape().get(WRITABLE), 0);
    assert!(sandbox.baselines().is_empty());
    exporter.until_logged(&["level=warn", "File too large"]);
}

#[test]
fn a_folder_deleted_under_the_exporter_is_made_again() {
    let sandbox = sandbox();
    let exporter = sandbox.serve();
    sandbox.save(&Namespace::with_files(900), 0);
    exporter.until_serving(0);
    sandbox.empty_folder();
    fs::rename(sandbox.path("state"), sandbox.path("gone")).unwrap();
    exporter.after_a_look();
    assert_finds_a_jump(&sandbox, &exporter);
    assert_eq!(exporter.scrape().get(WRITABLE), 1);
    assert!(!sandbox.baselines().is_empty());
}

#[test]
fn baselines_thin_out_and_expire() {
    let sandbox = Sandbox::new();
    let exporter = sandbox.serve();
    for n in (0..=300).step_by(4) {
        sandbox.put("fsimage", Namespace::with_files(n).image(n).bytes(), hour(n));
        exporter.until_serving(n);
    }
    // Seven in the last 26 hours, and about one a day back to the eighth.
    assert!((13..=17).contains(&sandbox.baselines().len()), "{:#?}", sandbox.baselines());
    let week = exporter.scrape().find("hdfs_small_files_growth", &[("window", "7d")]).unwrap();
    assert!((7 * 24..=8 * 24).contains(&week), "{week}");
}
