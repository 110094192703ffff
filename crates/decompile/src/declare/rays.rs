//! The declarations of a ray-tracing library: the structs that its shaders hand on, their heads, and its subobjects.

use std::rc::Rc;

use ferrofx_base::{Name, PayloadAccess, SubobjectKind};
use ferrofx_d3d::dxil::{Subobject, SubobjectData};
use ferrofx_d3d::root_signature::RootSignature;
use ferrofx_d3d::{Chunk, Tag};
use ferrofx_ir::types::{Scalar, StructId, Type, TypeId};
use ferrofx_ir::{Kind, RayShader, RecordClass, Shader};
use rustc_hash::FxHashMap;

use super::layout::{Layout, Member, Packing, Shape, indented};
use super::{Frame, Globals, Section};
use crate::graph::Sign;
use crate::library::StoredLibrary;
use crate::names::Names;
use crate::{Result, inexpressible, literal, not_implemented};

const TRIANGLE_ATTRIBUTES: &str = "BuiltInTriangleIntersectionAttributes";

/// One of the IR's records.
pub(crate) struct DeclaredRecord {
    pub layout: Rc<Layout>,
    /// Of each component.
    pub offsets: Vec<u32>,
    /// A parameter of the shaders that are given it, and a local variable of those that hand it on.
    pub variable: Name,
}

/// What makes the layouts of records.
struct RecordTypes<'a> {
    shader: &'a Shader,
    library: &'a StoredLibrary,
    structs: FxHashMap<StructId, Rc<Layout>>,
}

/// Such as ` : read(caller) : write(closesthit, miss)`.
fn qualifiers(access: PayloadAccess) -> String {
    let clause = |verb, is_write| {
        let has = |&stage: &usize| access.with(stage, is_write) == access;
        let stages =
            (0..PayloadAccess::STAGES.len()).filter(has).map(|it| PayloadAccess::STAGES[it]);
        format!(" : {verb}({})", Vec::from_iter(stages).join(", "))
    };
    clause("read", false) + &clause("write", true)
}

impl Globals<'_> {
    /// A game finds each shader and subobject by its name, so those come before all other names.
    pub(super) fn declare_library(
        &mut self,
        shader: &Shader,
        library: &StoredLibrary,
        is_whole: bool,
    ) -> Result<()> {
        let shaders = &shader.interface.ray_shaders;
        if is_whole && library.exports > shaders.len() {
            let error = not_implemented("a library that has more than the shaders of ray tracing");
            return Err(error.with_help("name one of its shaders as the entry point"));
        } else if library.has_unbound_resources {
            return Err(not_implemented("a library whose resources have no registers yet"));
        }
        let subobjects = if is_whole { &library.subobjects[..] } else { &[] };
        for name in shaders.iter().map(|it| &it.name).chain(subobjects.iter().map(|it| &it.name)) {
            if self.names.claim(name) != *name {
                return Err(inexpressible(format_args!("the export `{}`", name.escape_default())));
            }
        }
        for subobject in subobjects {
            self.add(Section::Subobjects, subobject_text(subobject)?);
        }
        Ok(())
    }

    pub(super) fn declare_records(
        &mut self,
        shader: &Shader,
        library: &StoredLibrary,
    ) -> Result<()> {
        let mut types = RecordTypes { shader, library, structs: FxHashMap::default() };
        for record in &shader.interface.records {
            let layout = self.record_layout(&mut types, record.ty, Sign::Unsigned);
            if !matches!(layout.shape, Shape::Struct { .. }) {
                return Err(inexpressible("a ray's data that is no struct"));
            }
            let variable = match record.class {
                RecordClass::IncomingPayload => self.common_name("payload"),
                RecordClass::IncomingCallData => self.common_name("data"),
                RecordClass::HitAttributes => self.names.claim("hit"),
                RecordClass::CallData => self.names.claim("called"),
                _ => self.names.claim("traced"),
            };
            self.records.push(DeclaredRecord { offsets: layout.offsets(), layout, variable });
        }
        Ok(())
    }

    /// The lifter has bounded the depth. Its integers have no sign, so `sign` is that of the reflection data.
    fn record_layout(&mut self, types: &mut RecordTypes<'_>, ty: TypeId, sign: Sign) -> Rc<Layout> {
        let numbers =
            |scalar: Scalar, lanes| Layout::numbers(sign.scalar(Kind::of_scalar(scalar)), lanes);
        match types.shader.types.get(ty) {
            Type::Struct(id) => self.record_struct(types, id),
            Type::Array { element, length } => {
                let element = self.record_layout(types, element, sign);
                match element.shape {
                    Shape::Array { ref element, length: inner, .. } => {
                        Layout::array(element.clone(), length.saturating_mul(inner), Packing::Tight)
                    }
                    _ => Layout::array(element, length, Packing::Tight),
                }
            }
            Type::Vector(scalar, lanes) => numbers(scalar, lanes),
            _ => numbers(ty.numeric_scalar().unwrap_or(Scalar::Uint), 1),
        }
    }

    fn record_struct(&mut self, types: &mut RecordTypes<'_>, id: StructId) -> Rc<Layout> {
        let (own, library) = (&types.shader.types.structs[id], types.library);
        if let Some(known) = types.structs.get(&id) {
            return known.clone();
        } else if own.name == TRIANGLE_ATTRIBUTES {
            let member = Member::new("barycentrics".into(), 0, Layout::numbers(Scalar::Float, 2));
            return Layout::structure(own.name.clone(), vec![member]);
        }
        let described = library.fields.get(&own.name).filter(|it| it.len() == own.fields.len());
        let (mut members, mut names, mut end) = (Vec::new(), Names::default(), 0);
        for (at, field) in own.fields.iter().enumerate() {
            let described = described.map(|fields| &fields[at]);
            let is_signed =
                described.and_then(|it| it.ty.numbers()).is_some_and(|it| it.0.is_signed_integer());
            let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
            let layout = self.record_layout(types, field.ty, sign);
            let offset = Packing::tight_offset(&layout, end);
            let name = described.map_or_else(|| format!("at{offset}"), |it| it.name.to_string());
            members.push(Member::new(names.claim(&name), offset, layout));
            end = Packing::tight_offset(&members[at].layout, members[at].end());
        }
        let layout = match library.access.get(&own.name).filter(|it| it.len() == members.len()) {
            Some(access) => self.qualified_payload(&own.name, members, access),
            None => self.structs.define(&mut self.names, &own.name, members),
        };
        types.structs.insert(id, layout.clone());
        layout
    }

    fn qualified_payload(
        &mut self,
        wanted: &str,
        members: Vec<Member>,
        access: &[PayloadAccess],
    ) -> Rc<Layout> {
        let name = self.names.claim(wanted);
        let fields = String::from_iter(members.iter().zip(access).map(|(member, &access)| {
            // A payload within a payload brings its own.
            let is_payload = self.stored.has_qualifiers(&member.layout.name());
            let qualifiers = if is_payload { String::new() } else { qualifiers(access) };
            indented(&(member.layout.declaration(&member.name) + &qualifiers))
        }));
        self.structs.definitions.push(format!("struct [raypayload] {name}\n{{\n{fields}}};\n"));
        Layout::structure(name, members)
    }

    /// `statements` are the lines of the body.
    pub fn ray_function(
        &self,
        shader: &Shader,
        own: &RayShader,
        frame: &Frame,
        statements: &str,
    ) -> String {
        let (records, library) = (&shader.interface.records, self.stored.library.as_ref());
        let structs = library.and_then(|it| it.parameters.get(&own.name));
        let given = own.stage.parameters().iter().zip(structs.into_iter().flatten());
        let given = Vec::from_iter(given.filter_map(|(&class, name)| {
            records.iter().position(|it| {
                let ty = shader.types.get(it.ty);
                it.class == class
                    && matches!(ty, Type::Struct(id) if shader.types.structs[id].name == *name)
            })
        }));
        let declaration =
            |at: usize| self.records[at].layout.declaration(&self.records[at].variable);
        let parameters = Vec::from_iter(given.iter().map(|&at| match records[at].class {
            RecordClass::HitAttributes => declaration(at),
            _ => format!("inout {}", declaration(at)),
        }));
        let locals =
            frame.records.iter().filter(|it| !given.contains(it)).map(|&at| declaration(at));
        let variables = locals.chain(frame.variables.iter().cloned());
        let variables = String::from_iter(variables.map(|it| indented(&it)));
        let (stage, name, parameters) = (own.stage.name(), &own.name, parameters.join(", "));
        format!("[shader(\"{stage}\")]\nvoid {name}({parameters})\n{{\n{variables}{statements}}}\n")
    }
}

fn subobject_text(subobject: &Subobject) -> Result<String> {
    use SubobjectKind::*;
    let numbers = |numbers: &[u32]| Vec::from_iter(numbers.iter().map(u32::to_string));
    let strings = |strings: &[Name]| Vec::from_iter(strings.iter().map(|it| literal::string(it)));
    let (kind, fields) = match subobject.data {
        SubobjectData::StateObjectConfig { flags } => (StateObjectConfig, numbers(&[flags])),
        SubobjectData::RootSignature { is_local, ref data } => {
            let text = RootSignature::read(Chunk::new(Tag::RTS0, data))?.to_string();
            let kind = if is_local { LocalRootSignature } else { GlobalRootSignature };
            (kind, vec![literal::string_of_lines(&text)])
        }
        SubobjectData::Association { ref subobject, ref exports } => {
            (SubobjectToExportsAssociation, strings(&[subobject.clone(), exports.join(";").into()]))
        }
        SubobjectData::ShaderConfig { payload_bytes, attribute_bytes } => {
            (RaytracingShaderConfig, numbers(&[payload_bytes, attribute_bytes]))
        }
        SubobjectData::PipelineConfig { recursion, flags } => match flags {
            Some(flags) => (RaytracingPipelineConfig1, numbers(&[recursion, flags])),
            None => (RaytracingPipelineConfig, numbers(&[recursion])),
        },
        SubobjectData::HitGroup { is_procedural, ref shaders } => {
            let kind = if is_procedural { ProceduralPrimitiveHitGroup } else { TriangleHitGroup };
            (kind, strings(&shaders[..kind.fields().0]))
        }
    };
    Ok(format!("{} {} = {{ {} }};\n", kind.name(), subobject.name, fields.join(", "))
        .replace(" \n", "\n"))
}
