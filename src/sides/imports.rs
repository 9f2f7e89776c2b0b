//! Which files use which, going by the names in their imports. It errs towards more.

use std::collections::{HashMap, HashSet};

use crate::lang::{Language, words};
use crate::regex;

/// How many imports may lie between a user and a changed file.
const FURTHEST: usize = 5;

/// For each name of a module or a file, the files that use it.
#[derive(Default)]
pub struct Imports(HashMap<String, Vec<String>>);

impl Imports {
    /// Whether a file may use others: a program, a component or a template.
    pub fn may_be_in(path: &str) -> bool {
        Language::of(path).is_some() || regex!(r"\.(?:vue|svelte|html|jinja2?|j2)$").is_match(path)
    }

    /// The names that a file's text uses.
    pub fn named_in(text: &str) -> HashSet<String> {
        let imports =
            regex!(r"(?m)^[ \t]*(?:from \S+ import \([^)]*|(?:import|from|use) .*)|\b\w+::");
        let modules = imports.find_iter(text).flat_map(|it| words(it.as_str()));
        let paths = regex!(r#"["']([\w@~.-]*[./][\w@~./-]+)["']"#).captures_iter(text);
        let paths = paths.map(|it| it.extract::<1>().1[0]).flat_map(|path| {
            let name = path.rsplit('/').next().unwrap_or(path);
            name.split('.').chain([name])
        });
        modules.chain(paths).map(str::to_owned).collect()
    }

    /// Notes that a file uses these names.
    pub fn add(&mut self, file: &str, names: HashSet<String>) {
        names.into_iter().for_each(|name| self.0.entry(name).or_default().push(file.to_owned()));
    }

    /// For each file that uses one of these, through how many imports.
    pub fn users_of<'a>(&'a self, changed: &'a [String]) -> HashMap<&'a String, usize> {
        let (mut found, mut latest) = (HashMap::new(), HashSet::<&String>::from_iter(changed));
        for distance in 1..=FURTHEST {
            let users = latest.iter().filter_map(|it| self.0.get(name_of(it))).flatten();
            latest = users.filter(|it| !found.contains_key(it)).collect();
            found.extend(latest.iter().map(|it| (*it, distance)));
        }
        found
    }
}

/// A template or the like goes by its whole name.
fn name_of(path: &str) -> &str {
    if Language::of(path).is_some() {
        module_of(path)
    } else {
        path.rsplit('/').next().unwrap_or(path)
    }
}

/// The name by which a file is imported.
pub fn module_of(path: &str) -> &str {
    let mut parts = path.rsplit('/');
    let stem = parts.next().and_then(|it| it.split('.').next()).unwrap_or(path);
    let is_of_its_directory =
        ["__init__", "index", "mod", "tests"].contains(&stem) || path.ends_with(".go");
    parts.next().filter(|_| is_of_its_directory).unwrap_or(stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_uses_what_it_imports_or_names_by_path() {
        for (text, changed, is_used) in [
            ("from shop import (\n  tax,\n  cart,\n)", "shop/cart.py", true),
            ("@patch('shop.cart.total')", "shop/cart.py", true),
            ("import {\n a } from '../my-cart';", "src/my-cart/index.ts", true),
            ("import (\n\t\"m/shop/cart\"\n)", "shop/cart/total.go", true),
            ("let a = crate::cart::total();", "src/cart.rs", true),
            ("render('shop/pay.html')", "templates/shop/pay.html", true),
            ("cart = 'cart'  # import cart", "shop/cart.py", false),
        ] {
            let mut imports = Imports::default();
            imports.add("user", Imports::named_in(text));
            assert_eq!(!imports.users_of(&[changed.into()]).is_empty(), is_used, "{text}");
        }
    }
}
