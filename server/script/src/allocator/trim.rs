//! Hands freed memory back to the system.
//!
//! glibc has many arenas, and each keeps every page below its highest live block. A burst may come on any thread,
//! so left alone they all creep up to their own worst moment, and the process to the sum of those.

/// It blocks, and for a moment so does a thread that wants a large block. Only glibc has need of it.
pub fn trim_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes each arena's lock, and touches only what is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

#[cfg(all(test, target_os = "linux", target_env = "gnu"))]
mod tests {
    use super::*;

    fn is_resident(address: usize) -> bool {
        let mut flags = 0;
        // SAFETY: it reads nothing at the address, and writes one byte for one page.
        let outcome = unsafe {
            let page = address & !(libc::sysconf(libc::_SC_PAGESIZE) as usize - 1);
            libc::mincore(std::ptr::without_provenance_mut(page), 1, &mut flags)
        };
        outcome == 0 && flags & 1 == 1
    }

    #[test]
    fn blocks_that_are_freed_between_live_ones_go_back_to_the_system() {
        const BYTES: usize = 100 << 10;
        let mut blocks = vec![vec![1_u8; BYTES]; 1000];
        let middles = Vec::from_iter(blocks.iter().map(|block| block.as_ptr().addr() + BYTES / 2));
        let resident = || middles.iter().filter(|&&address| is_resident(address)).count();
        blocks = blocks.into_iter().step_by(10).collect();
        assert!(resident() > 500);
        trim_memory();
        // Other tests may have been given some of them.
        assert!(resident() < 500);
        assert!(blocks.iter().all(|block| block[BYTES / 2] == 1));
    }
}
