//! The commands that an MCP tool or a request to GitHub's API does the work of.

use serde_json::Value;
use twiceshy_core::effect::{Route, Run};

use super::abilities::find_command;
use super::messages::message;
use super::reader::read_call;
use crate::data::programs::TWINS;
use crate::data::{List, generated};

#[expect(clippy::needless_update, reason = "a generated row may give every field")]
static EQUIVALENTS: &[Equivalent] = generated!("equivalents");

/// A section of `data/equivalents.txt`, which explains the fields.
struct Equivalent {
    commands: List,
    servers: List,
    when: List,
    means: &'static str,
}

/// Whether the MCP tool may do the work of a command. `name` is without `mcp__SERVER__`.
pub(crate) fn is_equivalent_tool(name: &str) -> bool {
    EQUIVALENTS.iter().any(|equivalent| equivalent.commands.has(name))
}

pub(crate) fn of_tool(server: &str, name: &str, input: &Value) -> Option<Run> {
    let server = server.to_ascii_lowercase();
    let is_its_server = |equivalent: &&Equivalent| {
        let mut servers = equivalent.servers.iter().peekable();
        servers.peek().is_none() || servers.any(|own| server.contains(own) || !input[own].is_null())
    };
    let listed = EQUIVALENTS.iter().filter(|equivalent| equivalent.commands.has(name));
    listed.filter(is_its_server).find_map(|equivalent| equivalent.run(input))
}

/// `path` is that of a REST request, such as `repos/a/b/pulls`, and `fields` are an object.
pub(crate) fn of_request(method: &str, path: &str, mut fields: Value) -> Option<Run> {
    let path = path.split('?').next().unwrap_or_default().trim_matches('/');
    if path == "graphql" {
        let query = fields["query"].as_str().filter(|query| query.trim_start().starts_with("mutation"))?;
        let mut names = query.split(|c: char| !c.is_alphanumeric()).map(|name| format!("mutation {name}"));
        let listed = names.find_map(|name| EQUIVALENTS.iter().find(|equivalent| equivalent.commands.has(&name)))?;
        return listed.run(&Value::Null);
    }
    // The owner and the repository are two parts of the path, or one variable that holds both.
    let (owner, rest) = path.strip_prefix("repos/")?.split_once('/')?;
    let within = |rest: &str| {
        let mut parts: Vec<&str> = rest.split('/').collect();
        let number = parts.get_mut(1).map(|number| std::mem::replace(number, "*").to_owned());
        let request = format!("{} {}", method.to_ascii_uppercase(), parts.join("/"));
        EQUIVALENTS.iter().any(|equivalent| equivalent.commands.has(&request)).then_some((request, number))
    };
    let after_repository = within(rest.split_once('/').map_or("", |(_, rest)| rest));
    let (request, number) = after_repository.or_else(|| within(rest).filter(|_| owner.starts_with('$')))?;
    fields.as_object_mut()?.extend(number.map(|number| ("number".to_owned(), number.into())));
    EQUIVALENTS.iter().filter(|equivalent| equivalent.commands.has(&request)).find_map(|listed| listed.run(&fields))
}

/// The same command under the name of the program's twin: `docker compose up` for `docker-compose up`.
pub(crate) fn twin(run: &Run) -> Option<Run> {
    let fits = |command: &'static str| {
        let (command, flag) =
            command.find(" -").map_or((command, None), |at| (&command[..at], Some(&command[at + 1..])));
        find_command(List::new(command), run).filter(|_| flag.is_none_or(|flag| run.has(flag)))
    };
    let mut listed = TWINS.iter().filter(|(command, _)| command.starts_with(&run.program));
    let (skipped, other) = listed.find_map(|(command, other)| Some((fits(command)?, other)))?;
    let Run { program, written, mut operands, .. } = read_call(&other.split(' ').collect::<Vec<_>>(), &[]);
    operands.extend_from_slice(&run.operands[skipped..]);
    Some(Run { program, written, operands, route: Route::Equivalent, ..run.clone() })
}

impl Equivalent {
    const EMPTY: Self = Self { commands: List::EMPTY, servers: List::EMPTY, when: List::EMPTY, means: "" };

    fn run(&self, fields: &Value) -> Option<Run> {
        let holds =
            |(key, wanted): (&str, &str)| fields[key].as_str().is_some_and(|value| value.eq_ignore_ascii_case(wanted));
        if !self.when.iter().filter_map(|pair| pair.split_once('=')).all(holds) {
            return None;
        }
        let words: Vec<String> = self.means.split(' ').flat_map(|word| filled(word, fields)).collect();
        let run = read_call(&words.iter().map(String::as_str).collect::<Vec<_>>(), &[]);
        Some(Run { message: message(&run, None), route: Route::Equivalent, ..run })
    }
}

/// The words that a word of `means` gives: none if its field is missing or false, and several for a list.
fn filled(word: &str, fields: &Value) -> Vec<String> {
    let Some((start, keys)) = word.trim_end_matches('}').split_once('{') else { return vec![word.to_owned()] };
    let value = keys.split(',').map(|key| &fields[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null);
    let one = |value: &Value| match value {
        Value::String(text) => Some(format!("{start}{text}")),
        Value::Number(number) => Some(format!("{start}{number}")),
        Value::Bool(true) => Some(start.trim_end_matches('=').to_owned()),
        _ => None,
    };
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(one).collect()
}
