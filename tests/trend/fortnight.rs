//! Two weeks in the life of a cluster of some ten million files.
//!
//! One file here stands for [`SCALE`] real ones, and `min_files` is scaled to match. The rule's
//! other settings are shares, so they keep their defaults.

use fastrand::Rng;
use hdfs_smallfiles_exporter::trend::Window;

use crate::namespace::{Exporter, LARGE, Namespace, SMALL};

const SCALE: u32 = 500;
/// Time passes in ticks of ten minutes.
const HOUR: i64 = 6;
const DAY: i64 = 24 * HOUR;
/// Until retention has something to remove.
const WARM_UP: i64 = 9 * DAY;
const INCIDENT: std::ops::Range<i64> = 8 * DAY + 14 * HOUR..8 * DAY + 16 * HOUR;

struct Cluster {
    namespace: Namespace,
    seed: u64,
}

impl Cluster {
    fn new(seed: u64) -> Self {
        let mut cluster = Self { namespace: Namespace::new(), seed };
        for table in 0..20 {
            cluster.write(&format!("/warehouse/archive.db/t{table}"), 200_000, "bob");
        }
        cluster.namespace.write("/warehouse/archive.db/large", 4_000_000 / SCALE, "bob", LARGE);
        cluster
    }

    fn write(&mut self, directory: &str, real_files: u32, user: &'static str) {
        self.namespace.write(directory, real_files / SCALE, user, SMALL);
    }

    /// How many ticks ago today's run of a job began. It is up to forty minutes early or late.
    fn since_start(&self, tick: i64, job: u64, hour: i64) -> i64 {
        let mut random = Rng::with_seed(self.seed << 32 | job << 16 | (tick / DAY) as u64);
        tick % DAY - (hour * HOUR + random.i64(-4..=4))
    }

    fn tick(&mut self, tick: i64) {
        self.ingest(tick);
        self.daily_partition(tick);
        self.staged_overwrite(tick, 3, 9, 3, "/warehouse/marts.db/customers");
        self.staged_overwrite(tick, 4, 18, 15, "/warehouse/marts.db/sessions");
        self.aggregate_logs(tick);
    }

    /// One feed is compacted every hour, sometimes late; another every night.
    fn ingest(&mut self, tick: i64) {
        let (day, hour) = (tick / DAY, tick / HOUR);
        self.write(&format!("/data-sets/clicks/day={day}/hour={hour}"), 5000, "flume");
        if tick % HOUR == Rng::with_seed(self.seed << 32 | hour as u64).i64(0..3) && hour > 0 {
            let last_hour = format!("/data-sets/clicks/day={}/hour={}", (hour - 1) / 24, hour - 1);
            self.namespace.remove(&last_hour);
            self.namespace.write(&last_hour, 1, "flume", LARGE);
        }
        self.write("/data-sets/sensors/incoming", 2000, "flume");
        if self.since_start(tick, 1, 2) == 0 {
            self.namespace.remove("/data-sets/sensors/incoming");
            self.namespace.write("/data-sets/sensors/compacted", 1, "flume", LARGE);
        }
    }

    /// A partition a day of varying size. After a week it goes to the trash, which is emptied daily.
    fn daily_partition(&mut self, tick: i64) {
        let day = tick / DAY;
        if self.since_start(tick, 2, 4) == 0 {
            let files = Rng::with_seed(self.seed + day as u64).u32(50_000..70_000);
            self.write(&format!("/warehouse/sales.db/orders/day={day}"), files, "etl");
        }
        if self.since_start(tick, 5, 6) == 0 {
            self.namespace.remove("/user/etl/.Trash");
            self.namespace.trash(&format!("/warehouse/sales.db/orders/day={}", day - 7), "etl");
        }
    }

    /// A job writes 60,000 files to `_temporary`, and then they replace the table's.
    fn staged_overwrite(&mut self, tick: i64, job: u64, hour: i64, ticks: i64, table: &str) {
        let (running, staging) = (self.since_start(tick, job, hour), format!("{table}/_temporary"));
        if (0..ticks).contains(&running) {
            self.write(&format!("{staging}/0/task_{running}"), 60_000 / ticks as u32, "etl");
        } else if running == ticks {
            self.namespace.remove(&format!("{table}/version=current"));
            self.namespace.rename(&staging, &format!("{table}/version=current"));
        }
    }

    /// A directory of logs for each application, mostly by day, kept for three days.
    fn aggregate_logs(&mut self, tick: i64) {
        let application = |tick: i64| format!("/app-logs/alice/logs/application_1700000000000_{tick}");
        self.write(&application(tick), if (8 * HOUR..18 * HOUR).contains(&(tick % DAY)) { 2000 } else { 500 }, "alice");
        if tick % DAY == 0 {
            (tick - 4 * DAY..tick - 3 * DAY).for_each(|old| drop(self.namespace.remove(&application(old))));
        }
    }
}

/// The alerts that begin after the first day: each is a jump in `1d` that the last checkpoint lacked.
fn alerts(seed: u64, ticks_per_checkpoint: i64, has_incident: bool) -> Vec<String> {
    let mut cluster = Cluster::new(seed);
    let mut exporter = Exporter::new(&format!("jump: {{min_files: {}}}", 10_000 / SCALE));
    let (mut firing, mut alerts) = (Vec::new(), Vec::new());
    for tick in -WARM_UP..14 * DAY {
        cluster.tick(WARM_UP + tick);
        if has_incident && INCIDENT.contains(&tick) {
            cluster.write(&format!("/warehouse/sales.db/events/id={tick}"), 20_000, "bob");
        }
        if tick < 0 || tick % ticks_per_checkpoint != 0 {
            continue;
        }
        let (census, growth) = exporter.checkpoint(&cluster.namespace, 1_800_000_000 + tick * 600);
        let jumps =
            growth.iter().filter(|growth| growth.window == Window::Day && tick > DAY).flat_map(|growth| &growth.jumps);
        let now: Vec<String> =
            jumps.map(|jump| format!("{} by {}", census.tree().path(jump.directory), jump.user)).collect();
        alerts.extend(
            now.iter().filter(|&alert| !firing.contains(alert)).map(|alert| format!("day {}: {alert}", tick / DAY)),
        );
        firing = now;
    }
    alerts
}

const PLANTED: [&str; 1] = ["day 8: /warehouse/sales.db/events by bob"];

#[test]
fn hourly_checkpoints_raise_an_alert_for_the_incident_only() {
    for seed in 0..4 {
        assert_eq!(alerts(seed, HOUR, false), [""; 0], "seed {seed}");
        assert_eq!(alerts(seed, HOUR, true), PLANTED, "seed {seed}");
    }
}

#[test]
fn ten_minute_checkpoints_raise_no_alert_in_ordinary_life() {
    assert_eq!(alerts(10, 1, false), [""; 0]);
}

#[test]
fn ten_minute_checkpoints_raise_one_alert_for_the_incident() {
    assert_eq!(alerts(11, 1, true), PLANTED);
}
