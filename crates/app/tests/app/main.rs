//! The operations, called as a front end calls them, in scratch homes.

mod advice;
mod calls;
mod capture;
mod conversation;
mod jobs;
mod lessons;
mod obligations;
mod policy;
mod probation;
mod progress;
mod recall;
mod remarks;
mod scratch;
mod talking;
mod turn_end;
mod undo;
