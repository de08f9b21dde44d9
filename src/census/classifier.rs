//! The size class of a file.

/// Finds a size class without a search.
pub(super) struct Classifier {
    bounds: Vec<u64>,
    /// By the leading zeros of a length less one, the first class that it could be in.
    first_classes: [u8; 65],
}

impl Classifier {
    pub fn new(mut bounds: Vec<u64>) -> Self {
        bounds.push(u64::MAX);
        let least_length = |zeros: usize| (1u64 << 63).checked_shr(zeros as u32).map_or(0, |power| power + 1);
        let first_classes =
            std::array::from_fn(|zeros| bounds.partition_point(|&bound| bound < least_length(zeros)) as u8);
        Self { bounds, first_classes }
    }

    #[inline(always)]
    pub fn classes(&self) -> usize {
        self.bounds.len()
    }

    #[inline(always)]
    pub fn class(&self, bytes: u64) -> usize {
        let mut class = usize::from(self.first_classes[bytes.saturating_sub(1).leading_zeros() as usize]);
        // Where a bound lies between two powers of two, a branch would often be guessed wrong.
        class += usize::from(self.bounds[class] < bytes);
        while self.bounds[class] < bytes {
            class += 1;
        }
        class
    }
}
