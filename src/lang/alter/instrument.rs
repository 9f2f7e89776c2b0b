//! Writes alterations into a file, and remembers on which lines each one stands.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use super::dialect::{ID, Wrap};
use super::{Alteration, Layer, compiler_errors};
use crate::lang::{Source, newlines};

/// A file with alterations behind probes.
#[derive(Clone, Debug)]
pub struct Instrumented {
    pub text: String,
    placed: Vec<Placed>,
}

/// Where one wrap came to stand.
#[derive(Clone, Debug, Default)]
struct Placed {
    /// The alterations that need it.
    ids: Vec<usize>,
    own_lines: Range<usize>,
    /// For a mutant or a mark, also the lines of the code that it wraps.
    all_lines: Range<usize>,
}

struct Piece {
    wrap: Wrap,
    layer: Layer,
    ids: Vec<usize>,
}

/// The new text, as far as it is written.
struct Writer<'a> {
    original: &'a str,
    copied: usize,
    text: String,
    line: usize,
}

impl Source<'_> {
    /// The file with each alteration behind the probe of its id. `dir` must be absolute.
    pub fn instrument(&self, alterations: &[(usize, &Alteration)], dir: &Path) -> Instrumented {
        if alterations.is_empty() {
            return Instrumented { text: self.text.to_owned(), placed: Vec::new() };
        }
        let ids: BTreeSet<usize> = alterations.iter().map(|(id, _)| *id).collect();
        let ids = Vec::from_iter(ids);
        let runtime = self.language.dialect.runtime(self, &dir.to_string_lossy(), &ids);
        let end = self.text.len();
        let mut pieces = pieces_of(alterations);
        for (offset, before) in runtime.headers {
            let wrap = Wrap { bytes: offset..end, before, after: "" };
            pieces.push(Piece { wrap, layer: Layer::Header, ids: ids.clone() });
        }
        pieces.sort_by_key(|it| (it.wrap.bytes.start, Reverse(it.wrap.bytes.end), it.layer));

        let mut writer = Writer { original: self.text, copied: 0, text: String::new(), line: 1 };
        let mut placed = writer.write(&pieces);
        writer.insert(end, "\n");
        let first = writer.line;
        writer.insert(end, &runtime.footer);
        placed.push(Placed { ids, own_lines: first..writer.line, all_lines: 0..0 });
        Instrumented { text: writer.text, placed }
    }
}

fn pieces_of(alterations: &[(usize, &Alteration)]) -> Vec<Piece> {
    let (mut frames, mut pieces): (Vec<Piece>, Vec<Piece>) = (Vec::new(), Vec::new());
    let mut frame_indices: HashMap<&Wrap, usize> = HashMap::new();
    for &(id, alteration) in alterations {
        let mut wrap = alteration.wrap.clone();
        wrap.before = wrap.before.replace(ID, &id.to_string());
        pieces.push(Piece { wrap, layer: alteration.layer, ids: vec![id] });
        let Some(frame) = &alteration.frame else { continue };
        let index = *frame_indices.entry(frame).or_insert(frames.len());
        if index == frames.len() {
            frames.push(Piece { wrap: frame.clone(), layer: Layer::Frame, ids: Vec::new() });
        }
        frames[index].ids.push(id);
    }
    pieces.extend(frames);
    pieces
}

impl Writer<'_> {
    /// Pieces come in the order in which they open, and those with a closing text nest.
    fn write(&mut self, pieces: &[Piece]) -> Vec<Placed> {
        let mut placed: Vec<Placed> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        for next in pieces.iter().map(Some).chain([None]) {
            let offset = next.map_or(usize::MAX, |piece| piece.wrap.bytes.start);
            while let Some(index) = open.pop_if(|index| pieces[*index].wrap.bytes.end <= offset) {
                let Piece { wrap, layer, .. } = &pieces[index];
                self.insert(wrap.bytes.end, wrap.after);
                if *layer >= Layer::Mark {
                    placed[index].all_lines.end = self.line + 1;
                }
            }
            let Some(Piece { wrap, layer, ids }) = next else { break };
            self.insert(offset, "");
            let first = self.line;
            self.insert(offset, &wrap.before);
            if !wrap.after.is_empty() {
                open.push(placed.len());
            }
            // A frame begins where its item did, so that a formatter finds nothing to move.
            let own_lines = first + usize::from(*layer != Layer::Frame)..self.line;
            placed.push(Placed { ids: ids.clone(), own_lines, all_lines: first..first });
        }
        placed
    }

    /// Copies the original up to an offset, and adds a text.
    fn insert(&mut self, offset: usize, text: &str) {
        let offset = offset.max(self.copied);
        for part in [&self.original[self.copied..offset], text] {
            self.line += newlines(part.as_bytes());
            self.text.push_str(part);
        }
        self.copied = offset;
    }
}

impl Instrumented {
    /// The ids on whose lines a compiler reports an error in `output`, in order.
    ///
    /// `path` is from the repository's root. An error in the probes' shared code refuses them all.
    pub fn refused(&self, path: &str, output: &str) -> Vec<usize> {
        let mut ids = BTreeSet::new();
        for line in compiler_errors::lines(path, output) {
            let owner = self.placed.iter().find(|it| it.own_lines.contains(&line));
            let innermost = || self.placed.iter().rfind(|it| it.all_lines.contains(&line));
            if let Some(placed) = owner.or_else(innermost) {
                ids.extend(&placed.ids);
            }
        }
        ids.into_iter().collect()
    }
}
