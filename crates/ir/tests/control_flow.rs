//! Random nests of constructs and exits: what the builder makes of one must compute what the nest itself does.

use ferrofx_base::{CompileFlags, Profile, Span, Stage};
use ferrofx_ir::interpret::{self, Request, Word, World};
use ferrofx_ir::*;

const VARIABLES: usize = 4;

enum Statement {
    /// `a = b * 3 + c + constant`
    Assign(usize, usize, usize, u32),
    Set(usize, u32),
    /// Adds a variable to a sum in memory, which no select can do.
    Effect(usize),
    /// On one bit of a variable.
    If(usize, u32, Vec<Statement>, Vec<Statement>),
    Block(Vec<Statement>),
    /// Of three iterations.
    Loop(Vec<Statement>),
    /// On the low two bits of a variable: case 0, cases 1 and 2, and perhaps a default.
    Switch(usize, Vec<Vec<Statement>>),
    /// To the nth label from the outside; with the flag, to a loop's next iteration.
    Exit(usize, bool),
}

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    /// `labels` says of each open label whether it is a loop's.
    fn statements(&mut self, count: usize, depth: usize, labels: &mut Vec<bool>) -> Vec<Statement> {
        (0..count).map(|_| self.statement(depth, labels)).collect()
    }

    fn arm(&mut self, depth: usize, labels: &mut Vec<bool>) -> Vec<Statement> {
        let count = self.below(4);
        let mut arm = self.statements(count, depth - 1, labels);
        if self.below(3) == 0 {
            let label = self.below(labels.len());
            arm.push(Statement::Exit(label, labels[label] && self.below(2) == 0));
        }
        arm
    }

    fn statement(&mut self, depth: usize, labels: &mut Vec<bool>) -> Statement {
        let [a, b, c] = [(); 3].map(|()| self.below(VARIABLES));
        match self.below(if depth == 0 { 5 } else { 12 }) {
            0..=2 => Statement::Assign(a, b, c, self.below(100) as u32),
            3 => Statement::Set(a, self.below(8) as u32),
            4 => Statement::Effect(a),
            5..=8 => Statement::If(
                a,
                1 << self.below(3),
                self.arm(depth, labels),
                if b < 2 { Vec::new() } else { self.arm(depth, labels) },
            ),
            kind => {
                labels.push(kind == 10);
                let statement = match kind {
                    9 => Statement::Block(self.arm(depth, labels)),
                    10 => Statement::Loop(self.arm(depth, labels)),
                    _ => Statement::Switch(
                        a,
                        (0..2 + b % 2).map(|_| self.arm(depth, labels)).collect(),
                    ),
                };
                labels.pop();
                statement
            }
        }
    }
}

/// The variables, then the sum. An exit is returned until its label's construct takes it.
fn execute(statements: &[Statement], state: &mut [u32], label: usize) -> Option<(usize, bool)> {
    let passes = |exit: Option<(usize, bool)>| exit.filter(|exit| exit.0 < label);
    statements.iter().find_map(|statement| match *statement {
        Statement::Assign(a, b, c, constant) => {
            state[a] = state[b].wrapping_mul(3).wrapping_add(state[c]).wrapping_add(constant);
            None
        }
        Statement::Set(a, constant) => {
            state[a] = constant;
            None
        }
        Statement::Effect(a) => {
            state[VARIABLES] = state[VARIABLES].wrapping_add(state[a]);
            None
        }
        Statement::If(a, bit, ref yes, ref no) => {
            execute(if state[a] & bit != 0 { yes } else { no }, state, label)
        }
        Statement::Block(ref body) => passes(execute(body, state, label + 1)),
        Statement::Loop(ref body) => {
            passes((0..3).find_map(|_| {
                execute(body, state, label + 1).filter(|&exit| exit != (label, true))
            }))
        }
        Statement::Switch(a, ref arms) => {
            passes(execute(arms.get([0, 1, 1, 2][state[a] as usize & 3])?, state, label + 1))
        }
        Statement::Exit(label, is_repeat) => Some((label, is_repeat)),
    })
}

fn build(b: &mut Builder, statements: &[Statement], labels: &mut Vec<Label>, memory: Operand) {
    let var = |index: usize| Var(index as u32);
    let with = |b: &mut Builder, op, a: Operand, constant| {
        let constant = b.uint(constant);
        b.binary(op, a, constant)
    };
    for statement in statements {
        match *statement {
            Statement::Assign(a, x, y, constant) => {
                let product = with(b, Op::IMul, b.lane(var(x), 0), 3);
                let sum = b.binary(Op::IAdd, product, b.lane(var(y), 0));
                let sum = with(b, Op::IAdd, sum, constant);
                b.set(var(a), sum);
            }
            Statement::Set(a, constant) => {
                let constant = b.uint(constant);
                b.set(var(a), constant);
            }
            Statement::Effect(a) => {
                let address = b.uint(4 * VARIABLES as u32);
                b.emit(
                    Inst::new(Op::Atomic, Ty::INT).with_aux(Atomic::Add as u8),
                    &[memory, address, b.lane(var(a), 0)],
                );
            }
            Statement::If(a, bit, ref yes, ref no) => {
                let bit = with(b, Op::And, b.lane(var(a), 0), bit);
                let condition = b.is_nonzero(bit);
                b.begin_if(condition, Hint::None);
                build(b, yes, labels, memory);
                if !no.is_empty() {
                    b.begin_else();
                    build(b, no, labels, memory);
                }
                b.end_if();
            }
            Statement::Block(ref body) => {
                labels.push(b.begin_block());
                build(b, body, labels, memory);
                b.end_block();
                labels.pop();
            }
            Statement::Loop(ref body) => {
                let zero = b.uint(0);
                let iteration = b.declare_with(zero);
                let label = b.begin_loop(
                    Hint::None,
                    (0..VARIABLES).map(var).chain([iteration]).map(|var| (var, Mask::ALL)),
                );
                let is_done = with(b, Op::UGe, b.lane(iteration, 0), 3);
                b.exit_if(is_done, label);
                let next = with(b, Op::IAdd, b.lane(iteration, 0), 1);
                b.set(iteration, next);
                labels.push(label);
                build(b, body, labels, memory);
                b.end_loop();
                labels.pop();
            }
            Statement::Switch(a, ref arms) => {
                let selector = with(b, Op::And, b.lane(var(a), 0), 3);
                labels.push(b.begin_switch(selector, Hint::None, &[0, 1, 2]));
                for (arm, values) in arms.iter().zip([&[0][..], &[1, 2], &[]]) {
                    b.begin_case(values, values.is_empty());
                    build(b, arm, labels, memory);
                }
                b.end_switch();
                labels.pop();
            }
            Statement::Exit(label, is_repeat) => {
                b.exit(if is_repeat { labels[label].repeat() } else { labels[label] })
            }
        }
    }
}

/// The variables come from a raw buffer, and go back to it.
fn shader_of(program: &[Statement], settings: Settings) -> Shader {
    let kind = ResourceKind::Uav { view: View::Raw, flags: UavFlags::empty() };
    let mut interface = Interface::default();
    let id = interface.resources.push(Resource::new("state".into(), Span::NONE, kind));
    let mut b = Builder::new(BodyKind::Main, settings);
    let (memory, start) = (b.handle(id, &interface.resources[id], Operand::NONE, false), b.uint(0));
    let loaded = b.emit(Inst::new(Op::LoadRaw, Ty::new(Kind::Int, VARIABLES)), &[memory, start]);
    let vars: Vec<Var> = loaded.lanes().map(|lane| b.declare_with(lane)).collect();

    // A trial that is taken back must leave no trace.
    let checkpoint = b.checkpoint();
    let label = b.begin_block();
    build(&mut b, program, &mut vec![label], memory);
    b.roll_back(checkpoint);

    let label = b.begin_block();
    build(&mut b, program, &mut vec![label], memory);
    b.end_block();
    let lanes: Vec<Operand> = vars.iter().map(|&var| b.get(var)).collect();
    let state = b.compose(&lanes);
    b.emit(Inst::new(Op::StoreRaw, Ty::VOID), &[memory, start, state]);
    let bodies = vec![b.finish().unwrap()];
    let profile = Profile::new(Stage::Compute, 5, 0);
    Shader {
        profile,
        flags: CompileFlags::empty(),
        origin: Origin::Hlsl,
        interface,
        bodies,
        types: Default::default(),
    }
}

struct Start([u32; VARIABLES + 1]);

impl World for Start {
    fn initial(&self, word: &Word, _: bool) -> u32 {
        let Word::Memory { index, .. } = word else { panic!("{word:?} is read") };
        self.0[*index as usize]
    }

    fn builtin(&self, _: u32, builtin: Builtin) -> [u32; 4] {
        panic!("{builtin:?} is read")
    }

    fn answer(&self, request: &Request) -> [u32; 4] {
        panic!("{request:?} is made")
    }
}

fn check(shader: &Shader, program: &[Statement], random: &mut Random, context: &str) {
    let body = &shader.bodies[0];
    assert_eq!(body.verify(), Ok(()), "{context}\n{body}");
    for _ in 0..6 {
        let start = Start(std::array::from_fn(|_| random.below(64) as u32));
        let (mut expected, mut actual) = (start.0, start.0);
        execute(program, &mut expected, 1);
        actual[..VARIABLES].fill(u32::MAX);
        let written = interpret::run(shader, &start, 1, 1_000_000).unwrap().written;
        actual.iter_mut().zip(written.values()).for_each(|(word, &stored)| *word = stored);
        assert_eq!(actual, expected, "{context}, from {:?}\n{body}", start.0);
    }
}

#[test]
fn every_nest_of_exits_keeps_its_meaning() {
    for seed in 0..1500 {
        let mut random = Random(seed);
        // Long runs of early exits pass the limit on nested guards.
        let (count, depth) = if seed % 10 == 0 { (150, 1) } else { (5, 4) };
        let program = random.statements(count, depth, &mut vec![false]);
        let flatten = [Flatten::Never, Flatten::Small, Flatten::Unmarked][seed as usize % 3];
        let settings = Settings { flatten, ..Settings::BYTECODE };
        let mut shader = shader_of(&program, settings);
        check(&shader, &program, &mut random, &format!("seed {seed}, as built"));
        shader.bodies[0].mark_live();
        shader.bodies[0] = rebuild(&shader.bodies[0], settings, &mut Unchanged).unwrap();
        check(&shader, &program, &mut random, &format!("seed {seed}, rebuilt"));
        shader.bodies[0].prune();
        check(&shader, &program, &mut random, &format!("seed {seed}, pruned"));
    }
}
