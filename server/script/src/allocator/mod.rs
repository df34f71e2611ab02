//! The process's allocator, which counts per thread, since Rhai has no memory limit of its own.
//!
//! Small blocks come from mimalloc, as many are made on one thread and freed on another, at which glibc is slow.
//! Large ones come from the system, which leaves zeroed pages untouched, and takes the largest back at once.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use mimalloc::MiMalloc;

const MAX_SMALL_BYTES: usize = 8 << 10;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// These have no destructor and no lazy start, so using them never allocates or panics.
thread_local! {
    static NET_BYTES: Cell<isize> = const { Cell::new(0) };
    #[cfg(test)]
    pub(super) static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

/// What this thread has allocated, less what it has freed. It wraps, so only differences mean anything.
pub(super) fn net_bytes() -> isize {
    NET_BYTES.get()
}

fn count(allocated: usize, freed: usize) {
    NET_BYTES.set(NET_BYTES.get().wrapping_add_unsigned(allocated).wrapping_sub_unsigned(freed));
    #[cfg(test)]
    ALLOCATIONS.set(ALLOCATIONS.get() + usize::from(allocated > 0));
}

fn is_small(size: usize) -> bool {
    size <= MAX_SMALL_BYTES
}

struct Counting;

// SAFETY: each method hands its arguments, and so its caller's promises, unchanged to the allocator for their
// size. A caller must give a block's present size, so it always goes back to the allocator that it came from.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        unsafe { if is_small(layout.size()) { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        unsafe {
            if is_small(layout.size()) { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        if is_small(layout.size()) != is_small(new_size) {
            // SAFETY: the caller promises that the new size makes a layout, and the two blocks are apart.
            unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                    self.dealloc(block, layout);
                }
                return moved;
            }
        }
        count(new_size, layout.size());
        unsafe {
            if is_small(new_size) {
                MiMalloc.realloc(block, layout, new_size)
            } else {
                System.realloc(block, layout, new_size)
            }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(0, layout.size());
        unsafe {
            if is_small(layout.size()) {
                MiMalloc.dealloc(block, layout)
            } else {
                System.dealloc(block, layout)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_keeps_its_bytes_and_its_count_between_small_and_large() {
        let before = net_bytes();
        let mut bytes = vec![7_u8; 100];
        for size in [MAX_SMALL_BYTES, MAX_SMALL_BYTES + 1, 1 << 20, 100] {
            bytes.reserve_exact(size - bytes.len());
            bytes.shrink_to(size);
            assert_eq!(net_bytes().wrapping_sub(before), size as isize);
            assert_eq!(bytes, [7; 100]);
        }
    }
}
