//! What cargo says of a workspace's targets: in `cargo metadata`, and in the messages of a build.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::session::Place;
use crate::sys::files;

/// A library, a program, an integration test, an example or a benchmark.
#[derive(Clone, Debug, Deserialize)]
pub struct CargoTarget {
    pub name: String,
    pub kind: Vec<String>,
    pub src_path: PathBuf,
    /// Its package's `Cargo.toml`.
    #[serde(skip)]
    pub manifest_path: PathBuf,
    /// Known only from `cargo metadata`.
    #[serde(skip)]
    package: String,
    /// Known only from a build.
    #[serde(skip)]
    executable: Option<PathBuf>,
}

/// A line that `--message-format=json` prints.
#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
pub enum Message {
    CompilerArtifact { manifest_path: PathBuf, target: CargoTarget, executable: Option<PathBuf> },
    BuildScriptExecuted {},
    BuildFinished {},
}

impl Message {
    /// `None` for any other line.
    pub fn parse(line: &str) -> Option<Self> {
        line.starts_with(r#"{"reason":"#).then(|| serde_json::from_str(line).ok())?
    }
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    targets: Vec<CargoTarget>,
}

/// The targets that are known for one call of cargo.
#[derive(Default)]
pub struct KnownTargets(Vec<CargoTarget>);

impl KnownTargets {
    /// From the output of `cargo metadata` that the shim has saved for this call, if it has.
    pub fn load(place: &Place) -> Self {
        let read = || {
            let path = place.hooks.join("cargo").join(place.call.as_ref()?);
            serde_json::from_str::<Metadata>(&files::read(&path, 64 * files::MIB).ok()??).ok()
        };
        let mut all = Vec::new();
        for Package { name, manifest_path, targets } in
            read().into_iter().flat_map(|it| it.packages)
        {
            all.extend(targets.into_iter().map(|target| CargoTarget {
                package: name.clone(),
                manifest_path: manifest_path.clone(),
                ..target
            }));
        }
        Self(all)
    }

    /// Takes in what a build has made.
    pub fn add(&mut self, message: Message) {
        if let Message::CompilerArtifact { manifest_path, target, executable } = message
            && executable.is_some()
        {
            self.0.push(CargoTarget { manifest_path, executable, ..target });
        }
    }

    /// The target that a test binary was built from.
    pub fn built_as(&self, binary: &Path) -> Option<&CargoTarget> {
        let is_it = |path: &PathBuf| path.file_name() == binary.file_name();
        self.0.iter().find(|target| target.executable.as_ref().is_some_and(is_it))
    }

    /// The target with this crate name and this path within its package, unless several have both.
    pub fn only_one_at(&self, name: &str, path: &str) -> Option<&CargoTarget> {
        let mut found = self.0.iter().filter(|target| {
            target.name.replace('-', "_") == name
                && target.manifest_path.with_file_name(path) == target.src_path
        });
        found.next().filter(|_| found.next().is_none())
    }

    /// A package's integration test.
    pub fn integration_test(&self, package: &str, name: &str) -> Option<&CargoTarget> {
        self.0.iter().find(|it| it.package == package && it.name == name && it.is("test"))
    }
}

impl CargoTarget {
    /// Whether it is of this kind, in cargo's words.
    pub fn is(&self, kind: &str) -> bool {
        self.kind.iter().any(|it| it == kind)
    }

    /// Whether it has `harness = false`, which only the manifest says.
    pub fn has_own_harness(&self) -> bool {
        let Ok(Some(text)) = files::read(&self.manifest_path, files::MIB) else { return false };
        let Ok(manifest) = text.parse::<toml::Table>() else { return false };
        let kind = ["test", "bin", "bench", "example"].into_iter().find(|kind| self.is(kind));
        let is_named = |table: &&toml::Value| {
            table.get("name").and_then(toml::Value::as_str) == Some(&self.name)
        };
        let table = match kind {
            Some(kind) => manifest.get(kind).and_then(|it| it.as_array()?.iter().find(is_named)),
            None => manifest.get("lib"),
        };
        table.and_then(|it| it.get("harness")?.as_bool()) == Some(false)
    }
}
