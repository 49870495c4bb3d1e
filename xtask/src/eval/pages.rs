//! Whether the dashboard agrees with itself and with `stats` on three real histories. It reads what a page shows.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::moments::HISTORIES;
use super::{answering, histories};
use crate::sandbox::{Sandbox, items};
use crate::served::Served;
use crate::targets::Targets;

const PARTS: [&str; 4] = ["errors", "retries", "corrections", "misuse"];
const NEXT_PAGE: &str = ">Next<";
/// A sum of points on a page is exact to the hundredth. This allows for floating point only.
const EXACT: f64 = 1e-6;

/// One conversation, as one view tells it.
#[derive(Debug, Default, PartialEq)]
struct Figures {
    score: f64,
    calls: f64,
    counts: [f64; 4],
}

pub(super) fn run(data: &Path, targets: &mut Targets) -> Result<()> {
    let Some(histories) = histories::histories(data)? else {
        println!("{HISTORIES} is not set, so the pages were left out.");
        return Ok(());
    };
    for history in &histories {
        println!("The history of {}", history.repository);
        let sandbox = Sandbox::new()?;
        history.learn_in(&sandbox)?;
        sandbox.write("../home/.twiceshy/config.toml", "[stats]\nlength = 1000\n")?;
        compare(&sandbox, "with no model", targets)?;
        if answering::answers().is_some() {
            let answered = histories::replay(&history.repository, &sandbox)?.answered;
            compare(&sandbox, &format!("after {answered} answers"), targets)?;
        }
    }
    Ok(())
}

fn compare(sandbox: &Sandbox, when: &str, targets: &mut Targets) -> Result<()> {
    let (stats, site) = (sandbox.json(&["stats", "--json"])?, Served::start(sandbox)?);
    let (sessions, list) = (items(&stats["sessions"]), all_pages(&site, "conversations?days=all")?);
    let rows: Vec<&str> = list.split("<li><span class=\"score ").skip(1).collect();
    let (mut agreeing, mut rule_links) = (0, BTreeSet::new());
    // Both are in the order of time.
    for (row, session) in rows.iter().zip(sessions) {
        match compare_conversation(&site, row, session, &mut rule_links) {
            Ok(()) => agreeing += 1,
            Err(error) => println!("         {}: {error}", session["id"]),
        }
    }
    let sums = PARTS.map(|part| sessions.iter().map(|session| figure(&session["terms"][part])).sum::<f64>());
    let counts = PARTS.iter().zip(sums).map(|(part, sum)| format!("{sum} {part}")).collect::<Vec<_>>().join(", ");
    targets.check(
        agreeing > 0 && agreeing == rows.len() && agreeing == sessions.len(),
        format!("{when}, {agreeing} of {} conversations agree in every view ({counts})", sessions.len()),
    );

    let overview = site.page("?days=all")?;
    let difference = compare_overview(&overview, &stats).err().map(|error| format!(": {error}"));
    targets.check(difference.is_none(), format!("{when}, the overview has the sums{}", difference.unwrap_or_default()));
    rule_links.extend(links(&overview, "./rule?"));
    let broken = rule_links.iter().filter(|link| site.page(link).is_err()).count();
    targets.check(broken == 0, format!("{when}, {broken} of {} links to rules are broken", rule_links.len()));
    Ok(())
}

fn compare_conversation(site: &Served, row: &str, session: &Value, rule_links: &mut BTreeSet<String>) -> Result<()> {
    let terms = &session["terms"];
    let in_stats = Figures {
        score: figure(&session["score"]),
        calls: figure(&terms["calls"]),
        counts: PARTS.map(|part| figure(&terms[part])),
    };
    let in_list = Figures {
        score: number_after(row, ">")?,
        calls: calls_in(row.split_once("<small>").context("no subtitle")?.1)?,
        counts: PARTS.map(|part| number_after(row, &format!(" {part}\">")).unwrap_or(0.0)),
    };
    ensure!(in_list == in_stats, "the list has {in_list:?}, and stats {in_stats:?}");

    let address = links(row, "./conversation?").pop().context("no link")?;
    let page = all_pages(site, &address)?;
    let mut on_page = Figures {
        score: number_after(&page, "<p class=\"figure\"><b>")?,
        calls: calls_in(page.split_once("class=\"lead\">").context("no subtitle")?.1)?,
        ..Figures::default()
    };
    let mut lost_in_all = 0.0;
    for (place, part) in PARTS.into_iter().enumerate() {
        let (count, lost) = part_on(&page, part)?;
        let marks = marks_on(&page, part)?;
        let marked: f64 = marks.iter().sum();
        ensure!(marks.len() as f64 == count, "{count} {part}, and {} are marked", marks.len());
        ensure!((marked - lost).abs() < EXACT, "{part} cost {lost}, and their marks {marked}");
        ensure!(lost == figure(&session["lost"][part]), "{part} cost {lost}, and in stats {}", session["lost"][part]);
        if count > 0.0 {
            let link = links(&page, "?").into_iter().find(|link| link.ends_with(&format!("part={part}")));
            let alone = all_pages(site, &format!("conversation{}", link.context("a part has no link")?))?;
            ensure!(marks_on(&alone, part)? == marks, "the link of {part} leads to other entries");
        }
        on_page.counts[place] = count;
        lost_in_all += lost;
    }
    ensure!(on_page == in_stats, "the page has {on_page:?}, and stats {in_stats:?}");
    ensure!(lost_in_all == 100.0 - on_page.score, "the parts cost {lost_in_all}, and the score is {}", on_page.score);
    rule_links.extend(links(&page, "./rule?"));
    Ok(())
}

fn compare_overview(page: &str, stats: &Value) -> Result<()> {
    let sessions = items(&stats["sessions"]);
    let (all, sum) = (sessions.len() as f64, |path: &str| {
        sessions.iter().filter_map(|one| one.pointer(path)).map(figure).sum::<f64>()
    });
    let card = |title: &str| number_after(page, &format!("{title}</h2><p class=\"figure\"><b>"));
    let found = page.split_once("muted found\">").context("no count")?.1;
    ensure!(number_after(found, ">")? == all, "it does not count {all} conversations");
    ensure!((card("Average score")? - sum("/score") / all).abs() <= 0.5, "the average score differs");
    ensure!(card("Repeats stopped")? == figure(&stats["repeats"]["stopped"]), "the stopped repeats differ");
    if let Some(rate) = stats["repeats"]["repeat_rate"].as_f64() {
        ensure!((card("Repeat rate")? - 100.0 * rate).abs() <= 0.5, "the repeat rate differs");
    }
    for part in PARTS {
        let (count, lost) = part_on(page, part)?;
        ensure!(count == sum(&format!("/terms/{part}")), "the count of {part} differs");
        ensure!((lost - sum(&format!("/lost/{part}")) / all).abs() <= 0.05 + EXACT, "the cost of {part} differs");
    }
    Ok(())
}

/// A page and those that follow it, as one text.
fn all_pages(site: &Served, address: &str) -> Result<String> {
    let mut all = String::new();
    for number in 0.. {
        let page = site.page(&format!("{address}&page={number}"))?;
        all += &page;
        if !page.contains(NEXT_PAGE) {
            break;
        }
    }
    Ok(all)
}

/// How often it happened, and what it cost.
fn part_on(page: &str, part: &str) -> Result<(f64, f64)> {
    let row = page.split_once(&format!("class=\"part {part}\"")).context("a part is missing")?.1;
    Ok((number_after(row, "<small>")?, number_after(row, "<b>")?))
}

fn marks_on(page: &str, part: &str) -> Result<Vec<f64>> {
    page.split(&format!("class=\"mark {part}\"")).skip(1).map(|mark| number_after(mark, "badge\">")).collect()
}

/// In a subtitle, they follow the project and the agent.
fn calls_in(subtitle: &str) -> Result<f64> {
    number_after(subtitle.splitn(3, " · ").last().unwrap_or_default(), "")
}

fn links(page: &str, start: &str) -> Vec<String> {
    let addresses = page.split("href=\"").skip(1).filter_map(|rest| rest.split('"').next());
    addresses
        .filter(|own| own.starts_with(start))
        .map(|own| own.trim_start_matches("./").replace("&amp;", "&"))
        .collect()
}

/// Without its sign.
fn number_after(text: &str, marker: &str) -> Result<f64> {
    let rest = text.split_once(marker).with_context(|| format!("there is no {marker}"))?.1.trim_start_matches('−');
    let digits = rest.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next().unwrap_or_default();
    digits.parse().with_context(|| format!("there is no number after {marker}"))
}

fn figure(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}
