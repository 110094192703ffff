//! What follows a colon in a declaration: semantics, `register` and `packoffset`.

use ferrofx_base::{Code, Features, Profile, Span, Stage, Symbol};

use super::{Checked, Checker, refuse};
use crate::hir::{List, PackOffset, Register};
use ferrofx_syntax::arena::PoolId;
use ferrofx_syntax::ast::{self, Ident, Specifier};

pub(super) struct Specifiers {
    pub semantic: Option<Symbol>,
    pub registers: List<Register>,
    pub pack_offset: Option<PackOffset>,
}

const STAGES: [&str; 6] = ["vs", "ps", "gs", "hs", "ds", "cs"];

fn is_stage_or_profile(text: &[u8]) -> bool {
    str::from_utf8(text).is_ok_and(|it| STAGES.contains(&it) || Profile::parse(it).is_some())
}

fn number(digits: &[u8]) -> Option<u32> {
    str::from_utf8(digits).ok()?.parse().ok()
}

/// The number after a register's letter. Letters after it mean nothing.
fn slot_number(slot: &[u8]) -> u32 {
    let digits = slot.get(1..).unwrap_or_default();
    number(&digits[..digits.iter().take_while(|it| it.is_ascii_digit()).count()]).unwrap_or(0)
}

impl Checker<'_> {
    /// For all but the members of a `cbuffer`, which alone may have a `packoffset`.
    #[inline]
    pub(super) fn specifiers(&mut self, list: ast::List<Specifier>) -> Checked<Specifiers> {
        let specifiers = self.member_specifiers(list)?;
        match specifiers.pack_offset {
            Some(at) => refuse!(
                self,
                Code::MisplacedPackOffset,
                at.span,
                "`packoffset` is only allowed in a `cbuffer`"
            ),
            None => Ok(specifiers),
        }
    }

    /// For a `cbuffer` itself, whose register takes no stray letters.
    pub(super) fn buffer_specifiers(&mut self, list: ast::List<Specifier>) -> Checked<Specifiers> {
        for specifier in &self.ast[list] {
            if let Specifier::Register { slot, offset: None, .. } = *specifier
                && let [b'b', digits @ ..] = self.bytes(slot.symbol)
                && !digits.iter().all(u8::is_ascii_digit)
            {
                return refuse!(
                    self,
                    Code::BadRegister,
                    slot.span,
                    "expected `b` and a number, as in `b2`"
                );
            }
        }
        let specifiers = self.specifiers(list)?;
        if self.profile.has(Features::DESCRIPTOR_RANGES)
            || self.profile.has(Features::REGISTER_SETS)
        {
            return Ok(specifiers);
        }
        // Before shader model 5.1, `b3[2]` is `b3`.
        let slots = self.ast[list].iter().filter_map(|specifier| match specifier {
            Specifier::Register { slot, .. } => Some(slot.symbol),
            _ => None,
        });
        let first = (self.unit.pools.registers.len() - specifiers.registers.len()) as u32;
        for (at, slot) in (first..).zip(slots) {
            self.unit.pools.registers[PoolId(at)].index = slot_number(self.bytes(slot));
        }
        Ok(specifiers)
    }

    pub(super) fn member_specifiers(&mut self, list: ast::List<Specifier>) -> Checked<Specifiers> {
        let mut specifiers =
            Specifiers { semantic: None, registers: List::EMPTY, pack_offset: None };
        let start = self.unit.pools.registers.len();
        for specifier in &self.ast[list] {
            match *specifier {
                // To DXC the first counts.
                Specifier::Semantic(_)
                    if specifiers.semantic.is_some() && !self.dialect.is_fxc() => {}
                Specifier::Semantic(name) => specifiers.semantic = Some(name.symbol),
                Specifier::PayloadAccess(_) => {}
                Specifier::Width(width) => {
                    return refuse!(
                        self,
                        Code::Syntax,
                        self.ast[width].span,
                        "only a field can have a width"
                    );
                }
                Specifier::Register { profile, slot, offset, space } => {
                    let register = self.register(profile, slot, offset, space)?;
                    let is_rival = |old: &Register| {
                        let is_for_any = old.profile.is_none() || register.profile.is_none();
                        old.class == register.class
                            && (old.profile == register.profile
                                || is_for_any && self.unit.is_like_dxc)
                            && (old.index, old.space) != (register.index, register.space)
                    };
                    if self.unit[specifiers.registers].iter().any(is_rival) {
                        return refuse!(
                            self,
                            Code::ConflictingRegisters,
                            register.span,
                            "it already has another register"
                        );
                    }
                    self.unit.pools.registers.push(register);
                    specifiers.registers = List::new(start..self.unit.pools.registers.len());
                }
                Specifier::PackOffset { slot, lane } => {
                    specifiers.pack_offset = Some(self.pack_offset(slot, lane)?);
                }
            }
        }
        Ok(specifiers)
    }

    fn register(
        &mut self,
        profile: Option<Ident>,
        slot: Ident,
        offset: Option<ast::ExprId>,
        space: Option<Ident>,
    ) -> Checked<Register> {
        let span = slot.span;
        let text = self.bytes(slot.symbol);
        if let (None, Some(space), false) = (profile, space, self.dialect.is_fxc())
            && is_stage_or_profile(text)
        {
            let (space, profile) = (Some(self.space(space, true)?), Some(slot.symbol));
            return Ok(Register { profile, class: Register::NO_CLASS, index: 0, space, span });
        }
        let class = text.first().unwrap_or(&0);
        let is_garbled = match self.unit.is_like_dxc {
            true => !text.iter().skip(1).all(u8::is_ascii_digit),
            false => text.get(1).is_some_and(|it| !it.is_ascii_digit()) && b"stu".contains(class),
        };
        if is_garbled && offset.is_none() {
            if self.knows_model_6() && space.is_none() && text.starts_with(b"space") {
                let space = Some(self.space(slot, profile.is_some())?);
                return Ok(Register {
                    profile: profile.map(|it| it.symbol),
                    class: Register::NO_CLASS,
                    index: 0,
                    space,
                    span,
                });
            }
            return refuse!(
                self,
                Code::BadRegister,
                span,
                "expected a letter and a number, as in `t2`"
            );
        }
        let (class, mut index) = (class.to_ascii_lowercase(), slot_number(text));
        if let Some(offset) = offset {
            let offset = self.constant(offset)?.filter(|it| it.1 >= 0.0 || !self.unit.is_like_dxc);
            let Some((_, offset)) = offset else {
                return refuse!(
                    self,
                    Code::TypeMismatch,
                    span,
                    "a register's offset must be a constant number"
                );
            };
            // DXC takes `t2[3]` for `t2`.
            if !self.profile.has(Features::DXIL) {
                index = index.wrapping_add(offset as i64 as u32);
            }
        }
        if let Some(profile) = profile {
            let name = self.unit.name(profile.symbol);
            let is_stage = STAGES.contains(&name.as_str());
            let parse =
                if self.profile.has(Features::DXIL) { Profile::parse } else { Profile::parse_fxc };
            // DXC looks only at the start.
            let is_stage = is_stage
                || self.unit.is_like_dxc
                    && name.split_once('_').is_some_and(|it| STAGES.contains(&it.0));
            if !is_stage && parse(&name).is_none() {
                return refuse!(
                    self,
                    Code::BadRegisterProfile,
                    profile.span,
                    "`{name}` is not a profile"
                );
            }
        }
        // As in FXC, what follows `t1[2]` is read only where a space would mean something.
        let has_spaces = self.profile.has(Features::DESCRIPTOR_RANGES) && b"bstu".contains(&class);
        let space = space.filter(|_| offset.is_none() || profile.is_some() || has_spaces);
        let space = space.map(|space| self.space(space, profile.is_some())).transpose()?;
        Ok(Register { profile: profile.map(|it| it.symbol), class, index, space, span })
    }

    fn space(&mut self, name: Ident, has_profile: bool) -> Checked<u32> {
        let mut text = self.bytes(name.symbol).to_vec();
        if !self.unit.is_like_dxc {
            text.make_ascii_lowercase();
        }
        let Some(space) = text.strip_prefix(b"space").and_then(number) else {
            return refuse!(
                self,
                Code::BadRegisterSpace,
                name.span,
                "expected a space, as in `space1`"
            );
        };
        let is_old = !self.profile.has(Features::DESCRIPTOR_RANGES)
            && self.profile.stage != Stage::RootSignature;
        if is_old && !has_profile {
            return refuse!(
                self,
                Code::SpacesUnsupported,
                name.span,
                "spaces need shader model 5.1"
            );
        }
        Ok(space)
    }

    fn pack_offset(&mut self, slot: Ident, lane: Option<Ident>) -> Checked<PackOffset> {
        let span: Span = slot.span;
        let register = match self.bytes(slot.symbol) {
            [b'c' | b'C'] => 0,
            [b'c' | b'C', digits @ ..] if let Some(register) = number(digits) => register,
            _ => {
                return refuse!(
                    self,
                    Code::BadPackOffset,
                    span,
                    "expected a constant register, as in `c2`"
                );
            }
        };
        let lane = match lane.map(|lane| self.bytes(lane.symbol)) {
            None | Some(b"x" | b"r") => 0,
            Some(b"y" | b"g") => 1,
            Some(b"z" | b"b") => 2,
            Some(b"w" | b"a") => 3,
            Some(_) => {
                return refuse!(
                    self,
                    Code::BadRegister,
                    span,
                    "expected one component, as in `c2.y`"
                );
            }
        };
        Ok(PackOffset { register, lane, span })
    }
}
