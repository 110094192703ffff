//! Which `register()` holds for the profile, and which registers those keep.

use ferrofx_base::{Code, Diagnostic, Features};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::{Body, Op, Operand, RegisterClass, Reservation, Variable};

use super::{Uniform, Uniforms};
use crate::Result;
use ferrofx_sema::hir::{Buffer, List, Register, Storage};

impl<'a> Uniforms<'a> {
    /// DXC takes no notice of the profile that a `register()` names.
    pub(super) fn holds_here(&self, register: &Register) -> bool {
        register.profile.filter(|_| !self.profile.has(Features::DXIL)).is_none_or(|symbol| {
            let name = self.unit.symbols.bytes(symbol);
            name.eq_ignore_ascii_case(self.profile.stage.prefix().as_bytes())
                || name.eq_ignore_ascii_case(self.profile.to_string().as_bytes())
        })
    }

    /// Those with this letter that hold for the profile.
    pub(super) fn registers(
        &self,
        list: List<Register>,
        letter: u8,
    ) -> impl Iterator<Item = &'a Register> {
        self.unit[list].iter().filter(move |it| it.class == letter && self.holds_here(it))
    }

    /// The space of a resource with this list, of which `register` is the one for its class.
    pub(super) fn space(&self, list: List<Register>, register: Option<&Register>) -> u32 {
        register
            .or_else(|| self.registers(list, Register::NO_CLASS).last())
            .and_then(|it| it.space)
            .unwrap_or_else(|| self.default_space())
    }

    pub(super) fn block_register(&self, block: &Buffer) -> Option<&'a Register> {
        self.registers(block.registers, block_class(block).letter()).last()
    }

    pub(super) fn register(
        &self,
        root: Uniform,
        class: RegisterClass,
    ) -> Result<Option<&'a Register>> {
        let declaration = self.declaration(root);
        if self.unit.types.dxc_spirv.is_some() {
            // All the resources of a struct count on from one binding.
            return Ok(self.unit[declaration.registers]
                .iter()
                .find(|it| b"bstu".contains(&it.class)));
        } else if self.profile.has(Features::DXIL) {
            // The last one wins. Outside a struct, a texture or a sampler may have the other's letter.
            let is_alone = RegisterClass::of_type(
                self.unit.types.get(self.unit.types.innermost(declaration.ty).0),
            )
            .is_some();
            let fits = |it: &&Register| {
                it.class == class.letter() || is_alone && b"st".contains(&it.class)
            };
            let rank = |it: &&Register| it.class == class.letter();
            return Ok(self.unit[declaration.registers].iter().filter(fits).max_by_key(rank));
        } else if self.profile.has(Features::DESCRIPTOR_RANGES) {
            // Here the first counts, whichever profile it names.
            return Ok(self.unit[declaration.registers]
                .iter()
                .find(|it| it.class == class.letter()));
        }
        let mut registers = self.registers(declaration.registers, class.letter());
        let first = registers.next();
        if let Some(second) =
            registers.find(|it| first.is_some_and(|first| first.index != it.index))
        {
            let (name, letter) = (self.unit.name(declaration.name), char::from(second.class));
            let message = format!("`{name}` has two `{letter}` registers for {}", self.profile);
            return Err(Diagnostic::error(Code::RepeatedRegister, second.span, message));
        }
        Ok(first)
    }

    pub(super) fn is_placed(&self, root: Uniform) -> bool {
        matches!(root, Uniform::Global(id) if self.unit[id].pack_offset.is_some())
            || self.unit[self.declaration(root).registers].iter().any(|it| self.holds_here(it))
    }

    /// The uniform that `lane` is read from, if it is read at a fixed place.
    pub fn variable_of(&self, body: &Body, lane: Operand) -> Option<&Variable> {
        let load =
            Some(&body[lane]).filter(|it| it.op == Op::LoadConstant && it.arg(1).is_none())?;
        let handle = Some(&body[load.arg(0)]).filter(|handle| handle.op == Op::Handle)?;
        let byte = load.imm.checked_mul(REGISTER_BYTES)? + 4 * lane.source(0) as u32;
        let mut variables = self.resources[handle.resource()].kind.constants()?.variables.iter();
        variables.find(|it| byte.checked_sub(it.offset).is_some_and(|within| within < it.bytes))
    }

    /// From shader model 5.1 on, a resource that is not used keeps nothing.
    pub(super) fn reservations(&mut self) -> Vec<Reservation> {
        let mut kept = Vec::new();
        let is_wanted = |resource: &ferrofx_ir::Resource| resource.reserved.is_none();
        if self.profile.has(Features::DESCRIPTOR_RANGES) || !self.resources.iter().any(is_wanted) {
            return kept;
        }
        let mut keep = |class, first: u32, count: u32| {
            kept.push(Reservation { class, space: 0, slots: first..first.saturating_add(count) });
        };
        for block in self.unit.buffers.iter() {
            if let Some(register) = self.block_register(block) {
                keep(block_class(block), register.index, 1);
            }
        }
        let globals =
            self.unit.globals.enumerate().filter(|(_, it)| it.storage == Storage::Uniform);
        let parameters = self.parameters.iter().map(|&id| &self.unit[id]);
        let declarations = globals.map(|(_, global)| &global.declaration).chain(parameters);
        for declaration in declarations.filter(|declaration| !declaration.registers.is_empty()) {
            let objects = self.layout.extent(&self.unit.types, declaration.ty).objects;
            for class in RegisterClass::ALL.into_iter().filter(|&class| objects.of_class(class) > 0)
            {
                for register in self.registers(declaration.registers, class.letter()) {
                    keep(class, register.index, objects.of_class(class));
                }
            }
        }
        kept
    }
}

fn block_class(block: &Buffer) -> RegisterClass {
    if block.is_texture_buffer { RegisterClass::ReadOnly } else { RegisterClass::ConstantBuffer }
}
