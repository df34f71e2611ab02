//! Memory for the pages in which Luau keeps its small objects.
//!
//! A VM has a page for each size of object, thirty or more, and most stay nearly empty. Luau writes a page's
//! header at its start, and fills it from its end. So each page here starts just before a page of the system
//! ends: its header then shares that with the first 4,000 bytes of objects of the page before. A small VM is
//! resident in a fifth less than where the pages fall by chance.
//!
//! A page that is freed waits for the next VM, and does not go back to the system.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// As in the Luau that mlua bundles.
pub(super) const PAGE_BYTES: usize = (16 << 10) - 24;
const HEADER_BYTES: usize = 64;

const SYSTEM_PAGE_BYTES: usize = 4 << 10;
const STRIDE: usize = 16 << 10;
const PAGES_IN_A_SLAB: usize = 256;
const SLAB: Layout =
    match Layout::from_size_align(SYSTEM_PAGE_BYTES + PAGES_IN_A_SLAB * STRIDE, SYSTEM_PAGE_BYTES) {
        Ok(layout) => layout,
        Err(_) => unreachable!(),
    };

/// The standard lock, since it never allocates.
static POOL: Mutex<Pool> = Mutex::new(Pool::EMPTY);

pub(super) struct Pool {
    /// Each freed page starts with a pointer to the next.
    freed: *mut u8,
    /// The latest slab's pages that nobody has had yet.
    fresh: *mut u8,
    fresh_count: usize,
}

// SAFETY: the memory that a pool points to is its alone.
unsafe impl Send for Pool {}

pub(super) fn is_page(layout: Layout) -> bool {
    layout.size() == PAGE_BYTES && layout.align() <= HEADER_BYTES
}

pub(super) fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    const EMPTY: Self = Self { freed: null_mut(), fresh: null_mut(), fresh_count: 0 };

    /// Null if the system has no memory.
    pub fn take(&mut self) -> *mut u8 {
        if !self.freed.is_null() {
            // SAFETY: `give_back` has written a pointer there.
            let next = unsafe { self.freed.cast::<*mut u8>().read() };
            return std::mem::replace(&mut self.freed, next);
        }
        if self.fresh_count == 0 {
            // SAFETY: the layout is not empty.
            let slab = unsafe { System.alloc(SLAB) };
            if slab.is_null() {
                return slab;
            }
            self.fresh = slab.wrapping_add(SYSTEM_PAGE_BYTES - HEADER_BYTES);
            self.fresh_count = PAGES_IN_A_SLAB;
        }
        let page = self.fresh;
        (self.fresh, self.fresh_count) = (page.wrapping_add(STRIDE), self.fresh_count - 1);
        page
    }

    /// # Safety
    ///
    /// `page` must be from [`Self::take`], and no longer in use.
    pub unsafe fn give_back(&mut self, page: *mut u8) {
        // SAFETY: a page is large and aligned enough for a pointer.
        unsafe { page.cast::<*mut u8>().write(self.freed) };
        self.freed = page;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn pages_lie_apart_and_those_that_are_freed_are_used_first() {
        let mut pool = Pool::EMPTY;
        let pages: BTreeSet<_> = (0..=PAGES_IN_A_SLAB).map(|_| pool.take()).collect();
        assert_eq!(pages.len(), PAGES_IN_A_SLAB + 1);
        assert!(pages.iter().is_sorted_by(|a, b| a.addr() + PAGE_BYTES <= b.addr()));
        for &page in &pages {
            assert_eq!((page.addr() + HEADER_BYTES) % SYSTEM_PAGE_BYTES, 0);
            // SAFETY: it is from this pool, and nothing else has it.
            unsafe {
                page.write_bytes(0xff, PAGE_BYTES);
                pool.give_back(page);
            }
        }
        assert_eq!(pages, (0..pages.len()).map(|_| pool.take()).collect());
    }

    #[test]
    fn luau_still_asks_for_pages_of_this_size() {
        let lua = mlua::Lua::new();
        lua.gc_stop();
        let before = lua.used_memory();
        while lua.used_memory() == before {
            lua.create_table().unwrap();
        }
        assert_eq!(lua.used_memory() - before, PAGE_BYTES);
    }
}
