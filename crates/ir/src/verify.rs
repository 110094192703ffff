//! Checks that a body keeps the rules of the IR. It runs after every pass in debug builds.

use crate::{Body, Inst, Kind, Op, Operand, Traits, Ty, Value, Yields};

impl Body {
    /// The first broken rule, if any.
    pub fn verify(&self) -> Result<(), String> {
        let mut verifier = Verifier {
            body: self,
            hidden: vec![false; self.insts.len()],
            arms: Vec::new(),
            has_left: false,
        };
        for (value, inst) in self.insts.enumerate().filter(|(_, inst)| inst.op != Op::Nop) {
            let checked = verifier
                .operands(value)
                .and_then(|()| verifier.structure(value))
                .and_then(|()| verifier.types(value));
            checked.map_err(|rule| format!("%{} ({}): {rule}", value.0, inst.op.info().name))?;
        }
        if verifier.arms.is_empty() { Ok(()) } else { Err("a construct has no end".into()) }
    }
}

type Verdict = Result<(), &'static str>;

fn require(condition: bool, rule: &'static str) -> Verdict {
    if condition { Ok(()) } else { Err(rule) }
}

struct Verifier<'a> {
    body: &'a Body,
    hidden: Vec<bool>,
    /// Each open construct, with the values that its current arm has defined.
    arms: Vec<(Value, Vec<Value>)>,
    has_left: bool,
}

impl Verifier<'_> {
    fn operands(&self, value: Value) -> Verdict {
        for operand in self.body.operands(value) {
            require(operand.value() < value, "an operand is defined after its use")?;
            require(
                !self.hidden[operand.value().0 as usize],
                "an operand is defined in an arm that has ended",
            )?;
            let ty = self.body[operand].ty;
            require(ty != Ty::VOID, "an operand has no value")?;
            require(
                operand.lanes().all(|lane| lane.source(0) < ty.lanes()),
                "a swizzle names a lane that is not there",
            )?;
        }
        Ok(())
    }

    fn structure(&mut self, value: Value) -> Verdict {
        let inst = &self.body[value];
        let innermost = self.arms.last().map(|arm| arm.0);
        match inst.op {
            Op::Const | Op::Undefined => return Ok(()),
            Op::Case | Op::Default | Op::Else | Op::End => {
                let follows_label =
                    matches!(self.body[Value(value.0 - 1)].op, Op::Switch | Op::Case | Op::Default);
                require(self.has_left || follows_label, "an arm ends without an exit")?;
                require(
                    inst.op == Op::Case || innermost == Some(inst.link()),
                    "a marker names another construct",
                )?;
                let (opener, defined) =
                    self.arms.pop().ok_or("a marker stands outside any construct")?;
                defined.into_iter().for_each(|defined| self.hidden[defined.0 as usize] = true);
                match inst.op {
                    Op::End => {
                        require(self.body[opener].link() == value, "a construct names another end")?
                    }
                    _ => self.arms.push((opener, Vec::new())),
                }
                self.has_left = false;
                return Ok(());
            }
            Op::Yield => {
                require(innermost == Some(inst.link()), "a yield names another construct")?
            }
            Op::Break | Op::Continue => {
                let target = self
                    .arms
                    .iter()
                    .rev()
                    .map(|arm| arm.0)
                    .find(|&opener| self.body[opener].op != Op::If);
                require(target == Some(inst.link()), "an exit passes a loop or switch")?;
            }
            _ => {}
        }
        require(!self.has_left, "an instruction follows an exit")?;
        self.has_left = inst.op.is(Traits::EXIT);
        if let Some(arm) = self.arms.last_mut() {
            arm.1.push(value);
        }
        if matches!(inst.op, Op::If | Op::Loop | Op::Switch) {
            self.arms.push((value, Vec::new()));
        }
        Ok(())
    }

    fn types(&self, value: Value) -> Verdict {
        let (body, inst) = (self.body, &self.body[value]);
        let is = |operand: Operand, ty: Ty| {
            require(body.type_of(operand) == ty, "an operand has the wrong type")
        };
        match inst.op {
            Op::If | Op::Discard => is(inst.arg(0), Ty::BOOL),
            Op::Switch | Op::LoadLocal | Op::LoadTable => is(inst.arg(0), Ty::INT),
            Op::Compose => (0..inst.ty.lanes()).try_for_each(|lane| {
                require(body[inst.arg(lane)].op != Op::Compose, "a compose reads another")?;
                is(inst.arg(lane), Ty::new(inst.ty.kind(), 1))
            }),
            Op::Loop => self.slots(value, body.params(value)),
            Op::Continue => self.slots(value, body.params(inst.link())),
            Op::Yield | Op::Break => self.slots(value, body.results(inst.link())),
            Op::Output | Op::StoreLocal => {
                let stored = inst.arg(usize::from(inst.op == Op::StoreLocal));
                require(
                    matches!(body.kind_of(stored), Kind::Int | Kind::Float),
                    "a store takes an int or a float",
                )?;
                require(
                    stored.width() == inst.write_mask().count(),
                    "a store's value does not fit its mask",
                )
            }
            Op::Dot => is(inst.arg(0), body.type_of(inst.arg(1))),
            op if op.is(Traits::LANEWISE) => self.lanewise(inst, body.args(value)),
            Op::Const => self.constant(value),
            Op::Undefined | Op::Param | Op::Result | Op::Print | Op::Status => Ok(()),
            Op::LoadRaw | Op::LoadStructured | Op::StoreRaw | Op::StoreStructured | Op::Atomic => {
                let kinds = body.operands(value).map(|operand| body.kind_of(operand));
                require(
                    kinds.chain([inst.ty.kind()]).all(|it| it != Kind::Double),
                    "memory holds no doubles",
                )
            }
            op if op.is(Traits::MODEL_6) => Ok(()),
            _ => self.access(value),
        }
    }

    fn lanewise(&self, inst: &Inst, args: &[Operand]) -> Verdict {
        require(
            args.iter().all(|arg| !arg.is_none() && arg.width() == inst.ty.lanes()),
            "an operand has the wrong width",
        )?;
        let kind = self.body.kind_of(args[args.len() - 1]);
        let expected = |at: usize| if inst.op == Op::Select && at == 0 { Kind::Bool } else { kind };
        require(
            args.iter().enumerate().all(|(at, &arg)| self.body.kind_of(arg) == expected(at)),
            "operands differ in kind",
        )?;
        require(
            inst.op.info().yields != Yields::Same || inst.ty.kind() == kind,
            "the result has the wrong kind",
        )?;
        let result = inst.ty.kind();
        let fits = match inst.op {
            Op::Select => kind != Kind::Handle,
            Op::Bitcast => kind != result && kind.width() == result.width(),
            Op::And | Op::Or | Op::Xor | Op::Not => !kind.is_float(),
            Op::FToS | Op::FToU => kind.is_float() && result.is_int(),
            Op::SToF | Op::UToF => kind.is_int() && result.is_float(),
            Op::FConvert => kind.is_float() && result.is_float(),
            Op::SConvert | Op::UConvert => kind.is_int() && result.is_int(),
            Op::F32ToF16 => kind == Kind::Float,
            Op::DoubleLow | Op::DoubleHigh => kind == Kind::Double,
            Op::F16ToF32 | Op::MakeDouble | Op::Msad => kind == Kind::Int,
            op if op.is(Traits::FLOAT) => kind.is_float(),
            _ => kind.is_int(),
        };
        require(fits, "the operation does not take this kind")
    }

    fn constant(&self, value: Value) -> Verdict {
        let (whole, kind) = (self.body.whole(value), self.body[value].ty.kind());
        require(kind.width() < 64 || whole.width() == 1, "a 64-bit constant has several lanes")?;
        // An `Int` may be one of Direct3D 9's wide numbers.
        let fits = |bits| bits <= kind.ones() || kind == Kind::Int;
        require(
            whole.lanes().all(|lane| self.body.constant(lane, 0).is_some_and(fits)),
            "a constant has bits beyond its width",
        )
    }

    /// Texels, local arrays, inputs and outputs are made of 32-bit words.
    fn access(&self, value: Value) -> Verdict {
        let operands = self.body.operands(value).map(|operand| self.body.kind_of(operand));
        let mut kinds = operands.chain([self.body[value].ty.kind()]);
        require(
            kinds.all(|kind| kind.width() == 32 || !(kind.is_int() || kind.is_float())),
            "an access is not of 32 bits",
        )
    }

    fn slots(&self, exit: Value, targets: impl Iterator<Item = Value>) -> Verdict {
        let args = self.body.args(exit);
        require(
            args.iter().all(|arg| arg.width() == 1 && self.body[*arg].op != Op::Compose),
            "an exit takes single lanes",
        )?;
        for target in targets.map(|target| &self.body[target]) {
            let lanes = args
                .get(target.imm as usize..target.imm as usize + target.ty.lanes())
                .ok_or("an exit lacks a slot")?;
            let is_word = |kind| matches!(kind, Kind::Int | Kind::Float);
            let fits = |&lane: &Operand| {
                let (kind, wanted) = (self.body.kind_of(lane), target.ty.kind());
                kind == wanted
                    || (is_word(kind) && is_word(wanted))
                    || self.body[lane].op == Op::Undefined
            };
            require(lanes.iter().all(fits), "a slot has the wrong kind")?;
        }
        Ok(())
    }
}
