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
        format!("ENV API_TOKEN {RANDOM}"),
        format!(r#""source": ["api_key = \"{RANDOM}\"\n"]"#),
        format!("\"Server=db;Uid=sa;Password={RANDOM};\""),
        format!("password = q7#{RANDOM}!"),
        format!("const key = process.env.API_KEY || \"{RANDOM}\";"),
        format!("- name: DB_PASSWORD\n  value: \"{RANDOM}\""),
        format!("URL = \"https://a.invalid/v1?api_key={RANDOM}&page=2\""),
        format!("curl -H \"X-Api-Key: {RANDOM}\" a.invalid"),
        format!("public_token = '{}'", token()),
        format!("PUBLIC_DB_PASSWORD={RANDOM}"),
        format!("public static String token = \"{RANDOM}\";"),
    ];
    for secret in secrets {
        assert_eq!(alfred::internals::find_secrets(&secret).len(), 1, "{secret}");
        assert!(!alfred::internals::redact(&secret).contains(&RANDOM[4..]));
    }
    let harmless = [
        &format!("next_page_token = '{RANDOM}'"),
        &format!("public_token = '{RANDOM}'"),
        &format!("NEXT_PUBLIC_MAPS_API_KEY={RANDOM}"),
        "Server=db;Password=${DB_PASSWORD};",
        "- name: DB_PASSWORD\n  value: $(POSTGRES_ROOT_PASSWORD)",
        "token = offset*rowsPerPage%numberOfColumns",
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
        assert!(alfred::internals::find_secrets(text).is_empty(), "{text}");
    }
}

#[test]
#[ignore = "slow"]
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
#[ignore = "slow"]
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
#[ignore = "slow"]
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
    let findings = without_experiments(&findings);
    assert_eq!((rules(&findings), column(&findings, "file")), ("high:S102".into(), "a.py".into()));
}

#[test]
#[ignore = "needs bandit"]
fn a_finding_is_new_when_the_base_lacks_it_wherever_its_line_is() {
    let call = |more: &str| format!("subprocess.run(\n    input(),\n{more}    check=True,\n)\n");
    let (safe, unsafe_) = (call(""), call("    shell=True,\n"));
    let old = format!("import subprocess\n{unsafe_}\n\n{safe}");
    for command in ["bandit -q -lll -r app -f sarif", "cd app && bandit -q -lll -r . -f sarif"] {
        let project = Project::new();
        project
            .write("app/a.py", &old)
            .write("a.py", "x = 1\n")
            .write(".gitignore", "gen.py\n")
            .commit();
        project.config(&format!("[[security.scanner]]\ncommand = '{command}'"));
        let found = |code| {
            let report = project.json("validate --verify 'test -d app'", code);
            let findings = without_experiments(&report["findings"]);
            format!("{} {}", rules(&findings), column(&findings, "file")).trim().to_owned()
        };
        project.write("app/gen.py", &old).write("app/a.py", &format!("# Moved down.\n{old}"));
        assert_eq!(found(0), "", "{command}");
        project.sh("git mv app/a.py app/b.py");
        assert_eq!(found(0), "", "{command}");
        project.sh("git mv app/b.py app/a.py");
        project.write("app/a.py", &old.replace(&safe, &unsafe_));
        assert_eq!(found(1), "high:B602 app/a.py", "{command}");
    }
}

#[test]
#[ignore = "slow"]
fn a_finding_about_what_was_removed_counts_also_in_a_long_report() {
    let result = r#"{"ruleId": "no-user", "level": "error", "message": {"text": "runs as root"}, "locations": [{"physicalLocation":
        {"artifactLocation": {"uri": "Dockerfile", "uriBaseId": "ROOT"}, "region": {"startLine": 1}}}]}"#;
    let project = Project::new();
    project.write("../result", result).program("scan", r#"
        printf '{"runs": [{"originalUriBaseIds": {"ROOT": {"uri": "file://%s/app/"}}, "pad": "%02000000d", "results": [' "$PWD" 0
        grep -q USER app/Dockerfile || cat ~/result
        printf '], "more": "%02000000d"}]}' 0"#);
    project.write("Dockerfile", "FROM a\n").write("app/Dockerfile", "FROM a\nUSER b\n").commit();
    project.config("[[security.scanner]]\ncommand = 'scan'").write("app/Dockerfile", "FROM a\n");
    project.alfred("validate --verify 'test -d app'").exits(1).says("--> app/Dockerfile:1");
    project
        .commit()
        .write("app/Dockerfile", "FROM a\nRUN b\n")
        .alfred("validate --verify 'test -d app'")
        .exits(0);
}
