//! What alfred must be told about a language. Each one is a file in `languages/`.
//!
//! The table of roles drives the measuring walk. The query finds everything about tests, by these
//! captures; one that starts with `_` only serves a predicate.
//!
//! | Capture | Marks |
//! |---|---|
//! | `@test` | a test: a function, or a call together with its `@name` and `@body` |
//! | `@test.mark`, `@fixture.mark` | an attribute that makes the item under it a test, or no test |
//! | `@double` | a fake or the like, whose methods are no tests whatever their names |
//! | `@assertion` | a check; up to `@end` if that is given, else with the calls chained to it |
//! | `@claim` | within an `@assertion` statement, the expression that must be true |
//! | `@subject` | a call such as `expect(x)`, which checks nothing unless a matcher is chained to it |
//! | `@failure` | a call that always fails, so that the `if` around it makes the claim |
//! | `@output` | a comment that begins what an example must print |
//! | `@skip`, `@skip.if`, `@only` | a marker that skips, skips on its first argument, or skips all others |
//! | `@table` | something that runs a test for each of several inputs |
//! | `@guard` | something that keeps a failure from failing the test |
//! | `@return` | a return, after which a test checks nothing |
//! | `@import`, `@origin`, `@item` | an import, where it takes from, and one thing that it takes |
//! | `@replaced` | the name of something that the code swaps out |
//! | `@unasked` | a sign that this file's fixtures apply to tests that do not ask for them |
//! | `@definition` | the name of a function, type, constant or the like |

use std::sync::OnceLock;

use tree_sitter::Query;

use super::alter::dialect::Dialect;

/// What a kind of syntax node means to the measuring walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Other,
    Function,
    /// Rust's `fn`: in a macro, nothing else shows that a function begins.
    FunctionKeyword,
    /// A class or the like, whose name goes before its functions' names.
    Scope,
    /// A condition or a loop: one level deeper.
    Nest,
    /// One more path through the function.
    Branch,
    /// A branch unless it is the first of its kind.
    Arm,
    /// A branch if it has a default value.
    Parameter,
    /// Its children are statements.
    Block,
    /// It stands before an item, and is about that item.
    Attribute,
    /// A call or a member access, which continues what its first child began.
    Chain,
    Comment,
    Text,
}

/// One language that alfred can measure, and whose tests it can read.
pub struct Language {
    /// File name endings, separated by spaces.
    pub extensions: &'static str,
    pub grammar: fn() -> tree_sitter::Language,
    /// Node kinds by role. A leading `'` marks a token, as opposed to a named node.
    pub roles: &'static [(Role, &'static str)],
    /// The parts of its tree-sitter query, with the captures that this module lists.
    pub query: &'static [&'static str],
    /// Whether an attribute puts the item under it on the test side, inside a source file.
    pub marks_inline_test: fn(&str) -> bool,
    /// How knock-outs and mutants are written in it.
    pub(super) dialect: &'static dyn Dialect,
    pub compiled: Compiled,
}

/// The tables of a language, each built when it is first needed.
pub struct Compiled {
    roles: OnceLock<Vec<Role>>,
    query: OnceLock<Query>,
}

impl Compiled {
    /// Nothing built yet.
    pub const fn later() -> Self {
        Self { roles: OnceLock::new(), query: OnceLock::new() }
    }
}

impl Language {
    /// Its usual extension, such as `py`.
    pub(super) fn name(&self) -> &'static str {
        self.extensions.split(' ').next().unwrap_or_default()
    }

    /// The role of a node.
    pub(super) fn role_of(&self, node: tree_sitter::Node) -> Role {
        self.role_table().get(usize::from(node.kind_id())).copied().unwrap_or(Role::Other)
    }

    /// Indexed by a node's kind id.
    pub(super) fn role_table(&self) -> &[Role] {
        self.compiled.roles.get_or_init(|| {
            let grammar = (self.grammar)();
            let role = |id: u16| {
                let mark = if grammar.node_kind_is_named(id) { "" } else { "'" };
                let kind = format!("{mark}{}", grammar.node_kind_for_id(id).unwrap_or_default());
                let lists_it = |kinds: &str| kinds.split_whitespace().any(|known| known == kind);
                self.roles
                    .iter()
                    .find(|(_, kinds)| lists_it(kinds))
                    .map_or(Role::Other, |row| row.0)
            };
            (0..grammar.node_kind_count() as u16).map(role).collect()
        })
    }

    pub(super) fn compiled_query(&self) -> &Query {
        self.compiled.query.get_or_init(|| {
            Query::new(&(self.grammar)(), &self.query.concat())
                .unwrap_or_else(|cause| panic!("the query for {}: {cause}", self.extensions))
        })
    }
}
