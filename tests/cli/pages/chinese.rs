//! Walks the Chinese pages, and looks for English that is neither code nor somebody's own text.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use super::{Tab, dashboard, propose, unescaped};
use crate::dashboard::Dashboard;
use crate::scratch::{Scratch, eventually};

/// What the demo's user and its stand-in for an agent say.
const SCRIPTS: [&str; 2] =
    [include_str!("../../../crates/app/src/demo.rs"), include_str!("../../../crates/app/data/demo-executor.sh")];
/// Elements that hold code, or a quotation.
const VERBATIM: [&str; 6] = ["code", "pre", "textarea", "kbd", "blockquote", "style"];
const VOID: [&str; 7] = ["input", "meta", "link", "br", "hr", "img", "!DOCTYPE"];
const READ_ALOUD: [&str; 3] = [" title=\"", " aria-label=\"", " alt=\""];
/// Of the pages that differ only in the values of their parameters, this many are read.
const MOST_OF_A_KIND: usize = 12;

/// The pieces of the interface's own text. `translate="no"` marks a person's or a model's text, and `lang="en"` a
/// library's message, which has to follow a Chinese sentence.
fn interface_text(html: &str) -> Vec<String> {
    let (mut pieces, mut open): (Vec<String>, Vec<bool>) = Default::default();
    for (tag, text) in html.split('<').filter_map(|piece| piece.split_once('>')) {
        let name = tag.split(' ').next().unwrap();
        let is_original = tag.contains(" lang=\"en\"") && name != "a";
        if is_original {
            let is_explained = pieces.iter().rev().take(2).any(|own| own.contains(twiceshy_core::text::is_cjk));
            assert!(is_explained, "nothing in Chinese comes before {text:?}");
        }
        if name.starts_with('/') {
            open.pop();
        } else if !VOID.contains(&name) && !tag.ends_with('/') {
            open.push(VERBATIM.contains(&name) || tag.contains(" translate=\"no\"") || is_original);
        }
        if !open.contains(&true) {
            let labels = READ_ALOUD.iter().filter_map(|start| tag.split_once(start)?.1.split('"').next());
            // An attribute has only backticks to mark its code.
            let labels = labels.map(|label| label.split('`').step_by(2).collect::<String>());
            pieces.extend(labels.chain([text.into()]).filter(|own| !own.trim().is_empty()).map(|own| unescaped(&own)));
        }
    }
    pieces
}

/// Each three English words that follow each other within a sentence.
fn phrases(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for sentence in text.to_lowercase().split(['.', ':', '"', '\n']) {
        let words = sentence.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        let is_english = |word: &&str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphabetic() || c == '\'');
        let words: Vec<&str> = words.collect();
        found.extend(words.windows(3).filter(|three| three.iter().all(is_english)).map(|three| three.join(" ")));
    }
    found
}

/// The pieces of the interface with English that is in none of `scripts`, their comments apart.
pub(super) fn english_in(html: &str, scripts: &[&str]) -> Vec<String> {
    let lines = scripts.iter().flat_map(|script| script.lines()).filter(|line| !line.trim_start().starts_with("//"));
    let scripted: HashSet<String> = lines.flat_map(|line| phrases(&line.replace("\\n", "\n"))).collect();
    let mut pieces = interface_text(html);
    pieces.retain(|piece| phrases(piece).iter().any(|phrase| !scripted.contains(phrase)));
    pieces
}

fn kind_of(path: &str) -> String {
    path.split('&').map(|pair| pair.split('=').next().unwrap()).collect()
}

#[test]
fn the_search_for_english_knows_a_sentence_from_code_and_from_a_quotation() {
    let english = |html: &str| english_in(html, &["Never force push."]);
    assert_eq!(english("<p>出错了：the file is gone</p><a title=\"open this rule\">看</a>").len(), 2);
    assert!(english("<p>规则 <code>git push origin</code><span translate=\"no\">My own words</span></p>").is_empty());
    assert!(english("<p>Never force push.</p><p>出错了。<span lang=\"en\">the file is gone</span></p>").is_empty());
}

#[test]
fn every_chinese_page_of_the_demo_is_chinese() {
    let scratch = Scratch::new();
    let site = Dashboard::start(&scratch, &["demo", "--dashboard"]);
    eventually(|| !site.page("audit").contains("<progress"));
    let starts = ["?lang=zh", "rules?lang=zh&command=npm+ci", "rules?lang=zh&command=twiceshy+rule+disable+no-npm"];
    let (mut next, mut seen) = (VecDeque::from(starts.map(str::to_owned)), HashSet::new());
    let (mut kinds, mut english) = (HashMap::<String, usize>::new(), BTreeSet::new());
    while let Some(path) = next.pop_front() {
        let read = kinds.entry(kind_of(&path)).or_default();
        if *read >= MOST_OF_A_KIND || !path.contains("lang=zh") || path.contains("theme=") || !seen.insert(path.clone())
        {
            continue;
        }
        *read += 1;
        let page = site.open(&path);
        assert_eq!(page.status, 200, "{path}: {}", page.text());
        let name = path.split('?').next().unwrap();
        english.extend(english_in(&page.html, &SCRIPTS).into_iter().map(|piece| format!("{name}: {piece}")));
        next.extend(page.links());
    }
    assert!(english.is_empty(), "{english:#?}");
    for page in ["rule?", "conversation?", "run?", "share?", "share-fact?", "jobs?"] {
        assert!(seen.iter().any(|path| path.starts_with(page)), "{page}");
    }
}

#[test]
fn a_proposal_that_twiceshy_worded_is_explained_in_chinese() {
    let mut scratch = Scratch::new();
    for session in ["first", "second"] {
        scratch.session = session.into();
        scratch.prompt("Run the tests.");
        scratch.failing_shell("jest cart", "Exit code 127\nsh: jest: command not found");
        scratch.shell("pnpm jest cart");
    }
    scratch.ok(&["learn"]);
    let site = dashboard(&scratch);
    site.open("review?lang=zh").says("jest 在这里会失败，请改用 pnpm jest。").says("同一条命令都失败了");
}

#[test]
fn warnings_announcements_and_refusals_are_chinese() {
    let scratch = crate::probation::on_probation();
    scratch.advice("broken", "---\naction: blok\n---\nText.");
    scratch.write(".twiceshy/memory/torn.md", "<<<<<<< ours\n");
    scratch.ok(&["memory", "add", "The staging database is called orion."]);
    propose(&scratch, &["Never use yarn."]);
    let site = dashboard(&scratch);
    let own = ["The staging database is called orion. Never use yarn. Never prune docker data."];
    let check = |page: &Tab| assert_eq!(english_in(&page.html, &own), [""; 0], "{}", page.path);
    let open = |path: &str| site.open(&format!("{path}lang=zh"));
    for path in ["rules?", "rule?id=broken&", "rule?id=none&", "nowhere?", "?project=none&", "run?id=none&", "memory?"]
    {
        check(&open(path));
    }
    for (path, action) in [
        ("review?", "accept"),
        ("review?", "reject"),
        ("rule?id=no-docker-prune&", "accept"),
        ("rule?id=no-docker-prune&", "disable"),
        ("memory?", "forget"),
    ] {
        let page = open(path);
        let (done, again) = (page.press(action), page.press(action));
        assert_eq!(again.status, 409, "{path}");
        [&page, &done, &again, &done.undo()].into_iter().for_each(check);
    }
    check(&open("rule?id=no-docker-prune&").write("save", "---\naction: blok\n---\nText."));
    scratch.configure("[score\n");
    check(&open("?"));
}
