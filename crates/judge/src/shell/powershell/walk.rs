//! Follows a script's statements: chains, branches, loops and assignments.

use std::rc::Rc;

use super::syntax::{Block, Expression, Kind, Statement, lone_expression};
use super::value::{Nature, Value};
use super::{Output, Session};
use crate::shell::limits::PastLimit;
use crate::shell::state::Flow;
use crate::shell::walk::{LOOP_VALUES, remember};

/// Inner loops take one value, or nesting would multiply the work.
const MAX_DEPTH_OF_ROUNDS: usize = 8;

impl Session<'_, '_> {
    pub(super) fn block(&mut self, block: &[Statement], flow: &Flow) -> Result<Output, PastLimit> {
        let (mut whole, mut flow) = (Output::default(), flow.clone());
        for statement in block {
            let output = self.statement(statement, &flow)?;
            remember(&mut flow.after, &output.ensured);
            remember(&mut whole.ensured, &output.ensured);
            remember(&mut whole.fatal, &output.fatal);
            whole.value.append(output.value);
            whole.succeeded = output.succeeded;
        }
        Ok(whole)
    }

    pub(super) fn statement(&mut self, statement: &Statement, flow: &Flow) -> Result<Output, PastLimit> {
        self.shell.count_evaluated(size_of::<Statement>())?;
        self.nested(|session| match statement {
            Statement::Pipeline(stages) => session.pipeline(stages, flow),
            Statement::Chain(first, links) => session.chain(first, links, flow),
            Statement::Background(job) => session.job(std::slice::from_ref(job), flow),
            Statement::Assignment { target, operator, value } => session.assignment(target, operator, value, flow),
            Statement::If { branches, otherwise } => session.conditional(branches, otherwise, flow),
            Statement::ForEach { variable, items, body } => {
                let items = session.captured(|session| session.block(items, flow))?.value;
                session.for_each(variable, &items, body, flow)
            }
            Statement::Try { body, handlers, finally } => session.attempt(body, handlers, finally, flow),
            Statement::Control { sure, bodies } => {
                session.block(sure, flow)?;
                bodies.iter().try_for_each(|body| session.branch(body, flow).map(drop))?;
                Ok(Value::unknown().into())
            }
            Statement::Function { name, body } => {
                session.functions.insert(name.to_lowercase(), Rc::clone(body));
                Ok(Output::default())
            }
            Statement::Parameters(names) => {
                names.iter().for_each(|name| session.set_variable(name, Value::unknown()));
                Ok(Output::default())
            }
            Statement::Exit(code) | Statement::Throw(code) => session.exit(code, flow),
            Statement::Return(value) => session.block(value, flow),
        })
    }

    /// Reads something whose output does not go to the agent. Its value holds the files that it would have shown.
    pub(super) fn captured(
        &mut self,
        inner: impl FnOnce(&mut Self) -> Result<Output, PastLimit>,
    ) -> Result<Output, PastLimit> {
        let mark = self.shell.mark();
        let mut output = inner(self)?;
        let mut reads = self.shell.capture(mark);
        output.value.items.iter_mut().for_each(|item| item.holds = std::mem::take(&mut reads));
        Ok(output)
    }

    pub(super) fn job(&mut self, body: &[Statement], flow: &Flow) -> Result<Output, PastLimit> {
        let mark = self.shell.mark();
        self.apart(|session| session.block(body, flow))?;
        self.shell.start_job(mark);
        Ok(Value::unknown().into())
    }

    /// `exit $LASTEXITCODE` hands on how the last program went.
    fn exit(&mut self, code: &Block, flow: &Flow) -> Result<Output, PastLimit> {
        Ok(match self.block(code, flow)?.value.nature {
            Nature::Status { runs, is_true_on_success: false } => Output { succeeded: runs, ..Output::default() },
            _ => Output::default(),
        })
    }

    fn chain(&mut self, first: &Statement, links: &[(bool, Statement)], flow: &Flow) -> Result<Output, PastLimit> {
        let mut whole = self.statement(first, flow)?;
        for (on_success, next) in links {
            if *on_success {
                let mut flow = flow.clone();
                remember(&mut flow.after, &whole.succeeded);
                let output = self.statement(next, &flow)?;
                remember(&mut whole.succeeded, &output.succeeded);
                whole.value.append(output.value);
            } else {
                let next = std::slice::from_ref(next);
                self.apart(|session| session.branch(next, flow))?;
                let runs = std::mem::take(&mut whole.succeeded);
                whole.guard(&runs, next);
            }
        }
        self.last_runs.clone_from(&whole.succeeded);
        self.last_programs.clone_from(&whole.succeeded);
        Ok(whole)
    }

    /// Windows PowerShell has no `&&`, so `if ($?)` and a test of `$LASTEXITCODE` do its work.
    fn conditional(
        &mut self,
        branches: &[(Block, Block)],
        otherwise: &Block,
        flow: &Flow,
    ) -> Result<Output, PastLimit> {
        let mut whole = Output::default();
        for (condition, body) in branches {
            let condition = self.captured(|session| session.block(condition, flow))?.value;
            let truth = condition.truth();
            if let (Nature::Status { runs, is_true_on_success }, 1) = (condition.nature, branches.len()) {
                let (on_success, on_failure) = if is_true_on_success { (body, otherwise) } else { (otherwise, body) };
                return self.by_status(runs, on_success, on_failure, flow);
            }
            if truth != Some(false) {
                whole.value.append(self.branch(body, flow)?);
            }
            if truth == Some(true) {
                return Ok(whole);
            }
        }
        whole.value.append(self.branch(otherwise, flow)?);
        Ok(whole)
    }

    fn by_status(
        &mut self,
        runs: Vec<usize>,
        on_success: &Block,
        on_failure: &Block,
        flow: &Flow,
    ) -> Result<Output, PastLimit> {
        let before = (self.last_runs.clone(), self.last_programs.clone());
        let mut whole = Output::from(self.apart(|session| session.branch(on_failure, flow))?);
        (self.last_runs, self.last_programs) = before;
        let mut flow = flow.clone();
        remember(&mut flow.after, &runs);
        if !self.block(on_success, &flow)?.value.items.is_empty() {
            whole.value = Value::unknown();
        }
        remember(&mut self.last_runs, &runs);
        remember(&mut self.last_programs, &runs);
        whole.guard(&runs, on_failure);
        Ok(whole)
    }

    /// Reads a block that may not run. What it changes is no longer known, and nor is what it gives.
    pub(super) fn branch(&mut self, body: &[Statement], flow: &Flow) -> Result<Value, PastLimit> {
        if body.is_empty() {
            return Ok(Value::default());
        }
        if self.shell.state.script_depth > 0 {
            self.variables.clear();
            return Ok(Value::unknown());
        }
        let (cwd, first) = (self.shell.state.cwd.clone(), self.assigned.len());
        let output = self.block(body, flow)?;
        self.forget_since(first);
        if self.shell.state.cwd != cwd {
            self.shell.state.cwd = cwd.filter(|_| leaves(body));
        }
        Ok(if output.value.items.is_empty() { output.value } else { Value::unknown() })
    }

    /// The body is read once for each of the first few items.
    pub(super) fn for_each(
        &mut self,
        name: &str,
        items: &Value,
        body: &[Statement],
        flow: &Flow,
    ) -> Result<Output, PastLimit> {
        let rounds = if self.shell.depth > MAX_DEPTH_OF_ROUNDS { 1 } else { LOOP_VALUES };
        let is_files = matches!(items.nature, Nature::Files);
        for item in items.items.iter().take(rounds) {
            let value = match is_files {
                // The body may well pick among all that a folder has.
                true if item.text.ends_with("/*") => Value::unknown(),
                true => Value::from(item.clone()).with(Nature::Files),
                false => item.clone().into(),
            };
            self.set_variable(name, value);
            self.branch(body, flow)?;
        }
        self.set_variable(name, Value::unknown());
        Ok(Value::unknown().into())
    }

    fn attempt(&mut self, body: &Block, handlers: &[Block], finally: &Block, flow: &Flow) -> Result<Output, PastLimit> {
        let mut whole = self.block(body, flow)?;
        let last = (self.last_runs.clone(), self.last_programs.clone());
        for handler in handlers {
            let (state, has_left) = (self.shell.state.clone(), leaves(handler));
            self.branch(handler, flow)?;
            self.shell.state = state;
            if !has_left {
                whole = Output { value: whole.value, succeeded: whole.succeeded, ..Output::default() };
            }
        }
        (self.last_runs, self.last_programs) = last;
        if !finally.is_empty() {
            whole.succeeded = self.block(finally, flow)?.succeeded;
        }
        Ok(whole)
    }

    fn assignment(
        &mut self,
        target: &Expression,
        operator: &str,
        value: &Statement,
        flow: &Flow,
    ) -> Result<Output, PastLimit> {
        let mut output = self.captured(|session| session.statement(value, flow))?;
        let mut value = std::mem::take(&mut output.value);
        if !operator.is_empty() {
            value = self.evaluate(target)?.combined(operator, &value);
        }
        self.assign(target, value);
        Ok(output)
    }

    pub(super) fn assign(&mut self, target: &Expression, value: Value) {
        match &target.kind {
            Kind::Variable(name) => self.set_variable(name, value),
            Kind::Unary(_, typed) => self.assign(typed, value),
            Kind::Access(whole, _) => self.assign(whole, Value::unknown()),
            Kind::List(targets) => targets.iter().for_each(|target| self.assign(target, value.blurred())),
            _ => {}
        }
    }

    pub(super) fn set_variable(&mut self, name: &str, value: Value) {
        let Some(name) = in_environment(name) else {
            self.assigned.push(variable_key(name));
            self.variables.insert(variable_key(name), value);
            return;
        };
        // An empty value removes the variable.
        match value.joined(" ").text.as_str() {
            "" => self.shell.state.environment.unset(name),
            text => self.shell.state.environment.set(&format!("{name}={text}")),
        }
    }
}

impl Output {
    /// `on_failure` is what the script does unless `runs` succeeded.
    fn guard(&mut self, runs: &[usize], on_failure: &[Statement]) {
        let is_zero = |code: &Expression| matches!(&code.kind, Kind::Bare(code) if code == "0");
        let fails = match on_failure.last() {
            Some(Statement::Exit(code)) => !code.is_empty() && !lone_expression(code).is_some_and(is_zero),
            last => matches!(last, Some(Statement::Throw(_))),
        };
        if leaves(on_failure) {
            remember(&mut self.ensured, runs);
        }
        if fails {
            remember(&mut self.fatal, runs);
        }
    }
}

fn leaves(block: &[Statement]) -> bool {
    matches!(block.last(), Some(Statement::Exit(_) | Statement::Throw(_) | Statement::Return(_)))
}

/// The `NAME` in `env:NAME`, which is both a variable and a path.
pub(super) fn in_environment(name: &str) -> Option<&str> {
    let (drive, name) = name.split_once(':')?;
    drive.eq_ignore_ascii_case("env").then(|| name.trim_start_matches(['/', '\\']))
}

/// Without a scope such as `script:`.
pub(super) fn variable_key(name: &str) -> String {
    name.rsplit(':').next().unwrap_or(name).to_lowercase()
}
