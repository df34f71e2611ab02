//! The process's allocator, which counts per thread, since Rhai has no memory limit of its own.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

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

struct Counting;

// SAFETY: each method hands its arguments, and so its caller's promises, unchanged to `System`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        count(new_size, layout.size());
        unsafe { System.realloc(block, layout, new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(0, layout.size());
        unsafe { System.dealloc(block, layout) }
    }
}
