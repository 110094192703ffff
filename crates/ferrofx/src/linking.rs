//! Making a vertex or pixel shader from the functions of `lib_4_0` to `lib_5_0` libraries, without compiling again.
//! It is what `ID3D11Linker` and `ID3D11FunctionLinkingGraph` do. For DXIL, see [`Compiler::link`](crate::Compiler::link).
//!
//! ```
//! use ferrofx::linking::{Graph, Instance, Linker, Module, Varying};
//! use ferrofx::{Options, Source};
//!
//! let hlsl = "float4 gain; export float4 Tint(float4 colour) { return colour * gain; }";
//! let library = ferrofx::compile(Source::new("tint.hlsl", hlsl), &Options::new("lib_5_0")?)?.value;
//! let module = Module::load(&library)?;
//! let mut instance = Instance::new(&module, "");
//! instance.bind_constant_buffer("$Globals", 2, 0)?;
//!
//! let mut graph = Graph::new();
//! let inputs = graph.set_inputs(&[Varying::new("colour", "COLOR", "float4")?])?;
//! let tint = graph.call("", &module, "Tint")?;
//! let outputs = graph.set_outputs(&[Varying::new("target", "SV_Target", "float4")?])?;
//! graph.pass(inputs.parameter(0).swizzle("bgra"), tint.parameter(0))?;
//! graph.pass(tint.result(), outputs.parameter(0))?;
//!
//! let shader = Linker::new().use_library(instance).link(&graph, "ps_5_0")?;
//! # assert_eq!(ferrofx::reflect(&shader)?.bindings[0].register, 2);
//! # Ok::<(), ferrofx::Error>(())
//! ```

use std::sync::Arc;

use ferrofx_base::{Code, Diagnostic, DiagnosticPlace, Profile};
use ferrofx_d3d::Coded;
use ferrofx_d3d::library::ParameterType;
pub use ferrofx_d3d::sm4::Interpolation;
use ferrofx_d3d::sm4::Register;
use ferrofx_link::{self as link, Destination};

use crate::Error;

fn refusal(code: Code, message: String) -> Error {
    Diagnostic::error(code, DiagnosticPlace::Whole, message).into()
}

/// A library from ferrofx or from FXC. A clone shares its code.
#[derive(Clone, Debug)]
pub struct Module(Arc<link::Module>);

impl Module {
    /// Reads a library, or a `cs_5_0` shader for [`Linker::link_compute`].
    pub fn load(bytecode: &[u8]) -> Result<Module, Error> {
        Ok(Module(Arc::new(link::Module::load(bytecode)?)))
    }
}

/// A resource of a library.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Slot<'a> {
    /// By its register in the library.
    Number(u32),
    /// By the name of its binding, in whichever registers the functions have it.
    Name(&'a str),
}

impl From<u32> for Slot<'_> {
    fn from(number: u32) -> Self {
        Slot::Number(number)
    }
}

impl<'a> From<&'a str> for Slot<'a> {
    fn from(name: &'a str) -> Self {
        Slot::Name(name)
    }
}

/// A library, with the registers that its resources are to have in a shader.
///
/// Each resource that a called function uses must be bound, and only once. Each of the calls returns whether the
/// library has all that it names.
#[derive(Clone, Debug)]
pub struct Instance(link::Instance);

impl Instance {
    /// The namespace, which may be empty, tells instances apart in [`Graph::call`].
    pub fn new(module: &Module, namespace: &str) -> Instance {
        Instance(link::Instance::new(Arc::clone(&module.0), namespace))
    }

    /// Puts a constant buffer in `b{to}`, after `offset` bytes. So several can share one buffer.
    pub fn bind_constant_buffer<'a>(
        &mut self,
        from: impl Into<Slot<'a>>,
        to: u32,
        offset: u32,
    ) -> Result<bool, Error> {
        let register = Register::ConstantBuffer;
        self.bind(register, from.into(), Destination { register, slot: to, offset }, 1)
    }

    /// Puts `count` textures or buffers in the registers from `t{to}` on.
    pub fn bind_resource<'a>(
        &mut self,
        from: impl Into<Slot<'a>>,
        to: u32,
        count: u32,
    ) -> Result<bool, Error> {
        self.bind(Register::Resource, from.into(), Destination::new(Register::Resource, to), count)
    }

    /// Puts `count` samplers in the registers from `s{to}` on.
    pub fn bind_sampler<'a>(
        &mut self,
        from: impl Into<Slot<'a>>,
        to: u32,
        count: u32,
    ) -> Result<bool, Error> {
        self.bind(Register::Sampler, from.into(), Destination::new(Register::Sampler, to), count)
    }

    /// Puts `count` UAVs in the registers from `u{to}` on.
    pub fn bind_uav<'a>(
        &mut self,
        from: impl Into<Slot<'a>>,
        to: u32,
        count: u32,
    ) -> Result<bool, Error> {
        self.bind(Register::Uav, from.into(), Destination::new(Register::Uav, to), count)
    }

    /// Reads `count` read-only buffers from the UAVs from `u{to}` on.
    pub fn bind_resource_as_uav<'a>(
        &mut self,
        from: impl Into<Slot<'a>>,
        to: u32,
        count: u32,
    ) -> Result<bool, Error> {
        self.bind(Register::Resource, from.into(), Destination::new(Register::Uav, to), count)
    }

    fn bind(
        &mut self,
        register: Register,
        from: Slot<'_>,
        to: Destination,
        count: u32,
    ) -> Result<bool, Error> {
        Ok(match from {
            Slot::Number(first) => self.0.bind(register, first, to, count)?,
            Slot::Name(name) => self.0.bind_name(register, name, to, count)?,
        })
    }
}

/// An input or output of the shader.
#[derive(Clone, Debug)]
pub struct Varying(link::Varying);

impl Varying {
    /// The type is a scalar, vector or matrix, as in `uint`, `float3` or `row_major float4x4`. The name may be empty.
    pub fn new(name: &str, semantic: &str, ty: &str) -> Result<Varying, Error> {
        let unknown =
            || refusal(Code::BadGraphArgument, format!("`{}` cannot be passed", ty.escape_debug()));
        Varying::from_numbers(
            name,
            semantic,
            ParameterType::parse(ty).ok_or_else(unknown)?.numbers(),
            0,
        )
    }

    /// From the fields of a `D3D11_PARAMETER_DESC`: `Type`, `Class`, `Rows` and `Columns`, and `InterpolationMode`.
    pub fn from_numbers(
        name: &str,
        semantic: &str,
        ty: [u32; 4],
        interpolation: u32,
    ) -> Result<Varying, Error> {
        let (Some(ty), Some(interpolation)) =
            (ParameterType::new(ty), Interpolation::from_code(interpolation))
        else {
            let message =
                format!("the type or interpolation of `{}` cannot be passed", name.escape_debug());
            return Err(refusal(Code::BadGraphArgument, message));
        };
        let name = (!name.is_empty()).then(|| name.into());
        Ok(Varying(link::Varying { name, semantic: semantic.into(), ty, interpolation }))
    }

    /// Sets how a pixel shader's input is interpolated. Give the vertex shader's output the same.
    #[must_use]
    pub fn interpolation(self, interpolation: Interpolation) -> Varying {
        Varying(link::Varying { interpolation, ..self.0 })
    }
}

/// The inputs, a call or the outputs of the [`Graph`] that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node(usize);

impl Node {
    /// One of its inputs, parameters or outputs, counted from 0.
    pub fn parameter(self, index: usize) -> Port<'static> {
        Port(link::Port { node: self.0, parameter: Some(index), swizzle: None })
    }

    /// What a call returns.
    pub fn result(self) -> Port<'static> {
        Port(link::Port { node: self.0, parameter: None, swizzle: None })
    }
}

/// Where a value is passed from or to.
#[derive(Clone, Copy, Debug)]
pub struct Port<'a>(link::Port<'a>);

impl Port<'_> {
    /// Only these components, as in `xy` or `bgr`.
    #[must_use]
    pub fn swizzle(self, components: &str) -> Port<'_> {
        Port(link::Port {
            node: self.0.node,
            parameter: self.0.parameter,
            swizzle: Some(components),
        })
    }
}

/// A shader as its inputs, then calls in the order in which they run, and then its outputs. A call of a method that
/// fails changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Graph(link::Graph);

impl Graph {
    /// One without nodes.
    pub fn new() -> Graph {
        Graph::default()
    }

    /// Adds the first node.
    pub fn set_inputs(&mut self, inputs: &[Varying]) -> Result<Node, Error> {
        Ok(Node(self.0.set_inputs(&Vec::from_iter(inputs.iter().map(|it| it.0.clone())))?))
    }

    /// Adds a call. `prototypes` gives only the parameters: the code is that of an [`Instance`] with this namespace.
    pub fn call(
        &mut self,
        namespace: &str,
        prototypes: &Module,
        function: &str,
    ) -> Result<Node, Error> {
        Ok(Node(self.0.call(namespace, &prototypes.0, function)?))
    }

    /// Adds the last node.
    pub fn set_outputs(&mut self, outputs: &[Varying]) -> Result<Node, Error> {
        Ok(Node(self.0.set_outputs(&Vec::from_iter(outputs.iter().map(|it| it.0.clone())))?))
    }

    /// Passes a value to a later node. A scalar is repeated and a longer vector is cut, but only precision is converted.
    pub fn pass(&mut self, from: Port<'_>, to: Port<'_>) -> Result<(), Error> {
        Ok(self.0.pass(from.0, to.0)?)
    }

    /// The prototypes of the functions, and an entry point `main` that calls them.
    pub fn to_hlsl(&self) -> String {
        self.0.to_hlsl()
    }
}

/// The libraries that graphs are linked with.
#[derive(Clone, Debug, Default)]
pub struct Linker {
    libraries: Vec<link::Instance>,
    clip_planes: link::ClipPlanes,
}

impl Linker {
    /// One without libraries.
    pub fn new() -> Linker {
        Linker::default()
    }

    /// Adds a library. Of several that have a function in one namespace, the first counts.
    pub fn use_library(&mut self, library: Instance) -> &mut Linker {
        self.libraries.push(library.0);
        self
    }

    /// Makes a vertex shader write its distance to the plane in `cb{slot}[row]`, as `[clipplanes]` does.
    pub fn add_clip_plane(&mut self, slot: u32, row: u32) -> Result<(), Error> {
        Ok(self.clip_planes.add(slot, row)?)
    }

    /// The bytecode for a vertex or pixel profile from `level_9_1` to model 5.0.
    pub fn link(&self, graph: &Graph, profile: &str) -> Result<Vec<u8>, Error> {
        Ok(link::link(&graph.0, &self.libraries, &self.clip_planes, target(profile)?)?)
    }

    /// A `cs_5_0` shader with its resources moved. Those that are not bound stay where they are.
    pub fn link_compute(shader: &Instance, profile: &str) -> Result<Vec<u8>, Error> {
        Ok(link::link_compute(&shader.0, target(profile)?)?)
    }
}

fn target(profile: &str) -> Result<Profile, Error> {
    let unknown =
        || refusal(Code::BadLinkTarget, format!("`{}` is no profile", profile.escape_debug()));
    Profile::parse(profile).ok_or_else(unknown)
}
