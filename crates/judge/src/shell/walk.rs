//! Follows a script's structure: lists, pipes, groups and loops.

use std::rc::Rc;

use tree_sitter::Node;

use super::limits::PastLimit;
use super::scan::scan;
use super::scripts::is_condition;
use super::source::{Origin, Source, children, named_children};
use super::state::{Flow, Input, Outcome, Shell};
use crate::pattern::stands_alone;

/// A loop's body is read once for each of its first few values.
pub(super) const LOOP_VALUES: usize = 8;
const MAX_REMEMBERED_RUNS: usize = 64;

impl Shell<'_> {
    pub(super) fn script(&mut self, text: &str, origin: Origin, flow: &Flow) -> Result<Outcome, PastLimit> {
        let scanned = scan(text)?;
        let source = Source { original: text, scanned: &scanned, offset: 0, origin: &origin };
        match self.parser.parse(&scanned.text, None) {
            Some(tree) if !tree.root_node().has_error() => self.sequence(tree.root_node(), &source, flow),
            // In pieces, a command that is sure to run looks like any other.
            _ if self.state.script_depth > 0 => Ok(Outcome::default()),
            _ => self.piecewise(&source, flow),
        }
    }

    /// For a script that does not parse: cuts it at its separators, and reads only the pieces that do.
    fn piecewise(&mut self, whole: &Source, flow: &Flow) -> Result<Outcome, PastLimit> {
        let text = whole.scanned.text.as_str();
        let (mut start, mut open_groups) = (0, 0_usize);
        for end in whole.scanned.breaks.iter().copied().chain([text.len()]) {
            let in_array = text[..start].ends_with("=(");
            let closer = text[end..].chars().next();
            let is_case_label = closer == Some(')') && open_groups == 0 && !text[start..end].trim().contains(' ');
            open_groups = match closer {
                Some('(') => open_groups + 1,
                Some(')') => open_groups.saturating_sub(1),
                _ => open_groups,
            };
            let piece = without_keywords(&text[start..end]);
            if !piece.is_empty() && !in_array && !is_case_label && !text[end..].starts_with("()") {
                let mark = self.mark();
                self.piece(piece, &Source { offset: end - piece.len(), ..*whole }, flow)?;
                if closer == Some('&') && !text[end..].starts_with("&&") {
                    self.start_job(mark);
                }
            }
            start = (end + 1).min(text.len());
        }
        Ok(Outcome::default())
    }

    fn piece(&mut self, text: &str, source: &Source, flow: &Flow) -> Result<(), PastLimit> {
        self.count_command()?;
        let Some(tree) = self.parser.parse(text, None) else { return Ok(()) };
        if let Some(statement) = tree.root_node().named_child(0).filter(|node| !node.is_error()) {
            self.statement(statement, source, flow, &[])?;
        }
        Ok(())
    }

    /// `trailing` holds redirects that tree-sitter hangs on a whole list, though they belong to its last command.
    fn statement(&mut self, node: Node, source: &Source, flow: &Flow, trailing: &[Node]) -> Result<Outcome, PastLimit> {
        match node.kind() {
            "command" => self.command(node, source, flow, trailing),
            "list" => self.list(node, source, flow, trailing),
            "pipeline" => self.pipeline(node, source, flow, trailing),
            "redirected_statement" => {
                let mut redirects = named_children(node);
                redirects.retain(|child| child.kind().ends_with("_redirect"));
                redirects.extend(trailing);
                match node.child_by_field_name("body") {
                    Some(body) => self.statement(body, source, flow, &redirects),
                    None => self.redirected(&redirects, source, flow, |_, _, _| Ok(Outcome::silent())),
                }
            }
            "negated_command" => {
                for inner in named_children(node) {
                    self.nested(|shell| shell.statement(inner, source, flow, trailing))?;
                }
                Ok(Outcome::default())
            }
            "variable_assignment" => self.assignment(node, source).map(|_| Outcome::silent()),
            "declaration_command" | "unset_command" => self.nested(|shell| shell.declaration(node, source)),
            "command_substitution" | "process_substitution" => self.word(node, source).map(|_| Outcome::default()),
            _ if node.named_child_count() == 0 => Ok(Outcome::default()),
            _ => self.redirected(trailing, source, flow, |shell, flow, _| shell.compound(node, source, flow)),
        }
    }

    fn compound(&mut self, node: Node, source: &Source, flow: &Flow) -> Result<Outcome, PastLimit> {
        match node.kind() {
            "for_statement"
            | "c_style_for_statement"
            | "if_statement"
            | "while_statement"
            | "case_statement"
            | "function_definition"
                if self.state.script_depth > 0 =>
            {
                Ok(Outcome { exits: false, ..self.skip(node, source) })
            }
            "subshell" => self.nested_subshell(|shell| shell.sequence(node, source, flow)),
            "compound_statement" => self.nested(|shell| shell.sequence(node, source, flow)),
            "for_statement" => self.nested(|shell| shell.for_loop(node, source, flow)),
            "if_statement" => self.nested(|shell| shell.conditional(node, source, flow)),
            "function_definition" if self.is_never_called(node, source) => Ok(Outcome::silent()),
            "function_definition" => {
                // The body is read as if it ran, because calls to a function are not followed.
                self.nested_subshell(|shell| shell.sequence(node, source, flow))?;
                Ok(Outcome::silent())
            }
            // The input of a loop goes to its `read`.
            "do_group" => self.sequence(node, source, &Flow { feed: None, ..flow.clone() }).map(|_| Outcome::default()),
            "else_clause" | "case_item" => self.sequence(node, source, flow).map(|_| Outcome::default()),
            _ => self.nested(|shell| shell.sequence(node, source, flow)).map(|_| Outcome::default()),
        }
    }

    /// Whether the agent's own command line has the function's name only once. An inner script may define one for it.
    fn is_never_called(&mut self, function: Node, source: &Source) -> bool {
        let name = function.child_by_field_name("name").map(|name| source.text(name)).unwrap_or_default();
        let is_the_name = |&(at, _): &(usize, &str)| stands_alone(source.original, &(at..at + name.len()));
        matches!(source.origin, Origin::At(0))
            && self.count_evaluated(source.original.len()).is_ok()
            && source.original.match_indices(name).filter(is_the_name).nth(1).is_none()
    }

    /// Statements one after another. The last one decides the outcome, unless a failure ends the script.
    pub(super) fn sequence(&mut self, node: Node, source: &Source, flow: &Flow) -> Result<Outcome, PastLimit> {
        let mut flow = flow.clone();
        let mut whole = Outcome::silent();
        let mut fatal_if_failed = Vec::new();
        let parts = children(node);
        for (at, &child) in parts.iter().enumerate().filter(|(_, child)| child.is_named()) {
            let mark = self.mark();
            let mut outcome = self.statement(child, source, &flow, &[])?;
            if parts.get(at + 1).is_some_and(|next| next.kind() == "&") {
                outcome.succeeded.clear();
                self.start_job(mark);
            }
            if self.state.exits_on_error || outcome.exits {
                remember(&mut flow.after, &outcome.succeeded);
                remember(&mut fatal_if_failed, &outcome.succeeded);
            }
            whole.append_output(outcome.stdout, outcome.is_partial);
            (whole.succeeded, whole.exits) = (outcome.succeeded, outcome.exits);
        }
        whole.succeeded.extend(fatal_if_failed);
        Ok(whole)
    }

    /// Commands joined by `&&` and `||`.
    fn list(&mut self, node: Node, source: &Source, flow: &Flow, trailing: &[Node]) -> Result<Outcome, PastLimit> {
        // A long `a && b && c` leans left in the tree, but is not nested.
        let mut links = Vec::new();
        let mut first = node;
        while first.kind() == "list" {
            let &[left, operator, right] = children(first).as_slice() else { return Ok(Outcome::default()) };
            links.push((operator.kind() == "&&", right));
            first = left;
        }
        let mut whole = self.statement(first, source, flow, &[])?;
        let mut is_in_doubt = is_condition(source.text(first));
        while let Some((on_success, next)) = links.pop() {
            let mut flow = flow.clone();
            let redirects = if links.is_empty() { trailing } else { &[] };
            whole.last_link = Some(self.mark());
            if self.state.script_depth > 0 && (is_in_doubt || !on_success) {
                whole.exits = self.skip(next, source).exits && !on_success;
                if !whole.exits {
                    whole.succeeded.clear();
                }
            } else if on_success {
                is_in_doubt |= is_condition(source.text(next));
                remember(&mut flow.after, &whole.succeeded);
                let outcome = self.statement(next, source, &flow, redirects)?;
                remember(&mut whole.succeeded, &outcome.succeeded);
                whole.append_output(outcome.stdout, outcome.is_partial);
                whole.exits = false;
            } else {
                // What follows `||` seldom runs, so its `cd` is not believed.
                whole.exits = self.subshell(|shell| shell.statement(next, source, &flow, redirects))?.exits;
                if !whole.exits {
                    whole.succeeded.clear();
                }
            }
        }
        Ok(whole)
    }

    fn pipeline(&mut self, node: Node, source: &Source, flow: &Flow, trailing: &[Node]) -> Result<Outcome, PastLimit> {
        let stages = named_children(node);
        let mut flow = flow.clone();
        let mut whole = Outcome::default();
        for (at, &stage) in stages.iter().enumerate() {
            let redirects = if at + 1 == stages.len() { trailing } else { &[] };
            // tree-sitter reads `cd x && a 2>&1 | b` with the `cd` inside the first stage, where it has to last.
            let holds_list = stage.child_by_field_name("body").is_some_and(|body| body.kind() == "list");
            let run = |shell: &mut Self| shell.nested(|shell| shell.statement(stage, source, &flow, redirects));
            let mark = self.mark();
            let outcome = if holds_list { run(self)? } else { self.subshell(run)? };
            if at + 1 < stages.len() {
                flow.feed = Some(self.pipe(outcome.last_link.filter(|_| holds_list).unwrap_or(mark), &flow));
            }
            if !self.state.pipefail {
                whole.succeeded.clear();
            }
            whole.succeeded.extend(outcome.succeeded);
            let (origin, is_partial) = (Origin::Within(source.span(stage)), outcome.is_partial);
            flow.stdin = outcome.stdout.clone().map(|text| Rc::new(Input { text, origin, is_partial }));
            (whole.stdout, whole.is_partial) = (outcome.stdout, is_partial);
        }
        Ok(whole)
    }

    fn conditional(&mut self, node: Node, source: &Source, flow: &Flow) -> Result<Outcome, PastLimit> {
        let mut branch = flow.clone();
        let mut condition = Vec::new();
        for child in children(node) {
            match child.kind() {
                "then" => remember(&mut branch.after, &condition),
                "elif_clause" | "else_clause" => drop(self.sequence(child, source, flow)?),
                _ if child.is_named() => condition = self.statement(child, source, &branch, &[])?.succeeded,
                _ => {}
            }
        }
        Ok(Outcome::default())
    }

    fn for_loop(&mut self, node: Node, source: &Source, flow: &Flow) -> Result<Outcome, PastLimit> {
        let mut values = Vec::new();
        for value in node.children_by_field_name("value", &mut node.walk()).collect::<Vec<_>>() {
            values.extend(self.fields(value, source)?);
        }
        let name = node.child_by_field_name("variable").map(|name| source.text(name)).unwrap_or_default();
        let Some(body) = node.child_by_field_name("body") else { return Ok(Outcome::default()) };
        self.state.variables.remove(name);
        // Inner loops take one value, or nesting would multiply the work.
        let rounds = if self.depth > 3 { 1 } else { LOOP_VALUES };
        if values.is_empty() {
            self.sequence(body, source, flow)?;
        }
        for value in values.into_iter().take(rounds) {
            self.state.variables.insert(name.to_owned(), value);
            self.sequence(body, source, flow)?;
        }
        Ok(Outcome::default())
    }

    /// Returns the variable's name.
    pub(super) fn assignment<'s>(&mut self, node: Node, source: &Source<'s>) -> Result<&'s str, PastLimit> {
        let value = node.child_by_field_name("value").map(|value| self.word(value, source)).transpose()?;
        let name = node.child_by_field_name("name").map(|name| source.text(name)).unwrap_or_default();
        self.assign(name, value.unwrap_or_default());
        Ok(name)
    }

    fn command(&mut self, node: Node, source: &Source, flow: &Flow, trailing: &[Node]) -> Result<Outcome, PastLimit> {
        let (mut words, mut settings, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        for child in named_children(node) {
            match child.kind() {
                "variable_assignment" => {
                    let value = child.child_by_field_name("value").map(|value| self.word(value, source)).transpose()?;
                    let name = child.child_by_field_name("name").map(|name| source.text(name)).unwrap_or_default();
                    settings.push(format!("{name}={}", value.unwrap_or_default().text));
                }
                "command_name" => words.extend(self.fields(child.child(0).unwrap_or(child), source)?),
                "subshell" => drop(self.compound(child, source, flow)?),
                kind if kind.ends_with("_redirect") => redirects.push(child),
                _ => words.extend(self.fields(child, source)?),
            }
        }
        redirects.extend(trailing);
        self.redirected(&redirects, source, flow, |shell, flow, more| {
            words.extend(more);
            shell.exec(&words, &settings, flow)
        })
    }
}

/// Keeps the latest runs only, so that a long chain costs linear time.
pub(super) fn remember(known: &mut Vec<usize>, more: &[usize]) {
    known.extend(more);
    known.drain(..known.len().saturating_sub(MAX_REMEMBERED_RUNS));
}

/// The command in a piece of a script, without the keywords in front of it. Empty if the piece holds no command.
fn without_keywords(piece: &str) -> &str {
    let mut rest = piece.trim_start();
    loop {
        let word = rest.split_whitespace().next().unwrap_or_default();
        match word {
            "if" | "then" | "else" | "elif" | "while" | "until" | "do" | "!" | "{" => {
                rest = rest[word.len()..].trim_start();
            }
            "for" | "case" | "select" | "function" | "in" | "[[" | "fi" | "done" | "esac" | "}" => return "",
            _ => return rest,
        }
    }
}
