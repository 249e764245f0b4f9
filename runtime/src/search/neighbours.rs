//! Text and bytes from the corpora of the package's other targets.

use crate::wire::{self, Value};
use std::fs;
use std::path::{Path, PathBuf};

const FILES_READ: usize = 2000;

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

/// They lie beside the folder that libFuzzer was given.
pub fn values() -> Vec<Value> {
    let mut folders = std::env::args_os()
        .skip(1)
        .filter_map(|argument| Path::new(&argument).canonicalize().ok());
    let Some(own) =
        folders.find(|folder| folder.parent().is_some_and(|all| all.ends_with("corpus")))
    else {
        return Vec::new();
    };
    let others = own
        .parent()
        .into_iter()
        .flat_map(entries)
        .filter(|folder| *folder != own);
    let inputs = others
        .flat_map(|folder| entries(&folder).take(FILES_READ))
        .filter_map(|file| fs::read(file).ok());
    let mut all: Vec<Vec<u8>> = inputs.flat_map(|input| strings(&input)).collect();
    all.sort();
    all.dedup();
    all.into_iter().map(Value::Bytes).collect()
}

/// Their layouts are not known here, so this takes whatever follows a length that fits.
pub fn strings(input: &[u8]) -> Vec<Vec<u8>> {
    let mut rest = wire::split(input).map_or(&[][..], |(_, fields)| fields);
    let mut found = Vec::new();
    while let Some((length, after)) = rest.split_first_chunk() {
        match after.split_at_checked(u32::from_le_bytes(*length) as usize) {
            // A small integer looks like a length too, and zeros follow it.
            Some((string, next)) if string.iter().take(4).any(|byte| *byte != 0) => {
                found.push(string.to_vec());
                rest = next;
            }
            _ => rest = &rest[1..],
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn strings_are_found_among_numbers() {
        let input = b"\x01idididid\x02\0\0\0\0\0\0\0\x03\0\0\0a=1\x01\x02\0\0\0[]";
        assert_eq!(super::strings(input), [&b"a=1"[..], b"[]"]);
    }
}
