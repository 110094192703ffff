//! Makes a failing program smaller while it still fails.

use super::program::*;

/// Tries every small edit, and starts over as long as the program still fails after one.
pub fn shrink(mut program: Program, mut still_fails: impl FnMut(&Program) -> bool) -> Program {
    loop {
        let (mut nth, mut has_shrunk) = (0, false);
        loop {
            let (mut smaller, mut editor) = (program.clone(), Editor { skip: nth });
            if !editor.program(&mut smaller) {
                break;
            }
            if still_fails(&smaller) {
                (program, has_shrunk) = (smaller, true);
            } else {
                nth += 1;
            }
        }
        if !has_shrunk {
            return program;
        }
    }
}

/// Walks a program, and makes one edit after passing over `skip` chances. Each method says whether it has.
struct Editor {
    skip: usize,
}

impl Editor {
    fn is_due(&mut self) -> bool {
        self.skip = self.skip.wrapping_sub(1);
        self.skip == usize::MAX
    }

    fn program(&mut self, program: &mut Program) -> bool {
        let in_globals = program
            .variables
            .iter()
            .map(|variable| matches!(variable.storage, Storage::GroupShared | Storage::Buffer));
        let in_memory: Vec<bool> = in_globals.collect();
        // Memory has no value until the entry's first statements give it one.
        let is_filling = |statement: &&Statement| matches!(statement, Statement::Assign(..));
        let kept = if in_memory.contains(&true) {
            program.entry.iter().take_while(is_filling).count()
        } else {
            0
        };
        self.block(&mut program.entry, kept)
            || program.functions.iter_mut().any(|function| {
                let has_out = function
                    .parameters
                    .iter()
                    .any(|&id| program.variables[id].storage == Storage::Out);
                let kept =
                    if has_out { function.body.iter().take_while(is_filling).count() } else { 0 };
                self.block(&mut function.body, kept) || self.expr(&mut function.result)
            })
    }

    /// The first `kept` statements may be simplified, but not removed.
    fn block(&mut self, block: &mut Vec<Statement>, kept: usize) -> bool {
        for at in (kept..block.len()).rev() {
            let inner = match &block[at] {
                Statement::If { yes, no, .. } => vec![Vec::new(), yes.clone(), no.clone()],
                _ => vec![Vec::new()],
            };
            if let Some(replacement) = inner.into_iter().find(|_| self.is_due()) {
                block.splice(at..=at, replacement);
                return true;
            }
        }
        block.iter_mut().any(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &mut Statement) -> bool {
        match statement {
            Statement::Declare(_, value)
            | Statement::Observe(value)
            | Statement::Return(Some(value)) => self.expr(value),
            Statement::Assign(place, _, value) => self.expr(value) || self.place(place),
            Statement::Call { args, .. } => args
                .iter_mut()
                .any(|arg| if let Argument::Value(value) = arg { self.expr(value) } else { false }),
            Statement::If { condition, yes, no, .. } => {
                self.block(yes, 0) || self.block(no, 0) || self.expr(condition)
            }
            Statement::Loop { bound, body, .. } => self.block(body, 0) || self.expr(bound),
            Statement::Switch { selector, arms } => {
                arms.iter_mut().any(|arm| self.block(&mut arm.1, 0)) || self.expr(selector)
            }
            Statement::Break | Statement::Continue | Statement::Return(None) => false,
        }
    }

    fn place(&mut self, place: &mut Lvalue) -> bool {
        place
            .steps
            .iter_mut()
            .any(|step| if let Step::Index(index, _) = step { self.expr(index) } else { false })
    }

    fn expr(&mut self, expr: &mut Expr) -> bool {
        let components = match (expr.ty, &expr.kind) {
            (_, ExprKind::Literal(_)) => return false,
            (Type::Vector(_, lanes), _) => Some(lanes),
            (Type::Matrix(rows, columns), _) => Some(rows * columns),
            (Type::Aggregate(_), _) => None,
        };
        let zero = components.map(|count| Expr {
            ty: expr.ty,
            kind: ExprKind::Literal(vec![0; count]),
            args: Vec::new(),
        });
        let smaller = zero
            .into_iter()
            .chain(expr.args.iter().filter(|arg| arg.ty == expr.ty).cloned())
            .find(|_| self.is_due());
        if let Some(smaller) = smaller {
            *expr = smaller;
            return true;
        }
        if let ExprKind::Read(place) = &mut expr.kind {
            return self.place(place);
        }
        expr.args.iter_mut().any(|arg| self.expr(arg))
    }
}
