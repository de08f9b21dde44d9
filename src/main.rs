//! The `hdfs-smallfiles-exporter` program.

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    return_large_blocks_to_the_system();
    hdfs_smallfiles_exporter::cli::main()
}

/// Once a large block has been freed, glibc serves later ones from heaps that it seldom shrinks.
/// At 20 million inodes that left some 30 MB more resident after each checkpoint. Setting the
/// threshold, even to its starting value, stops glibc from raising it.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the setting has no safe wrapper")]
fn return_large_blocks_to_the_system() {
    // SAFETY: `mallopt` takes two integers, and no other thread is allocating yet.
    unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10) };
}
