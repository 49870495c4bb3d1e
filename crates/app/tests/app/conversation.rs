//! A user and Claude Code in a scratch project: the events of their conversation, and the requests between them.

use serde_json::Value;
use twiceshy_core::Mode;
use twiceshy_core::correction::Ruling;
use twiceshy_core::event::{Agent, Author, Call, EventKind, Intervention, Prompt, Reply};
use twiceshy_core::rule::Scope;
use twiceshy_learn::jobs::Question;
use twiceshy_rules::draft::Draft;

use crate::scratch::Scratch;

/// The reply to an event.
#[derive(Debug)]
pub(crate) struct Answer(Reply);

impl Answer {
    pub(crate) fn decision(&self) -> &'static str {
        match self.0.intervention {
            None => "pass",
            Some(Intervention::Deny(_)) => "deny",
            Some(Intervention::Ask(_)) => "ask",
            Some(Intervention::SendBack(_)) => "send back",
        }
    }

    pub(crate) fn reason(&self) -> &str {
        match &self.0.intervention {
            None => "",
            Some(Intervention::Deny(reason) | Intervention::Ask(reason) | Intervention::SendBack(reason)) => reason,
        }
    }

    /// What the model is told.
    pub(crate) fn context(&self) -> String {
        self.0.context.join("\n")
    }

    /// What the user is told.
    pub(crate) fn notice(&self) -> String {
        self.0.notices.join("\n")
    }

    pub(crate) fn is_silent(&self) -> bool {
        self.0 == Reply::default()
    }
}

/// The events of the conversation that `session` names.
impl Scratch {
    pub(crate) fn event(&self, kind: EventKind) -> Answer {
        Answer(self.hook(Agent::ClaudeCode, &self.session, kind))
    }

    pub(crate) fn start(&self) -> Answer {
        self.event(EventKind::Start { compacted: false })
    }

    pub(crate) fn prompt(&self, text: &str) -> Answer {
        self.event(EventKind::Prompt(Prompt { text: text.into(), author: Author::Person }))
    }

    /// Tries a call, and reports no result.
    pub(crate) fn attempt(&self, call: Call) -> Answer {
        self.calls.set(self.calls.get() + 1);
        self.event(EventKind::BeforeCall { id: self.latest_call_id(), call, is_echo: false })
    }

    /// Tries a call, and reports that it succeeded unless it was stopped.
    pub(crate) fn call(&self, call: Call) -> Answer {
        let answer = self.attempt(call.clone());
        if answer.decision() == "pass" {
            self.event(EventKind::AfterCall { id: self.latest_call_id(), call, failed: false, output: String::new() });
        }
        answer
    }

    pub(crate) fn shell(&self, command: &str) -> Answer {
        self.call(Call::shell(command))
    }

    #[track_caller]
    pub(crate) fn failing_shell(&self, command: &str, error: &str) {
        let call = Call::shell(command);
        assert_eq!(self.attempt(call.clone()).decision(), "pass");
        self.event(EventKind::AfterCall { id: self.latest_call_id(), call, failed: true, output: error.into() });
    }

    pub(crate) fn agent_writes(&self, path: &str, content: &str) -> Answer {
        self.call(Call::write(self.project.root.join(path), content))
    }

    pub(crate) fn agent_edits(&self, path: &str, old: &str, new: &str) -> Answer {
        self.call(Call::edit(self.project.root.join(path), old, new))
    }

    pub(crate) fn stop(&self, reply: &str) -> Answer {
        self.event(EventKind::Stop { reply: reply.into(), again: false })
    }

    fn latest_call_id(&self) -> String {
        format!("call-{}", self.calls.get())
    }
}

/// What the user and the agent ask of twiceshy meanwhile.
impl Scratch {
    pub(crate) fn teaching(sentences: &[&str]) -> Self {
        let scratch = Self::new();
        sentences.iter().for_each(|sentence| scratch.teach(sentence));
        scratch
    }

    #[track_caller]
    pub(crate) fn teach(&self, sentence: &str) {
        self.app().teach(sentence, Scope::Private, &[], Mode::Apply).unwrap();
    }

    /// Sends an agent's draft, which holds the user's words as `quote`. Returns what the agent is told: as an error if
    /// the draft was refused, or failed the proof.
    pub(crate) fn capture(&self, draft: &Value) -> Result<String, String> {
        let (quote, draft) = (draft["quote"].as_str().unwrap(), Draft::read(draft, &["quote"]).unwrap());
        let captured = self.app().capture(quote, &draft).map_err(|error| error.to_string())?;
        if captured.failures.is_empty() { Ok(captured.report()) } else { Err(captured.report()) }
    }

    pub(crate) fn learn(&self) {
        let learned = self.app().learn(&[], Mode::Apply, &|_, _| {}).unwrap();
        assert!(learned.report.errors.is_empty());
    }

    /// The rules in force, each as `id action`.
    pub(crate) fn rules(&self) -> Vec<String> {
        self.app().rulebook().in_force().map(|source| format!("{} {}", source.rule.id, source.rule.action)).collect()
    }

    /// The action of each rule in force.
    pub(crate) fn actions(&self) -> Vec<&'static str> {
        self.app().rulebook().in_force().map(|source| source.rule.action.as_str()).collect()
    }

    pub(crate) fn facts(&self) -> Vec<String> {
        self.app().facts().unwrap().into_iter().map(|held| held.fact.text).collect()
    }

    pub(crate) fn next_job(&self) -> Option<Question> {
        self.app().next_job(None).unwrap()
    }

    pub(crate) fn open_jobs(&self) -> usize {
        self.app().open_jobs().unwrap().len()
    }

    pub(crate) fn pending_proposals(&self) -> usize {
        self.app().proposals(Ruling::Pending).unwrap().len()
    }
}
