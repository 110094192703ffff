//! Branches, loops and switches.

use std::collections::VecDeque;

use ferrofx_ir::{Hint, Inst, Op, Value};

use crate::emitter::{Construct, Emitter, Join};
use crate::llvm::{Label, List, Type, V};

impl Emitter<'_> {
    pub fn control(&mut self, inst: &Inst) {
        let body = self.body;
        match inst.op {
            Op::If => {
                let (condition, then, otherwise) =
                    (self.scalar(inst.arg(0)), self.f.label(), self.f.label());
                self.f.line(format_args!("br {condition}, label %{then}, label %{otherwise}"));
                self.f.start(then);
                self.open().arms.push_back(otherwise);
            }
            Op::Loop => self.begin_loop(),
            Op::Switch => self.begin_switch(inst),
            Op::Else | Op::Case | Op::Default => {
                let next =
                    self.constructs.last_mut().and_then(|construct| construct.arms.pop_front());
                next.filter(|&arm| arm != self.f.block)
                    .into_iter()
                    .for_each(|arm| self.f.start(arm));
            }
            Op::Yield | Op::Break => {
                self.branch(inst, body.results(inst.link()), |it| &mut it.merge)
            }
            Op::Continue => self.branch(inst, body.params(inst.link()), |it| &mut it.repeat),
            Op::Unreachable => self.f.line(format_args!("unreachable")),
            Op::End => self.end(inst.link()),
            _ => {}
        }
    }

    fn open(&mut self) -> &mut Construct {
        let merge = Join { label: self.f.label(), edges: Vec::new() };
        self.constructs.push_mut(Construct { opener: self.at.0, merge, ..Construct::default() })
    }

    /// What the instruction at hand gives to each lane of `targets`.
    fn handed(&mut self, targets: impl Iterator<Item = Value>) -> Vec<V> {
        let body = self.body;
        let lanes =
            targets.flat_map(|target| (0..body[target].ty.lanes()).map(move |lane| (target, lane)));
        Vec::from_iter(lanes.map(|(target, lane)| {
            let value = self.scalar(body.incoming(self.at, target, lane));
            self.f.cast(value, Type::of(body[target].ty.kind()))
        }))
    }

    fn branch(
        &mut self,
        exit: &Inst,
        targets: impl Iterator<Item = Value>,
        join: fn(&mut Construct) -> &mut Join,
    ) {
        let edge = (self.f.block, self.handed(targets));
        let depth = self.constructs.partition_point(|construct| construct.opener < exit.link().0);
        let join = join(&mut self.constructs[depth]);
        join.edges.push(edge);
        self.f.line(format_args!("br label %{}", join.label));
    }

    /// Gives every lane of `targets` a name, for a phi to define.
    fn name_lanes(&mut self, targets: impl Iterator<Item = Value>) -> Vec<V> {
        let mut all = Vec::new();
        for target in targets {
            let ty = self.body[target].ty;
            self.values[target] =
                (0..ty.lanes()).map(|_| self.f.fresh(Type::of(ty.kind()))).collect();
            all.extend(&self.values[target]);
        }
        all
    }

    fn begin_loop(&mut self) {
        let params = self.body.params(self.at);
        let (firsts, before) = (self.handed(params.clone()), self.f.block);
        let (header, repeat) = (self.f.label(), self.f.label());
        self.f.line(format_args!("br label %{header}"));
        self.f.start(header);
        let carried = Vec::from_iter(firsts.iter().map(|first| self.f.fresh(first.ty)));
        for ((phi, first), next) in self.name_lanes(params).iter().zip(firsts).zip(&carried) {
            self.f.line(format_args!(
                "{phi:#} = phi {} [{first:#}, %{before}], [{next:#}, %{repeat}]",
                phi.ty
            ));
        }
        let construct = self.open();
        (construct.header, construct.repeat.label, construct.carried) = (header, repeat, carried);
    }

    fn begin_switch(&mut self, inst: &Inst) {
        let (mut arms, mut cases, mut default) = (VecDeque::new(), String::new(), Label::default());
        for (at, starts_arm) in self.body.cases(self.at) {
            let arm =
                arms.back().copied().filter(|_| !starts_arm).unwrap_or_else(|| self.f.label());
            arms.push_back(arm);
            match self.body[at].op {
                Op::Case => cases += &format!(" i32 {}, label %{arm}", self.body[at].imm as i32),
                _ => default = arm,
            }
        }
        let selector = self.scalar(inst.arg(0));
        self.f.line(format_args!("switch {selector}, label %{default} [{cases} ]"));
        self.open().arms = arms;
    }

    fn end(&mut self, opener: Value) {
        let Some(Construct { merge, header, repeat, carried, .. }) = self.constructs.pop() else {
            return;
        };
        if self.body[opener].op == Op::Loop {
            self.start_join(&repeat, &carried);
            if self.body[opener].hint() == Hint::Keep {
                let id = opener.0;
                self.globals +=
                    &format!("!{id} = distinct !{{!{id}, !{{!\"llvm.loop.unroll.disable\"}}}}\n");
                self.f.line(format_args!("br label %{header}, !llvm.loop !{id}"));
            } else {
                self.f.line(format_args!("br label %{header}"));
            }
        }
        let results = self.name_lanes(self.body.results(opener));
        self.start_join(&merge, &results);
    }

    fn start_join(&mut self, join: &Join, phis: &[V]) {
        self.f.start(join.label);
        for (place, phi) in phis.iter().enumerate() {
            let sources =
                join.edges.iter().map(|(from, values)| format!("[{:#}, %{from}]", values[place]));
            self.f.line(format_args!("{phi:#} = phi {} {}", phi.ty, List(sources)));
        }
    }
}
