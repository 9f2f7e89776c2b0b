//! Whether a test's comment quotes the request.

use crate::model::text;
use crate::regex;

/// A whole sentence needs so many words, and a part of one more.
const LEAST_WORDS: usize = 3;

/// The sentence of `request` that `comment` holds, or what it has in quotation marks from there.
pub fn quoted(comment: &str, request: &str) -> Option<String> {
    let has = |whole: &str, part: &str, least: usize| {
        let part = words(part);
        part.len() >= least && words(whole).windows(part.len()).any(|it| it == part)
    };
    let sentences = regex!(r"[.!?]\s|\n\s*(?:\n|[-*#]+ |[0-9]+\. )").split(request);
    let sentences =
        sentences.map(|it| regex!(r"^\s*(?:[-*#]+ |\w+(?:\(.*?\))?!?: )").replace(it, ""));
    let mut whole = sentences.filter(|it| has(comment, it, LEAST_WORDS)).map(String::from);
    let marked = regex!(r#""([^"]+)"|“([^”]+)”"#).captures_iter(comment);
    let marked = marked.filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str().to_owned()));
    let mut parts = marked.filter(|it| has(request, it, LEAST_WORDS + 1));
    parts.next().or_else(|| whole.next()).map(|it| text::one_line(&it))
}

fn words(text: &str) -> Vec<String> {
    regex!(r"\w+").find_iter(&text::fold(text)).map(|it| it.as_str().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_quote_is_the_requests_own_words() {
        let request = "feat: add a tax\n\nIt is a tenth. Books are\r\nexempt from `tax`, as the law has it.\n- Round down\n";
        for (comment, quote) in [
            ("The request: it is a TENTH", Some("It is a tenth")),
            ("\"Books are exempt from tax\"", Some("Books are exempt from tax")),
            ("It says to add a tax.", Some("add a tax")),
            ("\"Food is exempt from tax\"", None),
            ("Books are free of tax", None),
            ("\"Round down\"", None),
            ("", None),
        ] {
            assert_eq!(super::quoted(comment, request).as_deref(), quote, "{comment}");
        }
    }
}
