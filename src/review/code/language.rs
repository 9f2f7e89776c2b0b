//! The languages that are measured, and what their syntax nodes mean.

use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Rust,
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Go,
    Java,
}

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
    Attribute,
    Comment,
    Text,
}

/// Node kinds by role. A leading `'` marks a token, as opposed to a named node.
type Table = &'static [(Role, &'static str)];

const RUST: Table = &[
    (Role::Function, "function_item"),
    (Role::FunctionKeyword, "'fn"),
    (Role::Scope, "impl_item trait_item"),
    (Role::Nest, "if_expression for_expression while_expression loop_expression match_expression"),
    (Role::Branch, "'if 'for 'while 'loop '&& '|| '?"),
    (Role::Arm, "match_arm"),
    (Role::Parameter, "let_declaration"),
    (Role::Block, "block"),
    (Role::Attribute, "attribute_item"),
    (Role::Comment, "line_comment block_comment"),
    (Role::Text, "string_literal raw_string_literal"),
];
const PYTHON: Table = &[
    (Role::Function, "function_definition"),
    (Role::Scope, "class_definition"),
    (Role::Nest, "if_statement for_statement while_statement match_statement"),
    (Role::Branch, "'if 'elif 'for 'while 'except 'finally 'case 'and 'or"),
    (Role::Block, "block"),
    (Role::Comment, "comment"),
    (Role::Text, "string"),
];
const SCRIPT: Table = &[
    (
        Role::Function,
        "function_declaration function_expression generator_function generator_function_declaration arrow_function method_definition",
    ),
    (Role::Scope, "class_declaration abstract_class_declaration"),
    (
        Role::Nest,
        "if_statement for_statement for_in_statement while_statement do_statement switch_statement",
    ),
    (
        Role::Branch,
        "'if 'for 'while 'catch 'case '&& '|| '?? '&&= '||= '??= ternary_expression assignment_pattern object_assignment_pattern",
    ),
    (Role::Parameter, "required_parameter"),
    (Role::Block, "statement_block"),
    (Role::Comment, "comment"),
    (Role::Text, "string template_string regex"),
];
const GO: Table = &[
    (Role::Function, "function_declaration method_declaration func_literal"),
    (
        Role::Nest,
        "if_statement for_statement expression_switch_statement type_switch_statement select_statement",
    ),
    (Role::Branch, "'if 'for 'case '&& '||"),
    (Role::Block, "statement_list"),
    (Role::Comment, "comment"),
    (Role::Text, "interpreted_string_literal raw_string_literal"),
];
const JAVA: Table = &[
    (Role::Function, "method_declaration constructor_declaration compact_constructor_declaration"),
    (Role::Scope, "class_declaration interface_declaration enum_declaration record_declaration"),
    (
        Role::Nest,
        "if_statement for_statement enhanced_for_statement while_statement do_statement switch_expression",
    ),
    (Role::Branch, "'if 'for 'while 'catch 'case '&& '|| ternary_expression"),
    (Role::Block, "block constructor_body"),
    (Role::Comment, "line_comment block_comment"),
    (Role::Text, "string_literal"),
];

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        const EXTENSIONS: [(Language, &str); 7] = [
            (Language::Rust, "rs"),
            (Language::Python, "py"),
            (Language::JavaScript, "js jsx mjs cjs"),
            (Language::TypeScript, "ts mts cts"),
            (Language::Tsx, "tsx"),
            (Language::Go, "go"),
            (Language::Java, "java"),
        ];
        let extension = path.rsplit_once('.')?.1;
        EXTENSIONS
            .iter()
            .find(|(_, known)| known.split(' ').any(|known| known == extension))
            .map(|found| found.0)
    }

    pub fn is_script(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx)
    }

    pub(super) fn grammar(self) -> tree_sitter::Language {
        tree_sitter::Language::from(match self {
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
        })
    }

    /// Indexed by a node's kind id.
    pub(super) fn roles(self) -> &'static [Role] {
        static ROLES: [OnceLock<Vec<Role>>; 7] = [const { OnceLock::new() }; 7];
        let table = [RUST, PYTHON, SCRIPT, SCRIPT, SCRIPT, GO, JAVA][self as usize];
        ROLES[self as usize].get_or_init(|| {
            let grammar = self.grammar();
            let role = |id: u16| {
                let mark = if grammar.node_kind_is_named(id) { "" } else { "'" };
                let kind = format!("{mark}{}", grammar.node_kind_for_id(id).unwrap_or_default());
                table
                    .iter()
                    .find(|(_, kinds)| kinds.split(' ').any(|known| known == kind))
                    .map_or(Role::Other, |row| row.0)
            };
            (0..grammar.node_kind_count() as u16).map(role).collect()
        })
    }
}
