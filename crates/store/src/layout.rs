//! The name of everything that twiceshy keeps in its home. No other code spells one out.

macro_rules! named_paths {
    ($(#[$meta:meta])* $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $file:expr,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $name { $($(#[$variant_meta])* $variant),+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $file),+ }
            }
        }
    };
}

named_paths! {
    /// A file or a folder at the top of the home.
    InHome {
        ArchivedSkills = "archived-skills",
        /// Each process that nobody waits for holds this.
        BackgroundLock = "background.lock",
        Backups = "backups",
        /// A cache of which project each checkout belongs to.
        CheckoutLinks = "checkout-links",
        /// Every checkout that has been seen.
        Checkouts = "checkouts.json",
        CheckoutsLock = "checkouts.lock",
        Config = "config.toml",
        Faults = "faults.log",
        /// `timed_log` moves a full log here.
        OldFaults = "faults.old",
        Format = "format",
        History = "history.db",
        Journal = "rule-changes.jsonl",
        LearnerLock = "worker.lock",
        Memory = "memory.md",
        MemoryLock = "memory.lock",
        MemoryRemoved = "memory-removed.json",
        MemoryUsage = "memory.json",
        Models = "models",
        /// A mark for each notice that the user has had once.
        Notices = "notices",
        /// The copy of twiceshy that hooks run, if the package's own may move or vanish.
        Program = "program",
        Projects = "projects",
        /// This file's modification time is when old data was last deleted.
        Pruned = "pruned",
        Repeats = "repeats.json",
        Rules = "rules",
        RulesLock = "rules.lock",
        Search = "search.db",
        Updates = "updates",
        UpgradeLock = "upgrade.lock",
        Worktrees = twiceshy_judge::WORKTREES,
    }
}

named_paths! {
    /// A file or a folder among the user's own files for one project.
    InProject {
        /// Which lines of instruction files have been put to a model.
        Adopted = "adopted.json",
        AgentCall = "agent-call.json",
        ClosedJobs = "jobs/closed",
        FlowChecks = "flow-checks.toml",
        FlowSkills = "flow-skills.json",
        Index = "index",
        Jobs = "jobs",
        LandingLock = "landing.lock",
        JobsLock = "jobs/lock",
        Journal = InHome::Journal.name(),
        LatestDenial = "latest-denial.json",
        Logs = "log",
        Memory = InHome::Memory.name(),
        MemoryRemoved = InHome::MemoryRemoved.name(),
        MemoryUsage = InHome::MemoryUsage.name(),
        /// What was moved from here into another project, so that it can be moved back.
        Merged = "merged.json",
        /// The moments that repeats have added to the team's advice.
        Moments = "moments",
        Occasions = "occasions.json",
        OpenJobs = "jobs/open",
        Outbox = "outbox",
        Passes = "passes",
        ProposalPage = "proposal-page.json",
        Repeats = InHome::Repeats.name(),
        /// The outcomes of `review` jobs.
        Reviews = "reviews",
        /// Holds the path of the main checkout.
        Root = "root",
        Rules = InHome::Rules.name(),
        Runs = "flow",
        /// In which checkout each rule and fact was taught.
        TaughtIn = "taught-in",
        Trusted = "trusted",
        Unlisted = "unlisted",
        UnmentionedJobs = "jobs/unmentioned",
    }
}
