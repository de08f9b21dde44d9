//! One page of a directory's children, in any order, without sorting them all.

use std::cmp::{Ordering, Reverse};
use std::ops::Range;

use super::Figure;
use crate::census::{Census, Directory};
use crate::parallel::in_parallel;
use crate::trend::{Growth, Window};

/// So many of a long list are sorted, to guess between which two a page lies.
const SAMPLES: usize = 4096;
/// Four standard deviations of that guess, in samples.
const MARGIN: usize = 2 * SAMPLES.isqrt();

/// What children are sorted by. Names go upwards and numbers downwards; ties go by name.
#[derive(Clone, Copy, Debug)]
pub enum Sort {
    /// Their names, with numbers by their value.
    Name,
    /// One of their figures.
    Figure(Figure),
    /// Their growth over a window.
    Growth(Window),
}

impl Sort {
    /// Every way to sort.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Name].into_iter().chain(Figure::OF_SUBTREES.map(Self::Figure)).chain(Window::ALL.map(Self::Growth))
    }

    /// For a URL.
    pub fn name(self) -> String {
        match self {
            Self::Name => "name".to_owned(),
            Self::Figure(figure) => figure.name.to_owned(),
            Self::Growth(window) => format!("growth_{}", window.name()),
        }
    }
}

impl Default for Sort {
    fn default() -> Self {
        Self::Figure(Figure::SMALL_FILES)
    }
}

impl PartialEq for Sort {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

/// A sort, or its exact reverse.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Order {
    /// By what.
    pub sort: Sort,
    /// Whether names go downwards, or numbers upwards.
    pub is_reversed: bool,
}

impl Order {
    /// Whether the least comes first.
    pub fn is_ascending(self) -> bool {
        matches!(self.sort, Sort::Name) != self.is_reversed
    }
}

/// Some of a directory's children.
#[derive(Debug)]
pub struct Children {
    /// Those that were asked for, in order.
    pub shown: Vec<Directory>,
    /// How many it has.
    pub total: usize,
}

impl Children {
    /// The children at these places in the order. A figure that is unknown counts as the least.
    pub fn of(census: &Census, growth: &[Growth], parent: Directory, order: Order, places: Range<usize>) -> Self {
        let tree = census.tree();
        let all: Vec<Directory> = tree.children(parent).collect();
        let (total, name) = (all.len(), |child| Natural(tree.name(child)));
        let (start, end) = (places.start.min(total), places.end.min(total));
        let ranks = if order.is_reversed { total - end..total - start } else { start..end };
        let mut shown = match order.sort {
            Sort::Name => select(all, ranks, name),
            // The usual order is spared working out every figure of every child.
            sort if sort == Sort::default() => {
                select(all, ranks, |child| (Reverse(census.small_files(child)), name(child)))
            }
            Sort::Figure(figure) => {
                select(all, ranks, |child| (Reverse((figure.of)(&census.totals(child))), name(child)))
            }
            Sort::Growth(window) => {
                let growth = growth.iter().find(|growth| growth.window == window);
                select(all, ranks, |child| (Reverse(growth.and_then(|growth| growth.of(child))), name(child)))
            }
        };
        if order.is_reversed {
            shown.reverse();
        }
        Self { shown, total }
    }
}

/// A name that sorts as people expect: `id=2` before `id=1000`.
#[derive(PartialEq, Eq)]
struct Natural<'a>(&'a str);

impl Ord for Natural<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        // Most partitions differ only in some digits, and then the first of those tells the same, more quickly.
        let step = |order: Ordering, (a, b): (u8, u8)| {
            (a == b || a.is_ascii_digit() && b.is_ascii_digit()).then(|| order.then(a.cmp(&b)))
        };
        let by_digits = || self.0.bytes().zip(other.0.bytes()).try_fold(Ordering::Equal, step);
        let quick = if self.0.len() == other.0.len() { by_digits() } else { None };
        quick.unwrap_or_else(|| alphanumeric_sort::compare_str(self.0, other.0).then_with(|| self.0.cmp(other.0)))
    }
}

impl PartialOrd for Natural<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// What sorting by `key` would put at `ranks`.
fn select<T: Copy + Send + Sync, K: Ord + Sync>(
    items: Vec<T>,
    ranks: Range<usize>,
    key: impl Fn(T) -> K + Sync,
) -> Vec<T> {
    if ranks.is_empty() {
        return Vec::new();
    }
    let (passed, near) = narrow(&items, &ranks, &key).unwrap_or((0, items));
    let mut keyed: Vec<(K, T)> = near.into_iter().map(|item| (key(item), item)).collect();
    let by_key = |a: &(K, T), b: &(K, T)| a.0.cmp(&b.0);
    keyed.select_nth_unstable_by(ranks.start - passed, by_key);
    let rest = &mut keyed[ranks.start - passed..];
    rest.select_nth_unstable_by(ranks.len() - 1, by_key);
    let page = &mut rest[..ranks.len()];
    page.sort_unstable_by(by_key);
    page.iter().map(|&(_, item)| item).collect()
}

/// A few percent of a long list that include `ranks`, and how many items come before them.
///
/// This is Floyd and Rivest's sampling. It takes one pass and next to no memory, where selecting
/// from a million keys would take several. `None` if the list is short or the sample misled.
fn narrow<T: Copy + Send + Sync, K: Ord + Sync>(
    items: &[T],
    ranks: &Range<usize>,
    key: impl Fn(T) -> K + Sync,
) -> Option<(usize, Vec<T>)> {
    // Odd, so as to keep out of step with partitions that repeat every 10, 24 or 60.
    let stride = (items.len() > 2 * SAMPLES).then_some((items.len() / SAMPLES) | 1)?;
    let mut sample: Vec<K> = items.iter().step_by(stride).map(|&item| key(item)).collect();
    sample.sort_unstable();
    let low = (ranks.start / stride).checked_sub(MARGIN).map(|place| &sample[place]);
    let high = sample.get(ranks.end / stride + MARGIN);

    let halves = in_parallel(items.chunks(items.len().div_ceil(2)), |half| {
        let (mut passed, mut near) = (0, Vec::new());
        for &item in half {
            let key = key(item);
            if low.is_some_and(|low| key < *low) {
                passed += 1;
            } else if high.is_none_or(|high| key <= *high) {
                near.push(item);
            }
        }
        (passed, near)
    });
    let (passed, near): (Vec<usize>, Vec<Vec<T>>) = halves.into_iter().unzip();
    let (passed, near) = (passed.into_iter().sum(), near.concat());
    (passed <= ranks.start && ranks.end <= passed + near.len()).then_some((passed, near))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_page_is_what_sorting_would_give() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in [0, 1, 70, 2 * SAMPLES + 1, 50_000] {
            let mut items: Vec<usize> = (0..length).collect();
            random.shuffle(&mut items);
            for start in [0, length / 3, length.saturating_sub(7), length] {
                let ranks = start..length.min(start + 50);
                assert_eq!(select(items.clone(), ranks.clone(), |item| item), Vec::from_iter(ranks));
            }
        }
    }

    #[test]
    fn names_that_differ_only_in_digits_sort_as_the_library_has_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut name = || (0..4).map(|_| random.choice(['0', '1', '9', 'a', '-']).unwrap()).collect::<String>();
        for (a, b) in (0..50_000).map(|_| (name(), name())) {
            assert_eq!(
                Natural(&a).cmp(&Natural(&b)),
                alphanumeric_sort::compare_str(&a, &b).then(a.cmp(&b)),
                "{a} {b}"
            );
        }
    }

    #[test]
    fn a_misleading_sample_costs_only_time() {
        let items: Vec<usize> = (0..3 * SAMPLES).collect();
        let sampled_last = |item: usize| (item.is_multiple_of(3), item);
        let ranks = SAMPLES..SAMPLES + 50;
        assert_eq!(narrow(&items, &ranks, sampled_last), None);
        let mut sorted = items.clone();
        sorted.sort_by_key(|&item| sampled_last(item));
        assert_eq!(select(items, ranks.clone(), sampled_last), sorted[ranks]);
    }
}
