//! `twiceshy demo`.

use anyhow::{Result, ensure};
use console::style;
use twiceshy_app::demo::play_a_month;
use twiceshy_app::rehearsal::{Heard, Rehearsal};

use super::Next;
use super::dashboard::Serving;
use crate::ui;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Play a month of conversations, and show the dashboard on what came of them
    #[arg(long)]
    dashboard: bool,
    #[command(flatten)]
    serving: Serving,
}

pub(super) fn run(args: &Args) -> Result<Next> {
    if args.dashboard {
        ui::note("Playing a month of conversations through the real hook, in a scratch folder…");
        let mut rehearsal = Rehearsal::new()?;
        return Ok(args.serving.start(play_a_month(&mut rehearsal)?, String::new(), Some(rehearsal)));
    }
    let mut stage = Stage(Rehearsal::new()?);

    say!("{}", ui::bold("Monday"));
    stage.user("Add lodash to the project.")?;
    stage.agent("npm install lodash", Expect::Runs)?;
    stage.user("No, use pnpm, not npm.")?;
    stage.agent("pnpm add lodash", Expect::Runs)?;

    say!("\n{}", ui::bold("Tuesday, in a new conversation"));
    stage.0.session = "tuesday".into();
    stage.user("Set up the web folder, and commit.")?;
    stage.agent("cd web && sudo npm ci", Expect::Stopped)?;
    stage.agent("cd web && pnpm install", Expect::Runs)?;
    stage.agent("git commit -m \"drop npm\"", Expect::Runs)?;

    say!("\n{}", ui::bold("Rules hold whichever tool writes the file"));
    stage.user("Never use console.log in src/.")?;
    stage.agent("echo 'console.log(user)' >> src/auth.ts", Expect::Stopped)?;
    stage.agent("echo '// no console.log here' >> src/auth.ts", Expect::Runs)?;

    say!("\n{}", ui::bold("The way past a rule is one step, and yours alone"));
    stage.user("allow no-npm")?;
    stage.agent("npm view lodash version", Expect::Runs)?;

    say!("\nThat was the real hook in a scratch folder; no command was run. To use it with your agent: twiceshy init");
    Ok(Next::DONE)
}

#[derive(PartialEq)]
enum Expect {
    Runs,
    Stopped,
}

struct Stage(Rehearsal);

impl Stage {
    fn user(&self, prompt: &str) -> Result<()> {
        say!("  {} {prompt}", style("you  ").cyan());
        self.0.prompt(prompt).map(|heard| show(&heard))
    }

    fn agent(&mut self, command: &str, expect: Expect) -> Result<()> {
        say!("  {} $ {command}", style("agent").magenta());
        let heard = self.0.play(&command.into())?;
        ensure!(
            heard.reason.is_some() == (expect == Expect::Stopped),
            "the hook gave the wrong answer for `{command}`"
        );
        show(&heard);
        Ok(())
    }
}

fn show(heard: &Heard) {
    heard.notice.iter().for_each(|notice| say!("        {}", style(notice).yellow()));
    let rule = heard.reason.as_ref().and_then(|reason| reason.lines().nth(1));
    rule.iter().for_each(|rule| say!("        {}", ui::dim(format_args!("the model reads: {rule}"))));
}
