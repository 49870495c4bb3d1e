//! The nine stages, and what each one owes.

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
    /// Back to this stage, a few times at most.
    Rework(Stage),
    /// It goes on, and the person hears of it at the last decision.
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
    /// With none, the stage cannot edit.
    pub layers: &'static [Layer],
    pub needs_approval: bool,
    /// Route may leave it out.
    pub is_optional: bool,
    pub(crate) on_failure: OnFailure,
    pub(crate) prompt: &'static str,
}

const READING: Contract = Contract {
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
    Contract { is_optional: false, ..READING },
    Contract {
        stage: ProductDefinition,
        inputs: &[Route],
        artefact: "product-definition-delta.md",
        layers: &[Layer::L1],
        needs_approval: true,
        prompt: include_str!("../prompts/ProductDefinition.md"),
        ..READING
    },
    Contract {
        stage: ProjectRuntime,
        inputs: &[Route, ProductDefinition],
        artefact: "project-landing-delta.md",
        layers: &[Layer::L3],
        prompt: include_str!("../prompts/ProjectRuntime.md"),
        ..READING
    },
    Contract {
        stage: TechnicalDesign,
        inputs: &[Route, ProductDefinition, ProjectRuntime],
        artefact: "technical-design.md",
        needs_approval: true,
        prompt: include_str!("../prompts/TechnicalDesign.md"),
        ..READING
    },
    Contract {
        stage: Implementation,
        inputs: &[Route, ProductDefinition, ProjectRuntime, TechnicalDesign, Verification],
        artefact: "implementation.md",
        layers: &[Layer::L2, Layer::L3],
        prompt: include_str!("../prompts/Implementation.md"),
        ..READING
    },
    Contract {
        stage: Verification,
        // Not the implementer's account, which it would be tempted to believe.
        inputs: &[ProductDefinition, TechnicalDesign],
        artefact: "verification-report.md",
        evidence: &[Proof::Artefact, Proof::Changes, Proof::Checks, Proof::Rules],
        is_optional: false,
        on_failure: OnFailure::Rework(Implementation),
        prompt: include_str!("../prompts/Verification.md"),
        ..READING
    },
    Contract {
        stage: GovernanceReview,
        inputs: &[Route, ProductDefinition, ProjectRuntime, TechnicalDesign, Implementation, Verification],
        artefact: "governance-review.md",
        evidence: &[Proof::Artefact, Proof::Changes, Proof::Layers],
        prompt: include_str!("../prompts/GovernanceReview.md"),
        ..READING
    },
    Contract {
        stage: Acceptance,
        inputs: &[ProductDefinition, TechnicalDesign, Implementation, Verification, GovernanceReview],
        artefact: "acceptance-report.md",
        on_failure: OnFailure::Advise,
        prompt: include_str!("../prompts/Acceptance.md"),
        ..READING
    },
    Contract {
        stage: SessionHandoff,
        inputs: &[Route, TechnicalDesign, Implementation, Verification, GovernanceReview, Acceptance],
        artefact: "session-handoff.md",
        prompt: include_str!("../prompts/SessionHandoff.md"),
        ..READING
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

    /// `TechnicalDesign`, `technical-design` and `technical_design` are one.
    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.replace(['-', '_', ' '], "");
        Self::all()
            .find(|stage| stage.to_string().eq_ignore_ascii_case(&name))
            .ok_or_else(|| format!("`{text}` is not one of: {}", names(Self::all())))
    }
}

pub(crate) fn names<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
