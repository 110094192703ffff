//! Statements, and their layout on the page.

pub(super) enum Statement {
    Line(String),
    Break,
    Continue,
    /// The conditions are that of the first arm, and its opposite.
    If {
        attribute: Option<&'static str>,
        conditions: [String; 2],
        arms: [Vec<Statement>; 2],
    },
    Loop {
        head: String,
        body: Vec<Statement>,
    },
    Switch {
        selector: String,
        arms: Vec<(Vec<String>, Vec<Statement>)>,
    },
}

impl Statement {
    /// None if it does nothing. FXC would change the opposite of `a < b` for a NaN, so such a condition may not turn,
    /// unless it only ends a loop.
    pub fn branch(
        attribute: Option<&'static str>,
        (mut conditions, may_turn): ([String; 2], bool),
        mut arms: [Vec<Statement>; 2],
    ) -> Option<Statement> {
        let is_chain = |arm: &[Statement]| matches!(arm, [Statement::If { .. }]);
        let makes_chain = is_chain(&arms[0])
            && !arms[1].is_empty()
            && !is_chain(&arms[1])
            && !conditions[1].starts_with('!');
        let turns = if arms[0].is_empty() {
            may_turn || matches!(arms[1][..], [Statement::Break])
        } else {
            may_turn && makes_chain
        };
        if turns {
            conditions.reverse();
            arms.reverse();
        }
        let only_jumps =
            matches!((&arms[0][..], &arms[1][..]), ([Statement::Break | Statement::Continue], []));
        arms.iter().any(|arm| !arm.is_empty()).then(|| Statement::If {
            attribute: attribute.filter(|_| !only_jumps),
            conditions,
            arms,
        })
    }

    /// A loop whose first statement leaves it takes that as its condition.
    pub fn repetition(
        attribute: Option<&'static str>,
        [start, step]: [String; 2],
        mut body: Vec<Statement>,
    ) -> Statement {
        body.pop_if(|last| matches!(last, Statement::Continue));
        let condition = match body.first() {
            Some(Statement::If { conditions, arms, .. })
                if matches!((&arms[0][..], &arms[1][..]), ([Statement::Break], [])) =>
            {
                Some(conditions[1].clone())
            }
            _ => None,
        };
        body.drain(..usize::from(condition.is_some()));
        let head = match condition {
            Some(condition) if step.is_empty() => format!("while ({condition})"),
            None if step.is_empty() => "while (true)".into(),
            Some(condition) => format!("for ({start}; {condition}; {step})"),
            None => format!("for ({start};; {step})"),
        };
        Statement::Loop { head: with_attribute(attribute, head), body }
    }
}

fn with_attribute(attribute: Option<&str>, head: String) -> String {
    attribute.map(|attribute| format!("{attribute} {head}")).unwrap_or(head)
}

/// What is still to be written, at a depth.
enum Piece<'a> {
    Statement(&'a Statement),
    Line(String),
}

fn braced<'a>(
    pieces: &mut Vec<(usize, Piece<'a>)>,
    depth: usize,
    head: String,
    body: &'a [Statement],
) {
    pieces.extend([head, "{".into()].map(|it| (depth, Piece::Line(it))));
    pieces.extend(body.iter().map(|it| (depth + 1, Piece::Statement(it))));
    pieces.push((depth, Piece::Line("}".into())));
}

pub(super) fn render(statements: &[Statement]) -> String {
    let mut text = String::new();
    let mut pending = Vec::from_iter(statements.iter().rev().map(|it| (1, Piece::Statement(it))));
    while let Some((depth, piece)) = pending.pop() {
        let line = match &piece {
            Piece::Line(line) | Piece::Statement(Statement::Line(line)) => line,
            Piece::Statement(Statement::Break) => "break;",
            Piece::Statement(Statement::Continue) => "continue;",
            Piece::Statement(compound) => {
                pending.extend(parts(compound, depth).into_iter().rev());
                continue;
            }
        };
        for (nth, line) in line.lines().enumerate() {
            text.extend(
                std::iter::repeat_n("    ", depth + usize::from(nth > 0)).chain([line, "\n"]),
            );
        }
    }
    text
}

fn parts(mut statement: &Statement, depth: usize) -> Vec<(usize, Piece<'_>)> {
    let mut pieces = Vec::new();
    while let Statement::If { attribute, conditions: [condition, _], arms: [then, otherwise] } =
        statement
    {
        let head = with_attribute(*attribute, format!("if ({condition})"));
        let head = if pieces.is_empty() { head } else { format!("else {head}") };
        match (&then[..], &otherwise[..]) {
            ([Statement::Break], []) if pieces.is_empty() => {
                pieces.push((depth, Piece::Line(head + " break;")))
            }
            ([Statement::Continue], []) if pieces.is_empty() => {
                pieces.push((depth, Piece::Line(head + " continue;")))
            }
            _ => braced(&mut pieces, depth, head, then),
        }
        match &otherwise[..] {
            [next @ Statement::If { .. }] => statement = next,
            [] => return pieces,
            _ => {
                braced(&mut pieces, depth, "else".into(), otherwise);
                return pieces;
            }
        }
    }
    match statement {
        Statement::Loop { head, body } => braced(&mut pieces, depth, head.clone(), body),
        Statement::Switch { selector, arms } => {
            pieces.extend(
                [format!("switch ({selector})"), "{".into()].map(|it| (depth, Piece::Line(it))),
            );
            for (labels, body) in arms
                .iter()
                .filter(|it| it.0 != ["default:"] || !matches!(it.1[..], [Statement::Break]))
            {
                braced(&mut pieces, depth + 1, labels.join(" "), body);
            }
            pieces.push((depth, Piece::Line("}".into())));
        }
        _ => {}
    }
    pieces
}
