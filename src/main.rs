//! The `hdfs-smallfiles-exporter` program.

fn main() -> std::process::ExitCode {
    hdfs_smallfiles_exporter::cli::main()
}
