//! Asks libFuzzer which inputs of a corpus add coverage.

use super::Fuzzer;
use crate::output::{sha1, write_if_changed};
use crate::{corpus, process};
use anyhow::{Result, ensure};
use fs_err::os::unix::fs::symlink;
use std::collections::BTreeSet;
use std::process::Command;

impl Fuzzer {
    /// The seeds, and the inputs that reach something that they do not.
    pub fn needed_beside(&self, seeds: &BTreeSet<&[u8]>) -> Result<BTreeSet<Vec<u8>>> {
        fs_err::create_dir_all(&self.temp_dir)?;
        let folder = tempfile::tempdir_in(&self.temp_dir)?;
        let (kept, offered) = (folder.path().join("kept"), folder.path().join("offered"));
        [&kept, &offered].into_iter().try_for_each(fs_err::create_dir)?;
        // A case's second run takes other branches in the runtime than its first, which is no reason to keep an input.
        for (index, seed) in seeds.iter().chain(seeds).enumerate() {
            write_if_changed(&kept.join(index.to_string()), seed)?;
        }
        for (_, input) in corpus::files_in(&self.corpus_dir)? {
            write_if_changed(&offered.join(sha1(&input)), &input)?;
        }
        // libFuzzer passes paths to itself through a shell without quoting them, so they are plain and relative.
        symlink(&self.executable, folder.path().join("target"))?;
        let mut command = Command::new("./target");
        command.args(["-merge=1", "-merge_control_file=control", "-timeout=5", "kept", "offered"]);
        command.current_dir(folder.path()).env("TMPDIR", &self.temp_dir);
        let output = process::capture(&mut command, None)?;
        ensure!(
            output.succeeded() && output.stderr.contains("new features added"),
            "libFuzzer could not weigh the corpus, so nothing was removed\n\n{}",
            output.stderr.trim_end()
        );
        Ok(corpus::files_in(&kept)?.into_iter().map(|(_, input)| input).collect())
    }
}
