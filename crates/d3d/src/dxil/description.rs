//! What a module's metadata says about its interface, as plain data.

use ferrofx_base::{Name, Profile, Version};
use ferrofx_bitcode::{FunctionId, GlobalId};
use smallvec::SmallVec;

use super::{
    ComponentType, MeshTopology, Resource, ResourceClass, SemanticKind, ShaderFlags, ShaderKind,
    Struct, ViewState,
};
use crate::sm4::{Domain, Interpolation, Partitioning, TessellatorOutput};

#[derive(Clone, Debug, PartialEq)]
pub struct Description {
    pub kind: ShaderKind,
    /// The shader model. That of a library for offline linking, `lib_6_x`, is 6.15.
    pub model: Version,
    /// The release of Microsoft's validator whose rules the container follows, or 0.0 for none.
    pub validator: Version,
    /// The compiler that made it.
    pub creator: Name,
    pub flags: ShaderFlags,
    /// A shader has one, and a library any number.
    pub entries: Vec<Entry>,
    /// By [`ResourceClass`]. A resource's place in its list is its range id.
    pub resources: [Vec<Resource>; 4],
    /// The layouts of buffers. A struct's parts come before it. A module that is stripped of reflection data has none.
    pub structs: Vec<Struct>,
    pub view_state: Option<ViewState>,
    /// In a library, the space in which resources without a register were given one.
    pub auto_binding_space: Option<u32>,
    pub library: super::LibraryDetails,
}

impl Description {
    /// The validator whose rules we follow unless another is asked for: the first that knows shader model 6.8.
    pub const VALIDATOR: Version = Version(1, 8);

    pub fn new(kind: ShaderKind, model: Version) -> Description {
        Description {
            kind,
            model,
            validator: Self::VALIDATOR,
            creator: Name::default(),
            flags: ShaderFlags::empty(),
            entries: Vec::new(),
            resources: Default::default(),
            structs: Vec::new(),
            view_state: None,
            auto_binding_space: None,
            library: Default::default(),
        }
    }

    /// Whether the container has what this release of the validator brought in.
    pub fn follows(&self, validator: Version) -> bool {
        self.validator >= validator || self.validator == Version(0, 0)
    }

    pub fn profile(&self) -> Profile {
        Profile::new(self.kind.stage(), self.model.0, self.model.1)
    }

    /// The entry point, unless this is a library.
    pub fn entry(&self) -> Option<&Entry> {
        self.entries.first().filter(|_| self.kind != ShaderKind::Library)
    }

    pub fn resource(&self, class: ResourceClass, range: u32) -> Option<&Resource> {
        self.resources[class as usize].get(range as usize)
    }

    /// Each resource with its range id, in the order of `PSV0`, listings and reflection.
    pub fn bindings(&self) -> impl Iterator<Item = (u32, &Resource)> + Clone {
        use ResourceClass::*;
        let of_class = |class: ResourceClass| (0..).zip(&self.resources[class as usize]);
        [ConstantBuffer, Sampler, Srv, Uav].into_iter().flat_map(of_class)
    }

    /// The resource that a library's global variable stands for.
    pub fn resource_of(&self, global: GlobalId) -> Option<(u32, &Resource)> {
        self.bindings().find(|(_, resource)| resource.global == Some(global))
    }

    pub fn has_16_bit_types(&self) -> bool {
        self.flags.contains(ShaderFlags::NATIVE_LOW_PRECISION)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: Name,
    pub kind: ShaderKind,
    /// A hull shader that hands on its control points unchanged may have none.
    pub function: Option<FunctionId>,
    /// An element's place in its list is the id by which the code names it.
    pub inputs: Vec<Element>,
    pub outputs: Vec<Element>,
    /// Or a mesh shader's outputs for each primitive.
    pub patch_constants: Vec<Element>,
    pub state: StageState,
    pub thread_group: Option<[u32; 3]>,
    pub wave_size: Option<WaveSize>,
    /// Of a ray's payload, a callable shader's data, or what an amplification shader hands to a mesh shader.
    pub payload_bytes: Option<u32>,
    /// Of a hit's attributes.
    pub attribute_bytes: Option<u32>,
    /// In a library, the entry point's own: early depth and stencil tests.
    pub flags: ShaderFlags,
    /// In a library, the entry point's root signature, as `RTS0` holds one.
    pub root_signature: Option<Vec<u8>>,
}

impl Entry {
    pub fn new(name: Name, kind: ShaderKind) -> Entry {
        Entry {
            name,
            kind,
            function: None,
            inputs: Vec::new(),
            outputs: Vec::new(),
            patch_constants: Vec::new(),
            state: StageState::None,
            thread_group: None,
            wave_size: None,
            payload_bytes: None,
            attribute_bytes: None,
            flags: ShaderFlags::empty(),
            root_signature: None,
        }
    }

    pub fn signatures(&self) -> [&[Element]; 3] {
        [&self.inputs, &self.outputs, &self.patch_constants]
    }

    /// Whether a pixel shader runs for each sample.
    pub fn is_per_sample(&self) -> bool {
        use Interpolation::{LinearSample, NoPerspectiveSample};
        self.kind == ShaderKind::Pixel
            && self.inputs.iter().any(|input| {
                input.kind == SemanticKind::SampleIndex
                    || matches!(input.interpolation, LinearSample | NoPerspectiveSample)
            })
    }
}

/// The settings of the fixed-function parts of a stage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StageState {
    None,
    Geometry {
        /// `D3D_PRIMITIVE`. A patch of n control points is [`StageState::PATCH`] + n.
        input_primitive: u32,
        max_vertices: u32,
        /// A bit for each stream in use.
        streams: u32,
        /// `D3D_PRIMITIVE_TOPOLOGY`.
        topology: u32,
        instances: u32,
    },
    Hull {
        patch_function: Option<FunctionId>,
        input_points: u32,
        output_points: u32,
        domain: Domain,
        partitioning: Partitioning,
        output: TessellatorOutput,
        max_tess_factor: f32,
    },
    Domain {
        domain: Domain,
        input_points: u32,
    },
    Mesh {
        max_vertices: u32,
        max_primitives: u32,
        topology: MeshTopology,
    },
}

impl StageState {
    pub const PATCH: u32 = 7;

    pub fn domain(&self) -> Option<Domain> {
        match *self {
            Self::Hull { domain, .. } | Self::Domain { domain, .. } => Some(domain),
            Self::None | Self::Geometry { .. } | Self::Mesh { .. } => None,
        }
    }
}

/// `[WaveSize]`. Where it names one size, the other two are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveSize {
    pub min: u32,
    pub max: u32,
    pub preferred: u32,
}

/// One element of a signature: the same columns of one or more consecutive rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    pub semantic: Name,
    /// The semantic index of each row.
    pub indices: SmallVec<[u32; 4]>,
    pub kind: SemanticKind,
    pub component: ComponentType,
    pub interpolation: Interpolation,
    pub columns: u8,
    /// The first row and column. Depth, coverage and their like have none.
    pub start: Option<(u32, u8)>,
    pub stream: u8,
    /// The element's own columns that the code reads or writes, with the first in bit 0.
    pub used: u8,
    /// Those of them whose row is chosen at run time.
    pub indexed: u8,
}

impl Element {
    /// The rows of a signature, or of one stream.
    pub const MAX_ROWS: u32 = 32;

    pub fn rows(&self) -> u32 {
        self.indices.len() as u32
    }

    /// The columns of its rows that it takes up.
    pub fn mask(&self) -> u8 {
        self.in_row((1 << self.columns) - 1)
    }

    /// The columns of the row that hold the element's own `columns`.
    pub fn in_row(&self, columns: u8) -> u8 {
        columns << self.start.map_or(0, |(_, column)| column) & 0xf
    }

    /// The number of one of its scalars in the whole signature, at four to a row.
    pub fn scalar(&self, row: u32, column: u8) -> Option<u32> {
        self.start.map(|start| (start.0 + row) * 4 + u32::from(start.1 + column))
    }

    /// How many scalars one stream of a signature spans, gaps included.
    pub fn scalars(signature: &[Element], stream: u8) -> u32 {
        let elements = signature.iter().filter(|it| it.stream == stream);
        let last = elements.filter_map(|it| it.scalar(it.rows() - 1, it.columns - 1)).max();
        last.map_or(0, |last| last + 1)
    }
}
