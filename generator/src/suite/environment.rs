//! What cargo tells the package's code besides its features.

use crate::project::Project;

/// The variables that cargo sets for a package's code.
pub fn package_env(project: &Project) -> Vec<(String, String)> {
    let package = &project.package;
    let text = |value: &Option<String>| value.clone().unwrap_or_default();
    let variables = [
        ("NAME", package.name.to_string()),
        ("VERSION", package.version.to_string()),
        ("VERSION_MAJOR", package.version.major.to_string()),
        ("VERSION_MINOR", package.version.minor.to_string()),
        ("VERSION_PATCH", package.version.patch.to_string()),
        ("VERSION_PRE", package.version.pre.to_string()),
        ("AUTHORS", package.authors.join(":")),
        ("DESCRIPTION", text(&package.description)),
        ("HOMEPAGE", text(&package.homepage)),
        ("REPOSITORY", text(&package.repository)),
        ("LICENSE", text(&package.license)),
    ];
    let links = package.links.iter().map(|links| ("CARGO_MANIFEST_LINKS".to_owned(), links.clone()));
    variables.into_iter().map(|(name, value)| (format!("CARGO_PKG_{name}"), value)).chain(links).collect()
}

/// The options that `--cfg` sets among some rustflags.
pub fn cfgs_among(flags: &[String]) -> Vec<String> {
    let cfg = |(index, flag): (usize, &String)| match flag.strip_prefix("--cfg")? {
        "" => flags.get(index + 1).cloned(),
        rest => rest.strip_prefix('=').map(str::to_owned),
    };
    flags.iter().enumerate().filter_map(cfg).collect()
}
