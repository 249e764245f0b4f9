//! The package that a command works on, and the folders that belong to it.

use crate::console;
use crate::model::shared::source::normalize;
use crate::model::{is_library, relative};
use crate::store::location;
use crate::sys::cargo::Cargo;
use crate::sys::git::Repository;
use crate::sys::process;
use anyhow::{Context, Result, ensure};
use cargo_metadata::{Metadata, Package, Target};
use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

const TEMP_PREFIX: &str = ".tmp";

/// Which packages of a workspace to work on.
#[derive(clap::Args, Default)]
pub struct Choice {
    /// A package of the workspace to work on
    #[arg(
        short,
        long,
        global = true,
        value_name = "NAME",
        help_heading = "Package Selection"
    )]
    package: Vec<String>,
    /// Work on every package of the workspace
    #[arg(long, global = true, help_heading = "Package Selection")]
    workspace: bool,
    /// Leave this package out
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        help_heading = "Package Selection"
    )]
    exclude: Vec<String>,
}

pub struct Project {
    pub package: Package,
    /// The other members of the workspace whose code the package's tests run. It is under test too.
    pub siblings: Vec<Package>,
    /// The folders of all other members, sorted.
    pub other_members: Vec<PathBuf>,
    pub dir: PathBuf,
    pub workspace_dir: PathBuf,
    /// Where the generated crate is, or will be.
    pub fuzz_dir: PathBuf,
    /// unitfuzz's own part of cargo's target folder. Packages that share that folder share it.
    pub work_dir: PathBuf,
    /// Where cargo-fuzz builds.
    pub fuzz_target_dir: PathBuf,
    pub cargo: Cargo,
}

impl Project {
    /// The packages that `cargo test` would choose.
    pub fn find(
        manifest_path: Option<&Path>,
        choice: &Choice,
        offline: bool,
    ) -> Result<Vec<Project>> {
        let current_dir = std::env::current_dir()?;
        let manifest = match manifest_path {
            Some(path) => path.canonicalize().with_context(|| {
                format!(
                    "there is no manifest at `{}`; give the path of a Cargo.toml",
                    path.display()
                )
            })?,
            None => nearest_manifest(&current_dir)?,
        };
        let cargo = Cargo {
            dir: current_dir,
            offline,
        };
        let metadata = read_metadata(&cargo, &manifest)?;
        let project = |package: &Package| {
            let dir = package
                .manifest_path
                .parent()
                .context("a manifest is in a folder")?
                .as_std_path()
                .to_owned();
            let others = metadata.packages.iter().filter(|other| *other != package);
            let others = others.filter_map(|other| Some(other.manifest_path.parent()?.into()));
            let fuzz_dir = location::choose_dir(&dir)?;
            let shared_target_dir = std::env::var_os("CARGO_TARGET_DIR");
            Ok(Project {
                fuzz_target_dir: shared_target_dir
                    .map_or(Ok(fuzz_dir.join("target")), std::path::absolute)?,
                other_members: BTreeSet::from_iter(others).into_iter().collect(),
                fuzz_dir,
                workspace_dir: metadata.workspace_root.clone().into(),
                work_dir: metadata.target_directory.join("unitfuzz").into(),
                cargo: Cargo {
                    dir: dir.clone(),
                    offline,
                },
                package: package.clone(),
                siblings: crate::store::siblings::of(package, &metadata.packages),
                dir,
            })
        };
        choice.among(&metadata)?.into_iter().map(project).collect()
    }

    /// The same package in a copy of its workspace, which builds only in `work_dir`.
    pub fn of_copy(&self, dir: &Path, fuzz_dir: PathBuf, work_dir: PathBuf) -> Result<Project> {
        let choice = Choice {
            package: vec![self.package.name.to_string()],
            ..Choice::default()
        };
        let found = Project::find(Some(&dir.join("Cargo.toml")), &choice, self.cargo.offline)?;
        Ok(Project {
            fuzz_dir,
            fuzz_target_dir: work_dir.join("fuzz"),
            work_dir,
            cargo: self.cargo.clone(),
            ..found.into_iter().next().context("a choice has a package")?
        })
    }

    pub fn library(&self) -> Option<&Target> {
        self.package
            .targets
            .iter()
            .find(|target| is_library(target))
    }

    pub fn is_proc_macro(&self) -> bool {
        self.library().is_some_and(Target::is_proc_macro)
    }

    /// A path as the user would type it.
    pub fn shown(&self, path: &Path) -> PathBuf {
        let current_dir = std::env::current_dir().unwrap_or_default();
        path.strip_prefix(current_dir).unwrap_or(path).to_owned()
    }

    /// The top of the git repository, or else of the workspace. Other tools want paths from there.
    pub fn root(&self) -> PathBuf {
        let top = Repository::around(&self.dir).map(|repository| repository.top);
        top.unwrap_or(self.workspace_dir.clone())
    }

    /// Gives the path from the [`root`](Self::root) for one from the package.
    pub fn paths_from_root(&self) -> impl Fn(&Path) -> String {
        let root = self.root();
        move |path| relative(&normalize(&self.dir.join(path)), &root)
    }

    /// A place in the work folder for something of this package alone.
    pub fn work_file(&self, name: &str) -> PathBuf {
        let hash = sha1_smol::Sha1::from(self.dir.as_os_str().as_encoded_bytes()).hexdigest();
        self.work_dir
            .join(format!("{}-{}", self.package.name, &hash[..12]))
            .join(name)
    }

    /// Only for a command that holds the package's lock, since the next one to take that removes it.
    pub fn temp_dir(&self) -> Result<tempfile::TempDir> {
        fs_err::create_dir_all(self.work_file(""))?;
        Ok(tempfile::Builder::new()
            .prefix(TEMP_PREFIX)
            .tempdir_in(self.work_file(""))?)
    }

    /// Claims the package. The lock is on its folder, so no file is left behind.
    pub fn lock(&self) -> Result<File> {
        self.try_lock()?.with_context(|| {
            format!(
                "another unitfuzz is running in {}; wait for it to end, or stop it",
                self.dir.display()
            )
        })
    }

    /// `None` if another unitfuzz has claimed the package.
    pub fn try_lock(&self) -> Result<Option<File>> {
        let folder = File::open(&self.dir)?;
        match folder.try_lock() {
            Ok(()) => self.remove_abandoned_temp_dirs(),
            Err(TryLockError::WouldBlock) => return Ok(None),
            // The file system has no locks, so another unitfuzz may be using those folders.
            Err(TryLockError::Error(_)) => {}
        }
        Ok(Some(folder))
    }

    /// A command that is killed cannot remove its own.
    fn remove_abandoned_temp_dirs(&self) {
        for entry in std::fs::read_dir(self.work_file(""))
            .into_iter()
            .flatten()
            .flatten()
        {
            if entry.file_name().to_string_lossy().starts_with(TEMP_PREFIX) {
                let _ = std::fs::remove_dir_all(entry.path());
            }
        }
    }

    /// Waits for other packages to be done with the work folder.
    pub fn lock_work_dir(&self) -> Result<File> {
        lock_folder(&self.work_dir)
    }
}

/// Makes a folder inside cargo's target folder, and waits until no other unitfuzz has it.
pub fn lock_folder(path: &Path) -> Result<File> {
    fs_err::create_dir_all(path).context(
        "cannot write to cargo's target folder; make it writable, or set CARGO_TARGET_DIR",
    )?;
    let folder = File::open(path)?;
    let is_taken = || matches!(folder.try_lock(), Err(TryLockError::WouldBlock));
    if is_taken() {
        console::status(
            "Blocking",
            format_args!("waiting for another unitfuzz in {}", path.display()),
        );
    }
    while is_taken() {
        process::check_interrupt()?;
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(folder)
}

pub fn read_toml(path: &Path) -> Result<toml::Table> {
    fs_err::read_to_string(path)?
        .parse()
        .with_context(|| format!("{} is not valid TOML", path.display()))
}

fn read_metadata(cargo: &Cargo, manifest: &Path) -> Result<Metadata> {
    let mut command = cargo.command();
    // With its dependencies, `cargo metadata` would write a lockfile.
    command.args(["metadata", "--no-deps", "--format-version=1"]);
    command.arg("--manifest-path").arg(manifest);
    let output = process::capture(&mut command, None)?;
    ensure!(
        output.succeeded(),
        "cargo cannot read the package; mend it until `cargo test` runs\n\n{}",
        output.stderr.trim_end()
    );
    Ok(serde_json::from_str(&output.stdout)?)
}

/// Looks past fuzz crates, so that commands work from inside one.
fn nearest_manifest(start: &Path) -> Result<PathBuf> {
    let is_fuzz_crate = |path: &PathBuf| {
        fs_err::read_to_string(path).is_ok_and(|text| text.contains("cargo-fuzz = true"))
    };
    let manifest = start
        .ancestors()
        .map(|dir| dir.join("Cargo.toml"))
        .find(|path| path.is_file() && !is_fuzz_crate(path));
    manifest.with_context(|| {
        format!(
            "could not find Cargo.toml in {} or above it; run this in a package, or pass --manifest-path",
            start.display()
        )
    })
}

impl Choice {
    fn among<'a>(&self, metadata: &'a Metadata) -> Result<Vec<&'a Package>> {
        let named = |name: &String| {
            metadata
                .packages
                .iter()
                .find(|package| package.name.as_str() == name)
                .with_context(|| {
                    let members: Vec<&str> = metadata
                        .packages
                        .iter()
                        .map(|package| package.name.as_str())
                        .collect();
                    format!(
                        "the workspace has no package `{name}`; it has {}",
                        members.join(", ")
                    )
                })
        };
        let mut chosen = match (self.workspace, &self.package[..]) {
            (true, _) => metadata.workspace_packages(),
            (_, []) => metadata.workspace_default_packages(),
            (_, names) => names.iter().map(named).collect::<Result<_>>()?,
        };
        let excluded = self.exclude.iter().map(named).collect::<Result<Vec<_>>>()?;
        chosen.retain(|package| !excluded.contains(package));
        chosen.sort_by_key(|package| &package.name);
        chosen.dedup();
        ensure!(!chosen.is_empty(), "no package is chosen; name one with -p");
        Ok(chosen)
    }
}
