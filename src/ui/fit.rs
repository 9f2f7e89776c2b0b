//! Breaks long lines between words, where a terminal would break them anywhere.

use console::{Term, measure_text_width, strip_ansi_codes};

/// Text for a file or a pipe stays as it is, so that it can be searched.
pub fn to_terminal(term: &Term, text: String) -> String {
    match term.size_checked().filter(|_| term.is_term()) {
        Some((_, columns)) if columns >= 40 => {
            text.lines().map(|line| fitted(line, columns.into()) + "\n").collect()
        }
        _ => text,
    }
}

fn fitted(line: &str, width: usize) -> String {
    let bare = strip_ansi_codes(line);
    // Quoted code keeps its shape, and a command that is to be copied stays in one piece.
    let is_verbatim = crate::regex!(r"^ *(?:\d* ?\| |next: |(?:hint: )?(?:alfred|git) [^,;]*$)");
    if measure_text_width(line) <= width || is_verbatim.is_match(&bare) {
        return line.to_owned();
    }
    let margin = " ".repeat(bare.len() - bare.trim_start_matches(' ').len() + 2);
    if let Some(found) = crate::regex!(r": (?:alfred|git) ").find_iter(line).last() {
        let (words, command) = (&line[..=found.start()], &line[found.start() + 2..]);
        return format!("{}\n{margin}{command}", fitted(words, width));
    }
    let options = textwrap::Options::new(width)
        .subsequent_indent(&margin)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(line, options)
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_break_between_words_and_never_in_a_command() {
        for (line, fitted) in [
            ("short", "short"),
            (
                "  no test holds 2026-12-25-expired-coupons",
                "  no test holds\n    2026-12-25-expired-coupons",
            ),
            (
                "hint: if it is so: alfred dev p --feedback TEXT",
                "hint: if it is so:\n  alfred dev p --feedback TEXT",
            ),
            (
                "next: alfred merge 2026-12-25-expired-coupons",
                "next: alfred merge 2026-12-25-expired-coupons",
            ),
            (
                "12 |     let total = cents - cents * percent;",
                "12 |     let total = cents - cents * percent;",
            ),
        ] {
            assert_eq!(super::fitted(line, 32), fitted);
        }
    }
}
