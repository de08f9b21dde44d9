//! Finds the small files in HDFS checkpoints, and the directory in which they jumped.
//!
//! Data flows one way, and each module knows only those before it:
//! [`config`], [`writers`], [`census`], [`input`], [`trend`], [`store`], [`view`], [`watch`], [`metrics`],
//! [`web`], [`cli`]. The library exists for the program and its tests; it is no stable interface.
//!
//! ```
//! use hdfs_smallfiles_exporter::input::{Input, ReadOptions};
//!
//! let options = ReadOptions::new(Default::default(), true);
//! let census = Input::open("example".as_ref(), &options)?.read(&options)?;
//! let table = census.tree().find("/warehouse/sales.db/events").unwrap();
//! assert_eq!(census.small_files(table), 12_000);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

pub mod census;
pub mod cli;
pub mod config;
pub mod input;
pub mod metrics;
mod parallel;
pub mod store;
pub mod trend;
pub mod view;
pub mod watch;
pub mod web;
pub mod writers;
