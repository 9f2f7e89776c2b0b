//! Identities, each with a type of its own so that one is never passed for another.

use std::ffi::OsStr;
use std::fmt;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Declares a string that is stored and shown as it is, and reads as a `&str`.
macro_rules! identity {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        #[schemars(inline)]
        pub struct $name(String);

        impl $name {
            /// Wraps text that git or alfred gave as such an identity.
            pub fn new(text: impl Into<String>) -> Self {
                Self(text.into())
            }

            /// The identity as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<OsStr> for $name {
            fn as_ref(&self) -> &OsStr {
                self.0.as_ref()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

identity! {
    /// The full hash of a commit.
    CommitId
}

identity! {
    /// A digest of a tree's files, the same whether they are committed, staged or neither.
    Fingerprint
}

identity! {
    /// What a plan's state is stored under: its name, or its path when it lies outside `[plans] dir`.
    PlanKey
}

impl PlanKey {
    /// The directory of its project, which is empty at the top of a repository, and the rest.
    /// That is a name, or the path of a plan outside `[plans] dir`, which starts with `./` or `/`.
    pub fn split(&self) -> (&str, &str) {
        if self.starts_with("./") || self.starts_with('/') {
            return ("", self);
        }
        let slash = self.find("/./").or(self.find("//")).or(self.rfind('/'));
        self.split_at(slash.map_or(0, |at| at + 1))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_key_starts_with_its_project() {
        for (project, plan) in [
            ("", "coupons"),
            ("", "./notes/a"),
            ("", "/tmp/a"),
            ("apps/api/", "coupons"),
            ("svc/", "./notes/a"),
            ("svc/", "/tmp/a"),
        ] {
            assert_eq!(super::PlanKey::new(format!("{project}{plan}")).split(), (project, plan));
        }
    }
}
