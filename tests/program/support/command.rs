//! Runs the program to its end.

use std::env;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::Table;

pub fn program() -> String {
    env::var("EXPORTER_BIN").unwrap_or_else(|_| env!("CARGO_BIN_EXE_hdfs-smallfiles-exporter").to_owned())
}

pub fn run(arguments: &[&str]) -> Outcome {
    run_with_input(arguments, &[])
}

pub fn run_with_input(arguments: &[&str], input: &[u8]) -> Outcome {
    Outcome::of(Command::new(program()).args(arguments), input)
}

/// With 1 GB of memory, and a minute of CPU time so that an endless loop fails the test.
pub fn run_capped(arguments: &[&str]) -> Outcome {
    Outcome::of(limited("ulimit -d 976562 && ulimit -t 60 && ulimit -c 0").args(arguments), &[])
}

/// The program, started by a shell that first runs `limits`.
pub fn limited(limits: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!(r#"{limits} && exec "$@""#), "sh", &program()]);
    command
}

#[track_caller]
pub fn assert_mentions(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}");
    }
}

#[derive(Debug)]
pub struct Outcome {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // The program may refuse its input before it has read it all.
            scope.spawn(move || _ = stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8(bytes).expect("the program writes UTF-8");
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Standard output, of a run that must have succeeded.
    #[track_caller]
    pub fn text(&self) -> &str {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        &self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Vec<Value> {
        serde_json::from_str(self.text()).unwrap()
    }

    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// With the header.
    #[track_caller]
    pub fn csv(&self) -> Vec<Vec<String>> {
        let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(self.text().as_bytes());
        reader.into_deserialize().map(Result::unwrap).collect()
    }

    /// One text column of JSON rows.
    #[track_caller]
    pub fn column(&self, name: &str) -> Vec<String> {
        self.json().iter().map(|row| row[name].as_str().unwrap().to_owned()).collect()
    }

    /// The numbers of JSON rows, by their `key` column.
    #[track_caller]
    pub fn table(&self, key: &str) -> Table {
        Table::of_rows(&self.json(), key)
    }

    /// Bad input: exit 1, no figures, and one line with all of `phrases`.
    #[track_caller]
    pub fn assert_refused(&self, phrases: &[&str]) {
        assert_eq!(
            (self.code, self.stderr.lines().count()),
            (Some(1), 1),
            "wanted {phrases:?}, got {:?}: {}",
            self.code,
            self.stderr
        );
        assert!(self.stdout.is_empty(), "figures were printed: {:.500}", self.stdout);
        assert_mentions(&self.stderr, phrases);
    }

    /// Bad usage or configuration: exit 2.
    #[track_caller]
    pub fn assert_misused(&self, phrases: &[&str]) {
        assert_eq!((self.code, self.stdout.as_str()), (Some(2), ""), "wanted {phrases:?}, got {}", self.stderr);
        assert_mentions(&self.stderr, phrases);
    }
}
