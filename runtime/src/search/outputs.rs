//! The text and bytes that calls make. What an encoder writes is the best input for its decoder.

use super::operands::IS_LOGGING;
use super::rng::Rng;
use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

/// For each call.
const MOST_KEPT: usize = 8;
const USEFUL_LENGTHS: std::ops::RangeInclusive<usize> = 2..=1024;

/// By the place of the call in its harness.
static MADE: Mutex<BTreeMap<&'static Location<'static>, Vec<Vec<u8>>>> =
    Mutex::new(BTreeMap::new());

/// Only logged runs are sampled, so it costs the others nothing.
#[inline]
pub fn offer(call: &'static Location<'static>, bytes: &[u8]) {
    if IS_LOGGING.load(Relaxed) {
        keep(call, bytes);
    }
}

#[cold]
fn keep(call: &'static Location<'static>, bytes: &[u8]) {
    if let (Ok(mut made), true) = (MADE.try_lock(), USEFUL_LENGTHS.contains(&bytes.len())) {
        let kept = made.entry(call).or_default();
        if kept.len() < MOST_KEPT {
            kept.push(bytes.to_vec());
        } else {
            bytes.clone_into(&mut kept[bytes.len() % MOST_KEPT]);
        }
    }
}

/// Each call is as likely to give it.
pub fn any(rng: &mut Rng) -> Option<Vec<u8>> {
    let made = MADE.lock().ok()?;
    let kept = made.values().nth(rng.below(made.len()))?;
    rng.pick(kept).cloned()
}
