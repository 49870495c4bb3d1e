//! Puts a question to a server that speaks OpenAI's chat completions API.

use std::time::Duration;

use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::{Value, json};
use twiceshy_agents::headless::Question;
use twiceshy_core::Millis;
use twiceshy_store::{clock, config};
use twiceshy_system::net::{self, NoReply, Reply};
use twiceshy_system::process::Ending;

use super::failure::{Blame, Failure, quoted};

/// A reply also holds the model's reasoning, which may be far longer than its answer.
const MAX_REPLY_BYTES: u64 = 8 << 20;

pub(super) struct Server<'a> {
    pub config: &'a config::Extractor,
    pub key: Option<&'a str>,
    pub timeout: Duration,
}

impl Server<'_> {
    pub(super) fn ask(&self, question: &Question) -> Result<String, Failure> {
        let request = |instructions: &str| {
            let messages = [("system", instructions), ("user", question.input)];
            let messages = messages.map(|(role, content)| json!({ "role": role, "content": content }));
            json!({ "model": question.model, "messages": messages })
        };
        // Strict mode is left off, because it takes no schema with optional keys.
        let mut with_format = request(question.instructions);
        with_format["response_format"] =
            json!({ "type": "json_schema", "json_schema": { "name": "answer", "schema": question.schema } });
        let mut reply = self.post(&with_format)?;
        // Some servers know no `response_format`, or cannot use this schema. The model then reads it as text.
        if matches!(reply.status, 400 | 422 | 501) {
            reply =
                self.post(&request(&format!("{}\n\nThe answer's schema: {}", question.instructions, question.schema)))?;
        }
        let body: Value = serde_json::from_str(&reply.body).unwrap_or_default();
        if !(200..300).contains(&reply.status) || !body["error"].is_null() {
            return Err(self.failure_in(&reply, &body));
        }
        if !body["choices"].is_array() {
            return Err(Failure::new(
                Blame::Service,
                format!("at {} did not answer with a chat completion", self.url()),
            ));
        }
        text_of(&body["choices"][0])
    }

    fn url(&self) -> String {
        format!("{}/chat/completions", self.config.url.as_deref().unwrap_or_default().trim_end_matches('/'))
    }

    fn key(&self) -> Option<&str> {
        self.key.map(str::trim).filter(|key| !key.is_empty())
    }

    fn post(&self, request: &Value) -> Result<Reply, Failure> {
        let reply = net::post_json(&self.url(), self.key(), &request.to_string(), self.timeout, MAX_REPLY_BYTES);
        reply.map_err(|error| match error {
            NoReply::TimedOut => Failure::new(Blame::Unclear, Ending::TimedOut(self.timeout)),
            NoReply::TooLarge => Failure::new(Blame::Answer, format!("sent more than {} MiB", MAX_REPLY_BYTES >> 20)),
            NoReply::Unreachable(cause) => Failure::new(
                Blame::Service,
                format!("cannot be reached: {}", quoted(&format!("{}: {cause}", self.url()))),
            ),
        })
    }

    fn failure_in(&self, reply: &Reply, body: &Value) -> Failure {
        // A gateway that has sent its headers already gives the status in the body.
        let status = match reply.status {
            200..300 => body["error"]["code"].as_u64().filter(|code| (400..600).contains(code)).unwrap_or(500),
            status => status.into(),
        };
        let places = ["/error/message", "/0/error/message", "/error", "/message", "/detail"];
        let words = places.iter().find_map(|place| body.pointer(place)?.as_str()).unwrap_or(&reply.body);
        // Some servers repeat the key that they refuse.
        let words = quoted(&self.key().map_or_else(|| words.to_owned(), |key| words.replace(key, "…")));
        let said = if words.is_empty() { format!("HTTP {status}") } else { format!("HTTP {status}: {words}") };
        let is_about_key = matches!(status, 401 | 403) || (status == 400 && words.to_lowercase().contains("api key"));
        let (blame, what) = match status {
            _ if is_about_key => (Blame::Service, self.fault_of_key()),
            429 => (Blame::Service, "is over its rate limit or quota".into()),
            300..400 | 404 | 405 => (Blame::Service, "does not know `extractor.url` or `extractor.model`".into()),
            402 | 502 | 503 | 529 => (Blame::Service, "is not available".into()),
            408 | 409 | 500.. => (Blame::Unclear, "failed".into()),
            _ => (Blame::Question, "did not take the question".into()),
        };
        let retry_after = reply.retry_after.as_deref().and_then(|header| wait_in(header, clock::now()));
        Failure { retry_after, ..Failure::new(blame, format!("{what} ({said})")) }
    }

    fn fault_of_key(&self) -> String {
        match (&self.config.key_env, self.key()) {
            (Some(variable), Some(_)) => format!("refused the key in {variable}"),
            (Some(variable), None) => format!("needs a key, and the variable {variable} is not set"),
            (None, _) => "needs a key, and `extractor.key_env` names none".into(),
        }
    }
}

/// The header `Retry-After` holds seconds or a date.
fn wait_in(header: &str, now: Millis) -> Option<Millis> {
    match header.trim().parse::<f64>() {
        Ok(seconds) => Some((seconds * 1000.0) as Millis),
        Err(_) => Some(DateTimeParser::new().parse_timestamp(header.trim()).ok()?.as_millisecond() - now),
    }
}

/// The content is a string, or a list of parts of which some may be reasoning.
fn text_of(choice: &Value) -> Result<String, Failure> {
    let unusable = |what: &str| Err(Failure::new(Blame::Answer, what));
    let (message, content) = (&choice["message"], &choice["message"]["content"]);
    let parts = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    let mut refusals = parts.iter().chain([message]).filter_map(|part| part["refusal"].as_str());
    if let Some(refusal) = refusals.find(|refusal| !refusal.is_empty()) {
        return unusable(&format!("refused to answer: {}", quoted(refusal)));
    }
    let answering = parts.iter().filter(|part| matches!(part["type"].as_str(), None | Some("text" | "output_text")));
    let text: String = answering.filter_map(|part| part.as_str().or(part["text"].as_str())).collect();
    match choice["finish_reason"].as_str() {
        Some("length") => unusable("was cut off at the model's limit on tokens"),
        Some("content_filter") => unusable("refused to answer, because of its content filter"),
        _ if text.trim().is_empty() => unusable("gave an empty answer"),
        _ => Ok(text),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let waits = ["120", "0.5", "Thu, 01 Jan 1970 00:01:00 GMT", "soon"].map(|header| super::wait_in(header, 1000));
        assert_eq!(waits, [Some(120_000), Some(500), Some(59_000), None]);
    }
}
