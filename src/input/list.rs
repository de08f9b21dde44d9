//! An input's files or directories, one by one.

use super::cores::Cores;
use super::delimited::Sieve;
use super::fault::Fault;
use super::{Contents, Input, InputError, ReadOptions, Sink, Wanted, require_known_reads, require_unchanged};

impl Input {
    /// Gives what is wanted to sinks, one for each thread. `false` if there is no such directory.
    pub fn list<S: Sink>(
        self,
        options: &ReadOptions,
        wanted: Wanted<'_>,
        new_sink: impl Fn() -> S + Sync,
    ) -> Result<bool, InputError> {
        let (path, stamp, progress) = (self.path.clone(), self.stamp(), &*options.progress);
        let terms = options.terms(stamp.map(|stamp| stamp.modified));
        if let Contents::Image(_) = self.format {
            // An image is checked whole before its first file is listed.
            let (atlas, image) = self.verified(options, |format, cores| match format {
                Contents::Image(image) => Ok((image.atlas(&terms, progress, cores)?, image)),
                Contents::Listing(_) => unreachable!("it is an image"),
            })?;
            let found = require_known_reads(&atlas.census)
                .and_then(|()| image.list(&atlas, &Cores::new(options.threads), wanted, &new_sink));
            let unchanged = stamp.map_or(Ok(()), |stamp| require_unchanged(image.file(), stamp));
            return unchanged.and(found).map_err(|fault| fault.of(&path));
        }
        // A listing streams in one pass, unless the filter needs its tree or its time.
        let (input, census) = if options.filter.chooses_by_place() || options.filter.chooses_by_age() {
            let (first, again) = self.with_second_reading()?;
            let census = first.verified(options, |format, cores| format.count(&terms, progress, cores))?;
            require_known_reads(&census).map_err(|fault: Fault| fault.of(&path))?;
            (again()?, Some(census))
        } else {
            (self, None)
        };
        let sieve = Sieve::new(&options.filter, census.as_ref());
        input.verified(options, |format, cores| match format {
            Contents::Listing(listing) => listing.list((wanted, &sieve), progress, cores, &new_sink),
            Contents::Image(_) => unreachable!("it is a listing"),
        })
    }
}
