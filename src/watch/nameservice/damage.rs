//! Damage that a read alone cannot show: a listing that is cut short, and an `.md5` that comes late.

use super::Nameservice;
use crate::census::Directory;
use crate::input::{self, InputError, Reason, Sighting, Source};
use crate::store::Lineage;
use crate::trend::Mark;
use crate::watch::reading::Reading;

/// A listing with under one in this many of the last one's objects is taken to be cut short.
const LEAST_SHARE_OF_LISTING: u64 = 3;
const VOUCHED_CHECKPOINTS: usize = 1000;

impl Nameservice {
    /// A listing that is cut at a line's end looks whole, unless it is held against the last.
    pub(super) fn require_whole(
        &mut self,
        index: usize,
        checkpoint: &Sighting,
        reading: Reading,
    ) -> Result<Reading, InputError> {
        if checkpoint.source != Source::Listing {
            return Ok(reading);
        }
        let lineage = Lineage::of(checkpoint.source, self.reader.rules());
        let objects = reading.census.totals(Directory::ROOT).objects();
        let before = self.chronicle.objects_before(lineage, checkpoint.sequence);
        match before.filter(|&before| objects * LEAST_SHARE_OF_LISTING < before) {
            Some(_) if self.shrunken.is_some_and(|first| first != checkpoint.sequence) => Ok(reading),
            Some(before) => {
                self.shrunken = Some(checkpoint.sequence);
                Err(input::shrunken(&self.candidates.all[index].path, objects, before))
            }
            None => {
                self.shrunken.take_if(|first| *first < checkpoint.sequence);
                Ok(reading)
            }
        }
    }

    /// Heeds an `.md5` that came, or was replaced, after its checkpoint was taken in.
    pub(super) fn verify_taken_in(&mut self) {
        for candidate in self.candidates.all.iter_mut().filter(|it| it.is_taken_in && it.failure.is_none()) {
            if !candidate.is_verified {
                self.reader.verify(candidate).unwrap_or_else(|error| candidate.fail(error));
            }
        }
    }

    /// Forgets a checkpoint that was taken in unverified, and whose file does not match its `.md5`. `true` if there was one.
    pub(super) fn withdraw_damaged(&mut self) -> bool {
        let mut damaged = None;
        for candidate in &self.candidates.all {
            let Some(Sighting { source, sequence, copied, .. }) = candidate.checkpoint else { continue };
            match &candidate.failure {
                None if candidate.is_verified && candidate.digest.is_some() => {
                    _ = self.vouched.insert((source, sequence))
                }
                Some(failure)
                    if failure.error.reason() == Reason::Checksum && !self.vouched.contains(&(source, sequence)) =>
                {
                    let is_its_own = |mark: &Mark| candidate.is_of(source, mark) && mark.copied == copied;
                    let keys = self.chronicle.store.keys().filter(|key| key.lineage.source == source);
                    let own = keys.map(|key| key.mark).find(is_its_own);
                    damaged = damaged.or(own.map(|mark| (source, mark, candidate.path.clone())));
                }
                _ => {}
            }
        }
        while self.vouched.len() > VOUCHED_CHECKPOINTS {
            self.vouched.pop_first();
        }
        let Some((source, mark, file)) = damaged else { return false };
        let nameservice = &self.status.nameservice;
        tracing::error!(nameservice, file = %file.display(), "withdrawing a checkpoint that does not match its .md5");
        self.chronicle.store.withdraw(source, mark);
        if self.current.take_if(|current| (current.source, current.mark) == (source, mark)).is_some() {
            self.status.served = None;
        }
        // Any other may have been compared with it.
        self.current.iter_mut().for_each(|current| current.is_outdated = true);
        true
    }
}
