//! Markdown as a flat list of blocks, which is all that plans need.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::model::text::code_span;

/// Around a code span in a node's text. Backticks would not do: a span may hold them.
pub const OPEN: char = '\u{1}';
/// Ends a code span in a node's text.
pub const CLOSE: char = '\u{2}';
/// After each cell of a row.
pub const CELL: char = '\u{3}';

/// The kinds of block that plans are made of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Heading(usize),
    Item { ordered: bool },
    Paragraph,
    Fence(String),
    Row,
}

/// One block of Markdown.
#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    /// How many list items hold it, itself included.
    pub depth: usize,
    pub quoted: bool,
    /// An item's text is its first paragraph; its range covers its children too.
    pub text: String,
    pub range: Range<usize>,
    pub line: usize,
}

#[derive(Default)]
struct Reader {
    nodes: Vec<Node>,
    lists: Vec<bool>,
    quotes: usize,
    /// Whether text belongs to the last node.
    open: bool,
    in_table_head: bool,
}

/// Reads `text` from `start` on. Ranges and lines count from the beginning of `text`.
pub fn read(text: &str, start: usize) -> Vec<Node> {
    let body = tidy(&text[start..]);
    let mut reader = Reader::default();
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    for (event, range) in Parser::new_ext(&body, options).into_offset_iter() {
        reader.take(event, start + range.start..start + range.end);
    }
    let newlines = |part: &[u8]| part.iter().filter(|byte| **byte == b'\n').count();
    let (mut line, mut counted) = (
        1 + text[..start].replace("\r\n", "\n").matches(['\r', '\n']).count()
            - usize::from(text[..start].ends_with('\r') && text[start..].starts_with('\n')),
        0,
    );
    for node in &mut reader.nodes {
        let offset = (node.range.start - start).max(counted);
        line += newlines(&body.as_bytes()[counted..offset]);
        (node.line, counted) = (line, offset);
        // One character of `text` may have become several.
        node.range =
            text.floor_char_boundary(node.range.start)..text.floor_char_boundary(node.range.end);
    }
    reader.nodes
}

/// Turns what people type or paste for a list or a heading into Markdown. Each line keeps its length in
/// bytes, so that the offsets of blocks hold.
fn tidy(body: &str) -> String {
    let mut tidied = String::with_capacity(body.len());
    for line in crate::regex!(r"[^\r\n]*(?:\r\n?|\n|$)").find_iter(body).map(|it| it.as_str()) {
        let rest =
            line.trim_start_matches(|c: char| is_blank(c) || "•◦-*+#.)0123456789".contains(c));
        let typed = &line[..line.len() - rest.len()];
        let mut marks = plain_marks(typed);
        if marks.ends_with("##") && line.starts_with("##") && super::Section::named(rest).is_some()
        {
            marks.replace_range(marks.len() - 1.., " ");
        }
        let (words, end) = rest.split_at(rest.find(['\r', '\n']).unwrap_or(rest.len()));
        let padding = " ".repeat(typed.len() - marks.len());
        let end = if end == "\r\n" { end.to_owned() } else { end.replace('\r', "\n") };
        tidied.extend([&marks, words, &padding, &end]);
    }
    tidied
}

/// A space of any width, none included.
fn is_blank(c: char) -> bool {
    (c.is_whitespace() && c != '\n' && c != '\r')
        || matches!(c, '\u{200b}' | '\u{2060}' | '\u{feff}')
}

/// The indentation and the bullet of a line in ASCII, which is never longer than what was typed.
fn plain_marks(typed: &str) -> String {
    if typed.is_ascii() {
        return typed.to_owned();
    }
    let marks = typed.trim_start_matches(is_blank);
    let indent = typed[..typed.len() - marks.len()].chars().map(|c| match c {
        '\t' => "\t",
        '\u{3000}' => "   ",
        _ if c.is_whitespace() => " ",
        _ => "",
    });
    // Five spaces after a bullet would make its text a block of code.
    let (marks, mut plain) = (marks.replace(['•', '◦'], "- "), String::from_iter(indent));
    for c in marks.chars() {
        if !(is_blank(c) && plain.ends_with(' ')) {
            plain.push(if is_blank(c) { ' ' } else { c });
        }
    }
    plain
}

impl Reader {
    fn take(&mut self, event: Event, range: Range<usize>) {
        let safe =
            |text: &str| text.replace([OPEN, CLOSE, CELL], "\u{fffd}").replace('\u{a0}', " ");
        match event {
            Event::Start(tag) => self.start(tag, range),
            Event::End(tag) => self.end(tag, range),
            Event::Text(text) => self.write(&safe(&text), range),
            Event::Code(code) => self.write(&format!("{OPEN}{}{CLOSE}", safe(&code)), range),
            Event::InlineHtml(html) if !html.starts_with("<!--") => self.write(&safe(&html), range),
            Event::SoftBreak | Event::HardBreak => self.write("\n", range),
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag, range: Range<usize>) {
        match tag {
            Tag::List(first) => self.lists.push(first.is_some()),
            Tag::BlockQuote(_) => self.quotes += 1,
            Tag::TableHead => self.in_table_head = true,
            Tag::Heading { level, .. } => self.begin(Kind::Heading(level as usize), range),
            Tag::Item => {
                self.begin(Kind::Item { ordered: self.lists.last() == Some(&true) }, range)
            }
            Tag::TableRow => self.begin(Kind::Row, range),
            Tag::Paragraph => self.begin_paragraph(range),
            Tag::CodeBlock(kind) => self.begin_code(kind, range),
            _ => {}
        }
    }

    fn begin_paragraph(&mut self, range: Range<usize>) {
        let is_bare_item =
            |node: &Node| matches!(node.kind, Kind::Item { .. }) && node.text.is_empty();
        let fills_item = self.open && self.nodes.last().is_some_and(is_bare_item);
        if !fills_item {
            self.begin(Kind::Paragraph, range);
        }
    }

    fn begin_code(&mut self, kind: CodeBlockKind, range: Range<usize>) {
        let language = match kind {
            CodeBlockKind::Fenced(info) => {
                info.split([' ', ',']).next().unwrap_or_default().to_lowercase()
            }
            CodeBlockKind::Indented => String::new(),
        };
        self.begin(Kind::Fence(language), range);
    }

    fn end(&mut self, tag: TagEnd, range: Range<usize>) {
        match tag {
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::BlockQuote(_) => self.quotes -= 1,
            TagEnd::TableHead => self.in_table_head = false,
            TagEnd::TableCell => self.write(&CELL.to_string(), range),
            TagEnd::Paragraph
            | TagEnd::Item
            | TagEnd::CodeBlock
            | TagEnd::Heading(_)
            | TagEnd::TableRow => {
                self.open = false;
            }
            _ => {}
        }
    }

    fn begin(&mut self, kind: Kind, range: Range<usize>) {
        let (depth, quoted) = (self.lists.len(), self.quotes > 0);
        self.nodes.push(Node { kind, depth, quoted, text: String::new(), range, line: 0 });
        self.open = true;
    }

    fn write(&mut self, text: &str, range: Range<usize>) {
        if self.in_table_head {
            return;
        }
        if !self.open {
            self.begin(Kind::Paragraph, range);
        }
        if let Some(node) = self.nodes.last_mut() {
            node.text.push_str(text);
        }
    }
}

/// A node's text on one line, with backticks around its code spans again.
pub fn display(text: &str) -> String {
    let mut shown = String::new();
    let text = text.trim_end_matches(CELL).replace(CELL, " | ");
    for (index, part) in text.split([OPEN, CLOSE]).enumerate() {
        shown += &if index % 2 == 1 { code_span(part) } else { part.to_owned() };
    }
    crate::model::text::one_line(&shown)
}

/// The code spans in a node's text.
pub fn spans(text: &str) -> impl Iterator<Item = &str> {
    text.split([OPEN, CLOSE]).skip(1).step_by(2)
}

/// The code span that `text` starts with, and what follows it.
pub fn leading_span(text: &str) -> Option<(&str, &str)> {
    text.trim_start().strip_prefix(OPEN)?.split_once(CLOSE)
}

/// The code spans that `text` starts with, joined by commas or "and", and what follows them.
pub fn leading_spans(mut text: &str) -> (Vec<&str>, &str) {
    let mut found = Vec::new();
    while let Some((span, rest)) = leading_span(text) {
        found.push(span);
        let joined = rest.trim_start_matches([' ', ',', '·', '\n']);
        let next = ["and", "와", "과", "및"].iter().find_map(|word| joined.strip_prefix(word));
        text = Some(next.unwrap_or(joined))
            .filter(|next| leading_span(next).is_some())
            .unwrap_or(rest);
    }
    (found, text)
}

/// What follows `name:` at the start of `text`, for any of `names`, in any letter case.
pub fn after_label<'a>(text: &'a str, names: &[&str]) -> Option<&'a str> {
    let (label, rest) = text.split_once([':', '：'])?;
    names.contains(&crate::model::text::fold(label.trim()).as_str()).then(|| rest.trim_start())
}
