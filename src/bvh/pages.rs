use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;
use memmap2::MmapMut;
use rayon::prelude::*;

const HUGE_PAGE: usize = 2 << 20;

/// Zeroed storage that sits on huge pages when it is large. They spare a build most of its page
/// faults and a ray most of its TLB misses, and the part that is never written costs no memory.
#[derive(Debug)]
pub(super) enum Pages<T> {
    Small(Vec<T>),
    Mapped { map: MmapMut, bytes: Range<usize> },
}

impl<T: Pod> Pages<T> {
    pub fn zeroed(len: usize) -> Self {
        let size = len * size_of::<T>();
        if size < HUGE_PAGE / 4 {
            return Self::Small(vec![T::zeroed(); len]);
        }
        let map =
            MmapMut::map_anon(size.next_multiple_of(HUGE_PAGE) + HUGE_PAGE).unwrap_or_else(|_| {
                std::alloc::handle_alloc_error(
                    std::alloc::Layout::array::<T>(len).expect("the size fits"),
                )
            });
        // Only advice: where the system declines, ordinary pages serve.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        let start = map.as_ptr().align_offset(HUGE_PAGE);
        Self::Mapped { map, bytes: start..start + size }
    }

    /// Has the system provide the pages of fresh storage now, on all threads.
    pub fn touch(&mut self) {
        if let Self::Mapped { map, bytes } = self {
            map[bytes.clone()].par_chunks_mut(HUGE_PAGE).for_each(|page| page[0] = 0);
        }
    }
}

impl<T: Pod> Deref for Pages<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Small(items) => items,
            Self::Mapped { map, bytes } => bytemuck::cast_slice(&map[bytes.clone()]),
        }
    }
}

impl<T: Pod> DerefMut for Pages<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Small(items) => items,
            Self::Mapped { map, bytes } => bytemuck::cast_slice_mut(&mut map[bytes.clone()]),
        }
    }
}
