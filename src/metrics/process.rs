//! The usual `process_*` series. One that cannot be read is left out.

use procfs::process::{LimitValue, Process};

use super::families::Scope;

pub fn add(scope: &mut Scope<'_>) {
    let Ok(process) = Process::myself() else { return };
    if let Ok(stat) = process.stat() {
        let seconds = |ticks: u64| ticks as f64 / procfs::ticks_per_second() as f64;
        let started = procfs::boot_time_secs().ok().map(|boot| boot as f64 + seconds(stat.starttime));
        scope.add("process_cpu_seconds_total", "User and system CPU time spent", seconds(stat.utime + stat.stime));
        scope.add("process_resident_memory_bytes", "Resident memory", stat.rss * procfs::page_size());
        scope.add("process_virtual_memory_bytes", "Virtual memory", stat.vsize);
        scope.add("process_threads", "Threads", stat.num_threads);
        scope.add_known("process_start_time_seconds", "When the process started, since 1970", started);
    }
    scope.add_known("process_open_fds", "Open file descriptors", process.fd_count().ok());
    if let Ok(LimitValue::Value(limit)) = process.limits().map(|limits| limits.max_open_files.soft_limit) {
        scope.add("process_max_fds", "The limit on open file descriptors", limit);
    }
}
