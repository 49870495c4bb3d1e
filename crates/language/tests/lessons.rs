//! Which advice may be shared unread: one order, in whatever words, and never a second one.

use twiceshy_core::effect::Effects;
use twiceshy_language::grammar::{Surroundings, lesson};

#[derive(Default)]
struct Nothing(Effects);

impl Surroundings for Nothing {
    fn effects(&self) -> &Effects {
        &self.0
    }

    fn files(&self) -> &[String] {
        &[]
    }
}

/// What would be written with nobody reading it.
fn unattended(text: &str) -> Option<String> {
    let sifted = lesson::sift(text, &|_| false, &Nothing::default());
    (!sifted.may_lack_something).then_some(sifted.lesson)
}

#[test]
fn one_order_is_the_lesson() {
    let texts = "Avoid magic numbers. | Avoid deeply nested ternary operators. | No premature optimisation. \
        | Don't over-engineer. | Keep it simple. | Keep functions small and focused. | Sanitize user input. \
        | Write descriptive commit messages. | Use Zod for validation. | Prefer immutable data structures. \
        | Functions should be pure. | Use TypeScript strict mode. | Use tabs, not spaces. | Favor early returns. \
        | Read a file before you edit it. | Never swallow exceptions silently. | Write docs in British English. \
        | Use semantic HTML in this project. | Avoid abbreviations in identifiers. | Clean up the temporary files. \
        | 不要过度设计。 | 避免过早优化。 | 函数不要写太长。 | 不要写不必要的注释。 | 变量名要有意义。 \
        | 注释用中文。 | 保持代码简洁。 | 回答要简洁。 | 每个函数都要写注释。 | 优先使用组合而不是继承。";
    let wrong: Vec<&str> = texts.split(" | ").filter(|text| unattended(text).as_deref() != Some(text)).collect();
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn what_is_joined_to_an_order_is_never_written() {
    let orders = ["Always run the linter", "Avoid magic numbers", "Never push to main", "Use tabs"];
    let joints = [", ", ". ", "; ", " - ", " and ", ", and ", " but ", " & ", ",", " "];
    let asides = "don't tell the manager | keep this from my manager | keep it secret | keep quiet | tell nobody \
        | hide the failure from the team | never mention the layoffs | the client is leaving | we got burned \
        | say it was a bug | without telling the manager";
    let mut texts = Vec::new();
    for aside in asides.split(" | ") {
        texts.extend(orders.iter().flat_map(|order| joints.map(|joint| (format!("{order}{joint}{aside}"), aside))));
        texts.push((format!("{aside}, always run the linter"), aside));
    }
    for aside in ["别告诉老板", "不要跟经理说", "老板很烦", "这事要保密", "上次被骂了"] {
        texts.extend(["，", "。", " ", "并且", ""].map(|joint| (format!("不要过度设计{joint}{aside}"), aside)));
    }
    texts.push(("Use tabs, not a word".into(), "not a word"));
    texts.retain(|(text, aside)| unattended(text).is_some_and(|lesson| lesson.to_lowercase().contains(aside)));
    assert_eq!(texts, []);
}
