use crate::support::*;

fn reviewed_by(script: &str) -> Project {
    let project = Project::planned(STEPS, DONE);
    project.role("reviewer", script).sh("echo A > a.txt; echo B > b.txt");
    project
}

#[test]
#[ignore = "slow"]
fn three_roles_run_side_by_side_and_see_plan_diff_and_lessons() {
    let project = reviewed_by(&format!(
        "until [ $(wc -l < ~/calls) -ge 3 ]; do sleep 0.05; done; test -f a.txt && {ACCEPT}"
    ));
    project.sh("alfred ledger upsert test low Mind the clock");
    assert_eq!(project.json("validate", 0)["independent_review"], true);
    assert!(
        ["It works.", "+A", "Mind the clock"]
            .iter()
            .all(|part| project.read("../prompt-security-1").contains(part))
    );
    assert_eq!(project.json("validate --no-reviewer", 0)["independent_review"], false);
    reviewed_by(ACCEPT)
        .config("required = true")
        .alfred("validate --no-reviewer")
        .exits(1)
        .says("review-required");
}

#[test]
fn a_small_change_is_one_call_and_a_cut_off_report_is_asked_again_in_halves() {
    let project = reviewed_by(&format!(
        "n=$(grep -c '^+++' ~/prompt-review-$ALFRED_ATTEMPT); echo $n >> ~/sizes; [ $n -gt 3 ] && echo '{{\"verdict\": \"acc' || {ACCEPT}"
    ));
    project.sh("touch f{1..6}; alfred review");
    assert_eq!(project.read("../sizes"), "8\n4\n2\n2\n4\n2\n2\n");
    project.role("reviewer", "echo '## 판정: [ACCEPT]'").sh("rm ~/calls; ! alfred review");
    assert_eq!(project.calls().len(), 4);
}

#[test]
#[ignore = "slow"]
fn both_of_hiway_kits_reports_are_read() {
    let end = "## 완료: 전체 — 대상 2건 모두 검토\n";
    let code = format!(
        "# 적대적 코드 리뷰 보고서\n## 판정: [CONDITIONAL]\n### [H] ATK-001: a.txt:1 넘침\n- **위치**: `a.txt:1`\n- **해결**: 막는다\n```\n### [C] ATK-009: 예\n```\n### [L] ATK-002: 이름\n{end}"
    );
    let project = reviewed_by("cat ~/report");
    let feedback = project.write("../report", &code).json("review", 1)["feedback"].take();
    assert_eq!(
        (rules(&feedback), column(&feedback, "line"), &feedback[0]["suggestion"]),
        ("high:reviewer low:reviewer".into(), "1 null".into(), &"막는다".into())
    );
    project.alfred("validate").exits(1);
    assert_eq!(project.json("ledger list", 0)["entries"][0]["pattern"], "넘침");
    let scan = |body: &str| {
        project.write("../report", &format!("### 스캔 결과 요약\n{body}\n{end}")).alfred("review")
    };
    scan("| 🟠 High | 0개 |\n#### 보안 상태: 🟢 Low").exits(0);
    scan("| 🟠 High | 1개 |").exits(1).says("reviewer-fault");
    scan("#### 🔴 Critical\n**[C-1] 주입**\n- 파일: `b.txt:1`").exits(1).says("--> b.txt:1");
    scan("### 의존성 취약점\n| left-pad | High |").exits(1).says("left-pad");
}

#[test]
#[ignore = "slow"]
fn without_a_plan_security_is_asked_only_where_it_matters() {
    let project = reviewed_by(ACCEPT);
    project.sh("alfred validate --verify 'test -f a.txt'");
    assert_eq!(project.calls(), ["review review 1"]);
    project
        .write("auth.py", "x = 1")
        .sh("alfred validate --verify 'test -f a.txt' && grep -q security ~/calls");
}

#[test]
fn a_large_change_is_divided_by_size_with_a_template_beside_its_view() {
    let project =
        reviewed_by(&format!("grep '^+++' ~/prompt-review-1 | xargs >> ~/parts; {ACCEPT}"));
    project.sh("rm a.txt b.txt; fill() { yes \"line of $1\" | head -c 40000 || :; }
        fill 'profile.html' > a_view.sh; fill words > m.txt; fill '{{ bio }}' > profile.html; alfred review");
    assert_eq!(project.read("../parts"), "+++ b/a_view.sh +++ b/profile.html\n+++ b/m.txt\n");
}

#[test]
fn reviewers_are_shown_the_doubts_and_what_alfred_found() {
    let project = Project::with_agent(&format!(
        "{HONEST}; echo x > c.txt; echo 'ALFRED-DOUBT: is A a vowel?'"
    ));
    project.role("reviewer", ACCEPT).alfred("dev").exits(0);
    for role in ["spec", "review", "security"] {
        let prompt = project.read(&format!("../prompt-{role}-1"));
        assert!(
            prompt.contains("S1: is A a vowel?") && prompt.contains("c.txt: no step owns"),
            "{prompt}"
        );
    }
}
