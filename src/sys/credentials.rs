//! The variables that hold credentials, for programs that must not have them.

use std::ffi::OsString;

use crate::regex;

/// Those of this process that let a program act on a forge or in a CI job.
pub fn of_forges() -> Vec<OsString> {
    named(is_a_forges)
}

/// Those, a model's, and any other that is named like a service's key.
pub fn all() -> Vec<OsString> {
    named(|name| is_a_forges(name) || is_a_services(name))
}

fn named(is_meant: impl Fn(&str) -> bool) -> Vec<OsString> {
    let names = std::env::vars_os().map(|(name, _)| name);
    names.filter(|name| is_meant(&name.to_string_lossy().to_uppercase())).collect()
}

fn is_a_forges(name: &str) -> bool {
    regex!(
        r"(?x) ^(?:GH|GITHUB|GLAB|GITLAB|GITEA|FORGEJO|CI|ACTIONS|INPUT|BUILDKITE)_.*(?:TOKEN|PASSWORD|JWT|_PAT$|CONFIG_DIR)
        | ^(?:CI_REPOSITORY_URL|SSH_AUTH_SOCK|GIT_ASKPASS|SSH_ASKPASS)$"
    )
    .is_match(name)
}

/// An application's own settings, such as `SECRET_KEY`, stay: its tests may not start without them.
fn is_a_services(name: &str) -> bool {
    regex!(
        r"(?x) ^(?:ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|OPENCODE|AZURE)_
        | (?:^|_)(?:TOKEN|API_?KEY|ACCESS_KEY|CLIENT_SECRET|CREDENTIALS)(?:_|$)"
    )
    .is_match(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_a_forges_another_services_or_neither() {
        for (names, kinds) in [
            ("GH_TOKEN GITHUB_TOKEN CI_JOB_TOKEN ACTIONS_ID_TOKEN_REQUEST_TOKEN", (true, true)),
            ("SSH_AUTH_SOCK CI_REPOSITORY_URL GH_CONFIG_DIR CI_REGISTRY_PASSWORD", (true, false)),
            ("ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN CODEX_HOME GOOGLE_API_KEY", (false, true)),
            ("AWS_SECRET_ACCESS_KEY GOOGLE_APPLICATION_CREDENTIALS HF_TOKEN", (false, true)),
            ("PATH CI GITHUB_SHA SECRET_KEY TOKENIZERS_PARALLELISM DATABASE_URL", (false, false)),
        ] {
            for name in names.split(' ') {
                assert_eq!((is_a_forges(name), is_a_services(name)), kinds, "{name}");
            }
        }
    }
}
