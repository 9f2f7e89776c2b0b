//! PLAN, ACT, EVAL and AUTO: the keywords, and the one text that hook, slash command and MCP give.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::text;

/// A way of working that a prompt's first word selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Mode {
    Plan,
    Act,
    Eval,
    Auto,
}

/// Each mode with its keywords and its slash command.
pub const MODES: [(Mode, &str, &str); 4] = [
    (Mode::Plan, "plan 계획 計画 计划 planificar", include_str!("../plugin/commands/plan.md")),
    (Mode::Act, "act 실행 実行 执行 actuar", include_str!("../plugin/commands/act.md")),
    (Mode::Eval, "eval 평가 評価 评估 evaluar", include_str!("../plugin/commands/eval.md")),
    (Mode::Auto, "auto 자동 自動 自动 automático", include_str!("../plugin/commands/auto.md")),
];

impl Mode {
    /// The body of its slash command.
    pub fn instructions(self) -> &'static str {
        let file = MODES[self as usize].2;
        file.rsplit("---\n").next().unwrap_or(file).trim().trim_end_matches("$ARGUMENTS").trim_end()
    }

    /// The mode that a prompt starts with, and the rest of the prompt.
    pub fn read(prompt: &str) -> Option<(Self, &str)> {
        let prompt = prompt.trim();
        let slashed =
            ["/alfred:", "/prompts:alfred-"].iter().find_map(|start| prompt.strip_prefix(start));
        let typed = slashed.unwrap_or(prompt);
        let (word, rest) = typed.split_at(
            typed.find([':', '：', ' ', '\t', '\n', '\r', '\u{3000}']).unwrap_or(typed.len()),
        );
        let folded = text::fold(word.get(..word.len().min(64))?);
        let (mode, ..) = MODES
            .iter()
            .find(|(_, keywords, _)| keywords.split(' ').any(|keyword| keyword == folded))?;
        let in_capitals = word.starts_with(|c: char| c.is_ascii_uppercase())
            && !word.contains(char::is_lowercase);
        let request = rest.trim_start_matches([' ', '\t', '\u{3000}']).strip_prefix([':', '：']);
        request
            .or((in_capitals || slashed.is_some()).then_some(rest))
            .map(|request| (*mode, request.trim()))
    }
}

/// A prompt's mode, and the instructions for it.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Parsed {
    pub mode: Mode,
    /// Without the keyword.
    pub original_prompt: String,
    pub instructions: &'static str,
    /// Where the plans stand.
    pub state: Option<String>,
    pub warnings: Vec<&'static str>,
}

/// Reads a prompt's mode; without a keyword it is PLAN.
pub fn parse(prompt: &str) -> Parsed {
    let found = Mode::read(prompt);
    let (mode, request) = found.unwrap_or((Mode::Plan, prompt.trim()));
    let warnings = [
        (found.is_none(), "no mode keyword was found, so the mode is PLAN"),
        (found.is_some() && request.is_empty(), "nothing follows the keyword"),
        (
            found.is_some() && Mode::read(request).is_some(),
            "a second keyword follows the first, which counts",
        ),
    ];
    let warnings =
        warnings.iter().filter(|(applies, _)| *applies).map(|(_, words)| *words).collect();
    Parsed {
        mode,
        original_prompt: text::clip(request, 50_000),
        instructions: mode.instructions(),
        state: None,
        warnings,
    }
}
