//! The few methods of Slack's Web API that the gate uses.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::config;
use crate::model::{Code, Ctx, Error, Result, text};
use crate::sys::http::{Client, Reply};
use crate::sys::process::SLACK_TOKEN;
use crate::workspace::Repo;

const TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const MAX_PAGES: usize = 200;
/// How far back the first look at a channel goes. Its whole history may take hours to read.
const FIRST_PAGES: usize = 10;
const MESSAGE_CHARS: usize = 3500;

/// One message in a channel or a thread.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub ts: String,
    pub text: String,
    pub user: Option<String>,
    pub bot_id: Option<String>,
    pub thread_ts: Option<String>,
}

impl Message {
    /// A bot may come with a user id, a bot id, or both.
    pub fn authors(&self) -> impl Iterator<Item = &String> {
        self.user.iter().chain(&self.bot_id)
    }
}

struct Pages {
    messages: Vec<Message>,
    has_more: bool,
}

/// A connection to the gate's channel.
pub struct Slack<'a> {
    pub settings: &'a config::Slack,
    ctx: &'a Ctx,
    client: Client,
    url: String,
}

fn failure(method: &str, why: impl std::fmt::Display) -> Error {
    Error::new(Code::Remote, format!("Slack's {method} failed: {why}"))
}

impl<'a> Slack<'a> {
    /// `None` when the project does not use Slack.
    pub fn connect(repo: &'a Repo, ctx: &'a Ctx) -> Result<Option<Self>> {
        let Some(settings) = &repo.config.gate.slack else { return Ok(None) };
        let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let token = variable(SLACK_TOKEN).ok_or_else(|| {
            Error::new(
                Code::Remote,
                format!("[gate.slack] is configured, but {SLACK_TOKEN} is not set"),
            )
            .hint("export the bot's token")
        })?;
        let url =
            variable("ALFRED_SLACK_API_URL").unwrap_or_else(|| "https://slack.com/api".into());
        Ok(Some(Self {
            settings,
            ctx,
            client: Client::new(token.trim(), TIMEOUT),
            url: url.trim_end_matches('/').to_owned(),
        }))
    }

    fn call(
        &self,
        method: &str,
        send: impl Fn(&str) -> Result<Reply, ureq::Error>,
    ) -> Result<Value> {
        for _ in 0..4 {
            let reply =
                send(&format!("{}/{method}", self.url)).map_err(|cause| failure(method, cause))?;
            match reply.retry_after.unwrap_or(Duration::from_secs(1)) {
                _ if reply.body["ok"] == true => return Ok(reply.body),
                pause if reply.status == 429 && pause <= LONGEST_WAIT => {
                    self.ctx.warn(format!(
                        "Slack limits the rate of {method}; waiting {}s",
                        pause.as_secs()
                    ));
                    self.ctx.sleep(pause)?;
                }
                _ => {
                    return Err(failure(
                        method,
                        reply.body["error"]
                            .as_str()
                            .map_or(format!("HTTP {}", reply.status), text::one_line),
                    ));
                }
            }
        }
        Err(failure(method, "ratelimited"))
    }

    fn get(&self, method: &str, query: &[(&str, &str)]) -> Result<Value> {
        self.call(method, |url| self.client.get(url, query))
    }

    fn post(&self, method: &str, body: Value) -> Result<Value> {
        self.call(method, |url| self.client.post(url, &body))
    }

    /// The ids under which alfred's own messages come.
    pub fn own_ids(&self) -> Result<Vec<String>> {
        let identity = self.post("auth.test", json!({}))?;
        Ok(["user_id", "bot_id"]
            .iter()
            .filter_map(|field| identity[field].as_str())
            .map(str::to_owned)
            .collect())
    }

    /// Returns the message's id. With these three escaped, no text can notify anyone.
    pub fn say(&self, channel: &str, thread: Option<&str>, words: &str) -> Result<String> {
        let mut body = json!({"channel": channel, "text": html_escape::encode_text(words), "mrkdwn": false, "unfurl_links": false});
        if let Some(ts) = thread {
            body["thread_ts"] = json!(ts);
        }
        let reply = self.post("chat.postMessage", body)?;
        reply["ts"]
            .as_str()
            .map(str::to_owned)
            .ok_or_else(|| failure("chat.postMessage", "the answer has no ts"))
    }

    /// A long briefing goes on in its thread, since an approver must see every command.
    pub fn post_briefing(&self, briefing: &str) -> Result<String> {
        let characters: Vec<char> = briefing.chars().collect();
        let mut parts = characters.chunks(MESSAGE_CHARS).map(String::from_iter);
        let ts = self.say(&self.settings.channel, None, &parts.next().unwrap_or_default())?;
        parts.try_for_each(|part| {
            self.say(&self.settings.channel, Some(&ts), &format!("…{part}")).map(drop)
        })?;
        Ok(ts)
    }

    /// Adds a reaction to a message.
    pub fn react(&self, ts: &str) -> Result<()> {
        match self.post(
            "reactions.add",
            json!({"channel": self.settings.channel, "timestamp": ts, "name": "+1"}),
        ) {
            Err(error) if !error.message.ends_with("already_reacted") => Err(error),
            _ => Ok(()),
        }
    }

    /// Who has put a thumb down on a message.
    pub fn objectors(&self, ts: &str) -> Result<Vec<String>> {
        let reply = self.get(
            "reactions.get",
            &[("channel", &self.settings.channel), ("timestamp", ts), ("full", "true")],
        )?;
        let is_down = |reaction: &&Value| {
            matches!(
                reaction["name"].as_str().and_then(|name| name.split("::").next()),
                Some("-1" | "thumbsdown")
            )
        };
        let down = reply["message"]["reactions"].as_array().into_iter().flatten().filter(is_down);
        Ok(down
            .flat_map(|reaction| reaction["users"].as_array())
            .flatten()
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect())
    }

    /// The messages of a thread.
    pub fn replies(&self, ts: &str) -> Result<Vec<Message>> {
        let method = "conversations.replies";
        match self.pages(method, &[("ts", ts)], MAX_PAGES)? {
            Pages { messages, has_more: false } => Ok(messages),
            _ => Err(failure(method, format!("there are more than {MAX_PAGES} pages"))),
        }
    }

    /// The newest messages of the channel, back to the one that was seen last.
    pub fn history(&self, after: Option<&str>) -> Result<Vec<Message>> {
        let most = if after.is_some() { MAX_PAGES } else { FIRST_PAGES };
        let Pages { messages, has_more } =
            self.pages("conversations.history", after.map(|ts| ("oldest", ts)).as_slice(), most)?;
        if has_more {
            self.ctx.warn(format!(
                "only the channel's newest {} messages were read; an older briefing must be requested again",
                messages.len()
            ));
        }
        Ok(messages)
    }

    fn pages(&self, method: &str, query: &[(&str, &str)], most: usize) -> Result<Pages> {
        let (mut messages, mut cursor) = (Vec::new(), String::new());
        for _ in 0..most {
            let paging = [
                ("channel", self.settings.channel.as_str()),
                ("limit", "200"),
                ("cursor", &cursor),
            ];
            let mut page = self
                .get(method, &[&paging[..if cursor.is_empty() { 2 } else { 3 }], query].concat())?;
            messages.extend(
                Vec::<Message>::deserialize(page["messages"].take())
                    .map_err(|cause| failure(method, cause))?,
            );
            cursor =
                page["response_metadata"]["next_cursor"].as_str().unwrap_or_default().to_owned();
            if cursor.is_empty() {
                break;
            }
        }
        Ok(Pages { messages, has_more: !cursor.is_empty() })
    }
}
