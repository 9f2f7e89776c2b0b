//! The values that every other module speaks in.

mod ctx;
mod error;
mod event;
mod file_roles;
mod finding;
mod id;
mod kind;
pub mod order;
pub mod paths;
mod rule;
mod rules;
pub mod secret;
mod severity;
pub mod text;

pub use ctx::{Ctx, Frontend, Silent};
pub use error::{Code, Error, Exit, IN_A_SANDBOX, OrIo, Result};
pub use event::{Event, Usage};
pub use file_roles::{
    declares_dependencies, is_lock_file, is_migration, is_only_for_eyes, is_prose,
};
pub use finding::{Finding, RuleName};
pub use id::{CommitId, Fingerprint, PlanKey};
pub use kind::Kind;
pub use paths::PathSet;
pub use rule::{Definition, Level, Pattern};
pub use rules::Rule;
pub use severity::{Category, Severity};

/// Runs two things side by side, such as two calls to git.
pub fn both<A: Send, B>(one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let one = scope.spawn(one);
        let other = other();
        (join(one), other)
    })
}

/// Waits for a thread's result. If it panicked, so does the caller.
pub fn join<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// The JSON objects in a text that also holds other things, outermost only.
pub fn json_objects(text: &str) -> impl Iterator<Item = serde_json::Value> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = &rest[rest.find('{')?..];
            let mut values = serde_json::Deserializer::from_str(rest).into_iter();
            let value = values.next()?.ok();
            rest = &rest[if value.is_some() { values.byte_offset() } else { 1 }..];
            if value.is_some() {
                return value;
            }
        }
    })
}
