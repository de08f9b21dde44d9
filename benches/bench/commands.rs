//! Each command against `md5sum` of its input.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use wait4::Wait4;

use crate::inputs::Input::{self, Compressed, Lake, Listing, Wide};
use crate::{Bench, PROGRAM, inputs, median};

pub const RUNS: usize = 3;
const LAKE_2: Input = Lake(2, "mixed");
pub const LAKE_20: Input = Lake(20, "mixed");

/// A name, an input, the arguments in which `{}` is that input, and targets for the ratio and for MB.
type Case = (&'static str, Input, &'static str, Option<f64>, Option<f64>);

pub const QUICK: &str = "report {} --no-verify";
const CASES: [Case; 24] = [
    ("lake 20M", LAKE_20, QUICK, Some(0.3), Some(200.0)),
    ("lake 5M, flat", Lake(5, "flat"), QUICK, Some(0.7), Some(100.0)),
    ("lake 5M, bushy", Lake(5, "bushy"), QUICK, Some(2.0), Some(220.0)),
    ("lake 5M, zlib", Compressed("DefaultCodec", false), QUICK, Some(6.0), Some(150.0)),
    ("lake 2M", LAKE_2, QUICK, Some(0.6), Some(350.0)),
    ("lake 5M", Lake(5, "mixed"), QUICK, None, None),
    ("lake 10M", Lake(10, "mixed"), QUICK, None, None),
    ("lake 20M, wide", Wide, QUICK, None, None),
    ("lake 20M", LAKE_20, "report {}", Some(1.3), Some(200.0)),
    ("lake 2M", LAKE_2, "report {}", Some(1.3), Some(350.0)),
    ("lake 5M, zlib sub-sections", Compressed("DefaultCodec", true), QUICK, None, None),
    ("lake 5M, gzip", Compressed("GzipCodec", false), QUICK, None, None),
    ("lake 5M, Snappy", Compressed("SnappyCodec", false), QUICK, None, None),
    ("lake 5M, LZ4", Compressed("Lz4Codec", false), QUICK, None, None),
    ("lake 5M, bzip2", Compressed("BZip2Codec", false), QUICK, None, None),
    ("listing 2M", Listing(&LAKE_2), "report {}", Some(2.0), Some(100.0)),
    ("listing 20M", Listing(&LAKE_20), "report {}", Some(2.0), None),
    ("lake 2M", LAKE_2, "list {} --all --format csv", Some(3.0), Some(100.0)),
    ("lake 2M", LAKE_2, "list {} --all --format json", None, None),
    ("lake 2M", LAKE_2, "list {} --all", None, None),
    ("listing 2M", Listing(&LAKE_2), "list {} --all --format csv", None, None),
    ("lake 20M", LAKE_20, "list {} --all --format csv", None, None),
    ("lake 20M", LAKE_20, "report {} --no-verify --top 0 --format csv", None, None),
    ("lake 20M", LAKE_20, "diff {} {} --no-verify", None, None),
];

const FILTERED: [&str; 9] = [
    "plan",
    "plan --free 30M --format csv",
    "plan --group team1 --older-than 1y",
    "report --user user0",
    "report --area feed_3",
    "report --exclude *.tmp --exclude /user/*/.Trash",
    "report --unread-for 180d",
    "report --by age",
    "report --by objects",
];

pub fn run(bench: &mut Bench) -> Result<()> {
    println!(
        "\n| Input | Command | Size | Time | × md5sum | Target | Peak memory | Target |\n|---|---|--:|--:|--:|--:|--:|--:|"
    );
    for (name, input, arguments, max_ratio, max_megabytes) in CASES {
        if !bench.wants(&format!("{name} {arguments}")) {
            continue;
        }
        let file = input.path()?;
        inputs::warm(&file)?;
        let (mut baselines, mut times, mut megabytes) = (Vec::new(), Vec::new(), 0f64);
        // In turns, so that a busy spell hits both alike.
        for _ in 0..RUNS {
            baselines.push(measure("md5sum", "{}", &file)?.seconds);
            let Run { seconds, megabytes: peak, .. } = measure(PROGRAM, arguments, &file)?;
            times.push(seconds);
            megabytes = megabytes.max(peak);
        }
        let (size, seconds) = (file.metadata()?.len() / 1_000_000, median(times));
        let ratio = bench.judge(seconds / median(baselines), max_ratio, 2, "×");
        let memory = bench.judge(megabytes, max_megabytes, 0, " MB");
        println!("| {name} | `{}` | {size} MB | {seconds:.2} s | {ratio} | {memory} |", arguments.replace(" {}", ""));
    }
    filtered(bench)
}

/// `plan` and filtered reports, each against a plain report in the same turn.
fn filtered(bench: &mut Bench) -> Result<()> {
    println!("\n| On lake 20M, with `--no-verify` | Time | × `report` | Target | Peak memory |\n|---|--:|--:|--:|--:|");
    let wanted: Vec<_> = FILTERED.into_iter().filter(|it| bench.wants(&format!("filtered {it}"))).collect();
    for arguments in wanted {
        let file = LAKE_20.path()?;
        inputs::warm(&file)?;
        let (mut ratios, mut times, mut megabytes) = (Vec::new(), Vec::new(), 0f64);
        for _ in 0..RUNS + 2 {
            let baseline = measure(PROGRAM, QUICK, &file)?.seconds;
            let Run { seconds, megabytes: peak, .. } =
                measure(PROGRAM, &format!("{arguments} {{}} --no-verify"), &file)?;
            ratios.push(seconds / baseline);
            times.push(seconds);
            megabytes = megabytes.max(peak);
        }
        let ratio = bench.judge(median(ratios), Some(1.3), 2, "×");
        println!("| `{arguments}` | {:.2} s | {ratio} | {megabytes:.0} MB |", median(times));
    }
    Ok(())
}

/// What a program took from start to exit.
pub struct Run {
    pub seconds: f64,
    /// Of the processor, outside the kernel.
    pub user_seconds: f64,
    /// Resident, at its peak.
    pub megabytes: f64,
}

pub fn measure(program: &str, arguments: &str, file: &Path) -> Result<Run> {
    let arguments = arguments.split(' ').map(|word| if word == "{}" { file.as_os_str() } else { word.as_ref() });
    // A child's peak starts from ours, so forget that.
    std::fs::write("/proc/self/clear_refs", "5")?;
    let started = Instant::now();
    let ended = Command::new(program).args(arguments).stdout(Stdio::null()).spawn()?.wait4()?;
    ensure!(ended.status.success(), "{program} failed on {}", file.display());
    let (seconds, user_seconds) = (started.elapsed().as_secs_f64(), ended.rusage.utime.as_secs_f64());
    Ok(Run { seconds, user_seconds, megabytes: ended.rusage.maxrss as f64 / 1e6 })
}
