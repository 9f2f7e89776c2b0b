//! Takes a written type apart, as text, since Python may even hold one in a string.

/// A type such as `std::io::Result<Vec<u8>>` or `dict[str, int]`.
pub struct Written<'a> {
    /// Without its path and arguments.
    pub name: &'a str,
    pub arguments: Vec<&'a str>,
}

impl<'a> Written<'a> {
    /// Anything but a path with arguments at its end has an empty name.
    pub fn read(text: &'a str) -> Self {
        let text = text.trim();
        let (path, rest) = text.split_at(text.find(['<', '[']).unwrap_or(text.len()));
        let is_path = path.trim_end().chars().all(|c| c.is_alphanumeric() || "_.:".contains(c));
        if !is_path || !(rest.is_empty() || rest.ends_with(['>', ']'])) {
            return Self { name: "", arguments: Vec::new() };
        }
        Self {
            name: path.rsplit(['.', ':']).next().unwrap_or(path).trim_end(),
            arguments: split(rest.get(1..rest.len().saturating_sub(1)).unwrap_or_default(), ','),
        }
    }

    /// Its first argument, or nothing.
    pub fn first(&self) -> &'a str {
        self.arguments.first().copied().unwrap_or_default()
    }
}

/// Cuts a text at each `mark` that no bracket holds. Empty parts are left out.
pub fn split(text: &str, mark: char) -> Vec<&str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, c) in text.char_indices() {
        match c {
            '>' if text[..index].ends_with(['-', '=']) => {}
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' => depth -= 1,
            _ if c == mark && depth == 0 => {
                parts.push(text[start..index].trim());
                start = index + 1;
            }
            _ => {}
        }
    }
    parts.push(text[start..].trim());
    parts.retain(|part| !part.is_empty());
    parts
}

/// These values, as owned strings.
pub fn values<const N: usize>(values: [&str; N]) -> Vec<String> {
    values.map(str::to_owned).to_vec()
}

/// The first value of every part, and the last of every part, each joined by commas.
pub fn by_parts(parts: &[Vec<String>]) -> Vec<String> {
    let join = |pick: fn(&[String]) -> Option<&String>| {
        let picked: Option<Vec<&str>> = parts.iter().map(|it| Some(pick(it)?.as_str())).collect();
        picked.map(|values| values.join(", "))
    };
    join(<[_]>::first).into_iter().chain(join(<[_]>::last)).collect()
}

/// An empty value, and then `full` of the last value of its element, if that has one.
pub fn empty_and_full(
    empty: &str,
    element: &[String],
    full: impl Fn(&str) -> String,
) -> Vec<String> {
    [empty.to_owned()].into_iter().chain(element.last().map(|value| full(value))).collect()
}
