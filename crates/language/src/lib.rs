//! Reads what people type, in English and Chinese. Nothing here does I/O.
//!
//! One tokenizer makes an [`Utterance`] of a message, and every phrase that is looked for is in `data/cues.txt`. The
//! [`grammar`] reads only closed forms, such as those of `data/forms.txt`, and declines everything else, which a
//! model then reads. An answer to several proposals, a [`ballot`], has words of its own in `data/ballot.txt`.

pub mod ballot;
mod cue;
pub mod dates;
pub mod fact;
pub mod grammar;
mod name;
pub mod request;
mod token;
mod utterance;
mod words;

pub use cue::Cue;
pub use name::{Name, are_rivals, is_ordinary, is_path};
pub use token::{Kind, Sentence, Token};
pub use utterance::Utterance;
pub use words::Words;
