//! What the model is told about each tool.

use rmcp::model::{MetaObject, Tool, ToolAnnotations};
use serde_json::{Map, Value, json};
use twiceshy_rules::draft;

/// Name, JSON type and description. A name that ends in `!` is required.
type Parameter = (&'static str, &'static str, &'static str);

const QUOTE: Parameter = ("quote!", "string", "The user's own words, exactly as typed.");
const LESSON: Parameter =
    ("lesson!", "string", "One imperative sentence that needs no context, in their language and terms.");
/// What is said of the keys of a draft. Their names and types come from the rule's own.
const DRAFT: &[Parameter] = &[
    ("id", "string", "A short English name."),
    ("examples", "object", r#"{"stop":[…],"pass":[…]}: commands, or {"path","content"}."#),
    ("instead", "string", "What to use."),
    ("supersedes", "string", ""),
];
const TAKE_A_DRAFT: [&str; 2] = ["correction_capture", "correction_rule_add"];
const FILTERS: &[Parameter] = &[
    ("category", "string", ""),
    ("state", "string", "pending, corrected, recurring, verified, graduated, abandoned or false"),
    ("agent", "string", ""),
    ("since", "string", "A date, as 2026-01-31."),
    ("until", "string", "A date."),
];
const PAGE: &[Parameter] = &[("limit", "integer", "20 by default."), ("offset", "integer", "")];
const MIN_RECURRENCE: Parameter = ("min_recurrence", "integer", "Only lessons said at least this often.");

/// Name, whether it only reads, description and parameters.
const TOOLS: &[(&str, bool, &str, &[&[Parameter]])] = &[
    (
        "correction_capture",
        false,
        "Save a lasting lesson from the user as a rule. The answer says what to mend.",
        &[&[QUOTE, LESSON], DRAFT],
    ),
    ("correction_guide", true, "How to write a check for correction_capture, with an example of each kind.", &[]),
    (
        "job_next",
        true,
        "The next question that twiceshy has for you: instructions, input and the answer's schema. null if there \
         is none. A long job comes in parts.",
        &[&[
            ("id", "string", "This job, and not the next."),
            ("part", "integer", ""),
            ("known", "string", "The `brief` of an earlier job whose instructions you still see."),
        ]],
    ),
    (
        "job_answer",
        false,
        "Answer a job. If it is not done, mend the answer by `failures` and send it again.",
        &[&[("id!", "string", ""), ("answer!", "object", "As the job's schema has it.")]],
    ),
    ("job_list", true, "List this project's open jobs, with their cost in tokens.", &[PAGE]),
    (
        "audit",
        true,
        "The lessons that the user repeats most, and the rules that were broken most, each with an example.",
        &[&[("limit", "integer", "5 by default.")]],
    ),
    (
        "proposal_next",
        true,
        "The next five proposals to show the user, with their evidence. Show each under its `id`, and ask which they \
         accept.",
        &[&[("after", "integer", "The last id that you have shown.")]],
    ),
    ("correction_query", true, "List this project's corrections.", &[FILTERS, &[MIN_RECURRENCE], PAGE]),
    (
        "correction_update",
        false,
        "Change a correction's state or category. No rule changes. `graduated` is final, and erases its details.",
        &[&[("id!", "integer", ""), ("state", "string", ""), ("category", "string", "")]],
    ),
    (
        "correction_link",
        false,
        "Link two corrections.",
        &[&[
            ("from!", "integer", ""),
            ("to!", "integer", ""),
            ("kind!", "string", "same_category, causal, same_root or semantic"),
        ]],
    ),
    (
        "correction_rule_add",
        false,
        "Add a rule. Without the user's quote it is only proposed to them.",
        &[&[LESSON, ("quote", "string", QUOTE.2)], DRAFT],
    ),
    (
        "correction_rule_verify",
        true,
        "Try a rule on its examples and on past calls.",
        &[&[("rule!", "string", "Its id.")]],
    ),
    (
        "correction_rule_query",
        true,
        "List the rules in force.",
        &[
            &[
                ("query", "string", "Text in the id or the rule."),
                ("action", "string", "block, ask, warn, suggest or passive"),
            ],
            PAGE,
        ],
    ),
    (
        "correction_reflect",
        true,
        "What is pending, what recurs, the commonest categories, and the links.",
        &[FILTERS, &[MIN_RECURRENCE]],
    ),
    ("correction_stats", true, "Counts of corrections, rules and model calls.", &[FILTERS]),
    (
        "correction_search",
        true,
        "Search this project's corrections by their words.",
        &[&[("query!", "string", "")], PAGE],
    ),
    (
        "correction_config",
        false,
        "Read the settings, or lower the extractor's budget. Only the user can change anything else.",
        &[&[
            ("action!", "string", "get or set"),
            ("key", "string", "Such as extractor.daily_calls."),
            ("value", "string", ""),
        ]],
    ),
    ("correction_coach", false, "Propose rules for the lessons that recur.", &[&[MIN_RECURRENCE]]),
    ("correction_coach_applied", true, "List the proposals that the user accepted.", &[]),
    ("correction_coach_pending", true, "List the proposals that wait for the user.", &[]),
    (
        "correction_coach_confirm",
        false,
        "Pass on the user's yes or no to a proposal that you have shown them.",
        &[&[
            ("id!", "integer", ""),
            ("action!", "string", "confirm or reject"),
            ("quote!", "string", "Their answer, exactly as typed."),
        ]],
    ),
    (
        "memory_remember",
        false,
        "Save a lasting fact that the user stated about themselves, the project or where things are.",
        &[&[
            ("quote!", "string", ""),
            ("fact", "string", "One sentence in their terms."),
            ("key", "string", "Its subject. It replaces the fact with this key."),
            ("type", "string", "user, feedback, project or reference"),
            ("replaces", "string", "The key of a fact that it outdates."),
        ]],
    ),
    (
        "memory_recall",
        true,
        "Look up what the user has said before: facts about them and this project. Without a query, all of it.",
        &[&[("query", "string", "")], PAGE],
    ),
    (
        "search",
        true,
        "Search this project's rules, corrections, memory and past conversations, by words and by meaning.",
        &[&[("query!", "string", ""), ("kind", "string", "rule, correction, memory or conversation")], PAGE],
    ),
];

pub(super) fn tools() -> Vec<Tool> {
    let tool = |&(name, read_only, description, groups): &(&'static str, bool, &'static str, &[&[Parameter]])| {
        let parameters = groups.concat();
        let property = |&(name, kind, description): &Parameter| {
            let mut schema = json!({ "type": kind });
            if !description.is_empty() {
                schema["description"] = description.into();
            }
            (name.trim_end_matches('!').to_owned(), schema)
        };
        let required: Vec<&str> = parameters.iter().filter_map(|parameter| parameter.0.strip_suffix('!')).collect();
        let mut properties = Map::from_iter(parameters.iter().map(property));
        if TAKE_A_DRAFT.contains(&name) {
            add_keys_of_a_rule(&mut properties);
        }
        let schema = Map::from_iter([
            ("type".into(), json!("object")),
            ("properties".into(), properties.into()),
            ("required".into(), json!(required)),
        ]);
        let mut annotations = ToolAnnotations::new().read_only(read_only);
        // Codex asks the user at each call of a tool that may destroy something or reach outside. An answer does neither.
        if name == "job_answer" {
            annotations = annotations.destructive(false).open_world(false);
        }
        let tool = Tool::new(name, description, schema).with_annotations(annotations);
        // The others cost no tokens until the model searches for them.
        if matches!(name, "correction_capture" | "memory_remember") {
            tool.with_meta(MetaObject(Map::from_iter([("anthropic/alwaysLoad".into(), json!(true))])))
        } else {
            tool
        }
    };
    TOOLS.iter().map(tool).collect()
}

fn add_keys_of_a_rule(properties: &mut Map<String, Value>) {
    for (key, schema) in draft::outline() {
        properties.entry(key).or_insert(schema);
    }
    properties["repeats"]["description"] = "The id or text of advice that has this lesson already.".into();
    let checks = r#"Checks, as {"command":"git push -f"} or {"path":"dist/"}."#;
    let kinds = draft::kinds().join(", ");
    properties["match"]["description"] = format!("{checks} correction_guide shows each kind: {kinds}.").into();
}
