//! Gives a command its input, and sends its output to files.

use std::ops::Range;
use std::rc::Rc;

use tree_sitter::Node;

use super::limits::PastLimit;
use super::scan::Heredoc;
use super::source::{Origin, Source, children};
use super::state::{Flow, Input, Outcome, Shell, Word};
use super::streams::Stream;

const TERMINALS: [&str; 3] = ["/dev/stdout", "/dev/stderr", "/dev/tty"];

/// What a command's redirects say.
#[derive(Default)]
struct Redirects {
    stdin: Option<Rc<Input>>,
    feed: Option<Rc<Stream>>,
    targets: Vec<Target>,
    /// tree-sitter files the arguments that follow a redirect under it.
    arguments: Vec<Word>,
}

/// A file that output is sent to.
struct Target {
    path: Word,
    append: bool,
    takes_stdout: bool,
}

impl Shell<'_> {
    /// Reads `body` under the redirects in `nodes`. It is also given the arguments that stood among them.
    pub(super) fn redirected(
        &mut self,
        nodes: &[Node],
        source: &Source,
        flow: &Flow,
        body: impl FnOnce(&mut Self, &Flow, Vec<Word>) -> Result<Outcome, PastLimit>,
    ) -> Result<Outcome, PastLimit> {
        let mut redirects = Redirects { stdin: flow.stdin.clone(), feed: flow.feed.clone(), ..Redirects::default() };
        for &node in nodes {
            self.redirect(node, source, &mut redirects)?;
        }
        // The shell opens the files before the body can change directory.
        let paths: Vec<_> = redirects.targets.iter().map(|target| self.resolve(&target.path)).collect();
        let mark = self.mark();
        let flow = Flow { stdin: redirects.stdin, feed: redirects.feed, ..flow.clone() };
        let mut outcome = body(self, &flow, redirects.arguments)?;
        if redirects.targets.iter().any(|target| target.takes_stdout && !TERMINALS.contains(&target.path.text.as_str()))
        {
            self.divert(mark);
        }
        for (target, path) in redirects.targets.iter().zip(paths) {
            let text = if target.takes_stdout { outcome.stdout.replace(String::new()) } else { None };
            if let Some(path) = path {
                self.write(path, text, outcome.is_partial, target.append, &target.path.span);
            }
        }
        Ok(outcome)
    }

    fn redirect(&mut self, node: Node, source: &Source, redirects: &mut Redirects) -> Result<(), PastLimit> {
        let parts = children(node);
        let Some(at) = parts.iter().position(|part| !part.is_named()) else { return Ok(()) };
        let operator = source.text(parts[at]);
        let mut words = Vec::new();
        for &part in parts[at + 1..].iter().filter(|part| part.is_named()) {
            words.push(self.word(part, source)?);
        }
        if words.is_empty() {
            return Ok(());
        }
        let path = words.remove(0);
        redirects.arguments.extend(words);
        let heredocs = &source.scanned.heredocs;
        let heredoc = heredocs.binary_search_by_key(&(source.offset + parts[at].start_byte()), |heredoc| heredoc.at);
        let is_descriptor = operator.ends_with('&') && (path.text == "-" || path.text.parse::<u8>().is_ok());
        if let Ok(found) = heredoc {
            redirects.stdin = Some(Rc::new(self.heredoc_input(&heredocs[found], source, path.span)?));
            redirects.feed = None;
        } else if operator == "<<<" {
            let (origin, is_partial) = (Origin::Within(path.span), path.unknown_from.is_some());
            redirects.stdin = Some(Rc::new(Input { text: path.text + "\n", origin, is_partial }));
            redirects.feed = Some(Rc::new(Stream { files: path.holds, ..Stream::default() }));
        } else if operator == "<" {
            redirects.stdin = self.written_input(&path);
            redirects.feed = Some(Rc::new(Stream { files: self.files_named(&path), ..Stream::default() }));
        } else if operator.contains('>') && !is_descriptor {
            let takes_stdout = at == 0 || source.text(parts[0]) == "1";
            redirects.targets.push(Target { path, append: operator.ends_with(">>"), takes_stdout });
        }
        Ok(())
    }

    /// A file that this command line wrote, as input.
    pub(super) fn written_input(&self, file: &Word) -> Option<Rc<Input>> {
        let (origin, is_partial) = (Origin::Within(file.span.clone()), self.is_blurred(file));
        Some(Rc::new(Input { text: self.written_text(file)?, origin, is_partial }))
    }

    /// `operator` is the span of `<<DELIMITER`.
    fn heredoc_input(
        &mut self,
        heredoc: &Heredoc,
        source: &Source,
        operator: Range<usize>,
    ) -> Result<Input, PastLimit> {
        let mut text = source.original.get(heredoc.body.clone()).unwrap_or_default().to_owned();
        if heredoc.strips_tabs {
            text = text.split_inclusive('\n').map(|line| line.trim_start_matches('\t')).collect();
        }
        let mut is_partial = false;
        if heredoc.expands {
            (text, is_partial) = self.expand_heredoc(&text, &operator)?;
        }
        let may_differ = text.len() != heredoc.body.len() || heredoc.expands && text.contains(['$', '`', '\\']);
        let origin = match source.origin {
            _ if may_differ => Origin::Within(operator),
            Origin::At(start) => Origin::At(start + heredoc.body.start),
            within => within.clone(),
        };
        Ok(Input { text, origin, is_partial })
    }
}
