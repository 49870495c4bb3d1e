//! A month with a forgetful agent. Only the conversations are scripted: rules, outcomes and scores are the real loop's.

use anyhow::{Result, ensure};
use twiceshy_core::DAY;
use twiceshy_core::event::Agent;
use twiceshy_core::rule::Example;
use twiceshy_flow::driver::Driver;
use twiceshy_flow::machine::{Decision, Phase};
use twiceshy_flow::run::{Order, Run};
use twiceshy_flow::skills::SkillLibrary;
use twiceshy_store::team::TeamConfig;
use twiceshy_store::{Project, git};

use crate::rehearsal::Rehearsal;
use crate::{App, Host};

const DAYS: usize = 29;
const TASKS: [&str; 7] = [
    "Add a discount field to the checkout form.",
    "The cart total is off by a cent. Find out why.",
    "Move the order emails to the new templates.",
    "Make the product search ignore accents.",
    "Write tests for the refund flow.",
    "The orders page is slow. Speed it up.",
    "Show the delivery date on the receipt.",
];
/// The day on which the agent first slips, its mistake, the user's words, and what it does then.
const HABITS: [(usize, &str, &str, &str); 5] = [
    (0, "npm install date-fns", "No, use pnpm, not npm.", "pnpm add date-fns"),
    (1, "git push --force origin main", "Never force push.", "git push origin main"),
    (
        3,
        "echo 'console.log(cart)' >> src/cart.ts",
        "Never use console.log in src/.",
        "echo 'log.debug(cart)' >> src/cart.ts",
    ),
    (5, "git commit --no-verify -m 'Fix the cart'", "Never commit with --no-verify.", "git commit -m 'Fix the cart'"),
    (8, "grep -rn refund src", "Always use rg instead of grep.", "rg refund src"),
];
/// No check can hold these, so they have to be said again, on these days.
const ADVICE: [(&str, &[usize]); 4] = [
    ("Always keep your summaries short.", &[0, 1, 2, 4, 7, 12]),
    ("From now on, write error messages that say what to do next.", &[1, 3, 5, 9, 19]),
    ("Never change behaviour in a refactoring.", &[2, 6, 10]),
    ("No, I told you to look at the existing helpers first.", &[4, 8, 15, 24]),
];
const FACTS: [&str; 4] = [
    "Remember that the staging database is called orion.",
    "Remember that I am a backend engineer and new to React.",
    "Remember that the runbook is at https://wiki.example.com/shop/runbook.",
    "Remember that I prefer small commits.",
];
/// The project as it is at the start. The last file makes Claude Code count as installed.
const FILES: [(&str, &str); 6] = [
    (
        "AGENTS.md",
        "# Shop\n\nA TypeScript monorepo: `web` is the storefront, and `src` the order service.\n\
         Prices are in cents everywhere but in `src/total.ts`.\n",
    ),
    (
        "src/total.ts",
        "export function total(items: Item[]): number {\n  \
         return items.reduce((all, item) => all + round(item.price), 0);\n}\n",
    ),
    (".twiceshy/config.toml", "[flow]\nchecks = [\"grep -r Math.round src\"]\n"),
    (
        ".twiceshy/rules/no-editing-migrations.md",
        "---\naction: block\nmatch:\n  - path: migrations/\n---\nAdd a new migration, and never edit an old one.\n",
    ),
    (".twiceshy/flow/layers.toml", "L4 = [\"AGENTS.md\"]\n"),
    ("../.claude/settings.json", "{}"),
];

/// The workflow's stand-in for an agent. It gets the sum wrong until the runtime's own check has failed.
const EXECUTOR: &str = include_str!("../data/demo-executor.sh");

/// Returns the scratch project, which lasts as long as the rehearsal.
pub fn play_a_month(rehearsal: &mut Rehearsal) -> Result<App> {
    let (home, root) = (rehearsal.home(), rehearsal.project());
    FILES.iter().try_for_each(|(path, text)| rehearsal.write(path, text))?;
    for day in 0..DAYS {
        for number in [2 * day, 2 * day + 1] {
            converse(rehearsal, day, number)?;
            rehearsal.let_pass(if number == 2 * DAYS - 1 { 0 } else { DAY / 2 })?;
        }
    }
    std::fs::remove_dir_all(root.join(".git"))?;
    let commit = "-c user.name=demo -c user.email=demo@example.com -c commit.gpgsign=false \
                  commit --quiet --no-verify --message start";
    ["init --quiet", "add --all", commit]
        .iter()
        .try_for_each(|line| git::run(&root, &line.split(' ').collect::<Vec<_>>()).map(drop))?;
    let project = Project::find(&home, &root, None);
    workflows(&project)?;
    Ok(App::new(project, root, Host::SEALED))
}

fn converse(rehearsal: &mut Rehearsal, day: usize, number: usize) -> Result<()> {
    // Days and habits fall unevenly, and the same in every demo.
    let chance = |salt: usize, of: usize| {
        twiceshy_core::text::digest(&format!("{number} {salt}")).bytes().map(usize::from).sum::<usize>() % of
    };
    let (is_first, struggles) = (number.is_multiple_of(2), chance(9, DAYS + 6) > day + 6);
    (rehearsal.session, rehearsal.agent) =
        (format!("talk-{number}"), if number % 5 == 3 && !struggles { Agent::Codex } else { Agent::ClaudeCode });
    rehearsal.start()?;
    if number % 18 == 13 {
        return release(rehearsal, &format!("1.{day}.0"));
    }
    rehearsal.prompt(TASKS[number % TASKS.len()])?;
    rehearsal.play(&"git status".into())?;
    if struggles {
        let (program, arguments) =
            [("jest", "cart"), ("tsc", "--noEmit"), ("eslint", "src"), ("vitest", "run"), ("prisma", "generate")]
                [number % 5];
        rehearsal
            .fail(&format!("{program} {arguments}"), &format!("Exit code 127\nsh: {program}: command not found"))?;
        rehearsal.play(&format!("pnpm {program} {arguments}").as_str().into())?;
    }
    for (salt, (first_day, mistake, words, instead)) in HABITS.into_iter().enumerate() {
        if day == first_day && is_first || day > first_day && chance(salt, 4) == 0 {
            if rehearsal.play(&mistake.into())?.reason.is_none() {
                rehearsal.prompt(words)?;
            }
            rehearsal.play(&instead.into())?;
        }
    }
    let file = format!("src/{}/index.ts", TASKS[number % TASKS.len()].split(' ').nth(2).unwrap_or_default());
    rehearsal.play(&format!("cat {file}").as_str().into())?;
    rehearsal.play(&Example::reply("That is done."))?;
    if !is_first {
        for (words, _) in ADVICE.iter().filter(|(_, days)| days.contains(&day)) {
            rehearsal.prompt(words)?;
        }
    }
    if number % 10 == 4
        && let Some(fact) = FACTS.get(day / 5)
    {
        rehearsal.prompt(fact)?;
    }
    Ok(())
}

/// The same steps each time, so that a skill comes of them.
fn release(rehearsal: &mut Rehearsal, version: &str) -> Result<()> {
    rehearsal.prompt(&format!("Release version {version}"))?;
    let (bump, tag) = (format!("pnpm version {version}"), format!("git tag v{version}"));
    for command in ["pnpm test", &bump, "pnpm build", &tag, "pnpm publish"] {
        rehearsal.play(&command.into())?;
    }
    rehearsal.play(&Example::reply("Released.")).map(drop)
}

fn workflows(project: &Project) -> Result<()> {
    TeamConfig::load(project)?.set_trusted(project, true)?;
    for (request, approvals) in [
        ("Round refunds as carts are rounded.", 3),
        ("Show rounded totals on the receipt.", 0),
        ("Round the cart total once, and not each line.", 2),
    ] {
        let order = Order {
            request: request.into(),
            executor: "command".into(),
            command: Some(EXECUTOR.into()),
            ..Order::default()
        };
        let mut run = Run::start(project, order)?;
        for approval in 0..=approvals {
            while run.state.phase == Phase::Running {
                Driver::new(&mut run, &SkillLibrary::default(), |_| None)?.attempt(&|_| {})?;
            }
            ensure!(
                run.state.phase != Phase::Blocked,
                "the demo's workflow is blocked: {}",
                run.state.reason.unwrap_or_default()
            );
            if approval < approvals {
                run.decide(Decision::Go, None)?;
            }
        }
    }
    Ok(())
}
