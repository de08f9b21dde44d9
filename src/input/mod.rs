//! Bytes to a census: binary images in `fsimage`, `oiv` text listings in `delimited`.

mod checksum;
mod choice;
mod cores;
mod delimited;
mod erasure;
mod extent;
mod fault;
mod feed;
mod folder;
mod fsimage;
mod list;
mod listed;
mod options;
mod progress;
mod room;
mod sniff;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::SystemTime;

pub use checksum::{Digest, md5_path};
pub use choice::{COPIED_TOGETHER, Choice, Role, Sighting, Source, choose, order_listings};
use cores::Cores;
use delimited::Listing;
use extent::Extent;
use fault::Fault;
pub use fault::{InputError, Reason};
pub use folder::{
    Stamp, candidates, checkpoints, has_later_edits, no_checkpoint, shrunken, stranger, transaction_id_in_name,
    unresponsive,
};
use fsimage::Image;
pub use fsimage::ImageHeader;
pub use listed::{Listed, ListedFile, Permissions, Sink, Wanted};
pub use options::ReadOptions;
pub use progress::Progress;

use crate::census::{Census, Terms};
use crate::parallel::result_of;

/// What `-` is called in messages.
pub const STANDARD_INPUT: &str = "standard input";
/// A writer can claim any length for its unfinished block, and a few such claims would overflow every sum.
const MAX_BLOCK_BYTES: u64 = 64 << 30;

/// A checkpoint that has been opened and recognised, but not yet read.
pub struct Input {
    path: PathBuf,
    format: Contents,
    /// Absent for a pipe.
    regular: Option<(File, Stamp)>,
}

/// What a checkpoint says of itself before it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Header {
    /// A binary image.
    Image(ImageHeader),
    /// A text listing says nothing.
    Listing,
}

impl Header {
    /// Which checkpoints it can be compared with.
    pub fn source(self) -> Source {
        match self {
            Self::Image(image) => Source::Namespace(image.namespace_id),
            Self::Listing => Source::Listing,
        }
    }

    /// The checkpoint in a file of this time, as one that is neither read nor known.
    pub fn sighting(self, modified: SystemTime) -> Sighting {
        let since_1970 = modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let sequence = match self {
            Self::Image(image) => image.transaction_id,
            Self::Listing => since_1970.as_millis() as u64,
        };
        Sighting {
            source: self.source(),
            sequence,
            copied: seconds(modified),
            made: None,
            role: Role::New,
            is_present: true,
        }
    }
}

enum Contents {
    Image(Image),
    Listing(Box<Listing>),
}

impl Input {
    /// Opens a file, standard input for `-`, or a folder's newest checkpoint.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, InputError> {
        if path == "-" {
            let name = Path::new(STANDARD_INPUT);
            let stdin = io::stdin().as_fd().try_clone_to_owned().map_err(Fault::from);
            stdin.and_then(|stdin| Self::recognise(stdin.into(), name)).map_err(|fault| fault.of(name))
        } else if path.is_dir() {
            let (newest, _) = checkpoints(path, options)?.pop().expect("the newest is among them");
            Self::open_file(&newest)
        } else {
            Self::open_file(path)
        }
    }

    /// Opens a file.
    pub fn open_file(path: &Path) -> Result<Self, InputError> {
        File::open(path)
            .map_err(Fault::from)
            .and_then(|file| Self::recognise(file, path))
            .map_err(|fault| fault.of(path))
    }

    fn recognise(file: File, path: &Path) -> Result<Self, Fault> {
        let metadata = file.metadata()?;
        let regular = if metadata.is_file() { Some((file.try_clone()?, Stamp::from(&metadata))) } else { None };
        let mut magic = Vec::new();
        (&file).take(sniff::IMAGE_MAGIC.len() as u64).read_to_end(&mut magic)?;
        let format = if magic == sniff::IMAGE_MAGIC && metadata.is_file() {
            Contents::Image(Image::open(file, metadata.len())?)
        } else {
            let is_gzipped = magic.starts_with(sniff::GZIP_MAGIC);
            Contents::Listing(Box::new(Listing::open(io::Cursor::new(magic).chain(file), is_gzipped, path)?))
        };
        Ok(Self { path: path.to_owned(), format, regular })
    }

    /// The file's name.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails unless this is still the file that had `stamp`.
    pub fn unchanged_since(self, stamp: Stamp) -> Result<Self, InputError> {
        if self.stamp() == Some(stamp) { Ok(self) } else { Err(changed().of(&self.path)) }
    }

    fn stamp(&self) -> Option<Stamp> {
        self.regular.as_ref().map(|(_, stamp)| *stamp)
    }

    /// What it says of itself.
    pub fn header(&self) -> Header {
        match &self.format {
            Contents::Image(image) => Header::Image(image.header()),
            Contents::Listing(_) => Header::Listing,
        }
    }

    /// Its checkpoint, as one that is neither read nor known. A pipe, or a file dated ahead, was copied now.
    pub fn sighting(&self) -> Sighting {
        let now = SystemTime::now();
        self.header().sighting(self.stamp().map_or(now, |stamp| stamp.modified.min(now)))
    }

    /// Reads and verifies the checkpoint.
    pub fn read(self, options: &ReadOptions) -> Result<Census, InputError> {
        let path = self.path.clone();
        let (census, digest) = self.read_unverified(options)?;
        digest.map_or(Ok(()), |digest| digest.verify(&path))?;
        require_known_reads(&census).map_err(|fault| fault.of(&path))?;
        Ok(census)
    }

    /// Reads the checkpoint, and leaves it to the caller to [`Digest::verify`] it.
    /// There is a digest only if there is an `.md5` to compare it with.
    pub fn read_unverified(self, options: &ReadOptions) -> Result<(Census, Option<Digest>), InputError> {
        let mut terms = options.terms(self.stamp().map(|stamp| stamp.modified));
        let count = |input: Self, terms: &Terms, options: &ReadOptions| {
            input.digested(options, |format, cores| format.count(terms, &*options.progress, cores))
        };
        if !terms.needs_time() {
            return count(self, &terms, options);
        }
        let (first, again) = self.with_second_reading()?;
        let (census, digest) = count(first, &terms, options)?;
        if !census.has_wrong_ages() {
            return Ok((census, digest));
        }
        terms.clock.expected = census.time()..=census.time();
        drop(census);
        Ok((count(again()?, &terms, &ReadOptions { verify: false, ..options.clone() })?.0, digest))
    }

    /// Only hashes the file.
    pub fn digest(self, options: &ReadOptions) -> Result<Option<Digest>, InputError> {
        self.digested(options, |_, _| Ok(())).map(|((), digest)| digest)
    }

    /// The same input, and a way to open it once more. A pipe is first copied to a file that has no name.
    fn with_second_reading(self) -> Result<(Self, impl FnOnce() -> Result<Self, InputError>), InputError> {
        let path = self.path.clone();
        let input = match self {
            Self { regular: None, format: Contents::Listing(listing), .. } => {
                listing.spooled().and_then(|file| Self::recognise(file, &path)).map_err(|fault| fault.of(&path))?
            }
            regular => regular,
        };
        let (file, stamp) = input.regular.as_ref().expect("only a listing can come from a pipe");
        let (file, stamp) = (file.try_clone(), *stamp);
        let again = move || {
            let reopen = |mut file: File| {
                file.rewind()?;
                require_unchanged(&file, stamp).and_then(|()| Self::recognise(file, &path))
            };
            file.map_err(Fault::from).and_then(reopen).map_err(|fault| fault.of(&path))
        };
        Ok((input, again))
    }

    fn verified<T>(
        self,
        options: &ReadOptions,
        work: impl FnOnce(Contents, &Cores) -> Result<T, Fault>,
    ) -> Result<T, InputError> {
        let path = self.path.clone();
        let (result, digest) = self.digested(options, work)?;
        digest.map_or(Ok(()), |digest| digest.verify(&path))?;
        Ok(result)
    }

    /// Does `work` on the cores it is given, while one of them hashes the file if need be.
    fn digested<T>(
        self,
        options: &ReadOptions,
        work: impl FnOnce(Contents, &Cores) -> Result<T, Fault>,
    ) -> Result<(T, Option<Digest>), InputError> {
        let (Self { path, format, regular }, cores) = (self, Cores::new(options.threads));
        let Some((file, stamp)) = regular else {
            return work(format, &cores).map(|result| (result, None)).map_err(|fault| fault.of(&path));
        };
        let hashes = options.expects_digest(&path);
        options.progress.start(Some(stamp.bytes * (1 + u64::from(hashes))));
        let abandoned = AtomicBool::new(false);
        let outcome = thread::scope(|scope| {
            let whole = Extent { file: &file, range: 0..stamp.bytes, progress: &*options.progress };
            let core = (hashes && cores.count() > 1).then(|| cores.occupy());
            let hash = || {
                let _core = core;
                Digest::compute(whole, &abandoned)
            };
            let hasher = hashes.then(|| scope.spawn(hash));
            let result = work(format, &cores).inspect_err(|_| abandoned.store(true, Ordering::Relaxed))?;
            let digest = hasher.map(result_of).transpose()?;
            Ok((result, digest.flatten()))
        });
        require_unchanged(&file, stamp).and(outcome).map_err(|fault| fault.of(&path))
    }
}

impl Contents {
    fn count(self, terms: &Terms, progress: &dyn Progress, cores: &Cores) -> Result<Census, Fault> {
        match self {
            Self::Image(image) => image.count(terms, progress, cores),
            Self::Listing(listing) => listing.count(terms, progress, cores),
        }
    }
}

fn require_known_reads(census: &Census) -> Result<(), Fault> {
    if census.filter().unread_for.is_none() || census.keeps_access_times() {
        return Ok(());
    }
    let remedy = "choose by --older-than, or set dfs.namenode.accesstime.precision above 0 and wait";
    Err(Fault::new(Reason::Unsupported, "its NameNode keeps no access times, so no file is known to be unread", remedy))
}

fn require_unchanged(file: &File, stamp: Stamp) -> Result<(), Fault> {
    Stamp::from(&file.metadata()?).has_contents_of(stamp).ok_or_else(changed)
}

/// Seconds since 1970; 0 for anything earlier.
pub fn seconds(time: SystemTime) -> i64 {
    jiff::Timestamp::try_from(time).map_or(0, |time| time.as_second().max(0))
}

fn changed() -> Fault {
    Fault::incomplete("it changed while being read")
}
