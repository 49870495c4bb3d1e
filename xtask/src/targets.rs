//! The figures that a benchmark or an evaluation has to reach.

use anyhow::{Result, ensure};

/// Collects the targets that were missed, so that every figure is printed before the run fails.
#[derive(Default)]
pub(crate) struct Targets(Vec<String>);

impl Targets {
    pub(crate) fn check(&mut self, is_met: bool, figure: String) {
        println!("{} {figure}", if is_met { "  ok    " } else { "  MISSED" });
        if !is_met {
            self.0.push(figure);
        }
    }

    pub(crate) fn finish(self) -> Result<()> {
        ensure!(self.0.is_empty(), "missed: {}", self.0.join("; "));
        Ok(())
    }
}
