//! Reads briefings, approvals and cancels out of Slack.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::briefing::{self, MARK, says};
use super::record::Thread;
use super::slack::{Message, Slack};
use super::{GateRecord, GateState, Task};
use crate::model::{Ctx, Result, text};
use crate::plan::{PLAN_FILE, Plan, PlanRef};
use crate::store::Record;
use crate::workspace::Repo;

/// The latest message of a channel that was looked at.
#[derive(Default, Serialize, Deserialize)]
struct Seen(Option<String>);

impl Record for Seen {
    type Key = str;
    const KIND: &'static str = "slack-seen";
}

/// The pause between two polls of Slack.
pub fn poll_interval(repo: &Repo) -> Duration {
    repo.config
        .gate
        .slack
        .as_ref()
        .and_then(|slack| slack.poll)
        .map_or(Duration::from_secs(10), |span| span.0)
}

/// Ids sort as two whole numbers; as one float they would lose digits.
fn order(ts: &str) -> (i64, i64) {
    let mut parts = ts.split('.').map(|part| part.parse().unwrap_or(0));
    (parts.next().unwrap_or(0), parts.next().unwrap_or(0))
}

/// Tracks the briefings that have appeared in the channel, whoever posted them.
pub fn discover(repo: &Repo, ctx: &Ctx) -> Result<()> {
    let Some(slack) = Slack::connect(repo, ctx)? else { return Ok(()) };
    let Seen(after) = repo.store.read(slack.settings.channel.as_str())?;
    let mut messages = slack.history(after.as_deref())?;
    messages.retain(|message| after.as_ref().is_none_or(|after| order(&message.ts) > order(after)));
    messages.sort_by_key(|message| order(&message.ts));
    for message in messages.iter().filter(|message| is_briefing(message)) {
        if let Some(plan) = named_plan(repo, &message.text)? {
            pick_up(repo, &plan, message)?;
        }
    }
    let latest = messages.pop().map(|message| message.ts).or(after);
    repo.store.update(slack.settings.channel.as_str(), |Seen(seen)| *seen = latest)
}

fn is_briefing(message: &Message) -> bool {
    message
        .text
        .trim_start_matches(|c: char| c != '[' && c != '&' && c != '>' && c != '\n')
        .starts_with(MARK)
        && message.thread_ts.as_ref().is_none_or(|parent| *parent == message.ts)
}

/// The plan that a briefing names first, as a whole word.
fn named_plan(repo: &Repo, briefing: &str) -> Result<Option<Plan>> {
    let (folded, plans) = (text::fold(briefing), repo.plans.holding(PLAN_FILE)?);
    let mut words = folded
        .split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c))
        .map(|word| word.trim_matches(['.', '_']));
    let spaced =
        || plans.iter().find(|at| at.name.contains(' ') && folded.contains(&text::fold(&at.name)));
    let named = words.find_map(|word| plans.iter().find(|at| text::fold(&at.name) == word));
    // No work starts on a plan that cannot be read, so it must not hold up the other gates.
    Ok(named.or_else(spaced).and_then(|at| Plan::load(at).ok()))
}

fn pick_up(repo: &Repo, plan: &Plan, message: &Message) -> Result<()> {
    let now = briefing::content(repo, plan)?;
    let content = match briefing::stated_content(&message.text) {
        Some(stated) => stated,
        None if has_changed_since(repo, plan, order(&message.ts).0)? => "unknown",
        None => &now,
    };
    let mut thread = Thread::new(message.ts.clone(), content);
    repo.store.update(&plan.at.key, |record: &mut GateRecord| {
        if record.threads.iter().any(|known| known.ts == thread.ts) {
            return;
        }
        // A briefing from before a cancel must not bring the plan back.
        thread.spent = record
            .owed
            .iter()
            .any(|owed| matches!(owed.task, Task::Forget(second) if order(&thread.ts).0 <= second));
        if thread.is_for(&now) {
            record.request(&now, message.authors().next().map_or("Slack", String::as_str));
        }
        record.track(thread);
    })
}

/// Whether the plan was there at this second, and has been edited since. A briefing from then
/// is of content that alfred never saw, so its thread can cancel and cannot approve.
fn has_changed_since(repo: &Repo, plan: &Plan, second: i64) -> Result<bool> {
    let mut times: Vec<i64> = Vec::new();
    if repo.git.commit("HEAD")?.is_some() {
        let log = repo.git.call("--literal-pathspecs log --no-show-signature --format=%ct --");
        times.extend(
            log.arg(&plan.path).lines()?.iter().filter_map(|time| time.parse::<i64>().ok()),
        );
    }
    let unchanged = repo.git.call("--literal-pathspecs diff --quiet HEAD --").arg(&plan.path);
    if times.is_empty() || unchanged.answer()?.is_none() {
        let on_disk = [
            plan.dir().metadata().and_then(|dir| dir.created()),
            plan.file().metadata().and_then(|file| file.modified()),
        ];
        times.extend(
            on_disk
                .into_iter()
                .flatten()
                .filter_map(|time| jiff::Timestamp::try_from(time).ok())
                .map(|time| time.as_second()),
        );
    }
    Ok(times.iter().any(|time| *time <= second) && times.iter().any(|time| *time > second))
}

/// Applies what was said in a plan's threads. A cancel that it finds is noted, not carried through.
pub fn poll(repo: &Repo, ctx: &Ctx, at: &PlanRef) -> Result<()> {
    let mut threads = repo.store.read::<GateRecord>(&at.key)?.threads;
    threads.retain(|thread| !thread.spent);
    let heard = listen(repo, ctx, &threads);
    let content = briefing::content_on_disk(repo, at);
    repo.store.update(&at.key, |record: &mut GateRecord| {
        record.slack_error = heard.as_ref().err().map(|error| error.message.clone());
        // Each is looked up again, since a cancel may have come while Slack was answering.
        for Heard { ts, cancel, approval } in heard.iter().flatten() {
            let Some(thread) =
                record.threads.iter().find(|thread| thread.ts == *ts && !thread.spent)
            else {
                continue;
            };
            match (cancel, approval) {
                (Some((by, reason)), _) => record.cancel(by, reason.as_deref()),
                (_, Some(by))
                    if thread.is_for(&content) && record.state != GateState::Cancelled =>
                {
                    record.approve(&content, by);
                }
                _ => {}
            }
        }
    })?;
    heard.map(drop)
}

struct Heard {
    ts: String,
    /// Who, and why.
    cancel: Option<(String, Option<String>)>,
    approval: Option<String>,
}

/// Cancels come first, so that they win.
fn listen(repo: &Repo, ctx: &Ctx, threads: &[Thread]) -> Result<Vec<Heard>> {
    if threads.is_empty() {
        return Ok(Vec::new());
    }
    let Some(slack) = Slack::connect(repo, ctx)? else { return Ok(Vec::new()) };
    let own = slack.own_ids()?;
    let mut heard =
        threads.iter().map(|thread| hear(&slack, &own, &thread.ts)).collect::<Result<Vec<_>>>()?;
    heard.sort_by_key(|heard| heard.cancel.is_none());
    Ok(heard)
}

fn hear(slack: &Slack, own: &[String], ts: &str) -> Result<Heard> {
    let mut replies = match slack.replies(ts) {
        // A deleted briefing can say nothing more, and must not block the plan for ever.
        Err(error) if error.message.ends_with("thread_not_found") => {
            return Ok(Heard { ts: ts.to_owned(), cancel: None, approval: None });
        }
        replies => replies?,
    };
    replies.retain(|reply| reply.ts != ts && !reply.authors().any(|author| own.contains(author)));
    let approves = |id: &String| slack.settings.approvers.contains(id) && !own.contains(id);
    let cancels = |id: &String| approves(id) || slack.settings.owner.as_ref() == Some(id);
    let said = |word: &str, may: &dyn Fn(&String) -> bool| {
        replies
            .iter()
            .filter(|reply| says(&reply.text, word))
            .find_map(|reply| Some((reply.authors().find(|id| may(id))?.clone(), &reply.text)))
    };
    let reason = |words: &String| {
        let reason = words.rsplit("[CANCEL]").next()?.trim_start_matches(['*', '_']).trim();
        (!reason.is_empty()).then(|| reason.to_owned())
    };
    // A written cancel holds even while Slack does not answer about reactions.
    let cancel = match said("[CANCEL]", &cancels) {
        Some((by, words)) => Some((by, reason(words))),
        None => slack.objectors(ts)?.into_iter().find(cancels).map(|by| (by, None)),
    };
    Ok(Heard {
        ts: ts.to_owned(),
        cancel,
        approval: said("[APPROVED]", &approves).map(|(by, _)| by),
    })
}
