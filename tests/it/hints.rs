//! From wherever a plan has got to, the `next:` hints lead to a true merge, or to a choice that is a person's.

use serde_json::Value;

use crate::support::*;

/// It does what it is asked, unless a file in the home directory says how it should fail.
const AGENT: &str = r#"
[ ! -e ~/fails-$ALFRED_STEP ] || exit 3
[ ! -e ~/asks ] || { rm ~/asks; echo 'ALFRED-QUESTION: Which letter?'; exit; }
case $ALFRED_STEP in S1) echo A > a.txt;; S2) echo B > b.txt;; S3) echo C > c.txt;; feedback) echo D >> d.txt;; esac"#;

/// What people do. Each may be refused, in a state that it does not fit.
const MOVES: [&str; 18] = [
    "alfred dev p",
    "alfred dev p",
    "alfred dev p --worktree",
    "alfred validate p",
    "alfred checklist init p",
    "touch ~/fails-S2; alfred dev p",
    "touch ~/asks; alfred dev p",
    "touch ~/fails-feedback; alfred dev p --feedback 'Add d' | cat; grep -rqs 'Add d' docs ~/.cache && touch ~/wants-d",
    "touch ~/fails-S1; alfred dev p --redo S1",
    "grep -q 'write c' $P || sed -i 's/^   - verify: .grep -q B.*/&\\n3. write c/' $P",
    "sed -i 's/test -s b.txt/test -e b.txt/' $P",
    "sed -i 's/^status: .*/status: done/' $P",
    "rm docs/plans/p/checklist.json",
    "git revert --no-edit $(git log -1 --format=%H --grep '^Alfred-Step: S1' main..) || git revert --abort",
    "git reset -q --soft $(git merge-base main HEAD) && git commit -qm 'All of it'",
    "git add docs; git commit -qm 'The plan'",
    "git add docs; git commit -qm 'The plan'; git switch main",
    "git worktree add ~/main main && (cd ~/main; git commit --allow-empty -m moved); git worktree remove ~/main",
];

/// Runs a hint as a person would, who fills in what it leaves open.
fn follow(project: &Project, hint: &str) -> Value {
    let mut command = hint.replace("TEXT", "yes");
    if command.starts_with("alfred merge") {
        command += " --local";
    }
    let out = project.try_sh(&command.replacen("alfred ", "alfred --json ", 1));
    serde_json::from_str(&out.stdout).unwrap_or_default()
}

#[test]
#[ignore = "slow"]
fn every_hint_leads_on() {
    let seeds = std::env::var("ALFRED_TEST_SEEDS").map_or(24, |count| count.parse().unwrap());
    let stuck: Vec<String> = (0..seeds).filter_map(|seed| walk(seed).err()).collect();
    assert!(stuck.is_empty(), "{}", stuck.join("\n\n"));
}

fn walk(seed: u64) -> Result<(), String> {
    let (mut random, project) = (fastrand::Rng::with_seed(seed), Project::with_agent(AGENT));
    let mut trail = format!("seed {seed}");
    for _ in 0..random.usize(2..=4) {
        let script = MOVES[random.usize(..MOVES.len())];
        project.try_sh(&format!("set +e; P={PLAN}; {script}; rm -f ~/fails-*"));
        trail += &format!("\n$ {script}");
    }
    let mut last = Value::Null;
    for _ in 0..10 {
        let status = project.json("status", 0)["plans"][0].clone();
        if status.is_null() {
            break;
        }
        let hint = last["next"].as_str().or(status["next"].as_str()).unwrap().to_owned();
        last = follow(&project, &hint);
        trail += &format!("\n{hint}  {}", last["error"]["message"].as_str().unwrap_or_default());
        if last["error"]["code"] == "conflict" && last["error"]["hint"].is_string() {
            return Ok(());
        }
    }
    // A plan that said done before alfred had ever seen it is history, and no hint is owed.
    if project.calls().is_empty() && !trail.contains("\nalfred") && trail.contains("status: done") {
        return Ok(());
    }
    let merged = format!(
        "git switch -q main; test -z \"$(git status -s)\"; grep -q 'Validated by alfred' {PLAN}; test -s a.txt -a -s b.txt
         ! grep -q 'write c' {PLAN} || test -s c.txt; [ ! -e ~/wants-d ] || test -s d.txt"
    );
    if project.try_sh(&merged).code == 0 { Ok(()) } else { Err(trail) }
}
