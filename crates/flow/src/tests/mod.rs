//! The crate's tests. Those that need a run get a repository and a home in a temporary folder.

mod answer;
mod checks;
mod gate;
mod journal;
mod layers;
mod machine;
mod runs;
mod scratch;
mod skills;
