//! What changes when a module is to be rewritten as GLSL or MSL.
//!
//! `needs` is a table of the things that some version of these languages lacks, with the extension that supplies each.
//! The emitter asks it through [`Emitter::is_core`], and goes another way where there is one: `floats`, `integers` and `images`
//! have those ways. Once the module is whole, `check` looks up all else that the shader uses. It either lists an
//! extension, or refuses the shader at the declaration or expression. `limits` does the same for counts and sizes.

mod check;
mod floats;
mod images;
mod integers;
mod limits;
mod needs;

pub(crate) use check::check;
pub(crate) use needs::Need;

use crate::{Language, Module};
use spirv::GLOp;

use crate::emitter::Emitter;
use crate::types::{Num, Val};

impl Module {
    fn capabilities(&self) -> impl Iterator<Item = u32> {
        let first = self.instructions().take_while(|it| it.0 == Some(spirv::Op::Capability));
        first.map(|(_, operands)| operands[0])
    }

    /// The opcode and operands of each.
    fn instructions(&self) -> impl Iterator<Item = (Option<spirv::Op>, &[u32])> {
        const HEADER_WORDS: usize = 5;
        let mut rest = &self.words[HEADER_WORDS..];
        std::iter::from_fn(move || {
            let (first, instruction) = (*rest.first()?, &rest[..(rest[0] >> 16) as usize]);
            rest = &rest[instruction.len()..];
            Some((spirv::Op::from_u32(first & 0xffff), &instruction[1..]))
        })
    }
}

impl Emitter<'_> {
    /// Whether the module's reader has something without an extension.
    pub fn is_core(&self, need: Need) -> bool {
        self.options.language.is_none_or(|language| need.support(language) == needs::Support::Core)
    }

    /// Keeps what is computed from a value at full precision. GLSL ES gives a few built-ins a low one, which spreads
    /// through an expression. SPIRV-Cross stores a value that is read twice in a `highp` variable, and drivers fold the rest.
    pub fn at_high_precision(&mut self, value: Val) -> Val {
        match value.shape.num {
            _ if !matches!(self.options.language, Some(Language::GlslEs(_))) => value,
            Num::Float => self.w.glsl(GLOp::FMax, &[value, value]),
            _ => self.w.binary(spirv::Op::BitwiseOr, value, value),
        }
    }

    /// OpenGL counts a point's y from the top of its window, which `flip_y` makes the bottom of the picture.
    pub fn place_in_point(&mut self, place: Val) -> Val {
        if !(self.options.flip_y && self.is_for_opengl()) {
            return place;
        }
        let (x, y, one) = (self.w.lane(place, 0), self.w.lane(place, 1), self.w.float(1.0));
        let y = self.w.binary(spirv::Op::FSub, one, y);
        self.w.join(&[x, y])
    }

    pub fn is_for_opengl(&self) -> bool {
        self.options.language.is_some_and(Language::is_for_opengl)
    }
}
