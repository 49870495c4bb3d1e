//! Reads the targets and variables of a Makefile or a justfile, whose layouts are much alike.

use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Recipes {
    pub targets: BTreeMap<String, Target>,
    /// All lines that assign to each variable.
    pub variables: BTreeMap<String, String>,
    /// The first target, which runs if none is named.
    pub first: Option<String>,
    pub includes: Vec<String>,
    /// The lines that bear on every target, such as `.IGNORE:` or `set shell`.
    pub directives: String,
}

#[derive(Default)]
pub(super) struct Target {
    pub prerequisites: Vec<String>,
    pub commands: String,
}

impl Recipes {
    pub(super) fn add(&mut self, text: &str, is_just: bool) {
        let joined = text.replace("\\\n", " ");
        let (mut current, mut lines): (Vec<String>, _) = (Vec::new(), joined.lines());
        while let Some(whole) = lines.next() {
            let line = whole.split_whitespace().collect::<Vec<_>>().join(" ");
            let (first, rest) = line.split_once(' ').unwrap_or((&line, ""));
            let is_indented = whole.starts_with('\t') || is_just && whole.starts_with(' ');
            if line.is_empty() || line.trim_start_matches('@').starts_with('#') {
                continue;
            }
            if !current.is_empty() && (is_indented || super::list("make-conditions").any(|word| word == first)) {
                self.add_command(&current, &line);
            } else if first == "define" {
                let body: Vec<&str> = lines.by_ref().take_while(|line| line.trim() != "endef").collect();
                *self.variables.entry(rest.trim_end_matches(['=', ':', ' ']).into()).or_default() += &body.join("\n");
            } else if matches!(first, "include" | "-include" | "sinclude" | "import") {
                self.includes.extend(rest.split(' ').map(|name| name.trim_matches(['"', '\'']).to_owned()));
            } else if super::list("recipe-directives").any(|word| first.split([':', '=', '+']).next() == Some(word)) {
                self.directives += &format!("{line}\n");
                self.add_variable(&line);
            } else if self.add_variable(&line) {
                current.clear();
            } else if let Some((names, rest)) = line.split_once(':').filter(|_| !line.starts_with('[')) {
                // In a justfile, the words after the first are parameters.
                let names = names.trim_start_matches('@').split_whitespace().take(if is_just { 1 } else { usize::MAX });
                current = names.map(str::to_owned).collect();
                self.add_rule(&current, rest.trim_start_matches(':').split('#').next().unwrap_or_default());
            }
        }
    }

    fn add_variable(&mut self, line: &str) -> bool {
        let Some((left, _)) = line.split_once('=') else { return false };
        let name = left.trim_end_matches([':', '?', '+', '!', ' ']);
        let name = ["export ", "override "].iter().fold(name, |name, word| name.strip_prefix(word).unwrap_or(name));
        let is_variable = !name.contains([':', ' ']);
        if is_variable {
            *self.variables.entry(name.to_owned()).or_default() += &format!("{line}\n");
        }
        is_variable
    }

    fn add_rule(&mut self, names: &[String], rest: &str) {
        let (prerequisites, command) = rest.split_once(';').unwrap_or((rest, ""));
        for name in names {
            if self.first.is_none() && !name.starts_with('.') && !name.contains('%') {
                self.first = Some(name.clone());
            }
            let words = prerequisites.split_whitespace().map(|word| word.trim_matches(['(', ')']).to_owned());
            self.targets.entry(name.clone()).or_default().prerequisites.extend(words);
        }
        if !command.trim().is_empty() {
            self.add_command(names, command.trim());
        }
    }

    fn add_command(&mut self, names: &[String], line: &str) {
        for name in names {
            self.targets.entry(name.clone()).or_default().commands += &format!("{}\n", line.trim_start_matches('@'));
        }
    }

    /// The variables that `text` uses, directly or through other variables.
    pub(super) fn variables_in<'a>(&'a self, text: &'a str) -> BTreeMap<&'a str, &'a str> {
        let (mut found, mut pending) = (BTreeMap::new(), vec![text]);
        while let Some(text) = pending.pop() {
            for reference in text.split(['$', '{']).skip(1) {
                let inside = reference.trim_start_matches(['(', ' ']);
                let inside = inside.strip_prefix("call ").unwrap_or(inside);
                let name = inside.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).next();
                if let Some((name, lines)) = name.and_then(|name| self.variables.get_key_value(name))
                    && found.insert(name.as_str(), lines.as_str()).is_none()
                {
                    pending.push(lines);
                }
            }
        }
        found
    }

    /// `text` with the last value of each variable in its place, to see which programs it starts.
    pub(super) fn expand(&self, text: &str) -> String {
        let variables = self.variables_in(text);
        let mut expanded = text.replace("$(MAKE)", "make").replace("${MAKE}", "make");
        // Values may use variables themselves. One that uses itself would grow without end.
        for _ in 0..3 {
            for (name, lines) in &variables {
                let last = lines.lines().last().unwrap_or_default();
                let value = last.split_once('=').map_or(last, |(_, value)| value).trim().trim_matches('"');
                for form in ["$(_)", "${_}", "{{_}}", "{{ _ }}"].map(|form| form.replace('_', name)) {
                    if expanded.len() < 1 << 16 {
                        expanded = expanded.replace(&form, value);
                    }
                }
            }
        }
        expanded
    }
}
