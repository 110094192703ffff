//! Resources and arrays.
//!
//! Direct3D gives zero for a read out of range, and drops such a write. Unless the device does the
//! same, a read here goes to element 0 and is then replaced, and a write is branched around. An index whose result
//! Direct3D leaves undefined is only clamped.

mod address;
mod arrays;
mod block;
mod buffer;
mod combined;
mod constants;
mod descriptor;
mod dxc_types;
mod image;
mod leaf;
mod members;
mod parameter;
mod path;
mod pushed;
mod sample;
mod sized;
mod structured;
mod task;
mod typed_buffer;
mod vulkan;
mod webgpu_sample;

pub(crate) use arrays::Arrays;
use ferrofx_base::IdVec;
use ferrofx_ir::{Body, Op, RegisterClass, Resource, ResourceId, Shader, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::constants::Member;
use self::descriptor::DescriptorVariable;
use self::members::{Members, NodeId};
use crate::types::{Id, Ptr, Val};
use crate::writer::ArrayLength;
use crate::{Options, Slot};

/// The variables that have been declared so far.
pub(crate) struct Resources<'a> {
    members: Members<'a>,
    dxc: dxc_types::DxcTypes,
    /// The matrix that was last read whole: the block that read it, the way to it, and its transpose.
    transposed: Option<(Id, SmallVec<[Id; 8]>, Id)>,
    /// The members of a payload that are inputs, by the ids of their indices.
    task_inputs: FxHashMap<Id, Id>,
    own: IdVec<ResourceId, Declared>,
    /// Those of a library's earlier entry points, by class, uniform and place in it.
    inherited: FxHashMap<(Option<RegisterClass>, u32, u32), Declared>,
    /// Textures that the caller binds together with a sampler.
    combined: Vec<(Slot, DescriptorVariable)>,
    /// With combined samplers, the one of each texture that is sampled.
    samplers: FxHashMap<ResourceId, ResourceId>,
    /// The push-constant block, and the member that holds the offset table.
    push_constants: Option<(Ptr, u32)>,
    /// The specialisation constants, by their first id.
    specialized: Vec<(u32, Val)>,
    /// The fetches whose residency the body reads, and whether each was resident.
    statuses: FxHashMap<Value, Option<Val>>,
    /// How many more words of padding group-shared memory may get.
    spare_words: u32,
    /// For WebGPU, the loads from group-shared memory that all threads must be known to agree on.
    pub uniform_loads: FxHashSet<Value>,
}

#[derive(Clone, Default)]
struct Declared {
    variable: Option<DescriptorVariable>,
    counter: Option<DescriptorVariable>,
    /// For WebGPU, a second variable of a depth texture.
    alias: Option<Id>,
    /// A constant buffer's block, or a structured buffer's element, if it is declared with its members.
    root: Option<NodeId>,
    /// The block of a constant buffer that is declared as registers.
    registers: Vec<Member>,
    /// The same memory as numbers of 16 bits, and of 64.
    sized: [Option<DescriptorVariable>; 2],
    /// The words of group-shared memory, with its padding.
    shared_length: Option<ArrayLength>,
}

impl<'a> Resources<'a> {
    pub fn new(shader: &'a Shader, options: &Options) -> Self {
        Resources {
            members: Members::new(shader, options),
            dxc: Default::default(),
            transposed: None,
            inherited: FxHashMap::default(),
            task_inputs: FxHashMap::default(),
            own: vec![Declared::default(); shader.interface.resources.len()].into(),
            combined: Vec::new(),
            samplers: match options.combines_samplers() {
                true => combined::samplers_of_textures(shader),
                false => vulkan::combined_samplers(shader),
            },
            push_constants: None,
            specialized: Vec::new(),
            statuses: FxHashMap::default(),
            spare_words: address::spare_words(shader),
            uniform_loads: FxHashSet::default(),
        }
    }

    /// Keeps the types and descriptors that an earlier entry point of a library has declared, and gives their variables.
    pub fn take_over(
        &mut self,
        shader: &Shader,
        earlier: Resources<'a>,
        its_shader: &Shader,
    ) -> FxHashSet<Id> {
        let key = |it: &Resource| (it.kind.class(), it.owner.order, it.owner.position);
        let before = its_shader.interface.resources.iter().zip(earlier.own.iter());
        let bound = before
            .filter(|(resource, own)| resource.kind.class().is_some() && own.variable.is_some());
        self.inherited = earlier.inherited;
        self.inherited.extend(bound.map(|(resource, own)| (key(resource), own.clone())));
        (self.members, self.dxc, self.combined) = (earlier.members, earlier.dxc, earlier.combined);
        let mut shared = FxHashSet::from_iter(self.combined.iter().map(|it| it.1.variable));
        for (id, resource) in shader.interface.resources.enumerate() {
            self.own[id] = self.inherited.get(&key(resource)).cloned().unwrap_or_default();
        }
        for own in self.inherited.values() {
            shared.extend(
                [own.variable, own.counter]
                    .iter()
                    .chain(&own.sized)
                    .flatten()
                    .map(|it| it.variable),
            );
        }
        shared
    }

    pub fn find_status_reads(&mut self, body: &Body) {
        let reads = body.insts.iter().filter(|inst| inst.op == Op::Status);
        self.statuses = reads.map(|inst| (inst.arg(0).value(), None)).collect();
    }
}
