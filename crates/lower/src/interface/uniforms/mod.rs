//! What the application supplies: constants and resources. Group-shared memory is declared here too.
//!
//! A buffer is laid out, and a resource declared, when code first reads it. So a header full of
//! buffers costs a shader nothing for those that it never touches.

mod buffers;
mod copies;
mod declared;
mod linkage;
mod loose;
mod objects;
mod registers;
mod vulkan;

use ferrofx_base::{Diagnostic, Features, IdVec, Profile};
use ferrofx_ir::layout::{Layout, Packing, REGISTER_BYTES};
use ferrofx_ir::types::{Dimension, Scalar, Type, TypeId};
use ferrofx_ir::{
    Builder, Flags, Inst, Interface, Kind, Linkage, Op, Operand, Resource, ResourceId, Ty,
};
pub(crate) use linkage::InterfaceSlot;
use rustc_hash::FxHashMap;

use crate::Result;
use crate::value::{from_low_bits, join_halves, precision_of};
use ferrofx_sema::hir::{Declaration, GlobalId, LocalId, Unit};

/// A uniform: a global, or a parameter of the entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Uniform {
    Global(GlobalId),
    Parameter(LocalId),
}

/// Part of a uniform, which has not been read yet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UniformPart {
    pub ty: TypeId,
    /// Whether an index on the way here came from `NonUniformResourceIndex`.
    pub is_non_uniform: bool,
    root: Uniform,
    /// The handle of the `ConstantBuffer<T>` that this lies in, or `NONE`.
    pub buffer: Operand,
    /// Bytes from the start of the uniform, and a number of registers more that is known at run time.
    offset: u32,
    registers: Operand,
    /// The objects of the uniform before this part, and a number more that is known at run time.
    object: u32,
    objects: Operand,
    /// Behind an interface: the class, and the `Instance` that says where its members are.
    class: Option<(TypeId, Operand)>,
}

pub(crate) struct Uniforms<'a> {
    unit: &'a Unit,
    profile: Profile,
    layout: Layout,
    /// The entry point's parameters that the application supplies, or whose objects it does.
    parameters: Vec<LocalId>,
    resources: IdVec<ResourceId, Resource>,
    /// The buffer and offset of each uniform that has been laid out, by [`Uniforms::number`].
    homes: Vec<Option<(ResourceId, u32)>>,
    /// In shader models 1 to 3, the one buffer.
    loose: Option<ResourceId>,
    objects: FxHashMap<(Uniform, u32), ResourceId>,
    /// The texture that an old-style sampler stands for, for each kind that code reads it as.
    sampler_textures: FxHashMap<(ResourceId, Dimension), ResourceId>,
    linkage: Linkage,
    /// The uniform that each of the linkage's variables is.
    interfaces: Vec<Uniform>,
    /// The resource for each object of a class behind an interface. `None` has its numbers.
    members: FxHashMap<(TypeId, Option<u32>), ResourceId>,
}

impl<'a> Uniforms<'a> {
    /// `parameters` are in order.
    pub fn new(unit: &'a Unit, profile: Profile, parameters: Vec<LocalId>) -> Self {
        let packing = if profile.has(Features::REGISTER_SETS) {
            Packing::Registers
        } else {
            Packing::Constant
        };
        Uniforms {
            unit,
            profile,
            layout: Layout::new(packing),
            homes: vec![None; unit.globals.len() + parameters.len()],
            parameters,
            resources: IdVec::default(),
            loose: None,
            objects: FxHashMap::default(),
            sampler_textures: FxHashMap::default(),
            linkage: Linkage::default(),
            interfaces: Vec::new(),
            members: FxHashMap::default(),
        }
    }

    /// Hands over the resources that were met, and the registers that the others keep.
    pub fn finish(mut self, interface: &mut Interface) {
        match self.profile.has(Features::REGISTER_SETS) {
            true => self.add_reserved(),
            false => interface.reservations = self.reservations(),
        }
        interface.spec_constants = self.spec_constants();
        self.finish_unreserved(interface);
    }

    /// As `finish`, for code that `register()` does not concern.
    pub fn finish_unreserved(mut self, interface: &mut Interface) {
        if self.profile.has(Features::REGISTER_SETS) {
            self.finish_loose();
        }
        (interface.resources, interface.linkage) = (self.resources, self.linkage);
    }

    pub fn resource(&self, id: ResourceId) -> &Resource {
        &self.resources[id]
    }

    pub fn resource_count(&self) -> u32 {
        self.resources.len() as u32
    }

    pub fn global(&self, id: GlobalId) -> UniformPart {
        self.whole(Uniform::Global(id))
    }

    pub fn parameter(&self, id: LocalId) -> UniformPart {
        self.whole(Uniform::Parameter(id))
    }

    pub fn field(&mut self, place: UniformPart, index: u32) -> UniformPart {
        let (types, index) = (&self.unit.types, index as usize);
        let Type::Struct(id) = types.get(place.ty) else { return place };
        UniformPart {
            ty: types.structs[id].fields[index].ty,
            offset: place.offset.wrapping_add(self.layout.field(types, id, index)),
            object: place.object.wrapping_add(self.layout.objects_before(types, id, index).all),
            ..place
        }
    }

    /// An element of an array.
    pub fn element(
        &mut self,
        b: &mut Builder,
        mut place: UniformPart,
        index: Operand,
    ) -> UniformPart {
        let types = &self.unit.types;
        let Type::Array { element, .. } = types.get(place.ty) else { return place };
        let objects = self.layout.extent(types, element).objects.all;
        let stride = self.layout.stride(types, element);
        place.ty = element;
        if let Some(index) = b.body().constant(index, 0) {
            place.offset = place.offset.wrapping_add(stride.wrapping_mul(index as u32));
            place.object = place.object.wrapping_add(objects.wrapping_mul(index as u32));
        } else {
            place.registers = add_scaled(b, place.registers, index, stride / REGISTER_BYTES);
            place.objects = add_scaled(b, place.objects, index, objects);
        }
        place
    }

    /// The `T` in a `ConstantBuffer<T>`.
    pub fn contents(&mut self, b: &mut Builder, place: UniformPart) -> Result<UniformPart> {
        let Type::ConstantBuffer { element, .. } = self.unit.types.get(place.ty) else {
            return Ok(place);
        };
        let declaration = self.declaration(place.root);
        if declaration.ty != place.ty
            && self.layout.extent(&self.unit.types, element).objects.all > 0
        {
            let what = "resources in a `ConstantBuffer` of an array, a struct or a heap";
            return Err(Diagnostic::not_implemented(declaration.span, what));
        }
        let buffer = self.object(b, place)?;
        // Its resources are numbered after the buffer itself.
        Ok(UniformPart { ty: element, buffer, object: 1, ..self.whole(place.root) })
    }

    /// Appends one lane for each component.
    pub fn load(
        &mut self,
        b: &mut Builder,
        place: UniformPart,
        out: &mut Vec<Operand>,
    ) -> Result<()> {
        match self.unit.types.get(place.ty) {
            leaf @ (Type::Scalar(_) | Type::Vector(..) | Type::Matrix { .. }) => {
                self.load_numbers(b, place, leaf, out);
            }
            Type::Array { element, length } => {
                let extent = self.layout.extent(&self.unit.types, element);
                for at in 0..if extent.bytes == 0 && extent.objects.all == 0 { 0 } else { length } {
                    let index = b.uint(at);
                    let element = self.element(b, place, index);
                    self.load(b, element, out)?;
                }
            }
            Type::Struct(id) => {
                for index in 0..self.unit.types.structs[id].fields.len() as u32 {
                    let field = self.field(place, index);
                    self.load(b, field, out)?;
                }
            }
            _ => out.push(self.object(b, place)?),
        }
        Ok(())
    }

    fn load_numbers(
        &mut self,
        b: &mut Builder,
        place: UniformPart,
        leaf: Type,
        out: &mut Vec<Operand>,
    ) {
        let (buffer, start) = match place.buffer.get() {
            Some(buffer) => (buffer, 0),
            None => {
                let (id, start) = self.home(place.root);
                (b.handle(id, &self.resources[id], Operand::NONE, false), start)
            }
        };
        let has_doubles = self.layout.packing() == Packing::Constant;
        let mut registers = Registers { buffer, index: place.registers, loaded: [None; 8] };
        self.layout.numbers_of(leaf, start.wrapping_add(place.offset), |scalar, byte| {
            let mut word = |kind, byte| registers.word(b, scalar, kind, byte);
            out.push(match scalar {
                Scalar::Double if has_doubles => {
                    let (low, high) =
                        (word(Kind::Int, byte), word(Kind::Int, byte.wrapping_add(4)));
                    b.binary(Op::MakeDouble, low, high)
                }
                Scalar::Int64 | Scalar::Uint64 => {
                    let (low, high) =
                        (word(Kind::Int, byte), word(Kind::Int, byte.wrapping_add(4)));
                    join_halves(b, low, high)
                }
                Scalar::Float16 | Scalar::Int16 | Scalar::Uint16 => {
                    let (word, place) = (word(Kind::Int, byte), b.uint(byte % 4 * 8));
                    let low = b.binary(Op::UShr, word, place);
                    from_low_bits(b, low, scalar)
                }
                Scalar::Bool => {
                    let word = word(Kind::Int, byte);
                    b.is_nonzero(word)
                }
                _ if scalar.is_float() => word(Kind::Float, byte),
                _ => word(Kind::Int, byte),
            });
        });
    }

    fn whole(&self, root: Uniform) -> UniformPart {
        let (ty, none) = (self.declaration(root).ty, Operand::NONE);
        let is_non_uniform = false;
        UniformPart {
            ty,
            is_non_uniform,
            root,
            buffer: none,
            offset: 0,
            registers: none,
            object: 0,
            objects: none,
            class: None,
        }
    }

    fn declaration(&self, root: Uniform) -> &'a Declaration {
        match root {
            Uniform::Global(id) => &self.unit[id].declaration,
            Uniform::Parameter(id) => &self.unit[id],
        }
    }

    /// Counts the globals, then the parameters.
    fn number(&self, root: Uniform) -> usize {
        match root {
            Uniform::Global(id) => id.0 as usize,
            Uniform::Parameter(id) => {
                self.unit.globals.len() + self.parameters.partition_point(|&other| other < id)
            }
        }
    }

    /// Odd, so that a `cbuffer` can come just before its first member, and after `$Globals` and `$Params`.
    fn order(&self, root: Uniform) -> u32 {
        self.number(root) as u32 * 2 + 3
    }
}

/// The registers of one scalar, vector or matrix, each loaded once.
struct Registers {
    buffer: Operand,
    index: Operand,
    loaded: [Option<Operand>; 8],
}

impl Registers {
    fn word(&mut self, b: &mut Builder, scalar: Scalar, kind: Kind, byte: u32) -> Operand {
        let register = byte / REGISTER_BYTES;
        let slot = &mut self.loaded[register as usize % 8];
        let loaded = slot.get_or_insert_with(|| {
            let flags = Flags::empty().with_precision(precision_of(scalar));
            let inst = Inst::new(Op::LoadConstant, Ty::new(kind, 4)).with_imm(register);
            b.emit(inst.with_flags(flags), &[self.buffer, self.index])
        });
        loaded.lane((byte % REGISTER_BYTES / 4) as usize)
    }
}

/// `sum + index * scale`, where `NONE` is zero.
fn add_scaled(b: &mut Builder, sum: Operand, index: Operand, scale: u32) -> Operand {
    if scale == 0 {
        return sum;
    }
    let scale = b.uint(scale);
    let scaled = b.binary(Op::IMul, index, scale);
    sum.get().map_or(scaled, |sum| b.binary(Op::IAdd, sum, scaled))
}
