//! The elements of a shared array that one mesh uses.

use std::ops::Range;

/// A gap of fewer elements is quicker to read than to skip.
const LEAST_GAP: usize = 16;

/// Ascending runs of elements, which are numbered anew without the gaps.
#[derive(Default)]
pub(super) struct Selection {
    /// Each with its first new number.
    runs: Vec<(Range<usize>, usize)>,
}

impl Selection {
    pub fn of_range(range: Range<usize>) -> Self {
        Self { runs: vec![(range, 0)] }
    }

    /// Selects what some indices refer to, of which there is at least one, and renumbers them.
    pub fn renumber(indices: &mut [u32]) -> Self {
        let (low, high) = indices.iter().fold((u32::MAX, 0), |(l, h), &i| (l.min(i), h.max(i)));
        if (high - low) as usize <= 2 * indices.len() + LEAST_GAP {
            if low > 0 {
                indices.iter_mut().for_each(|index| *index -= low);
            }
            return Self::of_range(low as usize..high as usize + 1);
        }
        let mut sorted: Vec<_> = indices.iter().map(|&index| index as usize).collect();
        sorted.sort_unstable();
        let mut selection = Self::default();
        for run in sorted.chunk_by(|a, b| b - a < LEAST_GAP) {
            selection.runs.push((run[0]..run[run.len() - 1] + 1, selection.len()));
        }
        for index in indices {
            *index = selection.find(*index as usize).expect("it was just selected") as u32;
        }
        selection
    }

    pub fn len(&self) -> usize {
        self.runs.last().map_or(0, |(run, first)| first + run.len())
    }

    /// How long the array must be.
    pub fn end(&self) -> usize {
        self.runs.last().map_or(0, |(run, _)| run.end)
    }

    /// The first element of each run, and the run's new numbers.
    pub fn runs(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.runs.iter().map(|(run, first)| (run.start, *first..first + run.len()))
    }

    /// The new number of an element, if it is selected.
    pub fn find(&self, element: usize) -> Option<usize> {
        let (run, first) =
            self.runs.get(self.runs.partition_point(|(run, _)| run.end <= element))?;
        Some(first + element.checked_sub(run.start)?)
    }
}
