//! What the stop hook makes of a turn.

/// Whether a turn may end, and who is told what.
pub enum Ruling {
    Go,
    /// It may end, and the user gets this line.
    Tell(String),
    /// `for_user` follows "the agent has stopped", once the turn is let go after all.
    Block {
        for_agent: String,
        for_user: String,
    },
}
