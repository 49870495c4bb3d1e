//! Writes a SKILL.md from a procedure, and curates the skills. It deletes nothing, and leaves the user's own alone.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use twiceshy_core::correction::SkillState;
use twiceshy_core::terms::jaccard;
use twiceshy_core::text::{digest, listed};
use twiceshy_core::{DAY, Millis};
use twiceshy_store::history::{History, Procedure, Skill, Step};
use twiceshy_store::{Home, InHome, Project, clock, files};

use crate::study::procedures::words;

const RECURS_AT: u32 = 3;
const TWIN_LIKENESS: f64 = 0.75;
const UNUSED_FOR: Millis = 90 * DAY;
const MARK: &str = "<!-- Written by twiceshy from work that succeeded. -->";

/// Drafts a skill for each procedure that recurs, and archives those that have gone unused. Returns what to announce.
pub(crate) fn curate(history: &History, project: &Project, now: Millis) -> Result<Vec<String>> {
    let mut news = Vec::new();
    for times in history.procedures(&project.id, RECURS_AT, 20)? {
        if twin(history, project, &times[0])?.is_none() {
            let skill = draft(history, project, &times, None)?;
            history.save_skill(&skill)?;
            news.push(format!(
                "You have done the same steps {RECURS_AT} times. To keep them as a skill: twiceshy skill accept {}",
                skill.name
            ));
        }
    }
    for skill in history
        .skills()?
        .into_iter()
        .filter(|skill| skill.state == SkillState::Installed && now - skill.active_at > UNUSED_FOR)
    {
        news.push(format!(
            "Skill {0} was unused for 90 days, and is archived. Undo: twiceshy skill accept {0}",
            skill.name
        ));
        archive(history, &project.home, skill)?;
    }
    Ok(news)
}

/// A skill with nearly the same steps, in any state: one that the user removed is not offered again.
pub fn twin(history: &History, project: &Project, procedure: &Procedure) -> Result<Option<Skill>> {
    let steps = |shape: &str| shape.lines().map(str::to_owned).collect::<HashSet<_>>();
    Ok(history.skills()?.into_iter().find(|skill| {
        skill.project == project.id && jaccard(&steps(&skill.shape), &steps(&procedure.shape)) >= TWIN_LIKENESS
    }))
}

/// `times` are occasions of one procedure. What differs between them becomes a variable.
pub fn draft(history: &History, project: &Project, times: &[Procedure], name: Option<&str>) -> Result<Skill> {
    let mut variables: Vec<(String, Vec<String>)> = Vec::new();
    let mut general = |texts: Vec<&str>| {
        let all: Vec<Vec<String>> =
            texts.iter().map(|text| words(text).into_iter().map(without_version).collect()).collect();
        if let Some(version) = version_in(texts[0]).filter(|_| !variables.iter().any(|known| known.0 == "version")) {
            variables.push(("version".into(), vec![version.into()]));
        }
        let word = |at: usize| {
            let values: Vec<String> = all.iter().map(|words| words.get(at).cloned().unwrap_or_default()).collect();
            if values.iter().all(|value| *value == values[0]) {
                return values[0].clone();
            }
            let known = variables.iter().position(|known| known.1 == values).unwrap_or_else(|| {
                variables.push((format!("value-{}", variables.len() + 1), values));
                variables.len() - 1
            });
            format!("<{}>", variables[known].0)
        };
        (0..all[0].len()).map(word).collect::<Vec<_>>().join(" ")
    };
    let text = |step: &Step| match step {
        Step::Run(text) | Step::Edit(text) => text.clone(),
    };
    let mut steps = String::new();
    let mut check = None;
    for (at, step) in times[0].steps.iter().enumerate() {
        let texts: Vec<String> = times.iter().filter_map(|time| time.steps.get(at)).map(text).collect();
        let shown = general(texts.iter().map(String::as_str).collect());
        steps += &match step {
            Step::Edit(_) => format!("{}. Edit `{shown}`.\n", at + 1),
            Step::Run(_) if shown.contains(['\n', '`']) => {
                format!("{}. Run:\n\n       {}\n\n", at + 1, shown.replace('\n', "\n       "))
            }
            Step::Run(_) => format!("{}. Run `{shown}`.\n", at + 1),
        };
        let checks = shown
            .split(|c: char| !c.is_alphabetic())
            .take(5)
            .any(|word| listed("test pytest check verify lint view curl", word));
        check = Some(shown).filter(|shown| checks && matches!(step, Step::Run(_)) && !shown.contains('\n')).or(check);
    }

    let task = without_version(&times[0].request);
    let from_words = twiceshy_rules::naming::advice(&task.replace("<version>", "")).id;
    let wanted = twiceshy_rules::naming::slug(name.unwrap_or(&from_words));
    ensure!(!wanted.is_empty(), "a skill's name needs letters or digits");
    let is_taken = history.skills()?.iter().any(|skill| skill.name == wanted);
    let name = if is_taken {
        format!("{wanted}-{}", &digest(&format!("{} {}", project.id, times[0].shape))[..4])
    } else {
        wanted
    };
    let description = serde_json::json!(format!(
        "Use in the {} project when asked something like: {}",
        project.name(),
        task.replace("<version>", "X.Y.Z").replace(['<', '>'], "")
    ));
    let list = |title: &str, lines: Vec<String>| {
        if lines.is_empty() { String::new() } else { format!("\n## {title}\n\n- {}\n", lines.join("\n- ")) }
    };
    let mut pitfalls: Vec<String> =
        times.iter().flat_map(|time| &time.pitfalls).map(|pitfall| without_version(pitfall)).collect();
    pitfalls.sort();
    pitfalls.dedup();
    let body = format!(
        "---\nname: {name}\ndescription: {description}\n---\n{MARK}\n{}\n## Steps\n\n{steps}{}\n## Verify\n\n{}\n",
        list(
            "Variables",
            variables.iter().map(|(name, values)| format!("`<{name}>`, such as `{}`", values[0])).collect()
        ),
        list("Pitfalls", pitfalls),
        check.map_or_else(|| "Every step exits with 0.".to_owned(), |command| format!("`{command}` succeeds.")),
    );
    Ok(Skill {
        name,
        project: project.id.clone(),
        state: SkillState::Proposed,
        shape: times[0].shape.clone(),
        body,
        files: Vec::new(),
        uses: 0,
        active_at: clock::now(),
    })
}

fn version_in(text: &str) -> Option<&str> {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').map(|number| number.trim_matches('.'));
    numbers.find(|number| number.matches('.').count() == 2)
}

fn without_version(text: &str) -> String {
    version_in(text).map_or_else(|| text.to_owned(), |version| text.replace(version, "<version>"))
}

pub fn find(history: &History, name: &str) -> Result<Skill> {
    history
        .skills()?
        .into_iter()
        .find(|skill| skill.name == name)
        .with_context(|| format!("there is no skill `{name}`. `twiceshy skill list` shows them."))
}

/// `folders` are where the agents look for skills.
pub fn install(history: &History, mut skill: Skill, folders: &[PathBuf]) -> Result<Skill> {
    ensure!(!folders.is_empty(), "no coding agent was found to install it for. Run `twiceshy init` first.");
    skill.files = folders.iter().map(|folder| folder.join(&skill.name).join("SKILL.md")).collect();
    for file in &skill.files {
        ensure!(
            !file.exists() || is_own(file),
            "{} is a skill of your own, and was left alone. Use `twiceshy skill create NAME` for another name.",
            file.display()
        );
    }
    skill
        .files
        .iter()
        .filter(|file| !file.exists())
        .try_for_each(|file| files::replace(file, skill.body.as_bytes()))?;
    (skill.state, skill.active_at) = (SkillState::Installed, clock::now());
    history.save_skill(&skill)?;
    Ok(skill)
}

fn is_own(file: &std::path::Path) -> bool {
    files::read_text(file).is_ok_and(|text| text.contains(MARK))
}

/// Takes a skill out of the agents' sight. Its text, with any edits, is kept in the history and in the archive folder.
pub fn archive(history: &History, home: &Home, mut skill: Skill) -> Result<()> {
    for file in std::mem::take(&mut skill.files).iter().filter(|file| is_own(file)) {
        skill.body = files::read_text(file)?;
        files::replace(&home.path(InHome::ArchivedSkills).join(format!("{}.md", skill.name)), skill.body.as_bytes())?;
        std::fs::remove_file(file)?;
        // It stays if the user has put other files there.
        let _ = file.parent().map(std::fs::remove_dir);
    }
    history.save_skill(&Skill { state: SkillState::Archived, ..skill })
}

/// Adds a lesson to a skill, and to its installed copies.
pub(crate) fn add_lesson(history: &History, name: &str, lesson: &str) -> Result<()> {
    let mut skill = find(history, name)?;
    let with_lesson =
        |text: &str| text.replacen("\n## Steps\n\n", &format!("\n## Steps\n\nThroughout: {lesson}\n\n"), 1);
    for file in skill.files.iter().filter(|file| is_own(file)) {
        files::replace(file, with_lesson(&files::read_text(file)?).as_bytes())?;
    }
    skill.body = with_lesson(&skill.body);
    history.save_skill(&skill)
}
