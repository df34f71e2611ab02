//! The process's allocator, which counts per thread, since Rhai has no memory limit of its own.
//!
//! Small blocks come from mimalloc, as many are made on one thread and freed on another, at which glibc is slow.
//! Large ones come from the system, which leaves zeroed pages untouched, and takes the largest back at once.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

mod luau_pages;
mod trim;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use mimalloc::MiMalloc;
pub use trim::trim_memory;

const MAX_SMALL_BYTES: usize = 8 << 10;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// These have no destructor and no lazy start, so using them never allocates or panics.
thread_local! {
    static NET_BYTES: Cell<isize> = const { Cell::new(0) };
    #[cfg(test)]
    pub(crate) static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

/// What this thread has allocated, less what it has freed. It wraps, so only differences mean anything.
pub(crate) fn net_bytes() -> isize {
    NET_BYTES.get()
}

fn count(allocated: usize, freed: usize) {
    NET_BYTES.set(NET_BYTES.get().wrapping_add_unsigned(allocated).wrapping_sub_unsigned(freed));
    #[cfg(test)]
    ALLOCATIONS.set(ALLOCATIONS.get() + usize::from(allocated > 0));
}

#[derive(PartialEq)]
enum Source {
    MiMalloc,
    LuauPages,
    System,
}

impl Source {
    fn of(layout: Layout) -> Self {
        match layout.size() {
            ..=MAX_SMALL_BYTES => Self::MiMalloc,
            _ if luau_pages::is_page(layout) => Self::LuauPages,
            _ => Self::System,
        }
    }
}

struct Counting;

// SAFETY: each method hands its arguments, and so its caller's promises, unchanged to the source for their
// layout. A caller must give a block's present layout, so it always goes back to the source that it came from.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        match Source::of(layout) {
            Source::MiMalloc => unsafe { MiMalloc.alloc(layout) },
            Source::LuauPages => luau_pages::pool().take(),
            Source::System => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        match Source::of(layout) {
            Source::MiMalloc => unsafe { MiMalloc.alloc_zeroed(layout) },
            Source::LuauPages => {
                let page = luau_pages::pool().take();
                if !page.is_null() {
                    unsafe { page.write_bytes(0, layout.size()) };
                }
                page
            }
            Source::System => unsafe { System.alloc_zeroed(layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // Rhai's strings ask for this at each character that is added.
        if new_size == layout.size() {
            return block;
        }
        // SAFETY: the caller promises that the new size makes a layout.
        let new_layout = unsafe { Layout::from_size_align_unchecked(new_size, layout.align()) };
        let source = Source::of(layout);
        if source != Source::of(new_layout) {
            // SAFETY: the two blocks are apart.
            unsafe {
                let moved = self.alloc(new_layout);
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                    self.dealloc(block, layout);
                }
                return moved;
            }
        }
        count(new_size, layout.size());
        match source {
            Source::MiMalloc => unsafe { MiMalloc.realloc(block, layout, new_size) },
            // They have only one size.
            Source::LuauPages => block,
            Source::System => unsafe { System.realloc(block, layout, new_size) },
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(0, layout.size());
        match Source::of(layout) {
            Source::MiMalloc => unsafe { MiMalloc.dealloc(block, layout) },
            Source::LuauPages => unsafe { luau_pages::pool().give_back(block) },
            Source::System => unsafe { System.dealloc(block, layout) },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_keeps_its_bytes_and_its_count_from_one_source_to_another() {
        let before = net_bytes();
        let mut bytes = vec![7_u8; 100];
        for size in [MAX_SMALL_BYTES, MAX_SMALL_BYTES + 1, luau_pages::PAGE_BYTES, 1 << 20, 100] {
            bytes.reserve_exact(size - bytes.len());
            bytes.shrink_to(size);
            assert_eq!(net_bytes().wrapping_sub(before), size as isize);
            assert_eq!(bytes, [7; 100]);
        }
    }
}
