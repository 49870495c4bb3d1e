//! A value that a name is given in code, in settings, in a header or on a command line.

use super::lexicon::{List, is_in};
use super::look::{Look, is_jumble, is_random, look_of};
use super::names::{Kind, Name, Tie};
use super::scan::{Scan, Syntax, Value, is_line_end, skip_lines, skip_spaces, split_word};

/// How far from its name a value may start.
const REACH: usize = 120;
const MAX_LIST_BYTES: usize = 2000;
/// The longer of two that start alike comes first.
const ASSIGNMENTS: [&str; 11] = [":=", "=>", "?=", "||=", "<-", "->", ":-", "=", ":", "：", "＝"];
/// After these, only a quoted value counts: a comparison, a default or the next argument.
const OTHER_OPERATORS: [&str; 9] = ["===", "!==", "==", "!=", "||", "??", "or ", ",", "|"];
const SCHEMES: [&str; 7] = ["Bearer ", "Basic ", "Token ", "Bot ", "ApiKey ", "Api-Key ", "pass:"];

impl<'t> Scan<'t> {
    /// Looks for the value of `name`. Returns false if the name stands in no such syntax, and so may be in prose.
    pub(super) fn assignment(&mut self, name: &Name) -> bool {
        let after = self.after(name.range.end, REACH);
        if name.lists.has(List::Call) && self.arguments(name, after) || name.kind == Kind::Call {
            return true;
        }
        // The name of a folder or a file is given no value.
        if after.starts_with('/')
            || after.starts_with(' ') && name.word.contains('.') && self.text[..name.range.start].ends_with('/')
        {
            return false;
        }
        let closed = after.trim_start_matches(['"', '\'', '\\', '`', ']', '[', '*', '?']);
        // A sentence in quotes may end with the name.
        let is_enclosed = closed.len() < after.len() && !self.text[..name.range.start].ends_with(' ');
        if self.pair(name, closed) || self.call(name, closed) {
            return true;
        }
        let rest = skip_spaces(closed.strip_prefix(')').unwrap_or(closed));
        if let Some(operand) = OTHER_OPERATORS.iter().find_map(|operator| rest.strip_prefix(operator))
            && !rest.starts_with("||=")
        {
            let value = self.value(skip_spaces(operand), Syntax::Text);
            let is_cell = rest.starts_with("| ") && self.before(name.range.start, REACH).contains('|');
            let tie = if name.is_flag() { Tie::Literal } else { Tie::Beside };
            return (value.is_quoted || is_cell) && self.offer(name, &value, tie)
                || !rest.starts_with(',')
                || is_enclosed;
        }
        if let Some(given) = ASSIGNMENTS.iter().find_map(|operator| rest.strip_prefix(operator)) {
            return rest.starts_with("::") || self.assigned(name, rest, given);
        }
        if !closed.starts_with([' ', '\t']) || name.kind == Kind::Login && !name.takes_a_value() {
            return false;
        }
        // A type may stand between the two, as in Go.
        let (word, after_word) = split_word(rest);
        if let Some(given) = after_word.strip_prefix(" = ").filter(|_| word.eq_ignore_ascii_case("string")) {
            return self.assigned(name, after_word, given);
        }
        self.after_space(name, rest)
    }

    /// Adds the value if it is a secret. Returns whether it is one, or the mask of one.
    pub(super) fn offer(&mut self, name: &Name, value: &Value, tie: Tie) -> bool {
        let text = self.of(value);
        // Most of what follows a common word such as "log" or "key" is ruled out at once.
        let needs_digit = tie < Tie::Literal && matches!(name.kind, Kind::Login | Kind::Key | Kind::Ticket);
        if needs_digit && text.len() < 16 && !text.bytes().any(|byte| byte.is_ascii_digit()) {
            return text.starts_with(super::MASK);
        }
        let has_scheme = |scheme: &&&str| text.get(..scheme.len()).is_some_and(|own| own.eq_ignore_ascii_case(scheme));
        let value = value.skipping(SCHEMES.iter().find(has_scheme).map_or(0, |scheme| scheme.len()));
        let text = self.of(&value);
        let is_secret = name.admits(text, look_of(text), tie);
        if is_secret {
            self.add_value(&value);
        }
        is_secret || text.starts_with(super::MASK)
    }

    /// `operator` and `given` are the text from the operator on, and after it.
    fn assigned(&mut self, name: &Name, operator: &'t str, given: &'t str) -> bool {
        let is_equals = operator.starts_with('=');
        let is_tight = is_equals && self.start_of(operator) == name.range.end && !given.starts_with(' ');
        let mut rest = skip_spaces(given.strip_prefix("** ").unwrap_or(given));
        if is_equals && self.start_of(operator) == name.range.end && !is_tight && name.is_in_capitals() {
            // `PASSWORD= command` gives an empty value.
            self.offer(name, &self.value(rest, Syntax::Shell), Tie::Beside);
            return true;
        }
        if name.kind == Kind::Cookie && self.cookies(rest) {
            return true;
        }
        if operator.starts_with(':') {
            rest = after_type(rest).unwrap_or(rest);
        }
        let below = rest.trim_start_matches(['|', '>', '-']);
        if is_line_end(below) && !is_tight || is_equals && is_line_end(rest) && !name.is_in_capitals() {
            let value = self.value(skip_lines(below), Syntax::Text);
            let is_key = self.text[value.end..].starts_with([':', '=']) || self.of(&value).contains('=');
            let tie = if below.len() < rest.len() || value.is_quoted { Tie::Given } else { Tie::Beside };
            if !is_key || self.of(&value).ends_with('=') {
                self.offer(name, &value, tie);
            }
            return true;
        }
        if let Some(inner) = inside_wrapper(rest) {
            let value = self.value(inner, Syntax::Text);
            let is_prefixed = rest.len() - inner.len() <= 2 && !rest.starts_with(['(', '[']);
            self.offer(name, &value, if is_prefixed { Tie::Literal } else { Tie::Beside });
            return true;
        }
        let value = self.value(rest, if is_tight { Syntax::Shell } else { Syntax::Text });
        // The quote closed a text that ended with the name.
        if value.is_quoted && self.of(&value).starts_with([';', ',', ')']) && self.of(&value).contains(' ') {
            return false;
        }
        let next = self.after(value.end, REACH);
        let is_argument = (next.starts_with(')')
            || next.strip_prefix(',').is_some_and(|rest| !rest.starts_with(char::is_alphabetic)))
            && !name.is_in_capitals()
            && !name.is_flag();
        let is_call = !value.is_quoted && is_call(self.of(&value));
        let tie = match () {
            () if is_call => return true,
            () if value.is_quoted || is_tight && !is_argument => Tie::Literal,
            () if name.is_in_capitals() && operator.starts_with(':') && is_line_end(next) => Tie::Literal,
            () => Tie::Given,
        };
        if tie == Tie::Given {
            if self.unquoted_phrase(name, rest) {
                return true;
            }
            let ends_code = next.starts_with([';', '{'])
                || next.starts_with(" {")
                || next.starts_with(',') && is_line_end(&next[1..]);
            if ends_code
                && !matches!(self.look(&value), Look::Fancy | Look::Random | Look::Hex)
                && (is_equals || name.kind != Kind::Password)
            {
                return true;
            }
            // A lone word is a value only if nothing follows it. Otherwise it is a variable, or starts a sentence.
            let is_alone = is_line_end(skip_spaces(next)) || next.starts_with(['"', '\'']) || !next.is_ascii();
            let is_type = self.of(&value).starts_with(char::is_uppercase) && is_argument;
            let is_variable =
                is_equals && is_argument || next.starts_with(';') || is_line_end(next.trim_start_matches(','));
            if self.look(&value) == Look::Word && !is_alone && (is_type || is_variable || !ends_clause(next)) {
                return is_equals;
            }
        }
        self.offer(name, &value, tie) || is_equals || value.is_quoted
    }

    /// `--password x`, `keyPassword 'x'`, `IDENTIFIED BY 'x'` and `requirepass x`.
    fn after_space(&mut self, name: &Name, mut rest: &'t str) -> bool {
        if name.word.eq_ignore_ascii_case("identified") {
            let by = rest.find("BY ").or_else(|| rest.find("by "));
            let Some(at) = by.filter(|at| *at < 40) else { return true };
            let value = self.value(&rest[at + 3..], Syntax::Shell);
            let is_quoted_in_sql =
                value.is_quoted && (rest[at..].starts_with("BY") || rest[at + 3..].starts_with('\''));
            self.offer(name, &value, if is_quoted_in_sql { Tie::Literal } else { Tie::Beside });
            return true;
        }
        if name.is_flag() {
            rest = rest.strip_prefix("\\\n").map_or(rest, skip_spaces);
            let value = self.value(rest, Syntax::Shell);
            if !rest.starts_with('-') {
                self.offer(name, &value, Tie::Literal);
            }
            return true;
        }
        let value = self.value(rest, Syntax::Text);
        let before = self.before(name.range.start, 40).trim();
        let next = self.after(value.end, 4);
        let is_last = is_line_end(next.trim_start_matches([';', ' '])) || next.starts_with('"');
        let is_compound = name.word.contains(['_', '.']) || !is_in(List::Naming, name.word) && name.word.is_ascii();
        let is_directive =
            is_last && (before.is_empty() && !next.starts_with('"') || is_compound) || before.contains("login ");
        let tie = match value.is_quoted {
            true if !rest.starts_with('`') && name.kind == Kind::Password || is_compound && is_last => Tie::Literal,
            false if is_directive && name.kind == Kind::Password => Tie::Given,
            _ => Tie::Beside,
        };
        // In Go, a type follows the name of a field.
        let is_type = !value.is_quoted && self.look(&value) == Look::Word && rest.starts_with(char::is_uppercase);
        !is_type && !is_call(self.of(&value)) && self.offer(name, &value, tie)
    }

    /// The name and the value are two fields, attributes or elements, or the name is a tag.
    fn pair(&mut self, name: &Name, closed: &'t str) -> bool {
        if let Some(content) = closed.strip_prefix('>').filter(|_| self.before(name.range.start, 60).contains('<')) {
            let content = skip_lines(content);
            let value = self.value(content.strip_prefix("<![CDATA[").unwrap_or(content), Syntax::Text);
            let next = skip_lines(self.after(value.end, 20));
            let is_whole = next.starts_with("</") || next.starts_with("]]");
            if is_whole {
                self.offer(name, &value, Tie::Literal);
            }
            return is_whole;
        }
        let after_tag = closed.strip_prefix("</").and_then(|tag| tag.split_once('>')).map(|(_, rest)| rest);
        let gap = skip_lines(after_tag.or(closed.strip_prefix(" {")).unwrap_or(closed).trim_start_matches([',', '{']));
        let field = gap.trim_start_matches(['"', '\'', '\\', '<', '-']);
        let (word, rest) = split_word(field.strip_prefix("android:").unwrap_or(field));
        if gap.len() == closed.len() || !is_in(List::Value, word) {
            return false;
        }
        let rest = rest.trim_start_matches(['"', '\'', '\\']);
        let given = skip_spaces(rest).strip_prefix([':', '=', '>']).or(gap.starts_with("--").then_some(rest));
        let Some(given) = given else { return false };
        let value = self.value(skip_spaces(given), Syntax::Text);
        self.offer(name, &value, Tie::Literal);
        true
    }

    /// `setPassword("x")`, and `getByLabel("Password").fill("x")`.
    fn call(&mut self, name: &Name, closed: &'t str) -> bool {
        let method = closed.trim_start_matches(')').strip_prefix('.').filter(|_| closed.starts_with(')'));
        let rest = method.map_or(closed, |rest| rest.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_'));
        let Some(argument) = rest.strip_prefix('(') else { return false };
        let value = self.value(skip_lines(argument), Syntax::Text);
        let sets = method.is_some() || name.word.contains("set") || name.word.contains("with");
        if value.is_quoted {
            self.offer(name, &value, if sets { Tie::Given } else { Tie::Beside });
        }
        value.is_quoted
    }

    /// `login("me", "x")` and `auth=("me", "x")`. The first argument is a host or a user.
    fn arguments(&mut self, name: &Name, after: &'t str) -> bool {
        let opened = after.trim_start_matches([' ', '=', ':']).strip_prefix(['(', '[']);
        let Some(list) = opened.filter(|_| !after.starts_with([' ', '[']) || after.starts_with(" =")) else {
            return false;
        };
        let (mut rest, mut quoted) = (self.after(self.start_of(list), 2 * REACH), Vec::new());
        let mut is_first = true;
        while let Some(at) =
            rest.find([',', '"', '\'', '\\', ')', ';']).filter(|at| !rest[*at..].starts_with([')', ';']))
        {
            let value = self.value(&rest[at..], Syntax::Text);
            is_first &= !rest[at..].starts_with(',');
            let next = if value.is_quoted { value.end - self.start_of(rest) } else { at + 1 };
            if value.is_quoted && !is_first && rest[..at].trim().len() <= 1 {
                quoted.push(value);
            }
            rest = rest.get(next..).unwrap_or_default();
        }
        let takes_a_password =
            name.kind != Kind::Call || ["authenticate", "getConnection"].iter().any(|own| name.word.ends_with(own));
        let is_secret = |value: &&Value| match self.look(value) {
            Look::Fancy | Look::Random => true,
            Look::Odd => takes_a_password || value.range.len() >= 8,
            Look::Hex => takes_a_password || name.word.ends_with("Client"),
            Look::Word | Look::Numbered | Look::Phrase => takes_a_password,
            _ => false,
        };
        let secrets: Vec<&Value> = quoted.iter().filter(is_secret).collect();
        secrets.iter().for_each(|value| self.add_value(value));
        !secrets.is_empty()
    }

    /// `a=1; b=2`. Returns whether the text is such a list.
    pub(super) fn cookies(&mut self, list: &'t str) -> bool {
        let list = self.after(self.start_of(list), MAX_LIST_BYTES).trim_start_matches(['"', '\'', '\\']);
        let mut is_list = false;
        for pair in list.split(';') {
            let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
            let Some((_, rest)) = pair.trim_start_matches(' ').split_once('=').filter(|(name, _)| is_name(name)) else {
                break;
            };
            let value = self.value(rest, Syntax::Shell);
            let (look, length) = (self.look(&value), value.range.len());
            if matches!(look, Look::Random | Look::Hex | Look::Uuid)
                || matches!(look, Look::Odd | Look::Fancy) && length > 9
            {
                self.add_value(&value);
            }
            is_list = true;
            if value.end < self.range_of(pair).end {
                break;
            }
        }
        is_list
    }

    /// Every value under `data` in a Kubernetes secret, whatever its name. `at` is the end of `kind: Secret`.
    pub(super) fn manifest(&mut self, at: usize) {
        let mut depth_of_data = None;
        let lines = self.after(at, MAX_LIST_BYTES).lines();
        for line in lines.take_while(|line| !line.starts_with("---") && !line.contains("kind:")) {
            let (content, depth) = (line.trim(), line.len() - line.trim_start().len());
            if ["data:", "stringData:"].contains(&content) {
                depth_of_data = Some(depth);
            } else if depth_of_data.is_none_or(|outer| depth <= outer) {
                depth_of_data = None;
            } else if let Some((_, rest)) = content.split_once(": ") {
                let value = self.value(rest, Syntax::Text);
                if !matches!(self.look(&value), Look::Harmless | Look::Ordinary) {
                    self.add_value(&value);
                }
            }
        }
    }
}

/// The value in `str = "x"`, after the colon of a typed name.
fn after_type(text: &str) -> Option<&str> {
    let length = text.find(|c: char| !c.is_ascii_alphanumeric() && !"_&'[]<>|?.: ".contains(c))?;
    let is_type =
        text[..length].ends_with(' ') || text[length..].starts_with("=\"") || text[length..].starts_with("='");
    let rest = text[length..].strip_prefix('=').filter(|_| is_type && !text.starts_with('\''))?;
    Some(skip_spaces(rest))
}

/// The quoted text in `b"x"`, `[]byte("x")` or `new Secret("x")`, from its quote on.
fn inside_wrapper(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("new ").unwrap_or(text);
    let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_.:[](@!".contains(c))?;
    let (wrapper, inner) = rest.split_at(length);
    let is_wrapper = wrapper.ends_with(['(', '[']) || ["b", "r", "u", "f", "L", "N", "@"].contains(&wrapper);
    (is_wrapper && (inner.starts_with(['"', '\'']) || inner.starts_with("\\\""))).then_some(inner)
}

/// Whether a value without quotes is a call or an index.
pub(super) fn is_call(value: &str) -> bool {
    if is_jumble(value) {
        return false;
    }
    let Some((callee, rest)) = value.split_once(['(', '[']) else { return value.contains("::") };
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b"_.:$&*?".contains(&byte);
    callee.trim_start_matches(['!', '#']).trim_end_matches('!').bytes().all(is_name)
        && (value.ends_with(['(', '[', ')', ']']) || !rest.contains(['#', '@', '%', '^', '!']) && !is_random(value))
}

/// Whether what follows a word shows that the word is all that was said.
pub(super) fn ends_clause(next: &str) -> bool {
    let rest = skip_spaces(next);
    let word = split_word(rest).0;
    !rest.starts_with(|c: char| c.is_ascii_alphanumeric()) || ["and", "if", "but", "so", "for", "btw"].contains(&word)
}
