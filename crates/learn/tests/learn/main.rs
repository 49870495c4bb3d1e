mod adopt;
mod conversation;
mod verdicts;
