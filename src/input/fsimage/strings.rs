//! The STRING_TABLE section: the names behind the numbers of users and groups.

use std::sync::Arc;

use foldhash::HashMap;

use super::records::Records;
use crate::census::{Owner, OwnerKey, name_text};
use crate::input::fault::Fault;

const USER: u64 = 1;
const GROUP: u64 = 2;
/// Both far above what the names of users, groups and attributes take.
const MAX_STRING_BYTES: usize = 64 << 10;
const MAX_TABLE_BYTES: usize = 64 << 20;

pub struct StringTable {
    strings: HashMap<u64, Arc<str>>,
    /// If not 0, each kind is numbered apart, and this many top bits of an id give the kind.
    mask_bits: u64,
}

impl StringTable {
    pub fn read(records: &mut Records<'_>) -> Result<Self, Fault> {
        let header = records.expect()?;
        let (entries, mask_bits) = (header.number(1)?, header.number(2)?);
        if mask_bits > 8 {
            return Err(Fault::corrupt(format_args!("it claims {mask_bits} mask bits")));
        }
        let mut strings = HashMap::default();
        let mut table_bytes = 0;
        for _ in 0..entries {
            let entry = records.expect()?;
            let text = entry.message(2)?.bytes();
            table_bytes += size_of::<(u64, Arc<str>)>() + text.len();
            if text.len() > MAX_STRING_BYTES || table_bytes > MAX_TABLE_BYTES {
                return Err(Fault::limit("a name is above 64 KiB, or all together are above 64 MiB"));
            }
            if strings.insert(entry.number(1)?, name_text(text).into()).is_some() {
                return Err(Fault::corrupt("an id is used twice"));
            }
        }
        Ok(Self { strings, mask_bits })
    }

    pub fn owner(&self, OwnerKey(key): OwnerKey) -> Option<Owner> {
        Some(Owner { user: self.name(USER, key >> 24)?, group: self.name(GROUP, key & 0xff_ffff)? })
    }

    fn name(&self, kind: u64, number: u64) -> Option<Arc<str>> {
        let id = if self.mask_bits == 0 { number } else { number | kind << (32 - self.mask_bits) };
        self.strings.get(&id).cloned().or((number == 0).then(Arc::default))
    }
}
