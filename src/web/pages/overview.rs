use anyhow::Result;
use maud::{Markup, html};
use twiceshy_core::text::one_line;
use twiceshy_learn::trends::{Direction, Overview, Span};

use crate::context::agents_in_use;
use crate::web::charts::Chart;
use crate::web::layout::Page;
use crate::web::parts::{card, empty};
use crate::web::view::View;

const RUNS_LOOKED_AT: usize = 20;

pub(in crate::web) fn page(view: &View) -> Result<Page> {
    let overview = view.activity.trends.overview(view.scope());
    let [before, after] = overview.halves.each_ref().map(|half| half.score().unwrap_or_default().round());
    let title = match overview.direction {
        Direction::Better => view.t("Your agent is getting better", "你的智能体在进步"),
        Direction::Steady => view.t("Your agent is holding steady", "你的智能体表现平稳"),
        Direction::Worse => view.t("Your agent is doing worse", "你的智能体在退步"),
        Direction::TooEarly => view.t("It is too early to tell", "现在下结论还太早"),
    };
    let count = overview.total.conversations;
    let lead = match overview.direction {
        Direction::TooEarly => view.t("A trend takes a few conversations on different days.", "需要在不同的日子里有几次对话，才看得出趋势。").into(),
        _ => view.t(
            format!("Over {count} conversations, the average score went from {before} in the first half to {after} in the second."),
            format!("在 {count} 次对话中，平均分从前半段的 {before} 分变为后半段的 {after} 分。"),
        ),
    };
    let body = html! {
        (view.filtered_heading(title, lead))
        @if view.activity.trends.conversations.is_empty() {
            (card(view.t("Start here", "从这里开始"), html! { .columns.three {
                (empty(view.t("1. Hook it into your agents.", "1. 接入你的智能体。"), "twiceshy init"))
                (empty(view.t("2. Read your past conversations.", "2. 读取以往的对话。"), "twiceshy learn"))
                (empty(view.t("3. Correct your agent as you always do, or state a rule.", "3. 照常纠正智能体，或直接立一条规则。"), view.t("twiceshy teach \"Use pnpm, not npm.\"", "twiceshy teach \"用 pnpm，不要用 npm\"")))
            } }))
        } @else {
            .columns.three { (charts(view, &overview)) }
        }
        .columns.wide-left {
            (card(view.t("Lessons that you had to repeat", "你不得不重复的教训"), heat_map(view, &overview)))
            (card(view.t("What needs you", "等你处理"), needs(view)?))
            (card(view.t("When each hook last fired", "各钩子最近一次触发"), hooks(view)))
            (card(view.t("What twiceshy cost", "twiceshy 的开销"), cost(view, &overview)?))
        }
    };
    Ok(Page { section: "", body })
}

fn charts(view: &View, overview: &Overview) -> Markup {
    let points = |value: fn(&Span) -> Option<f64>| {
        overview.spans.iter().map(|span| (view.day(span.start), value(span))).collect()
    };
    let stopped = Chart {
        title: view.t("Repeats stopped", "拦下的重犯"),
        tone: "good",
        unit: "",
        points: points(|span| Some(span.own.repeats().stopped as f64)),
    };
    let rate = Chart {
        title: view.t("Repeat rate", "重犯率"),
        tone: "warn",
        unit: "%",
        points: points(|span| Some(100.0 * span.smoothed.repeats().repeat_rate?)),
    };
    let score = Chart {
        title: view.t("Average score", "平均分"),
        tone: "calm",
        unit: "",
        points: points(|span| span.own.score().and(span.smoothed.score())),
    };
    let lowest = score.points.iter().filter_map(|point| point.1).fold(80.0, f64::min);
    let (repeats, or_dash) = (overview.total.repeats(), |figure: Option<String>| figure.unwrap_or("–".into()));
    let figure = |chart: &Chart, value: String, note: &str, drawing: Markup| {
        card(chart.title, html! { p.figure { b { (value) } span { (note) } } (drawing) })
    };
    html! {
        (figure(&stopped, repeats.stopped.to_string(), view.t("before they ran", "都在执行之前"), stopped.bars()))
        (figure(&rate, or_dash(repeats.repeat_rate.map(|rate| format!("{:.0}%", 100.0 * rate))), view.t("of repeats reached you", "的重犯仍需你纠正"), rate.line(0.0)))
        (figure(&score, or_dash(overview.total.score().map(|score| format!("{score:.0}"))), view.t("out of 100", "满分 100"), score.line((lowest / 20.0).floor() * 20.0)))
    }
}

fn heat_map(view: &View, overview: &Overview) -> Markup {
    html! {
        @if overview.heat.is_empty() { (empty(view.t("You have not had to say anything twice.", "还没有哪句话需要你说第二遍。"), "")) }
        @for (remark, times) in &overview.heat {
            @let words = remark.rule.as_deref().filter(|_| !view.shows_quotes).unwrap_or(view.quote(&remark.quote));
            .heat {
                span.label {
                    @match &remark.rule {
                        Some(rule) => (view.anchor("rule", &[("id", rule), ("project", &remark.project)], one_line(words, 120))),
                        None => (one_line(words, 120)),
                    }
                }
                span.cells aria-hidden="true" {
                    @for (span, times) in overview.spans.iter().zip(times) { i class={ "level" (times.min(&3)) } title={ (view.day(span.start)) ": " (times) } {} }
                }
                b { (times.iter().sum::<usize>()) "×" }
            }
        }
        @if !overview.heat.is_empty() {
            .heat { span {} span.ends { @for span in overview.spans.first().into_iter().chain(overview.spans.last()) { span { (view.day(span.start)) } } } }
        }
    }
}

fn needs(view: &View) -> Result<Markup> {
    let runs = twiceshy_flow::status::list(&view.project, RUNS_LOOKED_AT);
    let runs = runs.iter().flatten().filter(|run| matches!(run.state, "waiting" | "blocked")).count();
    let rows = [
        ("workflow", runs, view.t("Workflow runs to decide", "待决定的工作流")),
        ("review", view.shelf.waiting.len(), view.t("Rules and proposals to review", "待审的规则与提案")),
        ("review", view.proposed_skills()?.len(), view.t("Skills to look at", "待确认的技能")),
        ("rules", view.shelf.book.problems.len(), view.t("Rule files to mend", "待修复的规则文件")),
    ];
    Ok(html! {
        @if rows.iter().all(|row| row.1 == 0) { (empty(view.t("Nothing waits for you.", "没有需要你处理的事。"), "")) }
        ul.rows { @for (page, number, label) in rows.iter().filter(|row| row.1 > 0) { li { (view.anchor(page, &[], label)) span.count { (number) } } } }
        p.muted { (view.t("Project: ", "项目：")) (view.project.name()) }
    })
}

fn hooks(view: &View) -> Markup {
    let in_use = agents_in_use(&view.site.environment);
    html! {
        ul.tiles {
            @for (agent, last) in &view.activity.last_calls {
                li {
                    b { (twiceshy_agents::adapter(*agent).title()) }
                    @match last {
                        Some(at) => span.lamp.good { (view.time(*at)) },
                        None if in_use.iter().any(|adapter| adapter.agent() == *agent) => span.lamp.warn { (view.t("never: run ", "从未触发：请运行 ")) code { "doctor" } },
                        None => span.lamp { (view.t("not in use", "未使用")) },
                    }
                }
            }
        }
    }
}

fn cost(view: &View, overview: &Overview) -> Result<Markup> {
    let since = overview.spans.first().map_or(0, |span| span.start);
    let total = &overview.total;
    Ok(html! {
        ul.rows {
            li { (view.t("Tokens added to the context", "加入上下文的 token")) b { (total.tokens) } }
            li { (view.t("For each conversation", "平均每次对话")) b { (total.tokens / total.conversations.max(1) as u64) } }
            li { (view.t("Model calls of its own", "自身的模型调用")) b { (view.history.model_calls_since(since)?) } }
        }
    })
}
