use serde_json::json;

use crate::support::slack::{Slack, TOKEN};
use crate::support::*;

fn connected(agent: &str) -> (Project, Slack) {
    let (mut project, slack) = (Project::with_agent(agent), Slack::start());
    project.env = vec![
        ("SLACK_BOT_TOKEN".into(), TOKEN.into()),
        ("ALFRED_SLACK_API_URL".into(), slack.url()),
    ];
    project.config("[gate]\nrequired = true\n[gate.slack]\nchannel = 'C1'\napprovers = ['UYES', 'BYES', 'UALFRED']\nowner = 'UOWNER'\npoll = '100ms'");
    (project, slack)
}

#[track_caller]
fn watched(project: &Project) -> String {
    column(&project.json("gate watch --once", 0)["gates"], "state")
}

#[test]
fn only_a_listed_approvers_own_word_approves() {
    let (project, slack) = connected(HONEST);
    project
        .edit(PLAN, "It works.", "Tell `<!channel>` & `<@U1>`.")
        .sh("alfred gate request && alfred gate request");
    assert_eq!(slack.state().messages.len(), 1);
    assert!(
        slack.briefing()["text"]
            .as_str()
            .unwrap()
            .contains("`&lt;!channel&gt;` &amp; `&lt;@U1&gt;`")
    );
    for (user, text) in [
        ("USTRANGER", "[APPROVED]"),
        ("UALFRED", "[APPROVED]"),
        ("UOWNER", "[APPROVED]"),
        ("UYES", "not [APPROVED]"),
        ("UYES", "&gt; [APPROVED]"),
        ("UYES", "```\n[APPROVED]\n```"),
        ("USTRANGER", "[CANCEL]"),
    ] {
        slack.reply(user, text);
    }
    assert_eq!(watched(&project), "pending");
    slack.post(json!({"subtype": "bot_message", "bot_id": "BYES", "text": "Read it.\n[APPROVED]", "thread_ts": slack.briefing()["ts"]}));
    assert_eq!([watched(&project), watched(&project)], ["approved", "approved"]);
    assert_eq!(column(&slack.briefing()["reactions"], "name"), "+1");
    assert_eq!(watched(project.edit(PLAN, "Tell", "Ask")), "outdated");
    project.sh("alfred gate request");
    assert_eq!(watched(&project), "pending");
}

#[test]
fn a_cancel_wins_tells_the_owner_once_and_no_old_approval_comes_back() {
    let (project, slack) = connected(HONEST);
    project.sh("alfred gate request");
    slack.reply("UYES", "[APPROVED]");
    slack.react("UOWNER", "-1::skin-tone-3");
    assert_eq!([watched(&project), watched(&project)], ["cancelled", "cancelled"]);
    assert!(
        matches!(&slack.direct_messages()[..], [only] if only.contains("cancelled by UOWNER") && only.contains("Reached"))
    );
    project.sh("alfred gate request");
    assert_eq!(watched(&project), "pending");
}

#[test]
#[ignore = "slow"]
fn another_bots_briefing_counts_unless_a_cancel_came_after_it() {
    let (project, slack) = connected(&format!("env >> ~/env; {HONEST}"));
    let brief = || {
        slack.post(json!({"user": "UANY", "text": "lunch?"}));
        slack.post(json!({"bot_id": "BOTHER", "text": "[Spec Gate] docs/plans/p/plan.md"}));
        slack.reply("UYES", "[APPROVED]");
    };
    brief();
    project.sh("alfred gate cancel p");
    assert_eq!(watched(&project), "cancelled");
    brief();
    assert_eq!(column(&project.json("gate watch --once --run", 0)["runs"], "outcome"), "validated");
    project.sh(&format!("grep -q ALFRED_STEP ~/env && ! grep -r {TOKEN} ~/env .git"));
}

#[test]
fn a_running_dev_hears_a_cancel() {
    let (project, slack) = connected("touch ~/started; sleep 600");
    project.sh("alfred gate request");
    slack.reply("UYES", "[APPROVED]");
    let run = project.spawn("dev");
    project.wait_for("test -e ~/started");
    slack.reply("UYES", "[CANCEL] not now");
    Out::of(run).exits(4).says("cancelled by UYES");
    assert!(slack.direct_messages()[0].contains("Reached: running"));
}

#[test]
fn no_failure_is_silent_and_each_is_tried_again() {
    let (project, slack) = connected(HONEST);
    slack.state().faults.extend([
        ("chat.postMessage", ("not_in_channel", 1)),
        ("conversations.replies", ("ratelimited", 1)),
        ("reactions.add", ("missing_scope", 1)),
    ]);
    project.alfred("gate request").exits(2).says("not_in_channel");
    project.sh("alfred gate request");
    slack.reply("UYES", "[APPROVED]");
    project.alfred("gate watch --once").exits(1).says("waiting 1s");
    project.alfred("gate status").says("approved by UYES").says("missing_scope");
    assert_eq!(watched(&project), "approved");
    project.alfred("gate status").never_says("missing_scope");
}

#[test]
#[ignore = "slow"]
fn without_slack_nothing_lands_and_a_local_cancel_still_works() {
    let (project, slack) = connected(HONEST);
    project.sh("alfred gate request");
    slack.reply("UYES", "[APPROVED]");
    project.sh("alfred dev");
    slack.state().faults.extend(
        ["conversations.history", "conversations.replies", "chat.postMessage"]
            .map(|method| (method, ("service_unavailable", 99))),
    );
    project.alfred("merge --local").exits(4).says("service_unavailable");
    project.alfred("gate cancel p").exits(0).says("tried again");
    slack.state().faults.clear();
    assert_eq!((watched(&project), slack.direct_messages().len()), ("cancelled".into(), 1));
}

#[test]
fn an_approval_from_before_an_edit_that_nobody_watched_approves_nothing() {
    let (project, slack) = connected(HONEST);
    // The stand-in's messages are from 2023.
    project
        .edit(PLAN, "It works.", "As briefed.")
        .sh("GIT_COMMITTER_DATE=2020-01-01T00:00Z git commit -qam briefed");
    slack.post(json!({"bot_id": "BOTHER", "text": "[Spec Gate] p"}));
    slack.reply("UYES", "[APPROVED]");
    project.edit(PLAN, "As briefed.", "Something else.").alfred("dev").exits(4);
}

#[test]
#[ignore = "slow"]
fn watch_starts_a_plan_again_whose_run_could_not_begin() {
    let (project, slack) = connected(HONEST);
    project.write("README.md", "dirty").sh("alfred gate request");
    slack.reply("UYES", "[APPROVED]");
    project.alfred("gate watch --once --run").exits(2).says("clean tree");
    project.sh("git checkout -q README.md; alfred gate watch --once --run && test -f b.txt");
}

#[test]
fn a_written_cancel_counts_in_bold_and_while_reactions_cannot_be_read() {
    let (project, slack) = connected(HONEST);
    project.sh("alfred gate request");
    slack.reply("UOWNER", "<!here> *[CANCEL]* wrong quarter");
    slack.state().faults.insert("reactions.get", ("missing_scope", 100));
    project.alfred("gate watch --once");
    project.alfred("gate status p").says("cancelled by UOWNER: wrong quarter");
}

#[test]
fn the_first_look_at_a_long_history_takes_only_its_end() {
    let (project, slack) = connected(HONEST);
    for _ in 0..500 {
        slack.post(json!({"user": "USTRANGER", "text": "hello"}));
    }
    slack.post(json!({"user": "UOWNER", "text": "[Spec Gate] p"}));
    slack.reply("UOWNER", "[CANCEL] not now");
    project.alfred("gate watch --once").says("only the channel's newest 20 messages");
    assert_eq!(project.json("gate status p", 0)["gate"]["state"], "cancelled");
    project.alfred("gate watch --once").never_says("newest");
}

#[test]
#[ignore = "needs openssl and Python"]
fn a_certificate_is_trusted_when_the_system_trusts_its_issuer() {
    let (mut project, _slack) = connected(HONEST);
    let request = "openssl req -x509 -newkey rsa:2048 -nodes";
    project.sh(&format!(
        "cd; {request} -subj /CN=company -keyout ca.key -out ca.pem
         {request} -subj /CN=proxy -keyout own.key -out own.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    ));
    let serve = r#"
import http.server, ssl
class Slack(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b'HTTP/1.0 200 OK\r\nContent-Length: 25\r\n\r\n{"ok":true,"messages":[]}')
server, tls = http.server.HTTPServer(("127.0.0.1", 0), Slack), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("../own.pem", "../own.key")
server.socket = tls.wrap_socket(server.socket, server_side=True)
open("../port", "w").write(str(server.server_port))
server.serve_forever()
"#;
    let mut server = project.command("python3").args(["-c", serve]).spawn().unwrap();
    project.wait_for("test -s ~/port");
    let url = format!("https://127.0.0.1:{}/api", project.read("../port"));
    project.env.push(("ALFRED_SLACK_API_URL".into(), url));
    let unknown = project.alfred("gate watch --once");
    project.env.push(("SSL_CERT_FILE".into(), project.outside("ca.pem").display().to_string()));
    let known = project.alfred("gate watch --once");
    server.kill().and_then(|()| server.wait()).unwrap();
    unknown.says("UnknownIssuer");
    known.exits(0).never_says("failed");
}
