//! Finds the reads by which a loop waits for other threads.

use super::dependence::{Dependences, Lists, Node};
use crate::{Body, Flags, Op, Value};

impl Body {
    /// Gives [`Flags::POLLED`] to each read of writable memory, in a loop, on which that loop's exit depends.
    pub fn mark_polled(&mut self) {
        let mut loop_end = Value(0);
        let reads_in_loop = self.insts.enumerate().any(|(value, inst)| {
            if inst.op == Op::Loop {
                loop_end = loop_end.max(inst.link());
            }
            value < loop_end && self.reads_writable(value)
        });
        if !reads_in_loop {
            return;
        }
        let (mut dependences, mut sources) = (Dependences::default(), Lists::default());
        sources.resize(self.insts.len());
        let mut stores = vec![Vec::new(); self.locals.len()];
        for (value, inst) in self.insts.enumerate() {
            dependences.step(self, &mut |from, to| sources.add(to, from));
            if inst.op == Op::StoreLocal {
                let store = Node::lane(value, 0);
                dependences.control(value).into_iter().for_each(|it| sources.add(store, it));
                stores[inst.imm as usize].push(value);
            }
        }
        // An outer loop comes first, and its walk goes further, so no node is walked twice.
        let mut is_walked = vec![false; 4 * self.insts.len()];
        let mut pending = Vec::new();
        for opener in self.insts.ids() {
            if self[opener].op != Op::Loop {
                continue;
            }
            let inside = opener..self[opener].link();
            pending.push(Node::leaves(opener));
            while let Some(node) = pending.pop() {
                let value = node.value();
                if !inside.contains(&value) || std::mem::replace(&mut is_walked[node.index()], true)
                {
                    continue;
                }
                pending.extend(sources.of(node));
                if self.reads_writable(value) {
                    self.insts[value].flags |= Flags::POLLED;
                } else if self[value].op == Op::LoadLocal {
                    let stores = &mut stores[self[value].imm as usize];
                    let [first, end] = [inside.start, inside.end]
                        .map(|bound| stores.partition_point(|&store| store < bound));
                    pending.extend(stores.drain(first..end).map(|store| Node::lane(store, 0)));
                }
            }
        }
    }

    fn reads_writable(&self, value: Value) -> bool {
        let inst = &self[value];
        matches!(inst.op, Op::LoadRaw | Op::LoadStructured | Op::LoadTexel | Op::Atomic)
            && self[inst.arg(0)].flags.contains(Flags::WRITABLE)
    }
}
