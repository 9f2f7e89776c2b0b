//! Keeps the start and the end of a child's output, in bounded memory.

use std::collections::VecDeque;

const HEAD: usize = 256 << 10;
const TAIL: usize = 768 << 10;

/// The start and the end of a stream.
#[derive(Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl Capture {
    /// Takes in more output.
    pub fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend(head);
        let excess = (self.tail.len() + rest.len()).saturating_sub(TAIL).min(self.tail.len());
        self.tail.drain(..excess);
        self.dropped += excess as u64;
        self.tail.extend(rest);
    }

    /// What was kept, with a note on what was not.
    pub fn into_text(mut self) -> String {
        if self.dropped > 0 {
            self.head.extend(format!("\n[{} bytes left out]\n", self.dropped).bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}

/// Cuts a stream into lines. Of a longer line than `TAIL` only the start is passed on.
#[derive(Default)]
pub struct Lines(Vec<u8>);

impl Lines {
    /// Takes in more output, and passes each whole line on.
    pub fn push(&mut self, bytes: &[u8], on_line: &mut dyn FnMut(&str)) {
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.0.len() < TAIL {
                self.0.extend(part);
            }
            if part.ends_with(b"\n") {
                on_line(String::from_utf8_lossy(&self.0).trim_end());
                self.0.clear();
            }
        }
    }

    /// Passes on a last line that has no end.
    pub fn finish(&mut self, on_line: &mut dyn FnMut(&str)) {
        if !self.0.is_empty() {
            self.push(b"\n", on_line);
        }
    }
}
