//! Rules, memory and runs that are filed under a project in which nobody works.

use twiceshy_store::{Likeness, MergeState};

use super::Findings;
use crate::App;
use crate::projects::{MergePlan, holdings, offer};

const AREA: &str = "projects";

pub(super) fn examine<'a>(app: &'a App, findings: &mut Findings<'a>) {
    match app.home().merges() {
        Err(error) => findings.problem(AREA, error),
        Ok(merges) => {
            for (source, merge) in merges.into_iter().filter(|(_, merge)| merge.state != MergeState::Merged) {
                let what = if merge.state == MergeState::Undoing { "Undoing the merge" } else { "The merge" };
                let message = format!("{what} of {} into {} was cut short.", merge.from, merge.into);
                let plan = MergePlan { source, merge };
                findings.mendable(AREA, message, move || Ok(app.apply_merge(&plan)?));
            }
        }
    }
    let neighbours = app.project.neighbours();
    let relatives = neighbours.relatives();
    for (other, likeness) in &relatives {
        match likeness {
            // Most such clones were made from a template, and are rightly apart. Age alone proves little.
            Likeness::Former | Likeness::Age => findings.note(AREA, offer(other, *likeness)),
            _ => findings.problem(AREA, offer(other, *likeness)),
        }
    }
    for orphan in neighbours.orphans.iter().filter(|orphan| relatives.iter().all(|(other, _)| other.id != orphan.id)) {
        let (holdings, path, id) = (holdings(orphan), orphan.root.display(), &orphan.id);
        let advice = format!("If it has moved, run `twiceshy project merge {id}` where it is now.");
        findings.note(AREA, format!("{holdings} filed under {path}, which is gone. {advice}"));
    }
}
