//! A column of secrets in a table: Markdown, a program's output, CSV or the rows of an `INSERT`.

use super::look::Look;
use super::names::{Kind, Name, Tie};
use super::scan::{Scan, Syntax, first_line, is_line_end, skip_lines};

const MAX_LINE_BYTES: usize = 600;
const MAX_HEADING_BYTES: usize = 40;
const BARS: [char; 2] = ['|', '│'];

impl<'t> Scan<'t> {
    /// Returns whether the name heads a column.
    pub(super) fn column(&mut self, name: &Name) -> bool {
        let may_head =
            matches!(name.kind, Kind::Password | Kind::Secret | Kind::Code | Kind::Key) || name.is_short_for_password();
        let Some(separator) = may_head.then(|| self.separator_beside(name)).flatten() else { return false };
        let before = self.before(name.range.start, MAX_LINE_BYTES);
        if separator == ',' && self.inserted(name, before) {
            return true;
        }
        let heading = self.line_at(self.start_of(before));
        let mut row = self.line_below(heading);
        let is_ruled = row.contains(['-', '─']) && !row.contains(char::is_alphanumeric);
        let is_heading = |cell: &str| {
            let is_label = |c: char| c.is_alphanumeric() || " _-\"".contains(c);
            (!cell.is_empty() || BARS.contains(&separator))
                && cell.len() < MAX_HEADING_BYTES
                && cell.chars().all(is_label)
        };
        let is_table = is_ruled && BARS.contains(&separator) || cells(heading, separator).all(is_heading);
        if !is_table || self.range_of(heading).end < name.range.end {
            return false;
        }
        if is_ruled {
            row = self.line_below(row);
        }
        let up_to_name = &self.text[self.start_of(before)..name.range.end];
        let (column, columns) = (cells(up_to_name, separator).count() - 1, cells(heading, separator).count());
        if columns < 2 {
            return false;
        }
        // A table is read once for each name in its heading, and never from a later row.
        if (self.table.start + 1..self.table.end).contains(&self.start_of(heading)) {
            return false;
        }
        let (first, found) = (self.start_of(row), self.found.len());
        while cells(row, separator).count() == columns {
            let cell = cells(row, separator).nth(column).unwrap_or(row);
            self.cell(name, cell.trim());
            self.table = self.start_of(heading)..self.range_of(row).end.max(self.table.end);
            row = self.line_below(row);
        }
        // Without a rule or a secret, the lines may be something else, in which the name has its value beside it.
        self.found.len() > found || is_ruled && self.start_of(row) > first
    }

    /// What parts the name from the next heading, or from the one before it. A space stands for two or more.
    fn separator_beside(&self, name: &Name) -> Option<char> {
        let is_separator = |c: &char| BARS.contains(c) || ",;\t".contains(*c);
        let after = self.after(name.range.end, MAX_HEADING_BYTES);
        let after = after.split_once(')').filter(|_| after.starts_with(" (")).map_or(after, |(_remark, rest)| rest);
        let next = after.trim_start_matches([' ', '"', '`', '*']);
        let next = next.strip_prefix("\\\"").unwrap_or(next);
        if let Some(separator) = next.chars().next().filter(is_separator) {
            return Some(separator);
        }
        if !is_line_end(next) && !next.starts_with(')') {
            return after.starts_with("  ").then_some(' ');
        }
        let before = self.before(name.range.start, MAX_HEADING_BYTES);
        let previous = before.trim_end_matches(|c: char| c.is_alphanumeric() || " \"`*".contains(c));
        previous.chars().last().filter(is_separator).or(before.trim_start().contains("  ").then_some(' '))
    }

    fn cell(&mut self, name: &Name, cell: &'t str) {
        let value = self.value(cell, Syntax::Text);
        let is_quoted = value.is_quoted && value.end <= self.range_of(cell).end;
        // The last cell may be followed by the end of the string that holds the table.
        let bare = cell.split(['"', '\'', '`', '\\']).next().unwrap_or(cell);
        let value = if is_quoted { value } else { self.span(bare) };
        // A cell may as well describe the secret, or count something.
        let is_description = match self.look(&value) {
            Look::Phrase => true,
            Look::Digits | Look::Word | Look::Joined => !matches!(name.kind, Kind::Password | Kind::Code),
            _ => false,
        };
        if !is_description {
            let tie = match name.kind {
                Kind::Key => Tie::Beside,
                Kind::Password if is_quoted && !cell.starts_with(['`', '*']) => Tie::Literal,
                _ => Tie::Given,
            };
            self.offer(name, &value, tie);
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
        first_line(self.after(at, MAX_LINE_BYTES))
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
    let cells = line.split(move |c: char| {
        let opens = matches!(c, '"' | '\'') && !previous.is_alphanumeric() && !BARS.contains(&separator);
        quote = if quote == Some(c) { None } else { quote.or(opens.then_some(c)) };
        let parts = c == separator && quote.is_none() && (c != ' ' || previous == ' ');
        previous = c;
        parts
    });
    cells.filter(move |cell| separator != ' ' || !cell.trim().is_empty())
}
