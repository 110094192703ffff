//! The shader's resources: the declarations and reflection data of its functions, at the slots that they are bound to.

use std::collections::BTreeMap;

use ferrofx_base::{Code, Name, Profile};
use ferrofx_d3d::chunk::rdef::{
    Binding, BindingFlags, BindingKind, Buffer, BufferKind, Type, TypeIndex, VariableFlags,
    ViewDimension,
};
use ferrofx_d3d::chunk::{Features, Rdef};
use ferrofx_d3d::sm4::{
    Declaration, Dimension, Register, ResourceSlot, ReturnType, UavFlags, View,
};
use ferrofx_d3d::{Coded, CompiledShader};
use rustc_hash::FxHashSet;

use crate::{Destination, Instance, Result, refuse};

const CREATOR: &str = concat!("ferrofx ", env!("CARGO_PKG_VERSION"));
/// The order of the declarations.
const ORDER: [Register; 4] =
    [Register::ConstantBuffer, Register::Sampler, Register::Resource, Register::Uav];
/// The UAV slots of feature level 11.0.
const BASIC_UAV_SLOTS: u32 = 8;

fn rank(register: Register) -> usize {
    ORDER.iter().position(|&it| it == register).unwrap_or(0)
}

/// Reflection data has the constant buffers last.
fn listed_place(register: Register, slot: u32) -> (usize, u32) {
    (if register == Register::ConstantBuffer { ORDER.len() } else { rank(register) }, slot)
}

pub(crate) struct Resources {
    declarations: BTreeMap<(usize, u32), Declaration>,
    rdef: Rdef,
    /// Each of the buffers that reflection lists, with its binding's place.
    buffers: Vec<((usize, u32), Buffer)>,
    listed: FxHashSet<(Name, usize, u32, u32)>,
    pub features: Features,
}

impl Resources {
    pub fn new(profile: Profile) -> Resources {
        let rdef = Rdef::new(profile.stage, profile.version, 0, Name::new_static(CREATOR));
        let (declarations, buffers, listed, features) = Default::default();
        Resources { declarations, rdef, buffers, listed, features }
    }

    /// Adds what one function uses.
    pub fn add(&mut self, shader: &CompiledShader, instance: &Instance) -> Result<()> {
        let bindings = shader.rdef.iter().flat_map(|rdef| &rdef.bindings);
        let bindings: BTreeMap<_, _> =
            bindings.map(|it| ((it.kind.register(), it.slot), it)).collect();
        let first_type = self.rdef.types.len() as u32;
        self.rdef.types.extend(
            shader.rdef.iter().flat_map(|it| &it.types).map(|ty| moved_type(ty, first_type)),
        );
        for declaration in shader.program.declarations() {
            let Some((register, ResourceSlot { id, .. })) = declaration.binding() else { continue };
            let to = instance.destination(register, id)?;
            self.declare(moved(declaration, to)?, to)?;
            let nearest = bindings.range((register, 0)..=(register, id)).next_back();
            let (Some((_, &binding)), Some(rdef)) = (nearest, &shader.rdef) else { continue };
            let element = id - binding.slot;
            let start =
                instance.find(register, binding.slot).filter(|it| it.register == to.register);
            let (name, slot, count) = match start {
                // An array stays one binding if it is moved as one.
                Some(start) if start.slot.checked_add(element) == Some(to.slot) => {
                    (binding.name.clone(), start.slot, binding.count)
                }
                _ => (format!("{}[{element}]", binding.name).into(), to.slot, 1),
            };
            let kind = if to.register == register { binding.kind } else { self.as_uav(binding) };
            if self.listed.insert((name.clone(), rank(to.register), slot, to.offset)) {
                self.add_buffer(rdef, binding, to, first_type);
                self.rdef.bindings.push(Binding {
                    name,
                    kind,
                    slot,
                    count,
                    id: slot,
                    ..binding.clone()
                });
            }
        }
        Ok(())
    }

    fn as_uav(&mut self, binding: &Binding) -> BindingKind {
        match binding.kind {
            BindingKind::Structured => BindingKind::StructuredUav,
            BindingKind::ByteAddress => BindingKind::ByteAddressUav,
            _ => {
                if binding.flags.components() > 1 {
                    self.features |= Features::TYPED_UAV_LOAD_FORMATS;
                }
                BindingKind::TypedUav
            }
        }
    }

    /// As in Microsoft's linker, every variable counts as used.
    fn add_buffer(&mut self, rdef: &Rdef, binding: &Binding, to: Destination, first_type: u32) {
        let is_constant = binding.kind == BindingKind::ConstantBuffer;
        let is_own = |it: &&Buffer| {
            it.name == binding.name && is_constant == (it.kind == BufferKind::Constant)
        };
        let Some(mut buffer) = rdef.buffers.iter().find(is_own).cloned() else { return };
        for variable in &mut buffer.variables {
            variable.offset = variable.offset.saturating_add(to.offset);
            variable.flags |= VariableFlags::USED;
            variable.ty.0 += first_type;
        }
        self.buffers.push((listed_place(to.register, to.slot), buffer));
    }

    fn declare(&mut self, new: Declaration, to: Destination) -> Result<()> {
        if to.register == Register::Uav && to.slot >= BASIC_UAV_SLOTS {
            self.features |= Features::UAV_SLOTS_64;
        }
        match (
            self.declarations.entry((rank(to.register), to.slot)).or_insert_with(|| new.clone()),
            &new,
        ) {
            (
                Declaration::ConstantBuffer { len, dynamic, .. },
                &Declaration::ConstantBuffer { len: new_len, dynamic: is_dynamic, .. },
            ) => (*len, *dynamic) = (new_len.max(*len), *dynamic || is_dynamic),
            (old, new) if *old == *new => {}
            _ => {
                let message = format!(
                    "resources of different types are both bound to {}{}",
                    to.register.name(),
                    to.slot
                );
                return refuse(Code::ResourceNotBound, message);
            }
        }
        Ok(())
    }

    /// Comes after the functions, whose buffers may hold the plane.
    pub fn add_clip_plane(&mut self, number: usize, (slot, row): (u32, u32)) -> Result<()> {
        let to = Destination::new(Register::ConstantBuffer, slot);
        if !self.declarations.contains_key(&(rank(to.register), slot)) {
            self.rdef.bindings.push(Binding {
                name: format!("$CBufferForClipPlane_{number}").into(),
                kind: BindingKind::ConstantBuffer,
                return_type: ReturnType::None,
                dimension: ViewDimension::Unknown,
                samples: 0,
                slot,
                count: 1,
                flags: BindingFlags::empty(),
                space: 0,
                id: slot,
            });
        }
        let slot = ResourceSlot { id: slot, range: None };
        self.declare(Declaration::ConstantBuffer { slot, len: row + 1, dynamic: false }, to)
    }

    pub fn has_uavs(&self) -> bool {
        self.declarations.keys().any(|key| key.0 == rank(Register::Uav))
    }

    pub fn finish(mut self) -> (Vec<Declaration>, Rdef) {
        self.rdef.bindings.sort_by_key(|it| listed_place(it.kind.register(), it.slot));
        self.buffers.sort_by_key(|it| it.0);
        self.rdef.buffers = self.buffers.into_iter().map(|it| it.1).collect();
        (self.declarations.into_values().collect(), self.rdef)
    }
}

fn moved(declaration: &Declaration, to: Destination) -> Result<Declaration> {
    let slot = ResourceSlot { id: to.slot, range: None };
    Ok(match *declaration {
        Declaration::ConstantBuffer { len, dynamic, .. } => {
            Declaration::ConstantBuffer { slot, len: len.saturating_add(to.first_row()), dynamic }
        }
        Declaration::Sampler { mode, .. } => Declaration::Sampler { slot, mode },
        Declaration::Uav { view, flags, .. } => Declaration::Uav { slot, view, flags },
        Declaration::Resource { view, .. } if to.register == Register::Resource => {
            Declaration::Resource { slot, view }
        }
        Declaration::Resource {
            view:
                view @ (View::Raw
                | View::Structured { .. }
                | View::Typed { dimension: Dimension::Buffer, .. }),
            ..
        } => Declaration::Uav { slot, view, flags: UavFlags::empty() },
        _ => {
            return refuse(
                Code::ResourceNotBound,
                format!("u{} is given a texture, but only a buffer can become a UAV", to.slot),
            );
        }
    })
}

/// A type whose library's types now start at `first`.
fn moved_type(ty: &Type, first: u32) -> Type {
    let mut ty = ty.clone();
    let members = ty.members.iter_mut().map(|member| &mut member.ty);
    let parts = members.chain(&mut ty.pointee).chain(&mut ty.base_class).chain(&mut ty.interfaces);
    parts.for_each(|part| *part = TypeIndex(part.0 + first));
    ty
}
