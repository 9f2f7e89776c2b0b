//! What git ignores in the user's checkout and the tests may need, such as `.env`, a generated module
//! or a compiled extension. Installed packages are `borrow`'s.

use std::path::{Path, PathBuf};

use super::caches::{self, Next};
use super::pool::user_checkout;
use super::secrets_file;
use crate::model::Result;
use crate::regex;
use crate::sys::files::{self, MIB};
use crate::sys::git::{Git, path_of};
use crate::sys::listing::{self, Stamp, Visit};
use crate::workspace::{Content, Repo, detect};

/// It is copied for every run, so all together are at most this large,
const MOST_BYTES: u64 = 256 * MIB;
/// and have at most so many files.
const MOST_FILES: usize = 5000;

/// One ignored file, or a directory of them.
#[derive(Clone, Debug)]
pub struct Ignored {
    pub path: String,
    /// It seems to be built from a changed file, and so is right for one tree at most.
    pub is_stale: bool,
    /// The project in the user's checkout.
    user: PathBuf,
    /// From there, each with its size and time.
    files: Vec<(PathBuf, Stamp)>,
}

impl Ignored {
    /// The smallest first. `code` are the changed files, and `functions` the changed functions.
    pub fn all(repo: &Repo, code: &[String], functions: &[&str]) -> Result<Vec<Self>> {
        let user = user_checkout(repo)?;
        let listed = Git::at(&user)
            .call("ls-files -z --others --ignored --exclude-standard --directory")
            .bytes()?;
        let listed = String::from_utf8_lossy(&listed);
        let listed: Vec<&str> = listed.split_terminator('\0').collect();
        // git names a directory that holds only ignored files, and those files too.
        let has_parts = |dir: &str| {
            dir.ends_with('/') && listed.iter().any(|it| *it != dir && it.starts_with(dir))
        };
        let mut all = Vec::new();
        for path in listed.iter().filter(|it| !has_parts(it)).map(|it| it.trim_end_matches('/')) {
            if is_left_by_a_tool(&user, path) {
                continue;
            }
            let (path, user) = (path.to_owned(), user.clone());
            let mut one = Self { files: files_in(&user, &path), path, is_stale: false, user };
            if (1..=MOST_FILES).contains(&one.files.len()) && one.bytes() <= MOST_BYTES {
                one.is_stale = one.is_built_from(code, functions);
                all.push(one);
            }
        }
        all.sort_by_key(Self::bytes);
        let (mut bytes, mut count) = (0, 0);
        all.retain(|it| {
            (bytes, count) = (bytes + it.bytes(), count + it.files.len());
            bytes <= MOST_BYTES && count <= MOST_FILES
        });
        Ok(all)
    }

    fn bytes(&self) -> u64 {
        self.files.iter().map(|it| if let Stamp::File(size, ..) = it.1 { size } else { 0 }).sum()
    }

    /// Its name as an error would have it.
    pub fn stem(&self) -> &str {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        name.split('.').next().filter(|it| !it.is_empty()).unwrap_or(name)
    }

    fn is_built_from(&self, code: &[String], functions: &[&str]) -> bool {
        let defines_a_function = |file: &Path| {
            let text = Content::of_file(&self.user.join(file)).unwrap_or_default().text;
            let defined =
                regex!(r"(?:function\*?|def|func|const|class) +(\w+)").captures_iter(&text);
            defined.into_iter().any(|it| functions.contains(&&it[1]))
        };
        self.files.iter().any(|(file, _)| {
            let output = file.to_string_lossy();
            let mut sources = code.iter();
            sources.any(|source| is_output_of(&output, source))
                || (code.iter().any(|it| is_script(it) == is_script(&output))
                    && defines_a_function(file))
        })
    }

    /// The command that builds it, if the project has a usual one.
    pub fn build_command(&self) -> Option<String> {
        let has =
            |ending: &str| self.files.iter().any(|it| it.0.to_string_lossy().ends_with(ending));
        [".so", ".node", ".js", ".mjs", ".cjs"]
            .into_iter()
            .find(|it| has(it))
            .and_then(|it| detect::build(&self.user, &self.path, it))
    }

    /// Copies it into a worktree, and has its secrets masked in all output. With `hides_secrets` the
    /// copy has dummies for them, and this says whether there were any.
    pub fn copy_into(&self, copy: &Repo, hides_secrets: bool) -> Result<bool> {
        let (tree, mut has_dummies) = (copy.scratch_dir()?, false);
        for (file, _) in self.files.iter().filter(|it| self.user.join(&it.0).is_file()) {
            let theirs = self.user.join(file);
            let text = Content::of_file(&theirs)?.text;
            match secrets_file::hide(&files::name_of(file), &text).filter(|_| hides_secrets) {
                Some(with_dummies) => {
                    tree.write(file, with_dummies)?;
                    has_dummies = true;
                }
                // Through a link, a test would write to the user's own.
                None => tree.copy_with_time(&files::resolve(&theirs), file)?,
            }
        }
        Ok(has_dummies)
    }
}

/// Whether it is a cache, a report, installed packages or an editor's own.
fn is_left_by_a_tool(user: &Path, path: &str) -> bool {
    let is_of_a_tool = regex!(
        r"(?x) (?:^|/)(?: __pycache__ | \.\w+_cache | \.cache | \.coverage[^/]* | coverage(?:\.\w+)? | htmlcov | \.nyc_output
        | \.hypothesis | \.tox | \.nox | \.idea | \.vscode | \.claude | \.codex | \.gemini | \.husky | \.direnv | \.DS_Store
        | \.eggs | [^/]*\.egg-info | [^/]*\.(?:log|py[co]|sw[op]|orig|tsbuildinfo|o) )(?:/|$)"
    );
    let marks = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".git"];
    is_of_a_tool.is_match(path)
        || caches::install_root(path.as_bytes()).is_some()
        || caches::is_cache(user, path.as_bytes(), Next::OtherTree)
        || marks.iter().any(|it| user.join(path).join(it).exists())
}

fn files_in(user: &Path, path: &str) -> Vec<(PathBuf, Stamp)> {
    let (dir, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_wanted = |it: &[u8]| {
        it.strip_prefix(name.as_bytes()).is_some_and(|rest| rest.is_empty() || rest[0] == b'/')
    };
    let choose = |it: &[u8], _| match is_wanted(it)
        && !it.ends_with(b"__pycache__")
        && caches::install_root(it).is_none()
    {
        true => Visit::List,
        false => Visit::Skip,
    };
    // What cannot be listed, such as a database's directory, cannot be lent.
    let listed = listing::list(&user.join(dir), &choose).unwrap_or_default().into_iter();
    let files = listed.filter(|(_, stamp)| matches!(stamp, Stamp::File(..) | Stamp::Link(_)));
    files.map(|(file, stamp)| (Path::new(dir).join(path_of(&file)), stamp)).collect()
}

fn is_script(path: &str) -> bool {
    regex!(r"\.(?:[cm]?[jt]sx?|vue|svelte)$").is_match(path)
}

/// Whether a build may have made `output` from `source`, by their names.
fn is_output_of(output: &str, source: &str) -> bool {
    let stem = |path: &str| {
        let name = path.rsplit('/').next().and_then(|it| it.split('.').next()).unwrap_or_default();
        regex!(r"_(?:pb2?(?:_grpc)?|gen|generated)$").replace(name, "").into_owned()
    };
    if regex!(r"\.(?:so|dylib|node|wasm)$").is_match(output) {
        let is_compiled = regex!(
            r"\.(?:c|cc|[ch]pp|cxx|h|pyx|px[di]|rs|gyp)$|(?:^|/)(?:setup\.py|Cargo\.\w+|CMakeLists\.txt|meson\.build)$"
        );
        return is_compiled.is_match(source) || stem(output) == stem(source);
    }
    let is_bundle = regex!(r"(?:^|/)(?:dist|build|out|lib|es|esm|cjs)/").is_match(output);
    let is_namesake =
        !stem(source).is_empty() && stem(source) != "__init__" && stem(output) == stem(source);
    is_namesake || (is_bundle && is_script(output) && is_script(source))
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_is_built_from_a_changed_file_is_known_by_its_name() {
        for (output, source, is_built) in [
            ("gauge/_fast.cpython-311.so", "src/clamp.c", true),
            ("gauge/_fast.cpython-311.so", "gauge/api.py", false),
            ("api/cart_pb2.py", "proto/cart.proto", true),
            ("api/cart_pb2.py", "api/views.py", false),
            ("dist/index.js", "src/cart.ts", true),
            ("static/dist/app.js", "shop/cart.py", false),
            (".env", ".env.example", false),
            ("gen/__init__.py", "shop/__init__.py", false),
        ] {
            assert_eq!(super::is_output_of(output, source), is_built, "{output} from {source}");
        }
    }
}
