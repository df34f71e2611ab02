//! What can be seen in the syntax trees about how scripts use properties.
//!
//! A getter is told where it is called from, but not what will be done with its result.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use foldhash::fast::RandomState;
use rhai::{AST, ASTNode, Expr, ImmutableString, Position, Stmt};

use super::slots::Purpose;

pub(super) struct Sites {
    names: BTreeSet<ImmutableString>,
    /// Each with the files that have it: a closure that a module calls passes for the module's.
    purposes: HashMap<Position, Vec<(String, Purpose)>, RandomState>,
}

/// The variables that closures capture, by the name of the variable that holds the closure.
type Captures = HashMap<ImmutableString, HashSet<ImmutableString>>;

impl Sites {
    pub fn find(files: &BTreeMap<String, AST>) -> Self {
        let mut sites = Self { names: BTreeSet::new(), purposes: HashMap::default() };
        for (file, tree) in files {
            let mut captures = Captures::new();
            walk(tree, &mut |node| {
                if let ASTNode::Stmt(Stmt::Var(definition, ..)) = node {
                    let (variable, value, _) = &**definition;
                    captures.entry(variable.name.clone()).or_default().extend(captured_by(value).cloned());
                }
            });
            walk(tree, &mut |node| match node {
                ASTNode::Expr(Expr::Property(property, _)) => {
                    sites.names.insert(property.2.clone());
                }
                ASTNode::Stmt(Stmt::Assignment(assignment, ..)) => {
                    sites.mark(file, &steps(&assignment.1.lhs), Purpose::Write);
                }
                ASTNode::Expr(chain @ (Expr::Dot(..) | Expr::Index(..))) => {
                    sites.mark(file, before_returning_closure(&steps(chain), &captures), Purpose::Lend);
                }
                _ => {}
            });
        }
        sites
    }

    fn mark(&mut self, file: &str, steps: &[Step], purpose: Purpose) {
        for position in steps.iter().flat_map(|step| [step.expr.position(), step.next_operator]) {
            self.purposes.entry(position).or_default().push((file.to_owned(), purpose));
        }
    }

    pub fn property_names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(ImmutableString::as_str)
    }

    pub fn purpose(&self, file: Option<&str>, position: Position) -> Purpose {
        let marks = self.purposes.get(&position).map_or(&[][..], Vec::as_slice);
        // A needless copy does no harm, but a needless refusal would.
        let applies =
            |(of, purpose): &&(String, Purpose)| *purpose == Purpose::Lend || Some(of.as_str()) == file;
        marks.iter().find(applies).map_or(Purpose::Plain, |&(_, purpose)| purpose)
    }
}

/// Visits every node, including the values of `break`, which Rhai's own walk leaves out.
fn walk(tree: &AST, visit: &mut dyn FnMut(ASTNode)) {
    fn enter(path: &[ASTNode], visit: &mut dyn FnMut(ASTNode)) -> bool {
        if let Some(&node) = path.last() {
            visit(node);
            if let ASTNode::Stmt(Stmt::BreakLoop(Some(value), ..)) = node {
                let mut enter_value = |path: &[ASTNode]| enter(path, visit);
                value.walk(&mut Vec::new(), &mut enter_value as &mut dyn FnMut(&[ASTNode]) -> bool);
            }
        }
        true
    }
    tree.walk(&mut |path| enter(path, visit));
}

/// One link of a chain such as `room.state.xs[0].len()`.
struct Step<'a> {
    expr: &'a Expr,
    /// Of the dot or bracket that follows, which is where an indexer is said to be called.
    next_operator: Position,
}

fn steps(mut chain: &Expr) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    while let Expr::Dot(link, flags, position) | Expr::Index(link, flags, position) = chain {
        steps.push(Step { expr: &link.lhs, next_operator: *position });
        // What follows is the last index: an expression of its own, even if it looks like more links.
        if flags.contains(rhai::ASTFlags::BREAK) {
            return steps;
        }
        chain = &link.rhs;
    }
    steps.push(Step { expr: chain, next_operator: Position::NONE });
    steps
}

/// The steps before the last method that is given a closure over the chain's own first variable.
fn before_returning_closure<'a>(steps: &'a [Step<'a>], captures: &Captures) -> &'a [Step<'a>] {
    let Expr::Variable(root, ..) = steps[0].expr else { return &[] };
    let captures_root = |argument: &Expr| match argument {
        Expr::Variable(holder, ..) => captures.get(&holder.1).is_some_and(|names| names.contains(&root.1)),
        _ => captured_by(argument).any(|name| *name == root.1),
    };
    let lends =
        |step: &Step| matches!(step.expr, Expr::MethodCall(call, _) if call.args.iter().any(captures_root));
    &steps[..steps.iter().rposition(lends).unwrap_or(0)]
}

/// A closure is parsed as a block that first shares the variables that it captures.
fn captured_by(expr: &Expr) -> impl Iterator<Item = &ImmutableString> {
    let shared = match expr {
        Expr::Stmt(block) => match block.statements().first() {
            Some(Stmt::Share(variables)) => &variables[..],
            _ => &[],
        },
        _ => &[],
    };
    shared.iter().map(|(variable, _)| &variable.name)
}
