//! The parts of a function that stand before its body.

use tree_sitter::Node;

/// Most grammars make these the fields of a function. Those of C and C++ nest them in declarators.
#[derive(Clone, Copy, Default)]
pub struct Head<'t> {
    pub name: Option<Node<'t>>,
    /// The class that is written before the name, as in `Cart::total`.
    pub scope: Option<Node<'t>>,
    pub parameters: Option<Node<'t>>,
}

impl<'t> Head<'t> {
    /// `None` for a function without a body, and for what a macro makes look like one.
    pub fn of(function: Node<'t>) -> Option<Self> {
        function.child_by_field_name("body")?;
        if function.child_by_field_name("declarator").is_none() {
            let [name, parameters] =
                ["name", "parameters"].map(|field| function.child_by_field_name(field));
            return Some(Self { name, scope: None, parameters });
        }
        let mut head = Self::default();
        for node in declarators(function) {
            head.scope = node.child_by_field_name("scope").or(head.scope);
            head.parameters = node.child_by_field_name("parameters").or(head.parameters);
            // Of `operator bool()`, the type is all that names it.
            head.name = node
                .child_by_field_name("type")
                .or(Some(node))
                .filter(|_| !node.kind().starts_with("abstract"))
                .or(head.name);
        }
        head.parameters.map(|_| head)
    }
}

/// From the outermost, which is nearest to the return type, to the name.
pub fn declarators(function: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(function.child_by_field_name("declarator"), |node| match node.kind() {
        "reference_declarator" | "parenthesized_declarator" => node.named_child(0),
        "qualified_identifier" | "template_function" => node.child_by_field_name("name"),
        _ => node.child_by_field_name("declarator"),
    })
}
