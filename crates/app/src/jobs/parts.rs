//! A job as text, in parts that are short enough for a client to pass on whole.

use serde_json::Value;
use twiceshy_core::Error;
use twiceshy_core::text::{clip, digest};
use twiceshy_learn::jobs::Question;

use crate::Result;

/// Left in each part for its heading, and for the line that says what to do next.
const FRAME_BYTES: usize = 400;
/// A longer list or object is written with an entry on each line, so that a part can end between two entries.
const LINE_BYTES: usize = 1500;

pub struct Part {
    /// Counted from 1.
    pub number: usize,
    pub last: usize,
    /// With a heading that names the job and the part.
    pub text: String,
}

/// A short code for a job's instructions and schema. A model that still has them says so with it.
pub fn brief_code(question: &Question) -> String {
    digest(&brief(question))[..6].to_owned()
}

pub(super) fn brief(question: &Question) -> String {
    format!("{}\n\n# Schema of the answer\n\n{}\n", question.instructions.trim_end(), question.schema)
}

/// The part with that `number`, or else the first that is news to a model whose brief is `known`.
///
/// In a job of several parts, the input starts a new one. So a number means the same part whatever is known.
pub fn part(question: &Question, max_bytes: usize, number: Option<usize>, known: Option<&str>) -> Result<Part> {
    let Question { id, kind, .. } = question;
    let (code, room) = (brief_code(question), max_bytes - FRAME_BYTES);
    let (brief, mut input) = (brief(question), "\n# Input\n\n".to_owned());
    write_in_lines(&question.input, &mut input);
    let mut pieces = cut(&brief, room);
    let first = if known == Some(&code) { pieces.len() + 1 } else { 1 };
    let input_pieces = cut(&input, room);
    let whole = if first > 1 { input.clone() } else { format!("{brief}{input}") };
    if whole.len() <= room && number.is_none_or(|number| number == 1 && first == 1) {
        return Ok(Part { number: 1, last: 1, text: format!("Job {id} ({kind}), brief {code}\n\n{whole}") });
    }
    pieces.extend(input_pieces);
    let (number, last) = (number.unwrap_or(first), pieces.len());
    let piece = pieces.get(number.wrapping_sub(1));
    let piece =
        piece.ok_or_else(|| Error::not_found(format!("job {id} has parts 1 to {last}, and no part {number}")))?;
    Ok(Part { number, last, text: format!("Job {id} ({kind}), brief {code}, part {number} of {last}\n\n{piece}") })
}

fn write_in_lines(value: &Value, text: &mut String) {
    let line = value.to_string();
    let (entries, brackets): (Vec<(String, &Value)>, _) = match value {
        Value::Array(items) if line.len() > LINE_BYTES => {
            (items.iter().map(|item| (String::new(), item)).collect(), ['[', ']'])
        }
        Value::Object(fields) if line.len() > LINE_BYTES => {
            (fields.iter().map(|(key, field)| (format!("{}:", Value::from(key.as_str())), field)).collect(), ['{', '}'])
        }
        _ => return text.push_str(&line),
    };
    text.push(brackets[0]);
    for (at, (key, entry)) in entries.into_iter().enumerate() {
        text.extend([if at == 0 { "\n" } else { ",\n" }, &key]);
        write_in_lines(entry, text);
    }
    text.push(brackets[1]);
}

/// Cuts after a line where that wastes little room, and else after a word or a character.
fn cut(mut text: &str, room: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    while text.len() > room {
        let start = clip(text, room);
        let end_after = |mark: char| start.rfind(mark).filter(|&at| at > room / 2).map(|at| at + 1);
        let (piece, rest) = text.split_at(end_after('\n').or_else(|| end_after(' ')).unwrap_or(start.len()));
        pieces.push(piece);
        text = rest;
    }
    pieces.push(text);
    pieces
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use twiceshy_learn::jobs::JobKind;

    use super::*;

    fn question(input: Value) -> Question {
        Question { id: "a".into(), kind: JobKind::Draft, instructions: "Read. ".repeat(900), input, schema: json!({}) }
    }

    #[test]
    fn the_parts_fit_and_add_up_to_the_input() {
        let messages: Vec<Value> = (0..300).map(|at| json!({ "at": at, "text": "say \"no\"\n".repeat(9) })).collect();
        let question = question(json!({ "messages": messages, "file": "不".repeat(9000) }));
        let code = brief_code(&question);
        let first = part(&question, 4000, None, Some(&code)).unwrap();
        assert_eq!((first.number, part(&question, 4000, None, Some("stale")).unwrap().number), (3, 1));
        let mut joined = String::new();
        for number in first.number..=first.last {
            let text = part(&question, 4000, Some(number), None).unwrap().text;
            assert!(text.len() < 3800);
            joined += text.split_once("\n\n").unwrap().1;
        }
        assert_eq!(serde_json::from_str::<Value>(&joined.replace("# Input", "")).unwrap(), question.input);
        assert!([0, first.last + 1].iter().all(|&number| part(&question, 4000, Some(number), None).is_err()));
    }

    #[test]
    fn a_short_job_is_one_part_and_a_known_brief_is_left_out() {
        let question = question(json!({ "words": "Hello" }));
        let text = |known| part(&question, 9000, None, known).unwrap().text;
        let code = brief_code(&question);
        assert!(text(None).contains("Read.") && text(None).contains("Hello"));
        assert!(!text(Some(&code)).contains("Read.") && text(Some(&code)).contains("Hello"));
    }
}
