//! DXIL, the bytecode of shader model 6.
//!
//! DXIL is in SSA form already, so most of its values become operands as they are (`values`). Three things have no
//! counterpart in the IR, and are worked out while lifting:
//!
//! - Branches and phis. `outline` gives each function's graph to `structure`, and `flow` follows the steps that come
//!   back.
//! - Pointers and handles. Each is kept as what it points into, which must be known, and an index (`pointer`,
//!   `resources`).
//! - Widths. Minimum precision is computed at 32 bits, and an integer of an odd width in the next wider kind (`types`).
//!
//! `instruction` has LLVM's own instructions. `call` checks each call of a DXIL operation, and hands it on.

mod buffer;
mod call;
mod flow;
mod instruction;
mod io;
mod math;
mod memory;
mod outline;
mod pointer;
mod query;
mod ray;
mod resources;
mod signature;
mod structure;
mod texture;
mod types;
mod values;
mod wave;

use std::fmt::Display;
use std::sync::Arc;

use ferrofx_base::{
    Code, CompileFlags, Diagnostic, DiagnosticPlace, IdVec, Profile, Stage, Version, limits,
};
use ferrofx_bitcode::{FunctionId, GlobalId, MetaKind, Module};
use ferrofx_d3d::dxil::{
    CompiledModule, Description, Entry, Operation, ShaderFlags, ShaderKind, StageState,
};
use ferrofx_d3d::{Chunk, Container};
use ferrofx_ir::types::TypeTable;
use ferrofx_ir::{Body, BodyKind, Builder, Interface, Origin, RayShader, Settings, Shader};

use self::io::WaitingStore;
use self::query::Queries;
use self::ray::RecordTypes;
use self::resources::Resources;
use self::signature::Ports;
use self::types::Layouts;
use self::values::{Frame, Lifted};
use crate::{Result, Wanted};

pub(crate) fn lift(
    container: &Container<'_>,
    chunk: Chunk<'_>,
    wanted: Wanted<'_>,
) -> Result<Shader> {
    // A shader whose reflection data is damaged still runs.
    let (module, description) = match wanted.names.then(|| CompiledModule::read(container)) {
        Some(Ok(CompiledModule { module, description, .. })) => (module, description),
        _ => ferrofx_d3d::dxil::read_module(chunk)?,
    };
    let kind = |name| module.metadata.find_kind(name);
    let program = Program {
        module: &module,
        description: &description,
        layouts: Layouts::of(&module, description.has_16_bit_types()),
        precise: kind("dx.precise"),
        non_uniform: kind("dx.nonuniform"),
        offset: chunk.offset,
    };
    let entries = program.entries(wanted.entry)?;
    let mut shader = Declarations::new(&program, entries[0])?;
    let mut bodies = Vec::new();
    for entry in entries {
        let stage = ray::stage_of(entry.kind);
        let name = || ray::source_name(&entry.name);
        shader.interface.ray_shaders.extend(stage.map(|stage| RayShader { name: name(), stage }));
        for (kind, function) in program.functions(entry)? {
            bodies.push(program.body(&mut shader, entry.kind, kind, function)?);
        }
    }
    Ok(Shader {
        profile: Profile { stage: shader.stage, ..description.profile() },
        flags: CompileFlags::empty(),
        origin: Origin::Bytecode,
        interface: shader.interface,
        bodies,
        types: Arc::new(shader.types),
    })
}

/// The input.
struct Program<'a> {
    module: &'a Module,
    description: &'a Description,
    layouts: Layouts<'a>,
    /// The kinds of metadata that mark an instruction so.
    precise: Option<MetaKind>,
    non_uniform: Option<MetaKind>,
    /// Of the container's part.
    offset: usize,
}

/// What all the bodies of a shader add to.
struct Declarations {
    stage: Stage,
    interface: Interface,
    types: TypeTable,
    ports: Ports,
    resources: Resources,
    records: RecordTypes,
    /// For each function that stands for DXIL operations, the last one that it was found to fit, and its overload.
    checked: IdVec<FunctionId, Option<(Operation, ferrofx_bitcode::TypeId)>>,
    /// Instructions and scalars lifted so far, each time that they are inlined.
    steps: usize,
}

impl Declarations {
    fn new(program: &Program<'_>, entry: &Entry) -> Result<Declarations> {
        let mut interface = Interface { name: "main".into(), ..Interface::default() };
        interface.settings = signature::settings(program, entry)?;
        Ok(Declarations {
            stage: entry.kind.stage(),
            ports: Ports::declare(program, entry, &mut interface)?,
            resources: Resources::declare(program, &mut interface)?,
            interface,
            types: TypeTable::default(),
            records: RecordTypes::default(),
            checked: vec![None; program.module.functions.len()].into(),
            steps: 0,
        })
    }
}

impl<'a> Program<'a> {
    /// The shaders to translate: the one that is named, or those for ray tracing, or else the only one.
    fn entries(&self, wanted: Option<&str>) -> Result<Vec<&'a Entry>> {
        let Description { kind, model, entries, .. } = self.description;
        if *model > Version(6, 8) {
            return Err(self.not_implemented("DXIL past shader model 6.8, or for offline linking"));
        }
        let wanted = wanted.filter(|_| *kind == ShaderKind::Library);
        let all = entries.iter().filter(|it| it.kind != ShaderKind::Library);
        let named =
            all.clone().filter(|it| wanted.is_none_or(|name| ray::source_name(&it.name) == name));
        let (rays, others): (Vec<_>, Vec<_>) =
            named.partition(|it| ray::stage_of(it.kind).is_some());
        let message = match (wanted, &others[..]) {
            _ if !rays.is_empty() => return Ok(rays),
            _ if others.iter().any(|it| it.kind == ShaderKind::Node) => {
                return Err(self.not_implemented("work graphs"));
            }
            (_, [_]) => return Ok(others),
            (Some(name), []) => format!("the library has no shader `{name}`"),
            (None, []) => return Err(self.error("this library has functions, but no shader")),
            _ => "the library has several shaders, so one must be named as the entry point".into(),
        };
        let names = Vec::from_iter(all.take(8).map(|it| ray::source_name(&it.name)));
        let error = Diagnostic::error(Code::BadOptions, DiagnosticPlace::Whole, message);
        Err(error.with_help(format!("its shaders include: {}", names.join(", "))))
    }

    fn functions(&self, entry: &Entry) -> Result<Vec<(BodyKind, FunctionId)>> {
        let StageState::Hull { patch_function, .. } = entry.state else {
            let function = entry.function.ok_or_else(|| self.error("the shader has no code"))?;
            return Ok(vec![(BodyKind::Main, function)]);
        };
        let points = entry.function.map(|it| (BodyKind::ControlPoints, it));
        let patch = patch_function.map(|it| (BodyKind::Fork { instances: 1 }, it));
        Ok(points.into_iter().chain(patch).collect())
    }

    fn body(
        &'a self,
        shader: &'a mut Declarations,
        entry: ShaderKind,
        kind: BodyKind,
        function: FunctionId,
    ) -> Result<Body> {
        let frame = Frame::new(self, function)?;
        let mut b =
            Builder::with_capacity(kind, Settings::BYTECODE, frame.body.insts.len() * 3 / 2 + 32);
        b.set_group_size(shader.interface.settings.thread_group);
        b.carry_only_named();
        let mut lifter = Lifter {
            program: self,
            shader,
            entry,
            b,
            frame,
            calls: 0,
            parts: Vec::with_capacity(64),
            globals: vec![None; self.module.globals.len()].into(),
            waiting: None,
            queries: Queries::default(),
        };
        lifter.spend(self.module.globals.len())?;
        lifter.initialise_globals()?;
        lifter.frame.arguments = lifter.entry_arguments(function)?;
        lifter.run()?;
        lifter.b.finish()
    }

    fn has(&self, flag: ShaderFlags) -> bool {
        self.description.flags.contains(flag)
    }

    #[cold]
    fn error(&self, message: impl Display) -> Diagnostic {
        Diagnostic::malformed(self.offset, message.to_string())
    }

    #[cold]
    fn not_implemented(&self, what: impl Display) -> Diagnostic {
        Diagnostic::not_implemented(DiagnosticPlace::Offset(self.offset), what)
    }

    #[cold]
    fn past_limit(&self, what: &str, limit: usize) -> Diagnostic {
        self.error(format_args!("{what} are past the limit of {limit}")).with_code(Code::PastLimit)
    }
}

/// Makes one body.
struct Lifter<'a> {
    program: &'a Program<'a>,
    shader: &'a mut Declarations,
    entry: ShaderKind,
    b: Builder,
    /// The function at hand, and how many calls lead to it.
    frame: Frame<'a>,
    calls: usize,
    /// The scalars of vectors and structs.
    parts: Vec<ferrofx_ir::Operand>,
    /// The address of each global variable that has been met.
    globals: IdVec<GlobalId, Option<Lifted>>,
    waiting: Option<WaitingStore>,
    queries: Queries,
}

impl Lifter<'_> {
    #[cold]
    fn error(&self, message: impl Display) -> Diagnostic {
        self.program.error(message)
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.shader.steps += steps;
        if self.shader.steps > limits::INLINED_STEPS {
            return Err(self.program.past_limit("the inlined instructions", limits::INLINED_STEPS));
        }
        Ok(())
    }
}
