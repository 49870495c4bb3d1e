//! The five layers of a repository. A stage's contract says which of them the stage may change.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Layer {
    L1,
    L2,
    L3,
    L4,
    L5,
}

impl Layer {
    pub const ALL: [Self; 5] = [Self::L1, Self::L2, Self::L3, Self::L4, Self::L5];

    pub fn meaning(self) -> &'static str {
        match self {
            Self::L1 => "product definition",
            Self::L2 => "code and tests",
            Self::L3 => "entry points, layout and packaging",
            Self::L4 => "repository governance",
            Self::L5 => "local notes and state",
        }
    }

    /// Globs for what the files of this layer are commonly called.
    pub(crate) fn usual_globs(self) -> impl Iterator<Item = &'static str> {
        let list = match self {
            Self::L1 => include_str!("../data/layers/product.txt"),
            Self::L2 => "",
            Self::L3 => include_str!("../data/layers/packaging.txt"),
            Self::L4 => include_str!("../data/layers/governance.txt"),
            Self::L5 => include_str!("../data/layers/local.txt"),
        };
        list.lines()
    }
}

impl std::fmt::Display for Layer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?} ({})", self.meaning())
    }
}
