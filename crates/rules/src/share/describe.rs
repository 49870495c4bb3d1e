//! A rule's text made from its check alone, for when its own words cannot be vouched for.

use serde_json::json;
use twiceshy_core::rule::{Action, CommandMatcher, List, Matcher, RemovalMatcher, Requirement, Rule, TextMatcher};

use crate::format;

/// The same words in English and in Chinese.
type Words = [String; 2];

macro_rules! words {
    ($english:literal, $chinese:literal) => {
        [format!($english), format!($chinese)]
    };
}

pub fn text_of(rule: &Rule, in_chinese: bool) -> String {
    let mut sentences: Vec<Words> = rule.spec.matchers.iter().map(sentence).collect();
    for (list, [english, chinese]) in [(&rule.spec.paths, ["in", "文件"]), (&rule.spec.branches, ["on", "分支"])] {
        if !list.is_empty() {
            let list = any_of(list);
            sentences.push(words!("This holds {english} {list}.", "适用{chinese}：{list}。"));
        }
    }
    if rule.spec.outside_tests {
        sentences.push(words!("Tests are exempt.", "测试代码除外。"));
    }
    if rule.action == Action::Ask || rule.spec.unless_asked {
        sentences.push(words!("The user can allow it.", "用户同意时除外。"));
    }
    if let Some(instead) = &rule.spec.instead {
        sentences.push(words!("Use `{instead}` instead.", "请改用 `{instead}`。"));
    }
    let chosen: Vec<&str> = sentences.iter().map(|both| both[usize::from(in_chinese)].as_str()).collect();
    chosen.join(if in_chinese { "" } else { " " })
}

fn sentence(matcher: &Matcher) -> Words {
    let simple = match matcher {
        Matcher::Command(command) => running(command),
        Matcher::Tool(tool) if tool.input.is_none() => {
            let name = &tool.name;
            Some(words!("Never call the tool `{name}`.", "不要调用工具 `{name}`。"))
        }
        Matcher::Read(files) => Some(any_of(files)).map(|files| words!("Never read {files}.", "不要读取 {files}。")),
        Matcher::Path(path) if path.on.is_empty() => {
            let files = any_of(&path.glob);
            Some(match path.by_hand {
                true => words!("Never edit {files} by hand.", "不要手动修改 {files}。"),
                false => words!("Never change {files}.", "不要修改 {files}。"),
            })
        }
        Matcher::Dependency(package) if !package.by_hand => Some(match package.name.as_str() {
            "*" => words!("Never add a dependency.", "不要添加新的依赖。"),
            name => words!("Never use the package `{name}`.", "不要使用 `{name}` 包。"),
        }),
        Matcher::Import(import) => {
            Some(any_of(&import.module)).map(|modules| words!("Never import {modules}.", "不要导入 {modules}。"))
        }
        Matcher::Code(code)
            if [&code.inside, &code.not_inside, &code.has, &code.not_has].iter().all(|own| own.is_empty()) =>
        {
            let pattern = code.pattern.as_ref().filter(|_| code.regex.is_none() && code.kind.is_none());
            pattern.map(|pattern| words!("Never write code like `{pattern}`.", "不要写 `{pattern}` 这样的代码。"))
        }
        Matcher::Text(text) => writing(text, ["files", "文件"]),
        Matcher::FileName(text) => writing(text, ["file names", "文件名"]),
        Matcher::Commit(text) => writing(text, ["commit messages", "提交信息"]),
        Matcher::PullRequest(text) => writing(text, ["pull requests", "拉取请求"]),
        Matcher::BranchName(text) => writing(text, ["branch names", "分支名"]),
        Matcher::Reply(text) => writing(text, ["replies", "回复"]),
        Matcher::Anywhere(text) => writing(text, ["all that you write", "你写的所有内容"]),
        Matcher::Removal(RemovalMatcher::Tests) => Some(words!("Never remove a test.", "不要删除测试。")),
        Matcher::Removal(RemovalMatcher::Comments) => Some(words!("Never remove a comment.", "不要删除注释。")),
        Matcher::Require(need) => requiring(need),
        Matcher::Claim(claim) => claim.task.map(|task| {
            words!("Never say that the {task} passes without running it.", "没有运行过，就不要说 {task} 已通过。")
        }),
        _ => None,
    };
    simple.unwrap_or_else(|| {
        let check = format::inline(&json!(matcher));
        match matcher {
            Matcher::Require(_) => words!("Meet this requirement: `{check}`.", "必须满足这项要求：`{check}`。"),
            _ => words!("Do nothing that this check matches: `{check}`.", "不要做这项检查会匹配到的事：`{check}`。"),
        }
    })
}

fn running(command: &CommandMatcher) -> Option<Words> {
    let (except, command) = (any_of(&command.except), &CommandMatcher { except: List::default(), ..command.clone() });
    let is_plain = !command.is_limited() && !command.exact;
    let one = |subcommand: &String| CommandMatcher { subcommand: subcommand.as_str().into(), ..command.clone() };
    let mut lines: List = command.subcommand.iter().map(|subcommand| one(subcommand).to_string()).collect();
    if lines.is_empty() {
        lines.0.push(command.to_string());
    }
    let lines = any_of(&lines);
    is_plain.then(|| match except.is_empty() {
        true => words!("Never run {lines}.", "不要运行 {lines}。"),
        false => words!("Never run {lines}, except with {except}.", "不要运行 {lines}，{except} 除外。"),
    })
}

fn writing(text: &TextMatcher, [place, chinese_place]: [&str; 2]) -> Option<Words> {
    let bare = TextMatcher { ignore_case: text.ignore_case, ..TextMatcher::default() };
    let only = |one: TextMatcher| one == *text;
    if let Some(own) =
        text.contains.as_ref().filter(|own| only(TextMatcher { contains: Some((*own).clone()), ..bare.clone() }))
    {
        return Some(words!("Keep `{own}` out of {place}.", "{chinese_place}中不要出现 `{own}`。"));
    }
    if let Some(own) =
        text.regex.as_ref().filter(|own| only(TextMatcher { regex: Some((*own).clone()), ..bare.clone() }))
    {
        return Some(words!(
            "Keep text that matches `{own}` out of {place}.",
            "{chinese_place}中不要出现匹配 `{own}` 的文字。"
        ));
    }
    let own = text.must_match.as_ref().filter(|own| only(TextMatcher { must_match: Some((*own).clone()), ..bare }))?;
    Some(words!("Make {place} match `{own}`.", "{chinese_place}必须匹配 `{own}`。"))
}

fn requiring(need: &Requirement) -> Option<Words> {
    let plain = Requirement {
        command: need.command.clone(),
        task: need.task,
        before: need.before.clone(),
        ..Default::default()
    };
    let what = match need.task {
        _ if plain != *need || need.gates_edits() => return None,
        Some(task) if need.command.is_empty() => format!("the project's `{task}` task"),
        _ => any_of(&need.command),
    };
    let chinese_what = need.task.map_or(any_of(&need.command), |task| format!("`{task}`"));
    let gated: List = need.before.iter().filter(|moment| *moment != Requirement::FINISH).cloned().collect();
    let gated = any_of(&gated);
    Some(match (gated.is_empty(), need.at_finish()) {
        (true, _) => words!("Run {what} before you finish.", "结束之前先运行 {chinese_what}。"),
        (false, false) => words!("Run {what} before {gated}.", "执行 {gated} 之前先运行 {chinese_what}。"),
        (false, true) => words!(
            "Run {what} before {gated}, and before you finish.",
            "执行 {gated} 之前和结束之前，先运行 {chinese_what}。"
        ),
    })
}

fn any_of(list: &List) -> String {
    list.iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(" / ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_is_put_into_words_or_else_quoted() {
        for (settings, english, chinese) in [
            ("match: [command: git push --force]", "Never run `git push --force`.", "不要运行 `git push --force`。"),
            ("match: [path: dist/]", "Never change `dist/`.", "不要修改 `dist/`。"),
            (
                "match: [text: TODO]\npaths: src/",
                "Keep `TODO` out of files. This holds in `src/`.",
                "文件中不要出现 `TODO`。适用文件：`src/`。",
            ),
            (
                "match: [require: { command: make lint, before: git push }]",
                "Run `make lint` before `git push`.",
                "执行 `git push` 之前先运行 `make lint`。",
            ),
            (
                "match: [command: { program: npm, except: npm ci }]",
                "Never run `npm`, except with `npm ci`.",
                "不要运行 `npm`，`npm ci` 除外。",
            ),
            (
                "match: [command: { program: npm, exact: true }]",
                "Do nothing that this check matches: `{ command: { program: npm, exact: true } }`.",
                "不要做这项检查会匹配到的事：`{ command: { program: npm, exact: true } }`。",
            ),
        ] {
            let rule = format::parse("rule", &format!("---\naction: block\n{settings}\n---\nText.")).unwrap();
            assert_eq!([false, true].map(|in_chinese| text_of(&rule, in_chinese)), [english, chinese]);
        }
    }
}
