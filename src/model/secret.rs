//! Recognises secrets in text, and masks them.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::{LazyLock, OnceLock, PoisonError, RwLock};

use regex::bytes::{Regex, RegexBuilder};

use super::Rule;

/// One secret in a text.
#[derive(Clone, Debug)]
pub struct Secret {
    pub rule: Rule,
    pub what: &'static str,
    pub range: Range<usize>,
    /// The shape alone proves it, as opposed to a guess from a name and its value's entropy.
    pub certain: bool,
}

struct Shape {
    rule: Rule,
    what: &'static str,
    /// Lower-case text that every match holds. Most text has none, and compiles no pattern.
    needles: &'static [&'static str],
    /// The first group that takes part is the secret.
    pattern: &'static str,
}

const fn token(what: &'static str, needles: &'static [&str], pattern: &'static str) -> Shape {
    Shape { rule: Rule::SecretToken, what, needles, pattern }
}

const SHAPES: [Shape; 18] = [
    Shape {
        rule: Rule::PrivateKey,
        what: "a private key",
        needles: &["private key"],
        pattern: r#"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:[\s"'+,]|\\[nr]|[A-Za-z-]+: [^\n]*\n)*([A-Za-z0-9+/]{32,}(?:[A-Za-z0-9+/=]|(?:[\s"',]|\\[nr])+[A-Za-z0-9+/=]{16})*)"#,
    },
    token("an AWS access key", &["akia", "asia"], r"(?:\b|_)((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    token(
        "a GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"(?:\b|_)(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,})",
    ),
    token("a GitLab token", &["glpat-"], r"(?:\b|_)(glpat-[\w-]{20,})"),
    token(
        "a Slack token",
        &["xox", "xapp-"],
        r"(?:\b|_)((?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{16,})",
    ),
    token("a Slack webhook", &["hooks.slack"], r"hooks\.slack\.com/services/T\w+/B\w+/(\w{20,})"),
    token("a Stripe key", &["k_live_"], r"(?:\b|_)([sr]k_live_[A-Za-z0-9]{20,})"),
    token("a Google API key", &["aiza"], r"(?:\b|_)(AIza[\w-]{35})"),
    token(
        "a model provider's API key",
        &["sk-"],
        r"(?:\b|_)(sk-(?:ant|proj|svcacct|admin)-[\w-]{32,}|sk-[A-Za-z0-9]{40,})",
    ),
    token("an npm token", &["npm_"], r"(?:\b|_)(npm_[A-Za-z0-9]{36})\b"),
    token("a PyPI token", &["pypi-ag"], r"(?:\b|_)(pypi-Ag[\w-]{50,})"),
    token("a Hugging Face token", &["hf_"], r"(?:\b|_)(hf_[A-Za-z0-9]{34,})\b"),
    token("a SendGrid key", &["sg."], r"(?:\b|_)(SG\.[\w-]{22}\.[\w-]{43})"),
    token("an Azure storage key", &["accountkey="], r"AccountKey=([A-Za-z0-9+/]{80,}=*)"),
    Shape {
        rule: Rule::UrlPassword,
        what: "a password in a URL",
        needles: &["://"],
        pattern: r#"://[^\s/:@'"`]*:([^\s/@'"`]{3,})@[\w\[]"#,
    },
    Shape {
        rule: Rule::SecretAssignment,
        what: "a high-entropy value under a secret's name",
        needles: &["secret", "token", "passw", "pwd", "key", "credential"],
        pattern: r#"(?im)(?:secret|token|passw(?:or)?d|pwd|credentials?|(?:api|access|private|auth|signing|encryption|secret)[_.-]?key)(?:[_.-]?(?:key|value|base|prod|live))?\\?["']?\]?[ \t]*(?::[ \t]*&?(?:'static )?\w+[ \t]*=|string =|:=|=>|[:=]|\|\||\?\?)(?:[\s(]*b?\\?["'`]([!#-&(-\[\]-_a-~][!#-&(-_a-~]{14,}[!#-&(-\[\]-_a-~])\\?["'`]|[ \t]*([A-Za-z0-9+/=_-]{20,}|[\w+/=-]+[#*@%!^~][\w+/=#*@%!^~$&?-]{12,})\r?$)"#,
    },
    // A variable's default, a header, a Dockerfile, XML.
    Shape {
        rule: Rule::SecretAssignment,
        what: "a high-entropy value under a secret's name",
        needles: &[
            "getenv(",
            "environ.get(",
            "bearer ",
            "env ",
            "</passw",
            "</secret",
            "</token",
            "</apikey",
        ],
        pattern: r#"(?im)(?:(?:getenv|environ\.get)\(["']\w*(?:secret|token|password|api_key)\w*["'], *["']|bearer |^env +\w*(?:secret|token|password|api_key)\w* +|<(?:password|secret|token|apikey)>)([\w+/=.-]{16,})"#,
    },
    // A connection string, a query, a header, a name and its value on two lines of YAML.
    Shape {
        rule: Rule::SecretAssignment,
        what: "a high-entropy value under a secret's name",
        needles: &["password=", "pwd=", "key=", "token=", "secret=", "-key:", "-token:", " value:"],
        pattern: r#"(?i); ?(?:password|pwd)=([^;\s"'`\\]{12,})|[?&](?:api[_-]?key|(?:access_|auth_)?token|(?:client_)?secret)=([\w.-]{20,})|\bx-[\w-]*(?:api-key|token): *([\w+/=.-]{20,})|name: *["']?\w*(?:secret|token|password|api_key)["']?\s+value: *["']?([^\s"']{16,})"#,
    },
];

/// The secrets in a text, in order and without overlaps.
pub fn find(text: &str) -> Vec<Secret> {
    static PATTERNS: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];
    let lower = text.to_ascii_lowercase();
    let mut found: Vec<Secret> = Vec::new();
    for (shape, pattern) in SHAPES.iter().zip(&PATTERNS) {
        if !shape
            .needles
            .iter()
            .any(|needle| bstr::ByteSlice::contains_str(lower.as_bytes(), needle))
        {
            continue;
        }
        let pattern = pattern.get_or_init(|| {
            RegexBuilder::new(shape.pattern).unicode(false).build().expect("a constant pattern")
        });
        for captures in pattern.captures_iter(text.as_bytes()) {
            let Some(group) = captures.iter().skip(1).flatten().next() else { continue };
            let range = group.range();
            let name =
                lower.get(..captures.get_match().start()).unwrap_or_default().trim_end_matches('_');
            // These tokens point into a list, and open nothing.
            let is_cursor =
                ["page", "next", "continuation"].iter().any(|word| name.ends_with(word));
            let is_public = shape.rule == Rule::SecretAssignment
                && says_public(&lower, captures.get_match().start());
            if !is_cursor
                && !is_public
                && text.get(range.clone()).is_some_and(|value| is_real(shape.rule, value))
            {
                let certain = matches!(shape.rule, Rule::PrivateKey | Rule::SecretToken);
                found.push(Secret { rule: shape.rule, what: shape.what, range, certain });
            }
        }
    }
    found.sort_by_key(|secret| secret.range.start);
    found.dedup_by(|later, earlier| {
        let overlaps = later.range.start < earlier.range.end;
        if overlaps {
            earlier.range.end = earlier.range.end.max(later.range.end);
        }
        overlaps
    });
    found
}

/// What stands in the place of a secret.
pub const MASK: &str = "[redacted]";

/// Replaces every secret, and keeps the number of lines. That includes what the environment holds
/// under a secret's name, whatever its shape.
pub fn redact(text: &str) -> String {
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for Secret { range, .. } in find(text) {
        masked.push_str(&text[done..range.start]);
        masked.push_str(MASK);
        masked.extend(text[range.clone()].matches('\n'));
        done = range.end;
    }
    static SET: LazyLock<Vec<String>> = LazyLock::new(|| {
        let set =
            std::env::vars_os().map(|(name, value)| (name.into_string(), value.into_string()));
        set.filter_map(|(name, value)| {
            value.ok().filter(|it| name.is_ok_and(|name| is_secret(&name, it)))
        })
        .collect()
    });
    let masked = SET.iter().fold(masked + &text[done..], |text, secret| text.replace(secret, MASK));
    let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
    known.iter().fold(masked, |text, secret| without_parts(text, secret))
}

/// The secrets that alfred has seen in borrowed files.
static KNOWN: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

/// Has [`redact`] mask this value from now on, whatever its shape.
pub fn always_redact(value: &str) {
    let lines = value.lines().map(str::trim).filter(|it| it.len() >= 3).map(str::to_owned);
    KNOWN.write().unwrap_or_else(PoisonError::into_inner).extend(lines);
}

/// Runners shorten a long value to its start and its end, so those are masked too.
fn without_parts(text: String, secret: &str) -> String {
    const SHORTEST: usize = 8;
    let mut text = text.replace(secret, MASK);
    let cuts = || secret.char_indices().map(|it| it.0).filter(|_| secret.len() >= 2 * SHORTEST);
    let starts = Vec::from_iter(cuts().filter(|at| *at >= SHORTEST).map(|at| &secret[..at]));
    let ends =
        Vec::from_iter(cuts().rev().map(|at| &secret[at..]).filter(|it| it.len() >= SHORTEST));
    for parts in [starts, ends] {
        while let Some(longest) = parts
            .iter()
            .take_while(|it| text.contains(**it))
            .last()
            .filter(|it| !MASK.contains(**it))
        {
            text = text.replace(longest, MASK);
        }
    }
    text
}

/// Whether a variable holds a secret. A short or ordinary value would be masked all over the place.
fn is_secret(name: &str, value: &str) -> bool {
    const ENDINGS: [&str; 6] = ["TOKEN", "SECRET", "PASSWORD", "PASSPHRASE", "_KEY", "APIKEY"];
    ENDINGS.iter().any(|end| name.ends_with(end))
        && value.len() >= 12
        && !value.starts_with('/')
        && !value.contains('\n')
        && is_real(Rule::SecretAssignment, value)
}

/// Whether the name around this place in lower-case text is that of a public token or key, or of
/// what a test expects.
fn says_public(text: &str, at: usize) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let Some((before, after)) = text.split_at_checked(at) else { return false };
    let start = before.trim_end_matches(is_in_name).len();
    let end = text.len() - after.trim_start_matches(is_in_name).len();
    let has = |wanted: &[&str]| text[start..end].split(['_', '-']).any(|it| wanted.contains(&it));
    has(&["public", "publishable", "expected"])
        && !has(&["non", "not", "password", "secret", "private"])
}

fn is_real(rule: Rule, value: &str) -> bool {
    match rule {
        Rule::PrivateKey => entropy(value) > 3.0,
        Rule::SecretToken => !is_placeholder(value) && entropy(value) > 2.8,
        Rule::UrlPassword => !is_placeholder(value) && !is_stock_password(value),
        _ => !is_placeholder(value) && !is_stock_password(value) && looks_random(value),
    }
}

fn is_placeholder(value: &str) -> bool {
    const WORDS: [&str; 13] = [
        "example",
        "placeholder",
        "your_",
        "your-",
        "xxxxx",
        "changeme",
        "change_me",
        "change-me",
        "redacted",
        "dummy",
        "sample",
        "replace",
        "*****",
    ];
    let lower = value.to_ascii_lowercase();
    WORDS.iter().any(|word| lower.contains(word))
}

/// A variable, a template, or the word that every tutorial uses.
fn is_stock_password(value: &str) -> bool {
    const WORDS: &str = "pass pwd passwd password passphrase secret token test testing postgres root \
        admin guest user mysql redis foo bar baz key mypassword mypass yourpassword xxx";
    let word = value.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
    value.starts_with(['$', '%', '{', '<', '[', '#'])
        || ["${", "{{", "...", "://"].iter().any(|mark| value.contains(mark))
        || WORDS.split_whitespace().any(|stock| stock == word)
        || (value.len() < 16 && word.is_empty())
}

/// Words change between letters, capitals and digits rarely; generated keys do it all the time.
fn looks_random(value: &str) -> bool {
    let class = |b: &u8| (b.is_ascii_digit(), b.is_ascii_uppercase());
    let classes: Vec<_> =
        value.bytes().filter(u8::is_ascii_alphanumeric).map(|b| class(&b)).collect();
    let starts_word = |pair: &[(bool, bool)]| pair[0].1 && pair[1] == (false, false);
    let changes =
        classes.windows(2).filter(|pair| pair[0] != pair[1] && !starts_word(pair)).count();
    let has_digit = classes.iter().any(|class| class.0);
    let needed = if has_digit { 0.25 } else { 0.3 };
    entropy(value) >= 3.2 && changes as f64 >= needed * value.len() as f64
}

/// Bits a character.
fn entropy(value: &str) -> f64 {
    let mut counts: HashMap<u8, f64> = HashMap::new();
    for byte in value.bytes() {
        *counts.entry(byte).or_default() += 1.0;
    }
    counts.values().map(|count| count / value.len() as f64).map(|p| -p * p.log2()).sum()
}

/// A value with every string in it masked. What its JSON does not hold is lost.
pub fn redact_all<T: serde::Serialize + serde::de::DeserializeOwned>(value: T) -> T {
    fn mask(json: &mut serde_json::Value) {
        match json {
            serde_json::Value::String(text) => *text = redact(text),
            serde_json::Value::Array(items) => items.iter_mut().for_each(mask),
            serde_json::Value::Object(fields) => fields.values_mut().for_each(mask),
            _ => {}
        }
    }
    let mut json = serde_json::json!(value);
    mask(&mut json);
    serde_json::from_value(json).expect("only the text of strings has changed")
}
