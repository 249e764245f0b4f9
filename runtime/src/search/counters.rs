//! The executable's coverage counters, in chunks that one instruction can read.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub const CHUNK: usize = 32;
/// Cold code is skipped by so many chunks at once.
const CHUNKS_IN_A_BLOCK: usize = 8;

/// Those of the executable, and then those of each instrumented library.
static REGIONS: Mutex<Vec<Counters>> = Mutex::new(Vec::new());
static CAN_SPARE_CLEARING: AtomicBool = AtomicBool::new(false);
static IS_CLEARING_SPARED: AtomicBool = AtomicBool::new(false);

/// Instrumented code writes them whenever it runs, be it a package's allocator on behalf of this
/// module, so there is never a reference to them.
#[derive(Clone, Copy)]
pub struct Counters {
    address: usize,
    pub count: usize,
}

fn regions() -> MutexGuard<'static, Vec<Counters>> {
    REGIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// # Safety
///
/// So many bytes at the address have to stay valid for good.
#[cfg_attr(not(any(separate_search, test)), allow(dead_code))]
pub unsafe fn register(address: usize, count: usize) -> Counters {
    let mut regions = regions();
    // Each object file announces the same region.
    if regions.iter().all(|own| own.address != address) {
        regions.push(Counters { address, count });
    }
    Counters { address, count }
}

pub fn of_executable() -> Option<Counters> {
    regions().first().copied()
}

/// What libFuzzer does before each run.
#[cfg_attr(not(separate_search), allow(dead_code))]
pub fn clear_unless_spared() {
    if IS_CLEARING_SPARED.load(Relaxed) {
        return IS_CLEARING_SPARED.store(false, Relaxed);
    }
    let regions = regions();
    CAN_SPARE_CLEARING.store(regions.len() == 1, Relaxed);
    for region in regions.iter() {
        // SAFETY: `register` asks for that.
        unsafe { (region.address as *mut u8).write_bytes(0, region.count) }
    }
}

/// Another build of libFuzzer may clear them without asking.
pub fn can_spare_clearing() -> bool {
    CAN_SPARE_CLEARING.load(Relaxed)
}

pub fn spare_next_clearing() {
    IS_CLEARING_SPARED.store(true, Relaxed);
}

/// A bit for each of 1, 2, 3, 4–7, 8–15, 16–31, 32–127 and more. It has no table, so it vectorises.
#[inline(always)]
pub fn class(count: u8) -> u8 {
    let from = |least: u8, bits: u8| if count >= least { bits } else { 0 };
    from(1, 1)
        ^ from(2, 3)
        ^ from(3, 6)
        ^ from(4, 12)
        ^ from(8, 24)
        ^ from(16, 48)
        ^ from(32, 96)
        ^ from(128, 192)
}

#[inline(always)]
fn is_hit<const SIZE: usize>(counts: &[u8; SIZE]) -> bool {
    let word = |bytes: &[u8]| u64::from_ne_bytes(bytes.try_into().expect("a word has eight bytes"));
    counts
        .chunks_exact(8)
        .fold(0, |any, bytes| any | word(bytes))
        != 0
}

impl Counters {
    pub fn chunks(self) -> usize {
        self.count.div_ceil(CHUNK)
    }

    /// Past the last counter it reads zeros.
    #[inline(always)]
    fn read<const SIZE: usize>(self, first: usize) -> [u8; SIZE] {
        let start = (self.address + first) as *const u8;
        if first + SIZE <= self.count {
            // SAFETY: they are all in bounds.
            return unsafe { start.cast::<[u8; SIZE]>().read() };
        }
        let mut counts = [0; SIZE];
        // SAFETY: so many are in bounds.
        unsafe { start.copy_to(counts.as_mut_ptr(), self.count.saturating_sub(first)) };
        counts
    }

    #[inline(always)]
    pub fn chunk(self, chunk: usize) -> [u8; CHUNK] {
        self.read(chunk * CHUNK)
    }

    pub fn clear(self, chunks: &[usize]) {
        for first in chunks.iter().map(|chunk| chunk * CHUNK) {
            let start = (self.address + first) as *mut u8;
            // SAFETY: either way it writes only what is in bounds.
            unsafe {
                match self.count.saturating_sub(first) {
                    CHUNK.. => start.write_bytes(0, CHUNK),
                    left => start.write_bytes(0, left),
                }
            }
        }
    }

    /// In order.
    pub fn hit_chunks(self) -> impl Iterator<Item = usize> {
        let blocks = (0..self.chunks()).step_by(CHUNKS_IN_A_BLOCK);
        let hit = blocks.filter(move |first| {
            is_hit(&self.read::<{ CHUNK * CHUNKS_IN_A_BLOCK }>(first * CHUNK))
        });
        let chunks = hit.flat_map(|first| first..first + CHUNKS_IN_A_BLOCK);
        chunks.filter(move |&chunk| is_hit(&self.chunk(chunk)))
    }

    /// Whether a count in some chunks is of a class that `seen` lacks. Each run asks, so it is worth the wider vectors.
    pub fn has_unseen_class(self, chunks: &[usize], seen: &[[u8; CHUNK]]) -> bool {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            unsafe fn scan_wide(
                counters: Counters,
                chunks: &[usize],
                seen: &[[u8; CHUNK]],
            ) -> bool {
                counters.scan(chunks, seen)
            }
            // SAFETY: the processor has the feature.
            return unsafe { scan_wide(self, chunks, seen) };
        }
        self.scan(chunks, seen)
    }

    #[inline(always)]
    fn scan(self, chunks: &[usize], seen: &[[u8; CHUNK]]) -> bool {
        let mut unseen = [0; CHUNK];
        for &chunk in chunks {
            let counts = self.chunk(chunk);
            if is_hit(&counts) {
                for ((unseen, count), seen) in unseen.iter_mut().zip(counts).zip(seen[chunk]) {
                    *unseen |= class(count) & !seen;
                }
            }
        }
        is_hit(&unseen)
    }
}
