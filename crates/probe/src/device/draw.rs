//! What a draw or dispatch is given.

use std::collections::BTreeMap;
use std::rc::Rc;

use ash::vk;
use ferrofx::spirv::{Comparison, Descriptor, RegisterClass};

use super::{Device, Program, Rect, Resource, SamplerDesc};
use crate::Result;

/// The words in a constant buffer, which is as large as Direct3D allows.
const CONSTANT_WORDS: usize = 4096 * 4;
/// The length given to an unbounded array.
const UNBOUNDED: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub struct DrawCall {
    pub topology: vk::PrimitiveTopology,
    pub patch_size: u32,
    pub vertices: u32,
    pub instances: u32,
    pub first_vertex: u32,
    pub first_instance: u32,
}

pub struct Draw<'a, D: Device> {
    /// From the vertex shader on.
    pub stages: &'a [Program<D::Code>],
    pub call: DrawCall,
    pub inputs: Vec<VertexInput>,
    /// Each buffer, with its stride.
    pub vertex_buffers: Vec<(&'a Resource<D::Storage>, u32)>,
    pub targets: Vec<Option<&'a Resource<D::Storage>>>,
    pub depth: Option<&'a Resource<D::Storage>>,
    pub state: &'a RasterState,
    /// The only pixels that matter. Drawing no others saves a software driver most of its time.
    pub scissor: Option<Rect>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VertexInput {
    pub location: u32,
    /// An index into [`Draw::vertex_buffers`].
    pub buffer: u32,
    pub format: vk::Format,
    pub offset: u32,
}

#[derive(Clone, Debug)]
pub struct RasterState {
    pub depth_test: Comparison,
    pub depth_bounds: Option<(f32, f32)>,
    pub sample_mask: u32,
    /// Left, top, width and height. Without any, the whole target.
    pub viewports: Vec<[f32; 4]>,
    /// Moves the viewports right and down. Half a pixel gives Direct3D 9's pixel centres.
    pub shift: f32,
}

/// What is in each register. Every stage and every space sees the same.
pub struct Bindings<Storage> {
    pub constants: BTreeMap<u32, Vec<u32>>,
    pub srvs: BTreeMap<u32, Rc<Resource<Storage>>>,
    pub uavs: BTreeMap<u32, Rc<Resource<Storage>>>,
    pub samplers: BTreeMap<u32, SamplerDesc>,
}

impl Default for RasterState {
    fn default() -> Self {
        let depth_test = Comparison::Less;
        RasterState {
            depth_test,
            depth_bounds: None,
            sample_mask: !0,
            viewports: Vec::new(),
            shift: 0.0,
        }
    }
}

impl<Storage> Default for Bindings<Storage> {
    fn default() -> Self {
        Bindings {
            constants: BTreeMap::new(),
            srvs: BTreeMap::new(),
            uavs: BTreeMap::new(),
            samplers: BTreeMap::new(),
        }
    }
}

impl<Storage> Bindings<Storage> {
    /// The whole buffer in a `b` register. Constants that are not given are zero.
    pub fn constant_buffer(&self, index: u32) -> Vec<u32> {
        let mut words = self.constants.get(&index).cloned().unwrap_or_default();
        words.resize(CONSTANT_WORDS, 0);
        words
    }

    /// A sampler that is not given takes the nearest texel.
    pub fn sampler(&self, index: u32) -> SamplerDesc {
        self.samplers.get(&index).copied().unwrap_or_default()
    }

    /// The resource in a register. An array's unbound elements repeat its first bound one.
    pub fn resource(&self, descriptor: &Descriptor, index: u32) -> Result<&Resource<Storage>> {
        let (letter, registers) = match descriptor.register.class {
            RegisterClass::Resource => ('t', &self.srvs),
            _ => ('u', &self.uavs),
        };
        let first = descriptor.register.index;
        let in_array = || registers.range(first..first + length(descriptor)).next().map(|it| it.1);
        let resource = registers.get(&index).or_else(in_array);
        resource.map(Rc::as_ref).ok_or_else(|| format!("nothing is bound to {letter}{index}"))
    }
}

/// How many elements of a descriptor are bound.
pub fn length(descriptor: &Descriptor) -> u32 {
    if descriptor.count == u32::MAX { UNBOUNDED } else { descriptor.count }
}
