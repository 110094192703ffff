//! The ranges of resources that a module declares, the views of the descriptor heaps, and handles to both.

use ferrofx_base::{IdVec, Name, Span};
use ferrofx_bitcode::GlobalId;
use ferrofx_d3d::dxil::{self, ComponentType, Operation, Properties, ResourceClass};
use ferrofx_ir::layout::REGISTER_BYTES;
use ferrofx_ir::types::{Dimension, FeedbackKind};
use ferrofx_ir::*;
use rustc_hash::FxHashMap;

use super::call::Call;
use super::values::{Reference, Root};
use super::{Lifter, Program};
use crate::Result;
use crate::sm4::resources::CONSTANT_REGISTERS;

/// The classes by their codes, with the letters that name a range without a name of its own.
const CLASSES: [(ResourceClass, &str); 4] = [
    (ResourceClass::Srv, "t"),
    (ResourceClass::Uav, "u"),
    (ResourceClass::ConstantBuffer, "cb"),
    (ResourceClass::Sampler, "s"),
];

/// A vendor's extension passes its calls to the driver as writes to a UAV, which is known by its space or its struct.
const AGS_SPACE: u32 = 0x7fff_0ade;
const EXTENSION_STRUCTS: [(&str, &str); 2] = [
    ("struct.NvShaderExtnStruct", "NVIDIA's private extension NVAPI"),
    ("struct.IntelExtensionStruct", "Intel's private shader extensions"),
];

/// The register space of a heap's views. Direct3D lets no shader declare a resource there.
const HEAP_SPACE: u32 = u32::MAX;

pub(super) struct Resources {
    /// The first of each class. A class's ranges are consecutive.
    firsts: [u32; 4],
    /// Each range by its class, space and first register.
    by_binding: FxHashMap<[u32; 3], ResourceId>,
    heap_views: FxHashMap<Properties, ResourceId>,
    /// The resource or group-shared memory that a global variable is.
    globals: IdVec<GlobalId, Option<Root>>,
    /// The kind of each group-shared array of scalars.
    pub shared_elements: FxHashMap<ResourceId, Kind>,
}

impl Resources {
    pub fn declare(program: &Program<'_>, interface: &mut Interface) -> Result<Resources> {
        refuse_extensions(program)?;
        let mut resources = Resources {
            firsts: [0; 4],
            by_binding: FxHashMap::default(),
            heap_views: FxHashMap::default(),
            globals: vec![None; program.module.globals.len()].into(),
            shared_elements: FxHashMap::default(),
        };
        for (class, letters) in CLASSES {
            let ranges = &program.description.resources[class as usize];
            resources.firsts[class as usize] = interface.resources.len() as u32;
            let mut free = first_free_register(ranges);
            for (number, stored) in ranges.iter().enumerate() {
                let (space, slot) = match stored.lower {
                    dxil::Resource::UNBOUND => {
                        let after = free.saturating_add(if stored.count == u32::MAX {
                            1
                        } else {
                            stored.count
                        });
                        (0, std::mem::replace(&mut free, after))
                    }
                    lower => (stored.space, lower),
                };
                let name = match stored.name.is_empty() {
                    true => Name::from(format!("{letters}{number}")),
                    false => stored.name.clone(),
                };
                let count = match stored.count {
                    0 | 1 => Count::One,
                    dxil::Resource::UNBOUNDED => Count::Unbounded,
                    count => Count::Array(count),
                };
                let kind = kind_of(program, &stored.properties, stored.has_atomics_64)?;
                let resource = Resource::new(name, Span::NONE, kind);
                let id = interface.resources.push(Resource {
                    count,
                    space,
                    slot: Some(slot),
                    ..resource
                });
                resources.by_binding.insert([class as u32, stored.space, stored.lower], id);
                stored
                    .global
                    .into_iter()
                    .for_each(|it| resources.set_global(it, Root::Resource(id)));
            }
        }
        Ok(resources)
    }

    pub fn of_global(&self, global: GlobalId) -> Option<Root> {
        self.globals[global]
    }

    pub fn set_global(&mut self, global: GlobalId, root: Root) {
        self.globals[global] = Some(root);
    }
}

/// A library may leave a resource without a register. Those get the ones after all others in space 0.
fn first_free_register(ranges: &[dxil::Resource]) -> u32 {
    let bound = ranges.iter().filter(|it| it.space == 0 && it.lower != dxil::Resource::UNBOUND);
    let last =
        bound.map(|it| if it.count == dxil::Resource::UNBOUNDED { it.lower } else { it.upper() });
    last.max().map_or(0, |last| last.saturating_add(1))
}

fn refuse_extensions(program: &Program<'_>) -> Result<()> {
    let (uavs, types) =
        (&program.description.resources[ResourceClass::Uav as usize], &program.module.types);
    if uavs.iter().any(|uav| uav.space == AGS_SPACE) {
        return Err(program.not_implemented("AMD's private extension AGS"));
    }
    let names = types.ids().filter(|_| !uavs.is_empty()).filter_map(|ty| types.struct_name(ty));
    let reflected = program.description.structs.iter().map(|it| &*it.name);
    let names = names.chain(reflected);
    let mut found = names.filter_map(|name| EXTENSION_STRUCTS.iter().find(|row| row.0 == name));
    found.next().map_or(Ok(()), |row| Err(program.not_implemented(row.1)))
}

fn kind_of(
    program: &Program<'_>,
    properties: &Properties,
    has_atomics_64: bool,
) -> Result<ResourceKind> {
    let view = || {
        let view = view_of(properties, has_atomics_64);
        view.ok_or_else(|| program.error("a resource is of no kind that its class has"))
    };
    Ok(match properties.class {
        ResourceClass::Sampler => ResourceKind::Sampler { comparison: properties.is_comparison },
        ResourceClass::ConstantBuffer => {
            let registers = properties.bytes.div_ceil(REGISTER_BYTES).clamp(1, CONSTANT_REGISTERS);
            let bytes = registers * REGISTER_BYTES;
            ResourceKind::ConstantBuffer(ConstantBuffer { bytes, ..ConstantBuffer::default() })
        }
        ResourceClass::Srv => ResourceKind::ReadOnly(view()?),
        ResourceClass::Uav => {
            let mut flags = UavFlags::empty();
            flags.set(UavFlags::GLOBALLY_COHERENT, properties.is_globally_coherent);
            flags.set(UavFlags::RASTERIZER_ORDERED, properties.is_rasterizer_ordered);
            ResourceKind::Uav { view: view()?, flags }
        }
    })
}

fn view_of(properties: &Properties, has_atomics_64: bool) -> Option<View> {
    use dxil::ResourceKind as Stored;
    let is_uav = properties.class == ResourceClass::Uav;
    let dimension = match properties.kind {
        Stored::Texture1D => Dimension::Texture1D,
        Stored::Texture2D => Dimension::Texture2D,
        Stored::Texture2DMs => Dimension::Texture2DMs,
        Stored::Texture3D => Dimension::Texture3D,
        Stored::TextureCube if !is_uav => Dimension::Cube,
        Stored::Texture1DArray => Dimension::Texture1DArray,
        Stored::Texture2DArray => Dimension::Texture2DArray,
        Stored::Texture2DMsArray => Dimension::Texture2DMsArray,
        Stored::TextureCubeArray if !is_uav => Dimension::CubeArray,
        Stored::TypedBuffer => Dimension::Buffer,
        Stored::TextureBuffer => {
            let (dimension, texel) = (Dimension::Buffer, TexelKind::Uint);
            return Some(View::Typed { dimension, texel, lanes: 4, samples: 0 });
        }
        Stored::RawBuffer => return Some(View::Raw),
        Stored::StructuredBuffer => {
            let stride = if properties.bytes == 0 { super::types::WORD } else { properties.bytes };
            return (stride % 2 == 0).then_some(View::Structured { stride });
        }
        Stored::AccelerationStructure if !is_uav => return Some(View::AccelerationStructure),
        Stored::FeedbackTexture2D | Stored::FeedbackTexture2DArray if is_uav => {
            let kind = if properties.feedback == 0 {
                FeedbackKind::MinMip
            } else {
                FeedbackKind::MipRegionUsed
            };
            let is_array = properties.kind == Stored::FeedbackTexture2DArray;
            return Some(View::Feedback { kind, is_array });
        }
        _ => return None,
    };
    let lanes = if (1..=4).contains(&properties.lanes) { properties.lanes } else { 4 };
    let (texel, lanes) = match properties.component {
        _ if has_atomics_64 => (TexelKind::Uint64, 1),
        component if component.bits() == 64 => (TexelKind::Uint, 2 * lanes.min(2)),
        ComponentType::UnormF16 | ComponentType::UnormF32 => (TexelKind::Unorm, lanes),
        ComponentType::SnormF16 | ComponentType::SnormF32 => (TexelKind::Snorm, lanes),
        component if component.is_float() => (TexelKind::Float, lanes),
        component if component.is_signed_integer() => (TexelKind::Int, lanes),
        _ => (TexelKind::Uint, lanes),
    };
    Some(View::Typed { dimension, texel, lanes, samples: properties.samples })
}

/// A handle in the IR, and its resource.
#[derive(Clone, Copy)]
pub(super) struct Handle {
    pub operand: Operand,
    pub id: ResourceId,
}

impl Lifter<'_> {
    pub(super) fn create_handle(&mut self, call: Call<'_>) -> Result<Reference> {
        let (root, index) = match call.operation {
            Operation::CreateHandle => {
                let (class, range) = (self.choice(call, 0, &CLASSES)?.0, self.literal(call, 1)?);
                self.program
                    .description
                    .resource(class, range)
                    .ok_or_else(|| self.bad_argument(call, 1))?;
                (
                    Root::Resource(ResourceId(
                        self.shader.resources.firsts[class as usize] + range,
                    )),
                    2,
                )
            }
            Operation::CreateHandleFromBinding => {
                let [lower, _, space, class] = self.literal_fields(call, 0)?;
                let id = self.shader.resources.by_binding.get(&[class, space, lower]);
                (Root::Resource(*id.ok_or_else(|| self.bad_argument(call, 0))?), 1)
            }
            Operation::CreateHandleFromHeap => (Root::Heap, 0),
            _ => {
                let mut handle = self.reference(call.args[0])?;
                if handle.root == Root::Heap && call.operation == Operation::AnnotateHandle {
                    handle.root = Root::Resource(self.heap_view(call)?);
                }
                return Ok(handle);
            }
        };
        let mut handle = Reference::new(root);
        handle.is_non_uniform =
            self.program.module.as_int(call.args[call.args.len() - 1]) != Some(0);
        // The index counts from the start of the space.
        if let Root::Resource(id) = root {
            handle.offset = self.shader.interface.resources[id].slot.unwrap_or(0).wrapping_neg();
        }
        let index = self.scalar(call.args[index])?;
        self.advance(&mut handle, index, 1);
        Ok(handle)
    }

    /// An argument that is a constant struct of `N` integers.
    fn literal_fields<const N: usize>(&self, call: Call<'_>, at: usize) -> Result<[u32; N]> {
        let module = self.program.module;
        let id = call.args[at].as_const().ok_or_else(|| self.bad_argument(call, at))?;
        // A struct of zeros lists no fields.
        let fields = module.constants.operands(id);
        Ok(std::array::from_fn(|at| {
            fields.get(at).and_then(|&it| module.as_int(it)).unwrap_or(0) as u32
        }))
    }

    fn heap_view(&mut self, call: Call<'_>) -> Result<ResourceId> {
        let properties = Properties::from_words(self.literal_fields(call, 1)?);
        let properties = properties.ok_or_else(|| self.bad_argument(call, 1))?;
        if let Some(&known) = self.shader.resources.heap_views.get(&properties) {
            return Ok(known);
        }
        let is_sampler = properties.class == ResourceClass::Sampler;
        let name = Name::new_static(if is_sampler {
            "SamplerDescriptorHeap"
        } else {
            "ResourceDescriptorHeap"
        });
        let vulkan = VulkanResource { place: VulkanPlace::Heap, ..VulkanResource::default() };
        let id = self.shader.interface.resources.push(Resource {
            count: Count::Unbounded,
            space: HEAP_SPACE,
            slot: Some(0),
            vulkan: Some(Box::new(vulkan)),
            ..Resource::new(name, Span::NONE, kind_of(self.program, &properties, false)?)
        });
        self.shader.resources.heap_views.insert(properties, id);
        Ok(id)
    }

    /// The handle that is argument `at`, if its resource `fits`.
    pub(super) fn handle<T>(
        &mut self,
        call: Call<'_>,
        at: usize,
        fits: impl FnOnce(&ResourceKind) -> Option<T>,
    ) -> Result<(Handle, T)> {
        let reference = self.reference(call.args[at])?;
        let Root::Resource(id) = reference.root else { return Err(self.bad_argument(call, at)) };
        let resource = &self.shader.interface.resources[id];
        let found = fits(&resource.kind).ok_or_else(|| self.bad_argument(call, at))?;
        let index =
            if resource.count == Count::One { Operand::NONE } else { self.in_units(reference, 1) };
        let is_non_uniform = reference.is_non_uniform && !index.is_none();
        let operand =
            self.b.handle(id, &self.shader.interface.resources[id], index, is_non_uniform);
        Ok((Handle { operand, id }, found))
    }
}

/// The view of a UAV.
pub(super) fn writable(kind: &ResourceKind) -> Option<View> {
    kind.view().filter(|_| matches!(kind, ResourceKind::Uav { .. }))
}
