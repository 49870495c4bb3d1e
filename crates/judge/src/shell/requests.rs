//! Adds the command that a run does the work of, such as `gh pr create` for a request that `gh api` or `curl` sends.

use serde_json::{Map, Value};
use twiceshy_core::effect::{Route, Run};

use super::state::{Flow, Shell, Word};
use crate::programs::equivalents;

const GITHUB_API: &str = "https://api.github.com/";

impl Shell<'_> {
    /// Returns the index of the added run. `words` are those of `run`.
    pub(super) fn add_equivalent(&mut self, run: &Run, words: &[Word], flow: &Flow) -> Option<usize> {
        let found = equivalents::twin(run).or_else(|| self.request(run, words, flow))?;
        let route = if run.route == Route::Script { Route::Script } else { Route::Equivalent };
        let Run { span, cwd, after, variables, .. } = run.clone();
        Some(self.push_run(Run { span, cwd, after, variables, wrapper: flow.wrapper, route, ..found }, flow))
    }

    fn request(&self, run: &Run, words: &[Word], flow: &Flow) -> Option<Run> {
        let (path, method, body) = match run.program.as_str() {
            "gh" if run.words().next() == Some("api") => {
                let body = run.values("--input").next().map(|file| format!("@{file}"));
                (run.words().nth(1)?.trim_start_matches(GITHUB_API), run.values("--method").last(), body)
            }
            "curl" => {
                let body = run.values("--data").chain(run.values("--json")).next().map(str::to_owned);
                (run.words().find_map(|url| url.strip_prefix(GITHUB_API))?, run.values("--request").last(), body)
            }
            _ => return None,
        };
        let mut is_whole = true;
        // A value that starts with `@` names the file that holds it.
        let mut loaded = |value: &str| {
            let (text, is_partial) = match value.strip_prefix('@') {
                Some(file) => self.file_or_input(&Word::among(file, words, run), flow),
                None => (Some(value.to_owned()), false),
            };
            is_whole &= text.is_some() && !is_partial;
            text.unwrap_or_default()
        };
        let mut fields: Map<String, Value> =
            body.as_deref().and_then(|body| serde_json::from_str(&loaded(body)).ok()).unwrap_or_default();
        for flag in &run.flags {
            let Some((key, value)) = flag.value.as_deref().and_then(|pair| pair.split_once('=')) else { continue };
            let value = match flag.name.as_str() {
                "--field" | "--raw-field" if matches!(value, "true" | "false") => Value::Bool(value == "true"),
                "--field" => loaded(value).into(),
                "--raw-field" => value.into(),
                _ => continue,
            };
            fields.insert(key.to_owned(), value);
        }
        let is_unknown = |word: &Word| word.unknown_from.is_some() && word.text.contains(['=', '"']);
        let is_whole = is_whole && !words.iter().any(is_unknown);
        let method = method.unwrap_or(if body.is_some() || !fields.is_empty() { "POST" } else { "GET" });
        let found = equivalents::of_request(method, path, fields.into())?;
        Some(Run { message: found.message.filter(|_| is_whole), ..found })
    }
}
