//! From a chosen file to a verified census, with no file read twice.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::candidate::Candidate;
use crate::census::{Ages, Census, Cutoffs};
use crate::config::CountRules;
use crate::input::{InputError, ReadOptions, Stamp};

/// Reads the checkpoints of one nameservice.
pub struct Reader {
    options: ReadOptions,
    /// A read that may yet be wanted: it was only examined, or its `.md5` did not match.
    /// Most often it is the `.md5` that is about to be replaced.
    held: Option<Reading>,
}

/// A checkpoint that has been read.
pub struct Reading {
    file: (PathBuf, Stamp),
    cutoffs: Cutoffs,
    ages: Ages,
    pub census: Census,
    pub duration: Duration,
}

impl Reader {
    pub fn new(options: ReadOptions) -> Self {
        Self { options, held: None }
    }

    pub fn rules(&self) -> &CountRules {
        &self.options.rules
    }

    pub fn verifies(&self) -> bool {
        self.options.verify
    }

    /// `true` if the rules differ from those in use.
    pub fn configure(&mut self, rules: CountRules) -> bool {
        let has_changed = *self.options.rules != rules;
        if has_changed {
            self.options.rules = Arc::new(rules);
            self.held = None;
        }
        has_changed
    }

    /// Reads and verifies a checkpoint, and notes in the candidate when it was made.
    pub fn read(&mut self, candidate: &mut Candidate, cutoffs: Cutoffs, ages: Ages) -> Result<Reading, InputError> {
        let file = (candidate.path.clone(), candidate.stamp);
        let reading =
            match self.held.take().filter(|held| held.file == file && held.cutoffs == cutoffs && held.ages == ages) {
                Some(reading) => reading,
                None => {
                    // A file that is already known not to match is not worth counting.
                    candidate.check_digest()?;
                    let started = Instant::now();
                    let options = ReadOptions { cutoffs: cutoffs.clone(), ages, ..self.options.clone() };
                    let census;
                    (census, candidate.digest) = candidate.open()?.read_unverified(&options)?;
                    Reading { file, cutoffs, ages, census, duration: started.elapsed() }
                }
            };
        if let Err(error) = self.verify(candidate) {
            self.held = Some(reading);
            return Err(error);
        }
        candidate.note_contents(&reading.census);
        Ok(reading)
    }

    /// Keeps a read for the next call of [`Self::read`].
    pub fn hold(&mut self, reading: Reading) {
        self.held = Some(reading);
    }

    /// Frees a read that is held, unless its file still waits for a matching `.md5`.
    pub fn release(&mut self, candidates: &[Candidate]) {
        let is_awaited = |held: &Reading| candidates.iter().any(|it| it.failure.is_some() && it.path == held.file.0);
        self.held = self.held.take().filter(is_awaited);
    }

    /// Checks a file against its present `.md5`, hashing it only if that has not been done.
    pub fn verify(&self, candidate: &mut Candidate) -> Result<(), InputError> {
        if candidate.digest.is_none() && self.options.expects_digest(&candidate.path) {
            candidate.digest = candidate.open()?.digest(&self.options)?;
        }
        candidate.check_digest()?;
        candidate.is_verified = true;
        Ok(())
    }
}
