//! That each register is declared, may be read or written, and is indexed within its bounds.

use super::signatures::number_of;
use super::{Validator, Verdict, require};
use crate::Coded;
use crate::sm4::*;

impl Validator<'_> {
    pub(super) fn destination(&self, operand: &Operand) -> Verdict {
        if operand.register == Register::Null {
            return Ok(());
        }
        let is_writable = operand.register.is_output()
            || matches!(operand.register, Register::Temp | Register::IndexableTemp);
        require!(is_writable, "`{}` cannot be written", operand.register.name());
        let has_mask = match operand.select {
            Select::Mask(mask) => !mask.is_empty(),
            Select::None | Select::Scalar => operand.dimensions == 0,
            Select::Swizzle(_) | Select::Lane(_) => false,
        };
        require!(has_mask, "a destination needs a write mask");
        self.register(operand, operand.write_mask())
    }

    /// `places` are those of its swizzle that are read.
    pub(super) fn source(&self, operand: &Operand, places: Mask) -> Verdict {
        if operand.is_literal() {
            return Ok(());
        }
        require!(!operand.register.is_output(), "`{}` cannot be read", operand.register.name());
        let selects = matches!(operand.select, Select::Swizzle(_) | Select::Lane(_))
            || operand.dimensions == 0;
        require!(selects, "a source needs a swizzle");
        self.register(
            operand,
            places.lanes().map(|place| Mask::of(operand.read_swizzle().get(place))).collect(),
        )
    }

    /// Checks the number of indices, and that only those from `first_free` on are known at run time alone.
    fn indices(&self, operand: &Operand, dimensions: u8, first_free: usize) -> Verdict {
        let name = operand.register.name();
        require!(operand.dimensions == dimensions, "`{name}` takes {dimensions} indices here");
        for (position, index) in operand.indices().enumerate() {
            let Some(relative) = index.relative.map(|id| self.program.relative_operand(id)) else {
                continue;
            };
            require!(position >= first_free, "this index of `{name}` must be a literal");
            let is_plain = matches!(relative.register, Register::Temp | Register::IndexableTemp)
                && matches!(relative.select, Select::Lane(_))
                && relative.modifier == Modifier::None;
            require!(is_plain, "an index must be one lane of a temporary");
            self.source(relative, Mask::X)?;
        }
        Ok(())
    }

    fn register(&self, operand: &Operand, lanes: Mask) -> Verdict {
        let (number, last) = (operand.values[0], operand.last_index());
        let len = match operand.register {
            Register::Temp => {
                require!(number < self.phase.temps.unwrap_or(0), "`r{number}` is past `dcl_temps`");
                return self.indices(operand, 1, 1);
            }
            Register::IndexableTemp => {
                self.indices(operand, 2, 1)?;
                let &(len, width) = self
                    .phase
                    .arrays
                    .get(&number)
                    .ok_or_else(|| format!("`x{number}` is not declared"))?;
                require!(
                    Mask::first(width as usize).contains(lanes),
                    "`x{number}` has only {width} lanes"
                );
                len
            }
            Register::ImmediateConstantBuffer => {
                self.indices(operand, 1, 0)?;
                self.globals.constant_rows.ok_or("`icb` is not declared")? as u32
            }
            Register::ConstantBuffer => match self.bound(operand, 1)? {
                Some(&Declaration::ConstantBuffer { len, dynamic, .. }) => {
                    require!(
                        dynamic || operand.indices().all(|index| index.relative.is_none()),
                        "`cb{number}` is not declared `dynamicIndexed`"
                    );
                    if len == 0 { u32::MAX } else { len }
                }
                _ => u32::MAX,
            },
            Register::This => return self.indices(operand, 1, 0),
            _ => return self.port_operand(operand, lanes),
        };
        require!(
            last.relative.is_some() || last.offset < len,
            "index {} is outside `{}`",
            last.offset,
            operand.register.name()
        );
        Ok(())
    }

    fn port_operand(&self, operand: &Operand, lanes: Mask) -> Verdict {
        let (register, number, name) =
            (operand.register, number_of(operand), operand.register.name());
        let dimensions = self
            .port_dimensions(register)
            .ok_or_else(|| format!("`{name}` cannot be used here"))?;
        self.indices(operand, dimensions, 0)?;
        let point = operand.index(0);
        let has_point =
            dimensions < 2 || point.relative.is_some() || point.offset < self.points_in(register);
        require!(has_point, "there is no vertex {}", point.offset);
        if dimensions > 0 && operand.last_index().relative.is_some() {
            let is_in_range = self
                .phase
                .ranges
                .iter()
                .any(|(file, range)| *file == register && range.contains(&number));
            require!(is_in_range, "`{name}{number}` is in no `dcl_indexrange`");
            return Ok(());
        }
        let declared = self.phase.lanes.get(&(register, number)).copied().unwrap_or_default();
        require!(
            !declared.is_empty() && declared.contains(lanes),
            "lanes of `{name}` are used but not declared"
        );
        Ok(())
    }

    /// The declaration of a binding that has `more` indices of its own. Class linkage picks one at run time.
    fn bound(&self, operand: &Operand, more: u8) -> Result<Option<&Declaration>, String> {
        let is_ranged = self.program.has_ranges() && operand.register != Register::GroupShared;
        let has_linkage = self.globals.objects.contains_key(&(Register::Interface, 0));
        self.indices(operand, 1 + u8::from(is_ranged) + more, usize::from(!has_linkage))?;
        require!(is_ranged || !operand.non_uniform, "`nonuniform` needs shader model 5.1");
        if operand.index(0).relative.is_some() {
            return Ok(None);
        }
        let declaration = self.declared(operand.register, operand.values[0])?;
        if let Some(range) = declaration.binding().and_then(|(_, slot)| slot.range) {
            let Index { offset, relative } = operand.index(1);
            require!(
                relative.is_some() || offset >= range.first,
                "register {offset} is before its range"
            );
        }
        Ok(Some(declaration))
    }

    fn called_interface(&self, operand: &Operand, site: u32) -> Verdict {
        let (number, element) = (operand.values[0], operand.index(1));
        if let Declaration::Interface { dynamic, len, call_sites, .. } =
            *self.declared(Register::Interface, number)?
        {
            require!(site < call_sites, "`fp{number}` has no call site {site}");
            let is_reached =
                if element.relative.is_some() { dynamic } else { element.offset < len };
            require!(is_reached, "`fp{number}` is not declared for this index");
        }
        Ok(())
    }

    /// An operand that names a view, a sampler, a label or the like.
    pub(super) fn object_operand(
        &self,
        instruction: &Instruction,
        operands: &[Operand],
        operand: &Operand,
        role: Role,
    ) -> Verdict {
        let opcode = instruction.opcode;
        let fits = match (role, operand.register) {
            (Role::Texture | Role::View, Register::Resource)
            | (Role::Sampler, Register::Sampler) => true,
            (Role::Uav | Role::View | Role::Memory, Register::Uav)
            | (Role::Memory, Register::GroupShared) => true,
            (Role::View, Register::GroupShared) => {
                matches!(opcode, Opcode::LdRaw | Opcode::LdStructured)
            }
            (Role::View, Register::Rasterizer)
                if matches!(opcode, Opcode::SampleInfo | Opcode::SamplePos) =>
            {
                return Ok(());
            }
            (Role::Label, Register::Label | Register::FunctionBody) => {
                return self.indices(operand, 1, 1);
            }
            (Role::Interface, Register::Interface) => {
                return self.called_interface(operand, instruction.call_site);
            }
            (Role::Stream, Register::Stream) => {
                require!(
                    self.globals.streams.contains(&operand.values[0]),
                    "`m{}` is not declared",
                    operand.values[0]
                );
                return Ok(());
            }
            _ => false,
        };
        require!(fits, "`{}` cannot take `{}` there", opcode.mnemonic(), operand.register.name());
        self.bound(operand, 0)?
            .map_or(Ok(()), |declaration| self.use_of(declaration, instruction, operands))
    }
}
