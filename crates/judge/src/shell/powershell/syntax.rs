//! The syntax tree of a PowerShell script. Spans are places in the command line that the agent sent.

use std::ops::Range;
use std::rc::Rc;

pub(super) type Block = Vec<Statement>;

pub(super) enum Statement {
    Pipeline(Vec<Stage>),
    /// Each link after the first comes with `true` for `&&`, or `false` for `||`.
    Chain(Box<Statement>, Vec<(bool, Statement)>),
    /// It ends with `&`.
    Background(Box<Statement>),
    /// `operator` is what stands before the `=`.
    Assignment {
        target: Expression,
        operator: String,
        value: Box<Statement>,
    },
    /// Each branch is a condition and a body.
    If {
        branches: Vec<(Block, Block)>,
        otherwise: Block,
    },
    ForEach {
        variable: String,
        items: Block,
        body: Block,
    },
    Try {
        body: Block,
        handlers: Vec<Block>,
        finally: Block,
    },
    /// Any other loop, a `switch` or a `trap`. Only `sure` runs in any case.
    Control {
        sure: Block,
        bodies: Vec<Block>,
    },
    Function {
        name: String,
        body: Rc<Block>,
    },
    /// The names that `param` declares.
    Parameters(Vec<String>),
    Exit(Block),
    Throw(Block),
    Return(Block),
}

pub(super) struct Stage {
    pub head: Head,
    pub redirects: Vec<Redirect>,
}

pub(super) enum Head {
    Expression(Expression),
    Command { name: Expression, arguments: Vec<Expression> },
}

pub(super) struct Redirect {
    pub target: Expression,
    pub appends: bool,
    pub takes_output: bool,
}

pub(super) struct Expression {
    pub kind: Kind,
    pub span: Range<usize>,
}

/// The names of variables are as written. Those of operators, types and members are in lower case.
pub(super) enum Kind {
    /// A word without quotes, escapes or variables.
    Bare(String),
    Text(String),
    /// The parts of a string or a word that is expanded.
    Joined(Vec<Expression>),
    Variable(String),
    /// `@name`.
    Splat(String),
    /// `-Name:value`.
    Parameter(String, Box<Expression>),
    List(Vec<Expression>),
    /// `(…)` or `$(…)`.
    Group(Block),
    /// `{…}`, with the script that it stands in and its place there.
    Script(Rc<Block>, Rc<str>, Range<usize>),
    Table(Vec<(Expression, Statement)>),
    Type(String),
    /// An operator, or a cast such as `[void]`.
    Unary(String, Box<Expression>),
    /// Operators from left to right, whatever their precedence.
    Binary(Box<Expression>, Vec<(String, Expression)>),
    Access(Box<Expression>, Vec<Member>),
}

/// A property, a call of a method, or an index.
pub(super) struct Member {
    pub name: String,
    pub arguments: Vec<Expression>,
}

impl Member {
    pub(super) const INDEX: &str = "[]";
}

/// The expression, if the block is nothing else.
pub(super) fn lone_expression(block: &[Statement]) -> Option<&Expression> {
    let [Statement::Pipeline(stages)] = block else { return None };
    match &stages[..] {
        [Stage { head: Head::Expression(expression), .. }] => Some(expression),
        _ => None,
    }
}
