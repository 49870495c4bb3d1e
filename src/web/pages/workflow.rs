//! Runs by stage, and one run in full. Both pages follow the journal as it grows.

use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::text::one_line;
use twiceshy_flow::machine::Decision;
use twiceshy_flow::run::Run;
use twiceshy_flow::stage::Stage;
use twiceshy_flow::status::{self, Evidence, Need, Status, Summary};
use twiceshy_store::files;

use crate::web::layout::Page;
use crate::web::parts::{card, empty, hidden, ticked};
use crate::web::view::View;
use crate::web::words::tone;

const RUNS: usize = 50;

pub(in crate::web) fn board(view: &View) -> Result<Page> {
    let all = status::list(&view.project, RUNS);
    let (ended, open): (Vec<&Summary>, Vec<_>) =
        all.iter().flatten().partition(|run| matches!(run.state, "done" | "stopped"));
    let row = |run: &Summary| {
        html! {
            li {
                span.first { (view.badge(run.state)) }
                .what { (view.anchor("run", &[("id", &run.id)], one_line(view.quote(&run.request), 140))) small { (view.word(run.stage)) " · " (run.executor) } }
                (view.time(run.at))
            }
        }
    };
    let body = html! {
        (view.heading(view.t("Workflow", "工作流"), view.t("Nine stages, with gates that need evidence.", "九个阶段，每道关卡都要凭证据通过。")))
        .stack data-live {
            @for error in all.iter().filter_map(|run| run.as_ref().err()).filter(|_| view.is_live) { p.problem { (format!("{error:#}")) } }
            @if all.is_empty() {
                .card { (empty(view.t("No runs yet. To see the stages without an agent:", "还没有运行记录。不用智能体也能先走一遍："), "twiceshy flow start \"Add a --version flag\" --executor dry-run --auto")) }
            } @else {
                ol.card.stages {
                    @for stage in Stage::all() {
                        @let here = open.iter().filter(|run| run.stage == stage).count();
                        li class=(if here > 0 { "warn" } else { "plain" }) { i { @if here > 0 { (here) } } (view.word(stage)) }
                    }
                }
                @for (title, runs) in [(view.t("Under way", "进行中"), &open), (view.t("Ended", "已结束"), &ended)] {
                    @if !runs.is_empty() { (card(title, html! { ul.list { @for run in runs { (row(run)) } } })) }
                }
            }
        }
    };
    Ok(Page { section: "workflow", body })
}

pub(in crate::web) fn run(view: &View) -> Result<Page> {
    let run = Run::open(&view.project, view.get("id"))?;
    let status = Status::of(&run)?;
    let body = html! { .stack data-live {
        .heading { div {
            h1 { (one_line(&run.order.request, 160)) }
            p.lead { (view.badge(status.summary.state)) " " code { (run.id) } " · " (run.order.executor) " · " (view.time(status.summary.at)) }
        } }
        ol.card.stages {
            @for own in &status.stages {
                li class={ (tone(own.status)) " " (own.status) } title=(own.stage) {
                    i { @if own.status == "passed" { "✓" } }
                    (view.word(own.stage))
                    small { @if own.attempts > 1 { (view.count(own.attempts, "attempt", "次尝试")) } @else { (view.word(own.status)) } }
                }
            }
        }
        .columns.wide-right {
            .stack {
                (card(view.t("Next", "下一步"), next(view, &status)))
                (card(view.t("Evidence", "证据"), evidence(view, &status.evidence)))
            }
            .stack {
                (card(view.t("The change", "改动"), diff(view, &status.diff(&run).unwrap_or_else(|error| format!("{error:#}")))))
                (card(view.t("Artefacts", "产出物"), html! {
                    details #request { summary { b { (view.t("The request", "需求")) } } (view.text_block(&run.order.request)) }
                    @for own in &status.stages { @if let Some(file) = &own.artefact {
                        details id=(own.stage) open[own.stage == status.summary.stage] {
                            summary { b { (view.word(own.stage)) } " " code { (own.stage.contract().artefact) } @if own.is_placeholder { " " (view.badge("placeholder")) } }
                            (view.text_block(&files::read_text(file).unwrap_or_else(|error| format!("{error:#}"))))
                        }
                    } }
                    details #journal {
                        summary { b { (view.t("Every step", "全部步骤")) } }
                        ul.rows { @for entry in run.entries() { li { span { (view.word(entry.stage)) " · " (view.word(entry.step)) } small { (one_line(&entry.result, 120)) } } } }
                    }
                }))
            }
        }
    } };
    Ok(Page { section: "workflow", body })
}

fn next(view: &View, status: &Status) -> Markup {
    let (stage, may) = (status.summary.stage, |decision| status.decisions.contains(&decision));
    let words = match status.need {
        Need::Patience => view.t("The agent is at work. This page follows it.", "智能体正在工作，本页会自动更新。"),
        Need::Resuming => view.t("No process is driving this run.", "目前没有进程在推进这次运行。"),
        Need::Approval => view.t("Read this stage's artefact, and decide.", "请阅读本阶段的产出物，然后做决定。"),
        Need::LastDecision => view.t("Verification has passed. The last word is yours.", "验证已通过，最后由你拍板。"),
        Need::Reverifying => view.t(
            "The files, the checks or the rules have changed, so it has to be verified again.",
            "文件、检查项或规则有变化，需要重新验证。",
        ),
        Need::Mending => view.t("Mend the cause and go on, or send the work back.", "排除原因后继续，或者打回重做。"),
        Need::Applying => view.t("It is approved. Nothing has been merged.", "已批准，尚未合并任何内容。"),
        Need::Nothing => view.t("You said no.", "你已否决。"),
    };
    let revision = hidden(&[("revision", &status.revision.to_string())]);
    html! {
        p { (words) }
        @if let Some(blocker) = &status.blocker { p.problem { (ticked(blocker)) } }
        @for caution in &status.cautions { p.caution { (ticked(caution)) } }
        @if let Some(command) = status.next.split_once("git -C").filter(|_| status.need == Need::Applying) { code.command { "git -C" (command.1) } }
        @if may(Decision::Rework) {
            form.buttons method="post" {
                (revision)
                @if may(Decision::Go) { button.primary name="do" value="go" { (view.t("Go", "通过")) } } @else { button.primary name="do" value="resume" { (view.t("Resume", "继续")) } }
                button name="do" value="no-go" { (view.t("No-go", "否决")) }
            }
            details #rework {
                summary { (view.t("Send it back", "打回重做")) }
                form method="post" {
                    (revision)
                    select name="to" aria-label=(view.t("Back to", "退回到")) {
                        @for to in Stage::all().filter(|to| *to <= stage) { option value=(to) selected[to == stage.min(Stage::Implementation)] { (view.word(to)) } }
                    }
                    @let label = view.t("What should be different?", "哪里需要改？");
                    textarea name="text" rows="3" aria-label=(label) placeholder=(label) {}
                    button name="do" value="rework" { (view.t("Rework", "打回")) }
                }
            }
        }
    }
}

fn evidence(view: &View, evidence: &[Evidence]) -> Markup {
    html! {
        @if evidence.is_empty() { p.muted { (view.t("twiceshy runs the checks itself, at Verification.", "到验证阶段，twiceshy 会亲自运行各项检查。")) } }
        @for (number, Evidence { check, is_fresh }) in evidence.iter().enumerate() {
            details id={ "check" (number) } open[!check.passed()] {
                summary { code { (check.command) } " " (view.badge(if check.passed() { "passed" } else { "failed" })) " " (view.badge(if *is_fresh { "fresh" } else { "stale" })) }
                small { (view.t("Exit code ", "退出码 ")) (check.exit_code.map_or("–".into(), |code| code.to_string())) (view.t(", on tree ", "，文件树 ")) (&check.tree[..8]) }
                @if !check.output.trim().is_empty() { (view.text_block(&check.output)) }
            }
        }
    }
}

fn diff(view: &View, diff: &str) -> Markup {
    let (shown, note) = view.clipped(diff);
    let kind = |line: &str| match line.as_bytes() {
        _ if line.starts_with("+++ ") || line.starts_with("--- ") => "place",
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        [b' ', ..] => "same",
        _ => "place",
    };
    html! {
        @if diff.is_empty() { p.muted { (view.t("No file has changed.", "还没有文件改动。")) } } @else {
            pre.diff tabindex="0" { @for line in shown.lines() { span class=(kind(line)) { (line) } } }
            (note)
        }
    }
}
