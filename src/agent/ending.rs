//! Reads how an agent's run ended. What the model wrote never decides that.

use serde_json::Value;

use super::Reply;
use crate::config::Preset;
use crate::model::{Code, Error, Usage, json_objects, secret::redact, text};
use crate::sys::process::Finished;

/// With this exit code (`EX_TEMPFAIL`) a command asks to be tried again.
const TRY_AGAIN: i32 = 75;

/// How a run of an agent's client ended.
pub struct Ending {
    pub reply: Reply,
    pub fault: Option<Fault>,
}

/// Why a client stopped, when that is not the agent's own doing.
pub enum Fault {
    Transient(String),
    Quota(String),
    Login(String),
    Budget,
    Fatal(String),
}

impl Fault {
    /// From an error that the client itself reported.
    fn of(status: Option<i64>, message: &str) -> Self {
        let (why, lower) =
            (text::clip(&redact(&text::one_line(message)), 400), message.to_lowercase());
        let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        let spoken = || {
            crate::regex!(r"status:? ([0-9]{3})")
                .captures(&lower)
                .and_then(|found| found[1].parse().ok())
        };
        match status.or_else(spoken) {
            Some(401 | 403) => Self::Login(why),
            _ if says(&[
                "not logged in",
                "invalid api key",
                "api key not valid",
                "missing environment variable",
                "login expired",
                "oauth token revoked",
                "access token could not be refreshed",
            ]) =>
            {
                Self::Login(why)
            }
            _ if says(&["not your usage limit"]) => Self::Transient(why),
            _ if says(&["hit your", "usage limit", "quota", "credit balance"]) => Self::Quota(why),
            Some(408 | 429 | 500..=599) => Self::Transient(why),
            _ if says(&[
                "disconnected",
                "connect",
                "overloaded",
                "high demand",
                "high load",
                "at capacity",
                "reach the api",
                "went to sleep",
                "timed out",
                "fetch failed",
            ]) =>
            {
                Self::Transient(why)
            }
            _ => Self::Fatal(why),
        }
    }

    /// The error that stops the run, and says what to do.
    pub fn into_error(self, agent: &str) -> Error {
        let later =
            "no attempt was used up; the same command carries on later, and --wait sits it out";
        match self {
            Self::Transient(why) => {
                Error::new(Code::Quota, format!("{agent} is still not available: {why}"))
                    .hint(later)
            }
            Self::Quota(why) => {
                Error::new(Code::Quota, format!("{agent} is out of quota: {why}")).hint(later)
            }
            Self::Login(why) => Error::new(Code::Login, format!("{agent} is not logged in: {why}"))
                .hint("log in, then run the same command"),
            Self::Budget => super::over_budget("--max-cost is used up"),
            Self::Fatal(why) => Error::new(Code::Agent, format!("{agent} could not run: {why}"))
                .hint("alfred doctor"),
        }
    }
}

/// Reads the reply and any fault from a client's output.
pub fn read(preset: Option<Preset>, finished: &Finished) -> Ending {
    let mut reply = Reply::default();
    let said = || {
        text::last_lines(
            &redact(if finished.stderr.trim().is_empty() {
                &finished.stdout
            } else {
                &finished.stderr
            }),
            8,
        )
    };
    let Some(exit) = finished.exit else {
        reply.trouble = Some(format!("timed out after {}s", finished.elapsed.as_secs()));
        return Ending { reply, fault: None };
    };
    let fault = match preset {
        Some(Preset::Claude) => claude(finished, &mut reply),
        Some(Preset::Codex) => codex(finished, &mut reply),
        Some(Preset::Gemini) => gemini(finished, &mut reply),
        Some(Preset::Opencode) => opencode(finished, &mut reply),
        None => {
            reply.text = finished.stdout.clone();
            reply.trouble = (exit != 0 && exit != 126 && exit != 127)
                .then(|| format!("exited {exit}: {}", said()));
            (exit == TRY_AGAIN).then(|| Fault::Transient(format!("exit {exit}")))
        }
    };
    let unexplained = exit != 0 && reply.trouble.is_none();
    let fault =
        fault.or_else(|| unexplained.then(|| Fault::Fatal(format!("exit {exit}: {}", said()))));
    Ending { reply, fault }
}

fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn sum(value: &Value, fields: &[&str]) -> u64 {
    fields.iter().filter_map(|field| value[field].as_u64()).sum()
}

fn members(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_object().into_iter().flat_map(|map| map.values())
}

fn claude(finished: &Finished, reply: &mut Reply) -> Option<Fault> {
    let result = json_objects(&finished.stdout).filter(|value| value["type"] == "result").last()?;
    let tokens = |fields: &[&str]| {
        members(&result["modelUsage"]).map(|model| sum(model, fields)).sum::<u64>()
    };
    let (usage, cached) =
        (&result["usage"], ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"]);
    reply.usage = Usage {
        input_tokens: tokens(&cached).max(sum(usage, &["input_tokens"])),
        output_tokens: tokens(&["outputTokens"]).max(sum(usage, &["output_tokens"])),
        cost_usd: result["total_cost_usd"].as_f64(),
    };
    reply.text = result
        .get("structured_output")
        .map_or_else(|| words(&result["result"]).to_owned(), Value::to_string);
    // An API failure has the subtype "success".
    match words(&result["subtype"]) {
        _ if result["is_error"] != true => None,
        "error_max_budget_usd" => Some(Fault::Budget),
        limit if limit.starts_with("error_max") => {
            reply.trouble = Some(format!("stopped with {limit}"));
            None
        }
        _ => Some(Fault::of(
            result["api_error_status"].as_i64(),
            result["result"].as_str().unwrap_or(&result["errors"].to_string()),
        )),
    }
}

fn codex(finished: &Finished, reply: &mut Reply) -> Option<Fault> {
    let mut fault = None;
    for event in json_objects(&finished.stdout) {
        match words(&event["type"]) {
            "item.completed" if event["item"]["type"] == "agent_message" => {
                reply.text = words(&event["item"]["text"]).to_owned()
            }
            "turn.completed" => {
                let usage = &event["usage"];
                reply.usage += Usage {
                    input_tokens: sum(usage, &["input_tokens"]),
                    output_tokens: sum(usage, &["output_tokens"]),
                    cost_usd: None,
                };
            }
            "turn.failed" => fault = Some(Fault::of(None, words(&event["error"]["message"]))),
            _ => {}
        }
    }
    fault
}

fn gemini(finished: &Finished, reply: &mut Reply) -> Option<Fault> {
    if let Some(result) = json_objects(&finished.stdout).last() {
        let tokens = |fields: &[&str]| {
            members(&result["stats"]["models"]).map(|model| sum(&model["tokens"], fields)).sum()
        };
        reply.usage = Usage {
            input_tokens: tokens(&["prompt"]),
            output_tokens: tokens(&["candidates", "thoughts"]),
            cost_usd: None,
        };
        reply.text = words(&result["response"]).to_owned();
    }
    let report = json_objects(&finished.stderr)
        .filter(|value| value["error"].is_object())
        .last()
        .unwrap_or_default();
    let message = report["error"]["message"].as_str().unwrap_or("no message");
    // The exit code is the HTTP status modulo 256.
    match finished.exit? {
        0 => None,
        53 => {
            reply.trouble = Some("stopped at its turn limit".into());
            None
        }
        41 | 145 => Some(Fault::of(Some(401), message)),
        173 => Some(Fault::of(Some(429), message)),
        _ => report.is_object().then(|| Fault::of(report["error"]["code"].as_i64(), message)),
    }
}

fn opencode(finished: &Finished, reply: &mut Reply) -> Option<Fault> {
    let mut fault = None;
    for event in json_objects(&finished.stdout) {
        let (part, error) = (&event["part"], &event["error"]);
        match words(&event["type"]) {
            "text" => reply.text = words(&part["text"]).to_owned(),
            "step_finish" => {
                let tokens = &part["tokens"];
                reply.usage += Usage {
                    input_tokens: sum(tokens, &["input"])
                        + sum(&tokens["cache"], &["read", "write"]),
                    output_tokens: sum(tokens, &["output", "reasoning"]),
                    cost_usd: part["cost"].as_f64(),
                };
            }
            "error" => fault = Some(Fault::of(error["status"].as_i64(), words(&error["message"]))),
            _ => {}
        }
    }
    fault
}

/// What a line of output says that the agent is doing.
pub fn activity(preset: Option<Preset>, line: &str) -> Option<String> {
    let doing = match preset {
        None => line.to_owned(),
        Some(_) => {
            let event: Value = serde_json::from_str(line).ok()?;
            let (block, item) = (&event["message"]["content"][0], &event["item"]);
            let (input, part) = (&block["input"], &event["part"]);
            let fields = [
                &input["command"],
                &input["file_path"],
                &input["pattern"],
                &block["text"],
                &item["command"],
                &item["changes"][0]["path"],
                &item["text"],
                &part["state"]["input"]["command"],
                &part["state"]["input"]["path"],
                &part["text"],
            ];
            format!(
                "{}{} {}",
                words(&block["name"]),
                words(&part["tool"]),
                fields.iter().find_map(|field| field.as_str())?
            )
        }
    };
    Some(text::clip(&text::one_line(&redact(&text::clip(&doing, 1000))), 160))
        .filter(|doing| !doing.is_empty())
}

#[cfg(test)]
mod tests {
    use super::Fault;

    #[test]
    fn a_clients_own_words_say_whether_to_wait_or_to_log_in() {
        for (status, message, kind) in [
            (
                Some(429),
                "Server is temporarily limiting requests (not your usage limit)",
                "transient",
            ),
            (Some(429), "You've hit your session limit", "quota"),
            (None, "Opus is experiencing high load, please use /model to switch", "transient"),
            (None, "Can't reach the API server", "transient"),
            (None, "Your computer went to sleep mid-response", "transient"),
            (None, "Selected model is at capacity. Please try a different model.", "transient"),
            (None, "Login expired · Please run /login", "login"),
            (
                None,
                "Your access token could not be refreshed because your refresh token has expired",
                "login",
            ),
            (Some(400), "prompt is too long", "fatal"),
        ] {
            let found = match Fault::of(status, message) {
                Fault::Transient(_) => "transient",
                Fault::Quota(_) => "quota",
                Fault::Login(_) => "login",
                Fault::Budget | Fault::Fatal(_) => "fatal",
            };
            assert_eq!(found, kind, "{message}");
        }
    }
}
