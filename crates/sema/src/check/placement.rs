//! Whether each `register` and `packoffset` suits what it is on. These rules hold whether or not that is used.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Span, Stage};
use ferrofx_ir::types::{Dimension, TextureType, Type, TypeId};

use super::Checker;
use crate::hir::{Buffer, Global, Register, Storage};

type Verdict = Result<(), Diagnostic>;

fn misplaced(span: Span, message: impl Into<String>) -> Verdict {
    Err(Diagnostic::error(Code::BadRegister, span, message))
}

pub(super) fn stray_stream(span: Span) -> Diagnostic {
    Diagnostic::error(Code::BadGeometryInterface, span, "a stream can only be a parameter")
}

impl Checker<'_> {
    pub(super) fn check_placements(&mut self) {
        let unit = &self.unit;
        let uniforms = unit.globals.iter().filter(|global| global.storage == Storage::Uniform);
        let verdicts = uniforms.map(|global| self.check_uniform(global));
        let verdicts = verdicts.chain(unit.buffers.iter().map(|buffer| self.check_buffer(buffer)));
        for error in verdicts.filter_map(Result::err).collect::<Vec<_>>() {
            self.report(error);
        }
    }

    fn check_uniform(&self, global: &Global) -> Verdict {
        let declaration = &global.declaration;
        let ty = self.unit.types.get(self.innermost(declaration.ty).0);
        let letters: &[u8] = match ty {
            Type::Interface(_) if global.buffer.is_some() => {
                return Err(Diagnostic::error(
                    Code::InterfaceInBuffer,
                    declaration.span,
                    "a buffer cannot hold an interface",
                ));
            }
            Type::Stream { .. } if self.profile.stage != Stage::Effect => {
                return Err(stray_stream(declaration.span));
            }
            Type::Struct(_) => return self.check_compound(global),
            Type::Texture(TextureType::Typed { dimension: Dimension::Buffer, .. })
            | Type::Buffer(_) => b"t",
            Type::Texture(_) => b"ts",
            Type::Sampler(_) => b"st",
            Type::Uav { .. } => b"u",
            _ => return Ok(()),
        };
        let is_strict =
            self.profile.has(Features::DESCRIPTOR_RANGES) && !self.profile.has(Features::DXIL);
        if let Some(offset) = global.pack_offset.filter(|_| is_strict) {
            return Err(Diagnostic::error(
                Code::BadRegisterSpace,
                offset.span,
                "a resource cannot have a `packoffset`",
            ));
        }
        // The second letter serves code that is shared with Direct3D 9.
        let letters = &letters[..if is_strict { 1 } else { letters.len() }];
        let is_right =
            |it: &Register| letters.contains(&it.class) || it.class == Register::NO_CLASS;
        // DXC passes over one that is for some profile, or stands beside the right one.
        let is_spare = |it: &Register| {
            !self.dialect.is_fxc()
                && (it.profile.is_some() || self.unit[declaration.registers].iter().any(is_right))
        };
        let is_wrong = |it: &&Register| !is_right(it) && !is_spare(it);
        match self.unit[declaration.registers].iter().find(is_wrong) {
            Some(wrong) => self.wrong_letter(wrong, letters[0]),
            None => Ok(()),
        }
    }

    fn wrong_letter(&self, register: &Register, wanted: u8) -> Verdict {
        let code = if self.profile.has(Features::DESCRIPTOR_RANGES) {
            Code::BadRegisterSpace
        } else {
            Code::BadRegister
        };
        let message = format!("expected a register such as `{}0`", char::from(wanted));
        Err(Diagnostic::error(code, register.span, message))
    }

    fn check_compound(&self, Global { declaration, .. }: &Global) -> Verdict {
        if self.profile.stage == Stage::Effect || !self.contains_objects(declaration.ty) {
            return Ok(());
        }
        if !self.profile.has(Features::OBJECTS_IN_STRUCTS) {
            let message = format!(
                "in {}, a uniform struct cannot contain textures, samplers or other objects",
                self.profile
            );
            return Err(Diagnostic::error(Code::ObjectInStruct, declaration.span, message));
        }
        let is_stream =
            |run: &(TypeId, u64)| matches!(self.unit.types.get(run.0), Type::Stream { .. });
        match self.runs(self.innermost(declaration.ty).0).iter().any(is_stream) {
            true => Err(stray_stream(declaration.span)),
            false => Ok(()),
        }
    }

    fn check_buffer(&self, buffer: &Buffer) -> Verdict {
        let (registers, is_old) =
            (&self.unit[buffer.registers], self.profile.has(Features::REGISTER_SETS));
        let letter = if buffer.is_texture_buffer { b't' } else { b'b' };
        let ignores_constant_registers =
            is_old || self.flags.contains(CompileFlags::JUNE_2010) && !buffer.is_texture_buffer;
        for register in registers {
            if register.profile.is_some() {
                return Err(Diagnostic::error(
                    Code::BufferRegisterByProfile,
                    register.span,
                    "a buffer's register cannot depend on the profile",
                ));
            } else if !([letter, Register::NO_CLASS].contains(&register.class)
                || ignores_constant_registers && register.class == b'c')
            {
                return self.wrong_letter(register, letter);
            } else if register.class == registers[0].class && register.index != registers[0].index {
                return misplaced(register.span, "a buffer has only one register");
            }
        }
        let members = buffer.members.iter().map(|&id| &self.unit[id]);
        if is_old || !members.clone().any(|member| self.is_placed(member)) {
            return Ok(());
        }
        members.into_iter().try_for_each(|member| self.check_pack_offset(member))?;
        if self.unit.types.has_dxil_layout { self.check_overlaps(buffer) } else { Ok(()) }
    }

    /// In a buffer, any register but a `c` counts as a place.
    fn is_placed(&self, member: &Global) -> bool {
        member.pack_offset.is_some()
            || self.unit[member.declaration.registers].iter().any(|it| it.class != b'c')
    }

    /// For a member of a buffer in which some have a place.
    fn check_pack_offset(&self, member: &Global) -> Verdict {
        let Global { declaration, pack_offset, .. } = member;
        let Some(offset) = pack_offset else {
            if self.is_placed(member) || !self.dialect.is_fxc() {
                return Ok(());
            }
            return misplaced(
                declaration.span,
                "if one member of a buffer has a `packoffset` or a `register`, all must have",
            );
        };
        let fits = match self.unit.types.get(declaration.ty) {
            Type::Scalar(_) => true,
            Type::Vector(_, lanes) => offset.lane + lanes <= 4,
            _ => offset.lane == 0,
        };
        if fits {
            Ok(())
        } else {
            misplaced(offset.span, "a value of this type cannot start at that component")
        }
    }
}
