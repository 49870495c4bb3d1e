//! What an adapter needs to turn its own transcripts into records. The module `transcript` opens the files.

mod format;
mod recorder;

pub(crate) use format::{DatabaseFormat, FirstLine, TranscriptFormat};
pub(crate) use recorder::Recorder;
pub use recorder::{Passage, Reading};
