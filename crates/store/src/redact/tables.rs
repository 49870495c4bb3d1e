//! A column of secrets in a table: Markdown, a database's output, CSV or the rows of an `INSERT`.

use super::look::Look;
use super::names::{Kind, Name, Tie};
use super::scan::{Scan, Syntax, is_line_end, skip_lines};

const MAX_LINE_BYTES: usize = 600;
const MAX_HEADING_BYTES: usize = 40;

impl<'t> Scan<'t> {
    /// Returns whether the name heads a column.
    pub(super) fn column(&mut self, name: &Name) -> bool {
        let next = self.text[name.range.end..].trim_start_matches([' ', '"', '`', '*', '\\']);
        let may_head =
            matches!(name.kind, Kind::Password | Kind::Secret | Kind::Code | Kind::Key) || name.is_short_for_password();
        if !may_head || !next.starts_with(['|', ',', ';', '\t', '\n', '\r', ')']) {
            return false;
        }
        let before = self.before(name.range.start, MAX_LINE_BYTES);
        let previous = before.trim_end_matches(|c: char| c.is_alphanumeric() || " \"`*".contains(c));
        let is_separator = |c: &char| "|,;\t".contains(*c);
        let Some(separator) = next.chars().next().filter(is_separator).or(previous.chars().last().filter(is_separator))
        else {
            return false;
        };
        if separator == ',' && self.inserted(name, before) {
            return true;
        }
        let heading = self.line_at(self.start_of(before));
        let is_heading = |cell: &str| {
            let is_label = |c: char| c.is_alphanumeric() || " _-\"".contains(c);
            separator == '|' || (1..MAX_HEADING_BYTES).contains(&cell.len()) && cell.chars().all(is_label)
        };
        if !cells(heading, separator).all(is_heading) || self.range_of(heading).end < name.range.end {
            return false;
        }
        let (column, columns) = (cells(before, separator).count() - 1, cells(heading, separator).count());
        let mut row = self.line_below(heading);
        if separator == '|' {
            if !row.contains("--") && !row.contains("|-") || row.contains(char::is_alphanumeric) {
                return false;
            }
            row = self.line_below(row);
        }
        // A table is read once for each name in its heading, and never from a later row.
        if (self.table.start + 1..self.table.end).contains(&self.start_of(heading)) {
            return false;
        }
        let first = self.start_of(row);
        while cells(row, separator).count() == columns {
            let cell = cells(row, separator).nth(column).unwrap_or(row);
            self.cell(name, cell.trim());
            self.table = self.start_of(heading)..self.range_of(row).end;
            row = self.line_below(row);
        }
        self.start_of(row) > first
    }

    fn cell(&mut self, name: &Name, cell: &'t str) {
        let value = self.value(cell, Syntax::Text);
        let value = if value.is_quoted && value.end <= self.range_of(cell).end { value } else { self.span(cell) };
        // A cell may as well describe the secret, or count something.
        let is_description = match self.look(&value) {
            Look::Phrase => true,
            Look::Digits | Look::Word | Look::Joined => !matches!(name.kind, Kind::Password | Kind::Code),
            _ => false,
        };
        if !is_description {
            self.offer(name, &value, if name.kind == Kind::Key { Tie::Beside } else { Tie::Given });
        }
    }

    /// `INSERT INTO users (name, password) VALUES ('me', 'x'), ('you', 'y')`
    fn inserted(&mut self, name: &Name, before: &str) -> bool {
        let Some((_, earlier)) = before.rsplit_once('(') else { return false };
        let Some((_, rest)) = self.after(name.range.end, 4 * MAX_LINE_BYTES).split_once(')') else { return false };
        let rest = skip_lines(rest);
        let Some(mut rest) = rest.strip_prefix("VALUES").or(rest.strip_prefix("values")) else { return false };
        while let Some(row) = skip_lines(rest).strip_prefix('(') {
            let Some(row) = cells(row, ')').next() else { break };
            if let Some(cell) = cells(row, ',').nth(earlier.matches(',').count()) {
                self.cell(name, cell.trim());
            }
            let Some(more) = rest[self.range_of(row).end - self.start_of(rest)..].strip_prefix("),") else { break };
            rest = more;
        }
        true
    }

    fn line_at(&self, at: usize) -> &'t str {
        let text = self.after(at, MAX_LINE_BYTES);
        &text[..text
            .match_indices(['\n', '\r', '\\'])
            .find(|(at, _)| is_line_end(&text[*at..]))
            .map_or(text.len(), |end| end.0)]
    }

    fn line_below(&self, line: &str) -> &'t str {
        let rest = &self.text[self.range_of(line).end..];
        let below = ["\r\n", "\n", "\\r\\n", "\\n"].iter().find_map(|end| rest.strip_prefix(end));
        below.map_or(&rest[..0], |below| self.line_at(self.start_of(below)))
    }
}

/// A separator between quotes parts nothing.
fn cells(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut quote, mut previous) = (None, ' ');
    line.split(move |c: char| {
        let opens = matches!(c, '"' | '\'') && !previous.is_alphanumeric() && separator != '|';
        quote = if quote == Some(c) { None } else { quote.or(opens.then_some(c)) };
        previous = c;
        c == separator && quote.is_none()
    })
}
