//! Finds the functions of a file that can be knocked out.

use tree_sitter::Node;

use super::dialect::Wrap;
use super::nodes::{ancestors, body_of, descendants, expression_of, is, lists, parts};
use super::{Alteration, Layer, Target, noise};
use crate::lang::Source;
use crate::lang::head::Head;
use crate::lang::language::Role;
use crate::lang::signature::Signature;
use crate::model::text;

/// A constant is as good an answer as any from these, so no test can be blamed for missing it.
const HINTS: &str = "__hash__ __length_hint__ hash hashCode size_hint";

impl Source<'_> {
    /// The named functions outside test code, and anonymous ones that no other function holds.
    ///
    /// A nested function is part of the one around it, unless that is only a wrapper. Empty bodies,
    /// overloads, abstract methods and the templates of macros are left out.
    pub fn targets(&self) -> Vec<Target> {
        let dialect = self.language.dialect;
        let is_own = |node: Node| self.is_function(node) && !dialect.is_wrapper(self, node);
        let mut functions = Vec::new();
        for root in self.alterable_roots() {
            let nodes = descendants(root, |node| !is_own(node));
            functions.extend(nodes.into_iter().filter(|node| is_own(*node)));
        }
        functions.sort_by_key(Node::start_byte);
        functions.dedup_by(|inner, outer| inner.start_byte() < outer.end_byte());
        functions.retain(|function| {
            !self.is_test_code(function.start_byte())
                && !self.statements(body_of(*function)).is_empty()
                && !dialect.is_declaration(self, *function)
        });
        functions.into_iter().map(|function| self.target(function)).collect()
    }

    /// The file's tree, and those of functions that are handed to a macro as plain code.
    pub(super) fn alterable_roots(&self) -> Vec<Node<'_>> {
        let file = self.tree.root_node();
        let mut roots = vec![file];
        for root in self.macro_trees.iter().map(|tree| tree.root_node()) {
            let is_template = self.around_in_file(root).any(|outer| {
                is(outer, "macro_definition")
                    || self.callee(outer).is_some_and(|name| name.contains("quote"))
            });
            if !is_template && !root.has_error() {
                roots.push(root);
            }
        }
        roots
    }

    /// The nodes of the file's own tree around a node, which may be from a macro's tree.
    pub(in crate::lang) fn around_in_file(&self, node: Node) -> impl Iterator<Item = Node<'_>> {
        let start = node.start_byte();
        self.tree
            .root_node()
            .descendant_for_byte_range(start, start + 1)
            .into_iter()
            .flat_map(ancestors)
    }

    fn target(&self, function: Node) -> Target {
        let dialect = self.language.dialect;
        let name = self.name_of(function);
        let own_name = Head::of(function).and_then(|head| head.name);
        let line = own_name.unwrap_or(function).start_position().row + 1;
        let mut target = Target {
            name: text::clip(&text::one_line(&name), 120),
            scope: self.scope_of(function),
            line,
            last_line: function.end_position().row + 1,
            digest: self.function_digest(function),
            bytes: function.byte_range(),
            body: body_of(function).byte_range(),
            body_hash: text::quick_hash(self.text_of(body_of(function))),
            signature: Signature::of(function, self.text),
            is_incidental: self.is_incidental(function),
            crash: None,
            constants: Vec::new(),
        };
        if !dialect.takes_probes(self, Some(function)) {
            return target;
        }
        let frame = dialect.frame(self, function);
        let alteration = |shown: &str, layer, wrap: Wrap| Alteration {
            line,
            shown: shown.trim_end().to_owned(),
            layer,
            wrap,
            frame: frame.clone(),
        };
        target.crash = Some(alteration("crash", Layer::Crash, dialect.crash(self, function)));
        if lists(HINTS, &name) {
            return target;
        }
        let mut taken = Vec::from_iter(self.sole_value(function));
        for constant in dialect.constants(self, function) {
            if target.constants.len() < 2 && !taken.contains(&squeezed(&constant.value)) {
                taken.push(squeezed(&constant.value));
                let shown = format!("return {}", constant.value);
                target.constants.push(alteration(&shown, Layer::Constant, constant.wrap));
            }
        }
        target
    }

    /// What a function of one statement returns. To return that in its place would change nothing.
    fn sole_value(&self, function: Node) -> Option<String> {
        let [statement] = self.statements(body_of(function))[..] else { return None };
        let text = self.text_of(statement).trim_end_matches(';');
        Some(squeezed(text.strip_prefix("return").unwrap_or(text)))
    }

    fn name_of(&self, function: Node) -> String {
        if let Some(name) = Head::of(function).and_then(|head| head.name) {
            return self.text_of(name).to_owned();
        }
        let mut call = None;
        for outer in ancestors(function) {
            let fields = ["name", "key", "left", "property"].map(|it| self.field(outer, it));
            if let Some(name) = fields.iter().find(|name| !name.is_empty())
                && !is(outer, "binary_expression member_expression")
                && !self.is_function(outer)
            {
                return name.trim_matches(['"', '\'']).to_owned();
            }
            if call.is_none() && self.callee(outer).is_some() {
                call = self.name_of_call(outer, function);
            }
            if is(outer, "export_statement") {
                return call.unwrap_or_else(|| "default".to_owned());
            }
            if outer.kind().ends_with("statement") || self.is_function(outer) {
                break;
            }
        }
        call.unwrap_or_else(|| "(anonymous)".to_owned())
    }

    /// `app.get('/x')` for a function that is handed to that call.
    fn name_of_call(&self, call: Node, function: Node) -> Option<String> {
        let arguments = call.child_by_field_name("arguments")?;
        if !arguments.byte_range().contains(&function.start_byte()) {
            return None;
        }
        // Of a chain, only the last link: the earlier ones hold other functions.
        let callee = self.callee(call)?.rsplit(')').next()?.trim().trim_start_matches('.');
        let first = parts(arguments).into_iter().next();
        let label = first.filter(|it| self.language.role_of(*it) == Role::Text);
        Some(format!("{callee}({})", label.map_or("…", |it| self.text_of(it))))
    }

    pub(super) fn is_incidental(&self, function: Node) -> bool {
        let name = self.name_of(function);
        let last_name = name.rsplit('.').next().unwrap_or(&name);
        if lists(self.language.dialect.kinds().incidental, last_name) {
            return true;
        }
        let body = self.statements(body_of(function));
        let is_noise = |statement: &Node| {
            noise::only_logs(self, *statement) || noise::raises(self, expression_of(*statement))
        };
        !body.is_empty() && body.iter().all(is_noise)
    }
}

/// Code without what two spellings of one value may differ in.
fn squeezed(code: &str) -> String {
    let plain = code.replace('\'', "\"").replace(".into()", "").replace("String::new()", "\"\"");
    plain.split_whitespace().collect()
}
