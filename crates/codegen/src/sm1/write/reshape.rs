//! Mends what only shows once registers are known: swizzles that `ps_2_0` lacks, and macros that would overwrite a source.

use ferrofx_d3d::sm1::{Opcode, Register, RegisterFile};
use ferrofx_ir::Mask;
use smallvec::{SmallVec, smallvec};

use super::{Writer, temporary};
use crate::machine::{File, Role, Source, Var, first_place};
use crate::sm1::code::{Node, Operation, node};
use crate::sm1::literals::{Request, fit_together};
use crate::sm1::swizzles::widest_swizzle;

/// An instruction whose sources are still lanes.
#[derive(Clone)]
pub(super) struct Line {
    pub op: Operation,
    pub destination: Option<(Register, Mask)>,
    pub sources: SmallVec<[Source; 4]>,
}

impl Writer<'_> {
    pub(super) fn line(&self, node: &Node) -> Line {
        let register = match node.target {
            Some(id) => self.registers[id],
            None => temporary(node.results[first_place(node.mask)].register()),
        };
        let destination = (!node.mask.is_empty()).then_some((register, node.mask));
        Line { op: node.op, destination, sources: SmallVec::from_slice(self.code.sources_of(node)) }
    }

    /// One `mad` for two moves that fill a register from an input and from literals.
    pub(super) fn padded_move(&self, at: usize) -> Option<Line> {
        let pair = self.code.nodes.get(at..at + 2)?;
        let is_move = |node: &Node| node.role == Role::Compute && node.op == Opcode::Mov.into();
        if !pair.iter().all(is_move) || !self.target.capabilities.arbitrary_swizzles {
            return None;
        }
        let mut lines = [self.line(&pair[0]), self.line(&pair[1])];
        lines.sort_by_key(|line| line.sources[0].file == File::Literal);
        let [(mut input, (register, read)), (padding, (other, padded))] = [
            (lines[0].sources[0], lines[0].destination?),
            (lines[1].sources[0], lines[1].destination?),
        ];
        let is_input = matches!(
            self.register_of(&input, read)?.file,
            RegisterFile::Input | RegisterFile::Texture | RegisterFile::Misc
        );
        let (mut scale, mut offset, mask) = ([1f32.to_bits(); 4], [0; 4], read | padded);
        for lane in padded.iter() {
            (input.lanes[lane], scale[lane], offset[lane]) =
                (input.lanes[first_place(read)], 0, padding.lanes[lane]);
        }
        let requests =
            [scale, offset].map(|bits| Request { places: mask, bits, is_in_place: false });
        let applies =
            is_input && input.follows() && padding.file == File::Literal && register == other;
        (applies && fit_together(&requests, self.target)).then(|| Line {
            op: Opcode::Mad.into(),
            destination: Some((register, mask)),
            sources: smallvec![
                input,
                Source::new(File::Literal, scale),
                Source::new(File::Literal, offset)
            ],
        })
    }

    /// Writes `line` as one instruction or several.
    pub(super) fn reshape(&mut self, mut line: Line) {
        let Some((register, mask)) = line.destination else { return self.push(&line) };
        let apart = node(line.op).apart;
        let is_overwritten = |(index, source)| {
            apart >> index & 1 != 0 && self.register_of(source, mask) == Some(register)
        };
        let overlaps = (0u8..).zip(&line.sources).any(is_overwritten);
        if !overlaps && self.target.capabilities.arbitrary_swizzles {
            return self.push(&line);
        }
        let mut parts = self.parts(&line, mask);
        let is_direct = !overlaps && self.order(&line, register, &mut parts);
        let written = if is_direct { register } else { temporary(self.scratch) };
        for part in parts {
            line.destination = Some((written, part));
            self.push(&line);
        }
        if !is_direct {
            self.uses_scratch = true;
            let scratch = Source::new(File::Temp, [0, 1, 2, 3].map(|lane| self.scratch * 4 + lane));
            self.push(&Line {
                op: Opcode::Mov.into(),
                destination: Some((register, mask)),
                sources: smallvec![scratch],
            });
        }
    }

    /// Splits `mask` until the machine has each source's swizzle for each part.
    fn parts(&self, line: &Line, mask: Mask) -> SmallVec<[Mask; 4]> {
        let is_limited = |source: &&Source| {
            source.follows()
                && source.file != File::Literal
                && !self.target.capabilities.arbitrary_swizzles
        };
        let is_legal = |part: Mask| {
            line.sources
                .iter()
                .filter(is_limited)
                .all(|source| widest_swizzle(part, source.lanes) == part)
        };
        if is_legal(mask) {
            return smallvec![mask];
        }
        let (mut parts, mut rest) = (SmallVec::new(), mask);
        while !rest.is_empty() {
            let subsets = (1..16).map(Mask).filter(|&part| part & rest == part && is_legal(part));
            let part = subsets.max_by_key(|part| part.count()).unwrap_or(rest);
            parts.push(part);
            rest = rest & !part;
        }
        parts
    }

    /// Orders `parts` so that none overwrites what a later one reads. False if they wait for each other.
    fn order(&self, line: &Line, register: Register, parts: &mut [Mask]) -> bool {
        let reads = |part: Mask| {
            let own = line
                .sources
                .iter()
                .filter(|source| self.register_of(source, part) == Some(register));
            let lanes = own
                .flat_map(|source| source.read(part).iter().map(|at| Var(source.lanes[at]).lane()));
            lanes.fold(Mask::NONE, |mask, lane| mask | Mask::lane(lane))
        };
        (0..parts.len() - 1).all(|next| {
            let is_safe = |&at: &usize| {
                (next..parts.len())
                    .all(|other| other == at || (reads(parts[other]) & parts[at]).is_empty())
            };
            (next..parts.len()).find(is_safe).map(|safe| parts.swap(next, safe)).is_some()
        })
    }
}
