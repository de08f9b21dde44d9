//! The running exporter: successive checkpoints, scrapes during a read, pages, and idling.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use tempfile::TempDir;

use crate::commands::{LAKE_20, QUICK, RUNS, measure};
use crate::inputs::{self, Input};
use crate::tenfold::{self, Tenfold};
use crate::{Bench, PROGRAM, median, state};

const SCRAPE_INTERVAL: Duration = Duration::from_millis(250);
const PAGES_WITH_HISTORY: [&str; 10] = [
    "/",
    "/?period=year",
    "/browse?path=/&period=year",
    "/browse?path=/data-sets&period=year&rows=1000",
    "/users",
    "/users?name=user0&period=year",
    "/areas",
    "/areas?kind=dataset&name=feed_3&period=year",
    "/plan",
    "/api/v1/history?period=year",
];
const WIDE_PAGES: [&str; 7] = [
    "/browse?path=/",
    "/plan?path=/wide",
    "/browse?path=/wide",
    "/browse?path=/wide&sort=name&page=5000",
    "/browse?path=/wide&sort=bytes&page=5000",
    "/browse?path=/wide/id%3D10999999",
    "/api/v1/directory?path=/wide",
];

pub fn run(bench: &mut Bench) -> Result<()> {
    println!("\n| Exporter | Figure | Target |\n|---|--:|--:|");
    if bench.wants("serve series") {
        series(bench)?;
    }
    if bench.wants("serve pages") {
        pages(bench)?;
    }
    if bench.wants("lake 200M") {
        largest(bench)?;
    }
    Ok(())
}

fn series(bench: &mut Bench) -> Result<()> {
    let images = inputs::series()?;
    let exporter = Exporter::start(Some(&images[0]))?;
    let (mut slowdowns, mut resident, mut scrapes) = (Vec::new(), Vec::new(), Vec::new());
    for image in &images[1..] {
        inputs::warm(image)?;
        let report = measure(PROGRAM, "report {}", image)?.seconds;
        slowdowns.push(100.0 * (exporter.serve(image, &mut scrapes)? / report - 1.0));
        thread::sleep(Duration::from_secs(1));
        resident.push(exporter.megabytes("VmRSS:")?);
    }
    let (_, metrics) = exporter.get("/metrics")?;
    let baselines = metrics.lines().filter(|line| line.starts_with("hdfs_baseline_timestamp_seconds"));
    let distinct: std::collections::HashSet<_> = baselines.filter_map(|line| line.rsplit(' ').next()).collect();
    ensure!(distinct.len() == 3, "the three windows should have three baselines");
    let series = metrics.lines().filter(|line| !line.starts_with('#')).count();
    let state = fs::read_dir(exporter.scratch.path().join("state/default"))?.map(|entry| Ok(entry?.metadata()?.len()));
    let state = state.sum::<io::Result<u64>>()?;
    let busy_before = exporter.cpu_seconds()?;
    thread::sleep(Duration::from_secs(30));
    let idle_share = (exporter.cpu_seconds()? - busy_before) / 30.0;

    let mut row = |name: &str, figure, target, decimals, unit| {
        println!("| {name} | {} |", bench.judge(figure, target, decimals, unit))
    };
    row("Copy to served with three windows, over `report`", median(slowdowns.split_off(4)), Some(15.0), 0, "%");
    row("Peak memory over nine checkpoints", exporter.megabytes("VmHWM:")?, Some(300.0), 0, " MB");
    row("Memory at rest after the fourth", resident[3], None, 0, " MB");
    row("Memory at rest after the ninth", resident[8], Some((resident[3] * 1.1).round()), 0, " MB");
    row("Slowest scrape during a read", scrapes.iter().copied().fold(0.0, f64::max), Some(50.0), 0, " ms");
    row("Median scrape during a read", median(scrapes), None, 0, " ms");
    row("Series", series as f64, Some(10_000.0), 0, "");
    row("State on disk", state as f64 / 1e6, Some(256.0), 0, " MB");
    row("CPU while idle", idle_share * 100.0, Some(0.1), 3, "%");
    let trends =
        (0..5).map(|_| Ok(measure(PROGRAM, "trend {}", &exporter.scratch.path().join("state"))?.seconds * 1000.0));
    row("`trend` on its state", median(trends.collect::<Result<_>>()?), Some(500.0), 0, " ms");
    time_pages(bench, &exporter, &PAGES_WITH_HISTORY)
}

fn pages(bench: &mut Bench) -> Result<()> {
    let exporter = Exporter::start(None)?;
    exporter.serve(&Input::Wide.path()?, &mut Vec::new())?;
    thread::sleep(Duration::from_secs(1));
    time_pages(bench, &exporter, &WIDE_PAGES)
}

/// The image takes 25 GB, and need not fit the page cache. So user time is compared, which leaves out the disk.
fn largest(bench: &mut Bench) -> Result<()> {
    println!("\n| On lake 200M | Figure | Target |\n|---|--:|--:|");
    let (lake, exporter) = (LAKE_20.path()?, Exporter::start(None)?);
    tenfold::check_method(exporter.scratch.path())?;
    let (hidden, image) = (exporter.scratch.path().join("hidden"), exporter.scratch.path().join("fsimage"));
    let mut tenfold = Tenfold::write(&lake, &hidden)?;
    fs::File::open(&hidden)?.sync_all()?;
    let (mut times, mut ratios, mut megabytes) = (Vec::new(), Vec::new(), 0f64);
    // In turns, so that a busy spell hits both alike.
    for _ in 0..RUNS {
        inputs::warm(&lake)?;
        let baseline = (0..RUNS).map(|_| Ok(measure(PROGRAM, QUICK, &lake)?.user_seconds)).collect::<Result<_>>()?;
        let report = measure(PROGRAM, QUICK, &hidden)?;
        times.push(report.seconds);
        ratios.push(report.user_seconds / median(baseline));
        megabytes = megabytes.max(report.megabytes);
    }
    fs::rename(hidden, image)?;
    exporter.until_served(&mut Vec::new())?;
    tenfold.advance()?;
    let seconds = exporter.until_served(&mut Vec::new())?;

    let mut row = |name: &str, figure, target, decimals, unit| {
        println!("| {name} | {} |", bench.judge(figure, target, decimals, unit))
    };
    row("`report --no-verify`", median(times), None, 0, " s");
    row("Its user time, over that on lake 20M", median(ratios), Some(11.0), 1, "×");
    row("Its peak memory", megabytes, Some(1900.0), 0, " MB");
    row("`serve`, a second checkpoint, unverified", seconds, None, 0, " s");
    row("Its peak memory", exporter.megabytes("VmHWM:")?, Some(3000.0), 0, " MB");
    Ok(())
}

fn time_pages(bench: &mut Bench, exporter: &Exporter, pages: &[&str]) -> Result<()> {
    for page in pages {
        let times = (0..5).map(|_| Ok(exporter.get(page)?.0)).collect::<Result<_>>()?;
        println!("| `{page}` | {} |", bench.judge(median(times), Some(50.0), 0, " ms"));
    }
    Ok(())
}

struct Exporter {
    process: Child,
    scratch: TempDir,
    address: String,
    log: Receiver<String>,
}

impl Exporter {
    /// With a full state made from `past`, if that is given.
    fn start(past: Option<&Path>) -> Result<Self> {
        fs::create_dir_all(inputs::folder())?;
        let scratch = tempfile::tempdir_in(inputs::folder())?;
        past.map_or(Ok(()), |image| state::fill(scratch.path().join("state/default"), image))?;
        let mut process = Command::new(PROGRAM)
            .current_dir(scratch.path())
            .args(["serve", ".", "--state.dir=state", "--capacity=50M", "--web.listen-address=127.0.0.1:0"])
            .stderr(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(process.stderr.take().context("no pipe")?).lines();
        let (sender, log) = mpsc::channel();
        thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let address = log.iter().find_map(|line| Some(line.split_once("address=")?.1.split(' ').next()?.to_owned()));
        Ok(Self { process, scratch, address: address.context("the exporter did not start")?, log })
    }

    /// Seconds from the end of a copy until it is served. Meanwhile it is scraped.
    fn serve(&self, image: &Path, scrapes: &mut Vec<f64>) -> Result<f64> {
        for file in [&image.with_extension("md5"), image] {
            fs::hard_link(file, self.scratch.path().join(file.file_name().context("no name")?))?;
        }
        self.until_served(scrapes)
    }

    fn until_served(&self, scrapes: &mut Vec<f64>) -> Result<f64> {
        let copied = Instant::now();
        loop {
            match self.log.recv_timeout(SCRAPE_INTERVAL) {
                Ok(line) if line.contains("serving a new checkpoint") => return Ok(copied.elapsed().as_secs_f64()),
                Ok(line) => ensure!(!line.contains("level=error") && !line.contains("passing over"), line),
                Err(_) => scrapes.push(self.get("/metrics")?.0),
            }
        }
    }

    /// Milliseconds until the last byte, and the body.
    fn get(&self, target: &str) -> Result<(f64, String)> {
        let started = Instant::now();
        let mut connection = TcpStream::connect(&self.address)?;
        connection.write_all(
            format!("GET {target} HTTP/1.0\r\nHost: localhost\r\nAccept-Encoding: gzip\r\n\r\n").as_bytes(),
        )?;
        let mut response = Vec::new();
        connection.read_to_end(&mut response)?;
        let milliseconds = started.elapsed().as_secs_f64() * 1000.0;
        ensure!(response.starts_with(b"HTTP/1.0 200"), "{target} was refused");
        let body = memchr::memmem::find(&response, b"\r\n\r\n").context("no body")? + 4;
        Ok((milliseconds, io::read_to_string(GzDecoder::new(&response[body..]))?))
    }

    fn megabytes(&self, field: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let kibibytes = status.lines().find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB"));
        Ok(kibibytes.context("no such field")?.parse::<f64>()? * 1024.0 / 1e6)
    }

    fn cpu_seconds(&self) -> Result<f64> {
        let (_, metrics) = self.get("/metrics")?;
        Ok(metrics
            .lines()
            .find_map(|line| line.strip_prefix("process_cpu_seconds_total "))
            .context("no CPU time")?
            .parse()?)
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
