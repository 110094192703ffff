//! Constant buffers and texture buffers.

use ferrofx_base::{Features, Name};
use ferrofx_d3d::chunk::Rdef;
use ferrofx_d3d::chunk::rdef::{Buffer, VariableFlags};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::{Majority, Scalar};
use ferrofx_ir::{Count, Resource};

use super::guessed::Accesses;
use super::layout::{Layout, Member, Packing, Shape, indented};
use super::resources::register;
use super::{Content, Declared, Globals, Section};
use crate::names::{Names, is_identifier};
use crate::{Result, inexpressible};

const GLOBALS: &str = "$Globals";
const PARAMETERS: &str = "$Params";

/// A variable, and its initialiser or nothing.
type Variable = (Member, String);

/// Whether a compiler would put each where it is, without being told.
fn lie_in_order(variables: &[Variable]) -> bool {
    let mut end = 0;
    variables.iter().all(|(member, _)| {
        member.offset
            == Packing::constant_offset(&member.layout, std::mem::replace(&mut end, member.end()))
    })
}

/// Such as `c3.y`.
fn place(member: &Member) -> Result<String> {
    let lane = ["", ".y", ".z", ".w"][(member.offset % REGISTER_BYTES / 4) as usize];
    match member.offset.is_multiple_of(4) {
        true => Ok(format!("c{}{lane}", member.offset / REGISTER_BYTES)),
        false => Err(inexpressible(format_args!("the offset of `{}`", member.name))),
    }
}

impl Globals<'_> {
    /// `described` is the buffer's reflection data, if it has any.
    pub(super) fn constant_buffer(
        &mut self,
        resource: &Resource,
        described: Option<(&Rdef, &Buffer)>,
        accesses: &Accesses,
    ) -> Result<Declared> {
        let is_object = resource.count != Count::One || self.is_template(resource, described);
        let mut own_names = Names::default();
        let variables = match described {
            Some((rdef, buffer)) => {
                self.variables(rdef, buffer, is_object.then_some(&mut own_names))?
            }
            None => {
                let bytes = resource.kind.constants().map_or(0, |it| it.bytes);
                let members = match is_object {
                    true => filled(accesses.constants(&mut own_names, "c", bytes)),
                    false => accesses.constants(&mut self.names, &resource.name, bytes),
                };
                members.into_iter().map(|member| (member, String::new())).collect()
            }
        };
        let members = Vec::from_iter(variables.iter().map(|it| it.0.clone()));
        if is_object {
            return Ok(self.buffer_object(resource, members, described.is_some()));
        }
        match resource.name.as_str() {
            GLOBALS if self.is_loose(resource) => self.loose_uniforms(variables)?,
            PARAMETERS if !self.is_dxil() => {
                self.uniform_parameters.extend(variables.iter().map(|(it, value)| {
                    format!("uniform {}{value}", it.layout.declaration(&it.name))
                }))
            }
            _ => self.buffer_block(resource, &variables, described.is_some())?,
        }
        let content = Content::Variables(Layout::structure(Name::default(), members));
        Ok(Declared { name: Name::default(), content })
    }

    fn is_loose(&self, resource: &Resource) -> bool {
        !self.is_dxil()
            || resource.space == 0
                && self.first_free_buffer.is_some_and(|it| resource.slot == Some(it))
    }

    /// Reflection shows a `ConstantBuffer<T>` as a buffer with one struct, which has the buffer's name.
    fn is_template(&self, resource: &Resource, described: Option<(&Rdef, &Buffer)>) -> bool {
        let Some((rdef, Buffer { variables, .. })) = described else { return false };
        let [only] = &variables[..] else { return false };
        self.profile.has(Features::DESCRIPTOR_RANGES)
            && only.name == resource.name
            && !rdef.ty(only.ty).members.is_empty()
            && rdef.ty(only.ty).elements == 0
    }

    fn variables(
        &mut self,
        rdef: &Rdef,
        buffer: &Buffer,
        mut scope: Option<&mut Names>,
    ) -> Result<Vec<Variable>> {
        let mut variables = Vec::new();
        for variable in &buffer.variables {
            let name = scope.as_deref_mut().unwrap_or(&mut self.names).claim(&variable.name);
            let layout = self.reflected_layout(rdef, variable.ty, (&name, Packing::Constant), 0)?;
            let words = variable.default.as_ref();
            let initialiser =
                words.filter(|it| layout.bytes as usize <= 4 * it.len()).map(|words| {
                    let word = |offset: u32| u64::from(words[offset as usize / 4]);
                    // FXC stores the numbers column by column, in the order of the source.
                    layout.initialiser(Majority::Column, &|scalar: Scalar, offset| match scalar
                        .width()
                    {
                        64 => word(offset) | word(offset + 4) << 32,
                        _ => word(offset),
                    })
                });
            let is_used = variable.flags.contains(VariableFlags::USED);
            let member = Member { name, offset: variable.offset, layout, is_used };
            variables.push((member, initialiser.unwrap_or_default()));
        }
        Ok(variables)
    }

    /// A `ConstantBuffer<T>`, or an array of them.
    fn buffer_object(
        &mut self,
        resource: &Resource,
        members: Vec<Member>,
        is_reflected: bool,
    ) -> Declared {
        let only =
            members.first().filter(|_| is_reflected && members.len() == 1).map(|only| match &only
                .layout
                .shape
            {
                Shape::Array { element, .. } => element.clone(),
                _ => only.layout.clone(),
            });
        let wanted = format!("{}_t", resource.name);
        let layout = match only.as_ref().map(|it| (it, &it.shape)) {
            Some((layout, Shape::Struct { name, .. })) if is_identifier(name) => layout.clone(),
            Some((_, Shape::Struct { members, .. })) => {
                self.structs.define(&mut self.names, &wanted, members.clone())
            }
            _ => self.structs.define(&mut self.names, &wanted, members),
        };
        let class = if resource.kind.constants().is_some() { "Constant" } else { "Texture" };
        let name = self.object(resource, format!("{class}Buffer<{}>", layout.name()), None);
        Declared { name, content: Content::Variables(layout) }
    }

    /// FXC's `register()` names no lane, so if one needs that, the gaps are filled instead.
    fn loose_uniforms(&mut self, mut variables: Vec<Variable>) -> Result<()> {
        let may_place =
            self.is_dxil() || variables.iter().all(|it| it.0.offset.is_multiple_of(REGISTER_BYTES));
        let places = may_place && !lie_in_order(&variables);
        if !places {
            variables.sort_by_key(|it| it.0.offset);
        }
        let mut end = 0;
        for (member, initialiser) in &variables {
            while !places && Packing::constant_offset(&member.layout, end) < member.offset {
                let (name, registers) =
                    (self.names.numbered("unused"), (member.offset - end) / REGISTER_BYTES);
                let gap = match end.is_multiple_of(REGISTER_BYTES) && registers > 0 {
                    true => Layout::array(
                        Layout::numbers(Scalar::Float, 4),
                        registers,
                        Packing::Constant,
                    ),
                    false => Layout::numbers(Scalar::Float, 1),
                };
                self.add(Section::Uniforms, format!("{};\n", gap.declaration(&name)));
                end = end.saturating_add(gap.bytes);
            }
            if !places && Packing::constant_offset(&member.layout, end) != member.offset {
                return Err(inexpressible(format_args!("the offset of `{}`", member.name)));
            }
            let place =
                if places { format!(" : register({})", place(member)?) } else { String::new() };
            self.add(
                Section::Uniforms,
                format!("{}{place}{initialiser};\n", member.layout.declaration(&member.name)),
            );
            end = member.end();
        }
        Ok(())
    }

    fn buffer_block(
        &mut self,
        resource: &Resource,
        variables: &[Variable],
        is_reflected: bool,
    ) -> Result<()> {
        let keyword = if resource.kind.constants().is_some() { "cbuffer" } else { "tbuffer" };
        // A buffer's name hides nothing, and nothing hides it.
        let name = match is_reflected {
            true => Names::default().claim(&resource.name),
            false => self.names.claim(&resource.name.to_uppercase()),
        };
        let mut text = format!("{keyword} {name} : {}\n{{\n", register(resource));
        let is_in_order = lie_in_order(variables);
        for (member, initialiser) in variables {
            let place = match is_in_order {
                true => String::new(),
                false => format!(" : packoffset({})", place(member)?),
            };
            let declaration = member.layout.declaration(&member.name);
            text += &indented(&format!("{declaration}{place}{initialiser}"));
        }
        self.add(Section::Buffers, text + "};\n");
        Ok(())
    }

    /// `$Globals` takes the first register that is free, so those below its own must be taken.
    pub(super) fn keep_registers_below_globals(&mut self, resources: &[Resource]) {
        let buffers = resources.iter().filter(|it| it.kind.constants().is_some() && it.space == 0);
        let loose = buffers
            .clone()
            .filter(|it| matches!(it.name.as_str(), GLOBALS | PARAMETERS) && self.is_loose(it));
        const MOST_BUFFERS: u32 = 15;
        for slot in 0..loose.filter_map(|it| it.slot).max().unwrap_or(0).min(MOST_BUFFERS) {
            if buffers.clone().all(|it| it.slot != Some(slot)) {
                let [buffer, variable] = ["Unused", "unused"].map(|it| self.names.numbered(it));
                let text =
                    format!("cbuffer {buffer} : register(b{slot}) {{ float {variable}; }};\n");
                self.add(Section::Buffers, text);
            }
        }
    }
}

/// The register that DXC gives to uniforms outside any buffer, if a `$Globals` is there. A source for DXC can give
/// that name to a `cbuffer` in any register, and an unused buffer takes none, so any other stays a `cbuffer`.
pub(super) fn first_free_buffer(resources: &[Resource]) -> Option<u32> {
    let buffers = resources.iter().filter(|it| it.kind.constants().is_some() && it.space == 0);
    let slot = buffers.clone().filter(|it| it.name == GLOBALS).filter_map(|it| it.slot).min()?;
    let below = buffers.filter(|it| it.slot.is_some_and(|other| other < slot));
    (below.count() == slot as usize).then_some(slot)
}

/// A struct has no `packoffset`, so its gaps need members.
fn filled(members: Vec<Member>) -> Vec<Member> {
    let (mut all, mut end) = (Vec::new(), 0);
    for member in members {
        if let length @ 1.. = (member.offset - end) / REGISTER_BYTES {
            let rows = Layout::array(Layout::numbers(Scalar::Float, 4), length, Packing::Constant);
            all.push(Member::new(format!("unused{}", end / REGISTER_BYTES).into(), end, rows));
        }
        end = member.end();
        all.push(member);
    }
    all
}
