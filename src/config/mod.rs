//! `alfred.toml`: finding it, reading it, and saying what is wrong with it.

mod keys;
mod span;

use std::path::{Component, Path};

pub use keys::*;
pub use span::Span;

use crate::model::{Code, Error, Result};
use crate::sys::files;

pub const FILE: &str = "alfred.toml";

impl Config {
    pub fn load(root: &Path) -> Result<Self> {
        files::read(&root.join(FILE), files::MIB)?
            .map_or_else(|| Ok(Self::default()), |t| Self::parse(&t))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let mut config: Self = toml::from_str(text).map_err(|cause| explain(text, &cause))?;
        config.plans.dir = plain_directory(&config.plans.dir)?;
        for (table, agent) in [("agent", &config.agent), ("reviewer", &config.reviewer)] {
            if agent.preset.is_some() && agent.command.is_some() {
                return Err(invalid(format!("[{table}] has both `preset` and `command`"))
                    .hint("keep one of them"));
            }
        }
        if config.agent.required {
            return Err(invalid("`required` belongs under [reviewer], not [agent]".into()));
        }
        if let Some(Err(cause)) = config.test.name_pattern.as_deref().map(regex::Regex::new) {
            return Err(invalid(format!("[test] name_pattern: {cause}")));
        }
        Ok(config)
    }
}

fn invalid(message: String) -> Error {
    Error::new(Code::Config, format!("{FILE}: {message}"))
}

/// The directory as git would spell it.
fn plain_directory(dir: &str) -> Result<String> {
    let parts = Path::new(dir).components().filter(|part| *part != Component::CurDir);
    let names: Option<Vec<&str>> = parts
        .map(|part| if let Component::Normal(name) = part { name.to_str() } else { None })
        .collect();
    let names = names.filter(|names| !names.is_empty());
    names.map(|names| names.join("/")).ok_or_else(|| {
        invalid(format!("[plans] dir must be a directory inside the repository, not '{dir}'"))
    })
}

fn explain(text: &str, cause: &toml::de::Error) -> Error {
    let offset = cause.span().map_or(0, |span| span.start);
    let line = text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
    let message = cause.message().replace("unknown field", "unknown key");
    let source =
        crate::model::text::clip(text.lines().nth(line - 1).unwrap_or_default().trim(), 100);
    let error = Error::new(
        Code::Config,
        format!("{FILE}:{line}: {message}\n  {}", crate::model::secret::redact(&source)),
    );
    // serde quotes the unknown name first, then the known ones.
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(typed) if message.starts_with("unknown") => error.suggest(typed, quoted),
        _ => error,
    }
}
