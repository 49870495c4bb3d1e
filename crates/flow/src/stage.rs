//! The nine stages, and what each one must deliver.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::layer::Layer;
use crate::text::comma_separated;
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

/// What happens to a run when a stage fails its gate.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnFailure {
    Block,
    /// The run goes back to this stage, a few times at most.
    Rework(Stage),
    /// The run goes on, and the person hears of the failure at the last decision.
    Advise,
}

/// What twiceshy finds out for itself at a gate, without relying on the executor's word.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EvidenceKind {
    /// The stage's document is there.
    Artefact,
    /// The files that the attempt really changed.
    Changes,
    /// The team's checks, run on exactly the files that are being judged.
    Checks,
    /// The learned rules, checked against the whole diff.
    Rules,
    /// Each stage changed only files in the layers that its contract allows.
    Layers,
}

/// What a stage reads, what it must deliver, and what it may change.
pub struct Contract {
    pub stage: Stage,
    /// The stages whose artefacts it reads, beside the request.
    pub inputs: &'static [Stage],
    /// The file name of the document that the stage writes.
    pub artefact: &'static str,
    pub evidence: &'static [EvidenceKind],
    /// The layers of the repository that the stage may change. With none, it cannot edit.
    pub layers: &'static [Layer],
    pub needs_approval: bool,
    /// Whether the first stage, Route, may leave this stage out of a run.
    pub is_optional: bool,
    pub(crate) on_failure: OnFailure,
    pub(crate) prompt: &'static str,
}

/// The values that most stages share. Its stage, artefact and prompt are those of Route.
const READ_ONLY: Contract = Contract {
    stage: Route,
    inputs: &[],
    artefact: "route.md",
    evidence: &[EvidenceKind::Artefact, EvidenceKind::Changes],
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
        evidence: &[EvidenceKind::Artefact, EvidenceKind::Changes, EvidenceKind::Checks, EvidenceKind::Rules],
        is_optional: false,
        on_failure: OnFailure::Rework(Implementation),
        prompt: include_str!("../prompts/Verification.md"),
        ..READ_ONLY
    },
    Contract {
        stage: GovernanceReview,
        inputs: &[Route, ProductDefinition, ProjectRuntime, TechnicalDesign, Implementation, Verification],
        artefact: "governance-review.md",
        evidence: &[EvidenceKind::Artefact, EvidenceKind::Changes, EvidenceKind::Layers],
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

    pub(crate) fn may_edit(self) -> bool {
        !self.contract().layers.is_empty()
    }

    pub(crate) fn needs(self, evidence: EvidenceKind) -> bool {
        self.contract().evidence.contains(&evidence)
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
            .ok_or_else(|| format!("`{text}` is not one of: {}", comma_separated(Self::all())))
    }
}
