//! Decisions and answers on a terminal, where a person first sees what they are asked about.

use anyhow::Result;
use twiceshy_app::App;
use twiceshy_core::Error;
use twiceshy_flow::consent;
use twiceshy_flow::machine::{Decision, Phase};
use twiceshy_flow::run::Run;
use twiceshy_flow::stage::Stage;
use twiceshy_flow::status::Status;
use twiceshy_system::terminal::discard_typed_ahead;

use super::{read, show};
use crate::cli::prompt;
use crate::ui;

/// Prints what a go would approve: the stage's artefact, or the change with its evidence.
pub(super) fn show_subject(run: &Run) -> Result<()> {
    let status = Status::of(run)?;
    if run.state.phase == Phase::Approval {
        say!("\n{}\n", ui::plain(run.artefact(run.state.stage)?.trim_end()));
    } else {
        say!("\n{}\n{}", ui::bold("The change:"), read::by_file(&run.changed_files()?));
    }
    show::findings(&status);
    Ok(())
}

/// Asks until a decision is made. Returns false if the person leaves it for later.
pub(super) fn ask(app: &App, run: &mut Run) -> Result<bool> {
    show_subject(run)?;
    let asked_at = run.state.clone();
    let subject = if run.state.phase == Phase::Approval { run.state.stage.to_string() } else { "the change".into() };
    while run.state == asked_at {
        // What was typed while the stage ran was not meant as an answer.
        discard_typed_ahead();
        let question = format!("Approve {subject}? Type go, no-go, rework or diff, or press Enter to decide later");
        let done = match prompt::ask(&question)?.unwrap_or_default().as_str() {
            "" => return Ok(false),
            "diff" => run.diff().map(|diff| read::print_diff(&diff)),
            word => decide(app, run, word),
        };
        done.unwrap_or_else(ui::error);
    }
    Ok(true)
}

fn decide(app: &App, run: &mut Run, word: &str) -> Result<()> {
    let decision = word.parse().map_err(Error::invalid)?;
    let (mut to, mut note) = (None, None);
    match decision {
        Decision::Go => {
            // Resuming first sends a run with stale evidence back to Verification.
            app.resume_run(run, &Default::default())?;
            if !ask_for_consent(app, run)? {
                return Ok(());
            }
        }
        Decision::NoGo => {}
        Decision::Rework => {
            let usual = run.state.stage.min(Stage::Implementation);
            let named = prompt::ask(&format!("Back to which stage? [{usual}]"))?.unwrap_or_default();
            to = Some(if named.is_empty() { usual } else { named.parse().map_err(Error::invalid)? });
            note = prompt::ask("What should be different?")?;
        }
    }
    if let Some(announcement) = app.decide_run(run, decision, to, note.as_deref())? {
        ui::note(&announcement);
    }
    Ok(())
}

/// Returns whether every change to checks and tests has the user's yes.
pub(super) fn ask_for_consent(app: &App, run: &mut Run) -> Result<bool> {
    let changes = run.consent()?;
    if changes.iter().all(|change| change.is_accepted) {
        return Ok(true);
    }
    for change in changes.iter().filter(|change| !change.is_accepted) {
        say!("  {}", ui::plain(change));
    }
    let is_accepted = prompt::confirm("Accept these changes to checks and tests?", false)?;
    if is_accepted {
        app.accept_changed_checks(run, Some(&consent::seal(&changes)))?;
    }
    Ok(is_accepted)
}

/// Returns false if the agent has no question, or the person leaves it for later.
pub(super) fn ask_for_answer(app: &App, run: &mut Run) -> Result<bool> {
    let Some(question) = run.question() else { return Ok(false) };
    say!("\n{} {}", ui::bold(format_args!("{} asks:", run.state.stage)), ui::plain(question));
    discard_typed_ahead();
    let answer = prompt::ask("Your answer, or press Enter to answer later")?.unwrap_or_default();
    if !answer.is_empty() {
        app.answer_run(run, &answer)?;
    }
    Ok(!answer.is_empty())
}
