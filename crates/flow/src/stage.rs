//! The nine stages, and what each one must deliver.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::layers::Layer;
use Stage::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stage {
    Route,
    ProductDefinition,
    ProjectRuntime,
    TechnicalDesign,
    Implementation,
    Verification,
    GovernanceReview,
    Acceptance,
    SessionHandoff,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnFailure {
    Block,
    /// The run goes back to this stage, a few times at most.
    Rework(Stage),
    /// The run goes on, and the person hears of the failure at the last decision.
    Advise,
}

/// What the runtime establishes by itself at a gate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    /// The stage's document is there.
    Artefact,
    /// The files that the attempt really changed.
    Changes,
    /// The team's checks, run on this very tree.
    Checks,
    /// The learned rules, held against the whole diff.
    Rules,
    /// Each changed file is of a layer that the stage which changed it may change.
    Layers,
}

pub struct Contract {
    pub stage: Stage,
    /// The stages whose artefacts it reads, beside the request.
    pub inputs: &'static [Stage],
    pub artefact: &'static str,
    pub evidence: &'static [Proof],
    /// The layers of the repository that the stage may change. With none, it cannot edit.
    pub layers: &'static [Layer],
    pub needs_approval: bool,
    /// Route may leave it out.
    pub is_optional: bool,
    pub(crate) on_failure: OnFailure,
    pub(crate) prompt: &'static str,
}

/// The values that most stages share. Its stage, artefact and prompt are those of Route.
const READ_ONLY: Contract = Contract {
    stage: Route,
    inputs: &[],
    artefact: "route.md",
    evidence: &[Proof::Artefact, Proof::Changes],
    layers: &[],
    needs_approval: false,
    is_optional: true,
    on_failure: OnFailure::Block,
    prompt: include_str!("../prompts/Route.md"),
};

pub static CONTRACTS: [Contract; 9] = [
    Contract { is_optional: false, ..READ_ONLY },
    Contract {
        stage: ProductDefinition,
        inputs: &[Route],
        artefact: "product-definition-delta.md",
        layers: &[Layer::L1],
        needs_approval: true,
        prompt: include_str!("../prompts/ProductDefinition.md"),
        ..READ_ONLY
    },
    Contract {
        stage: ProjectRuntime,
        inputs: &[Route, ProductDefinition],
        artefact: "project-landing-delta.md",
        layers: &[Layer::L3],
        prompt: include_str!("../prompts/ProjectRuntime.md"),
        ..READ_ONLY
    },
    Contract {
        stage: TechnicalDesign,
        inputs: &[Route, ProductDefinition, ProjectRuntime],
        artefact: "technical-design.md",
        needs_approval: true,
        prompt: include_str!("../prompts/TechnicalDesign.md"),
        ..READ_ONLY
    },
    Contract {
        stage: Implementation,
        inputs: &[Route, ProductDefinition, ProjectRuntime, TechnicalDesign, Verification],
        artefact: "implementation.md",
        layers: &[Layer::L2, Layer::L3],
        prompt: include_str!("../prompts/Implementation.md"),
        ..READ_ONLY
    },
    Contract {
        stage: Verification,
        // The verifier does not get the implementer's report, because it would be tempted to believe it.
        inputs: &[ProductDefinition, TechnicalDesign],
        artefact: "verification-report.md",
        evidence: &[Proof::Artefact, Proof::Changes, Proof::Checks, Proof::Rules],
        is_optional: false,
        on_failure: OnFailure::Rework(Implementation),
        prompt: include_str!("../prompts/Verification.md"),
        ..READ_ONLY
    },
    Contract {
        stage: GovernanceReview,
        inputs: &[Route, ProductDefinition, ProjectRuntime, TechnicalDesign, Implementation, Verification],
        artefact: "governance-review.md",
        evidence: &[Proof::Artefact, Proof::Changes, Proof::Layers],
        prompt: include_str!("../prompts/GovernanceReview.md"),
        ..READ_ONLY
    },
    Contract {
        stage: Acceptance,
        inputs: &[ProductDefinition, TechnicalDesign, Implementation, Verification, GovernanceReview],
        artefact: "acceptance-report.md",
        on_failure: OnFailure::Advise,
        prompt: include_str!("../prompts/Acceptance.md"),
        ..READ_ONLY
    },
    Contract {
        stage: SessionHandoff,
        inputs: &[Route, TechnicalDesign, Implementation, Verification, GovernanceReview, Acceptance],
        artefact: "session-handoff.md",
        prompt: include_str!("../prompts/SessionHandoff.md"),
        ..READ_ONLY
    },
];

impl Stage {
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        CONTRACTS.iter().map(|contract| contract.stage)
    }

    pub fn contract(self) -> &'static Contract {
        &CONTRACTS[self as usize]
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

impl FromStr for Stage {
    type Err = String;

    /// `TechnicalDesign`, `technical-design` and `technical_design` name the same stage.
    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.replace(['-', '_', ' '], "");
        Self::all()
            .find(|stage| stage.to_string().eq_ignore_ascii_case(&name))
            .ok_or_else(|| format!("`{text}` is not one of: {}", names(Self::all())))
    }
}

/// The items with commas between them.
pub(crate) fn names<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
