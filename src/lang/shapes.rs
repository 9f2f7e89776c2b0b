//! Hashes runs of statements by their tokens' kinds, so that a copy under other names has the same hash.

const MIN_TOKENS: usize = 40;
const MIN_LINES: usize = 6;

/// The shortest run of statements from one statement on that is long enough to count.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Shape {
    pub hash: u64,
    pub first_line: usize,
    pub last_line: usize,
    pub offset: usize,
}

#[derive(Clone, Copy)]
struct Statement {
    first_line: usize,
    last_line: usize,
    offset: usize,
    /// How many tokens and branches came before it.
    tokens: usize,
    branches: usize,
}

/// Collects shapes while a file is walked.
#[derive(Default)]
pub struct Shapes {
    pub found: Vec<Shape>,
    tokens: Vec<u16>,
    branches: usize,
    blocks: Vec<Vec<Statement>>,
}

impl Shapes {
    /// Notes a token of this kind.
    pub fn token(&mut self, kind: u16) {
        self.tokens.push(kind);
    }

    /// Notes a branch.
    pub fn branch(&mut self) {
        self.branches += 1;
    }

    /// Starts a block of statements.
    pub fn open_block(&mut self) {
        self.blocks.push(Vec::new());
    }

    /// Notes that a statement starts.
    pub fn statement(&mut self, first_line: usize, last_line: usize, offset: usize) {
        let statement = Statement {
            first_line,
            last_line,
            offset,
            tokens: self.tokens.len(),
            branches: self.branches,
        };
        if let Some(block) = self.blocks.last_mut() {
            block.push(statement);
        }
    }

    /// Ends a block, and keeps its shapes.
    pub fn close_block(&mut self) {
        // An end mark, so that every statement has a next one.
        self.statement(0, 0, 0);
        let block = self.blocks.pop().unwrap_or_default();
        for (index, first) in block.iter().enumerate() {
            let long_enough = |pair: &&[Statement]| {
                pair[1].tokens - first.tokens >= MIN_TOKENS
                    && pair[0].last_line + 1 >= first.first_line + MIN_LINES
            };
            let Some([last, next]) = block[index..].windows(2).take(64).find(long_enough) else {
                continue;
            };
            // Without a branch it is a list of facts, and those look alike by nature.
            if next.branches > first.branches {
                let mix = |hash: u64, kind: &u16| {
                    (hash ^ u64::from(*kind)).wrapping_mul(0x0100_0000_01b3)
                };
                let hash =
                    self.tokens[first.tokens..next.tokens].iter().fold(0xcbf2_9ce4_8422_2325, mix);
                self.found.push(Shape {
                    hash,
                    first_line: first.first_line,
                    last_line: last.last_line,
                    offset: first.offset,
                });
            }
        }
    }
}
