//! Adds the verdicts of other projects that a call acts in, as with `cd ../api && npm ci`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use twiceshy_core::rule::Scope;
use twiceshy_core::verdict::Verdict;
use twiceshy_judge::{Damaged, Subject, places};
use twiceshy_store::{Disk, Project};

use crate::cache::{Check, Compiled};

impl Compiled<'_> {
    /// Like `judge`, but each effect of a call is judged by the rules of the place where it lands.
    pub fn judge_everywhere<'s>(&mut self, subject: impl Fn() -> Subject<'s>, disk: &Disk) -> Result<Verdict, Damaged> {
        let mut verdict = self.judge(&subject, disk)?;
        let mut others: BTreeMap<String, (Project, bool)> = BTreeMap::new();
        for (other, is_innermost) in places(&verdict.effects).iter().flat_map(|place| self.project.others_around(place))
        {
            others.entry(other.id.clone()).or_insert((other, false)).1 |= is_innermost;
        }
        for (other, is_innermost) in others.values() {
            let visited = disk.visiting(other);
            let mut hits = Vec::new();
            if other.has_rules() {
                hits = Compiled::open(other, Check::Folders).judge(&subject, &visited)?.hits;
            } else if *is_innermost {
                // The user's global rules are in this index too, and a passing visit should not leave a cache behind.
                hits = self.judge(&subject, &visited)?.hits;
                hits.retain(|hit| hit.source.scope == Scope::Global);
            }
            // A global rule's patterns are about the repository that a file is in, and not about one around that.
            hits.retain(|hit| *is_innermost || hit.source.scope != Scope::Global);
            hits.retain(|hit| verdict.hits.iter().all(|own| own.source.file != hit.source.file));
            verdict.hits.extend(hits);
        }
        verdict.hits.sort_by_key(|hit| Reverse((hit.action(), hit.source.scope)));
        Ok(verdict)
    }
}
