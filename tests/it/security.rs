use crate::support::*;

const RANDOM: &str = "q7Lw2Xn9Rb4Tz8Km1Vc6";

#[test]
fn secrets_are_told_from_placeholders() {
    let key = format!(
        "-----BEGIN RSA PRIVATE {0}-----\n{RANDOM}{RANDOM}{RANDOM}\n-----END RSA PRIVATE {0}-----",
        "KEY"
    );
    let secrets = [
        token(),
        key,
        format!("AKIA{}", "Q7LW2XN9RB4TZ8KM"),
        format!("xoxb-1234-{RANDOM}"),
        format!("sk_live_{RANDOM}"),
        format!("postgres://app:{RANDOM}@db/x"),
        format!("const apiKey: string = \"{RANDOM}\";"),
        format!("DB_PASSWORD={RANDOM}"),
        format!("SECRET_KEY = (\n    '{RANDOM}'\n)"),
        format!("var apiToken string = \"{RANDOM}\""),
        format!("os.getenv('API_KEY', '{RANDOM}')"),
        format!("Authorization: Bearer {RANDOM}"),
        format!("FROM x\nENV API_TOKEN {RANDOM}"),
    ];
    for secret in secrets {
        assert_eq!(alfred::model::secret::find(&secret).len(), 1, "{secret}");
        assert!(!alfred::model::secret::redact(&secret).contains(&RANDOM[4..]));
    }
    let harmless = [
        &format!("next_page_token = '{RANDOM}'"),
        "AKIAIOSFODNN7EXAMPLE",
        "postgres://user:password@localhost",
        "https://u:${PASS}@host",
        "token = os.environ['GITHUB_TOKEN']",
        "api_key = \"your-api-key-goes-here\"",
        "password_field = 'confirm_new_password'",
        "secret = \"SomeLongDescriptiveName\"",
        "-----BEGIN PRIVATE KEY-----\n...",
        "sha256 = \"9f86d081884c7d659a2feaa0c55ad015\"",
    ];
    for text in harmless {
        assert!(alfred::model::secret::find(text).is_empty(), "{text}");
    }
}

#[test]
fn a_secret_is_never_shown_logged_stored_or_sent() {
    let project = Project::planned("1. x", "- `cat conf.py`");
    project
        .role("reviewer", &format!("cat conf.py >> ~/seen; {ACCEPT}"))
        .write("conf.py", &format!("def f(a, b, c, d, e, t='{}'): pass\n", token()));
    for args in
        ["validate --sarif ../out.sarif --junit ../out.xml", "validate --json", "review", "trust"]
    {
        project.alfred(args).exits(1).says("GitHub token").never_says(&token());
    }
    project.sh(&format!("grep -q redacted ~/seen; ! grep -r {} .git ~/prompt-* ~/seen ~/out.* && ! git cat-file --batch-all-objects --batch | grep -a ghp_", token()));
}

#[test]
fn env_files_hidden_characters_and_history_count() {
    let project = Project::worked();
    project.write(".env", "A=1").write("x.js", "ok /* \u{202e} */");
    assert_eq!(rules(&project.json("review", 1)["feedback"]), "high:env-file high:bidi-character");
    project.sh("rm .env x.js && alfred validate");
    project.write("key.txt", &token()).commit().sh("git rm -q key.txt && git commit -qm gone");
    project
        .alfred("merge --local")
        .exits(1)
        .says("key.txt:1")
        .says("git rebase")
        .never_says(&token());
    project.alfred("validate").exits(1).says("would be pushed");
}

#[test]
fn a_scanner_that_is_missing_or_crashes_fails_the_stage() {
    for (command, said) in
        [("no-such-scanner", "is not installed"), ("echo oops; exit 2", "wrote no SARIF")]
    {
        let project = Project::new();
        project
            .config(&format!("[[security.scanner]]\ncommand = '{command}'\ninstall = 'get it'"))
            .write("a", "");
        project.alfred("validate --verify 'test -f a'").exits(1).says(said).says("get it");
    }
}

#[test]
#[ignore = "needs ruff"]
fn a_real_scanners_findings_are_kept_where_they_touch_the_change() {
    let project = Project::new();
    project
        .write("a.py", "eval(input())\n")
        .commit()
        .config("[[security.scanner]]\ncommand = 'ruff check -n --select S --output-format sarif'");
    project
        .write("a.py", "eval(input())\nx = 1\n")
        .alfred("validate --verify 'test -f a.py'")
        .exits(0);
    let findings = project
        .write("a.py", "eval(input())\nexec(input())\n")
        .json("validate --verify 'test -f a.py'", 1)["findings"]
        .take();
    assert_eq!((rules(&findings), column(&findings, "file")), ("high:S102".into(), "a.py".into()));
}
