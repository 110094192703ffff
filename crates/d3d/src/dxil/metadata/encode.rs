//! Adds a description to a module.

use ferrofx_base::Version;
use ferrofx_bitcode::{CastOp, FunctionId, MetaId, Module, Type, TypeId};

use super::node::Operands;
use super::*;
use crate::Coded;
use crate::dxil::{
    Description, Element, Entry, Resource, ResourceClass, ResourceKind, ShaderFlags, ShaderKind,
    StageState,
};

/// How much a module says about its resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// What a driver needs.
    Stripped,
    /// Their names too, and the members of their buffers.
    Reflection,
}

impl Description {
    /// Sets the module's named metadata. The functions and globals that the description names must be the module's.
    pub fn encode(&self, module: &mut Module, detail: Detail) {
        let creator = module.metadata.string(self.creator.as_bytes());
        set_node(module, CREATOR, &[creator]);
        for (name, Version(major, minor)) in
            [(VERSION, self.version()), (VALIDATOR, self.validator)]
        {
            let node = module.meta_i32s(&[major.into(), minor.into()]);
            module.metadata.set_named(name, &[node]);
        }
        let kind = module.metadata.string(self.kind.name());
        let [major, minor] = [self.model.0, self.model.1].map(|it| module.meta_i32(it.into()));
        set_node(module, MODEL, &[kind, major, minor]);
        let types = ResourceTypes::new(module, self, detail);
        let resources = self.encode_resources(module, &types, detail);
        if detail == Detail::Reflection {
            annotations::encode(module, &self.structs, &types.structs);
        }
        library::encode(module, &self.library);
        if let Some(state) = &self.view_state {
            let words = state.to_words(self.kind, self.flags.contains(ShaderFlags::VIEW_ID));
            if words.iter().any(|&word| word != 0) {
                let array = array(module, TypeId::I32, words.into_iter());
                set_node(module, VIEW_STATE, &[array]);
            }
        }
        let is_library = self.kind == ShaderKind::Library;
        let mut entries = Vec::with_capacity(self.entries.len() + 1);
        if is_library {
            entries.push(self.encode_library(module, resources));
        }
        for entry in &self.entries {
            let operands = [
                function(module, entry.function),
                module.metadata.string(entry.name.as_bytes()),
                self.encode_signatures(module, entry),
                if is_library { MetaId::NULL } else { resources },
                self.encode_properties(module, entry),
            ];
            entries.push(module.metadata.node(&operands));
        }
        module.metadata.set_named(ENTRY_POINTS, &entries);
    }

    /// The version of DXIL that goes with the shader model.
    pub fn version(&self) -> Version {
        const LATEST: u8 = 8;
        const OFFLINE: u8 = 15;
        Version(1, if self.model.1 == OFFLINE { LATEST } else { self.model.1 })
    }

    /// A library's first entry has no function, and stands for the whole.
    fn encode_library(&self, module: &mut Module, resources: MetaId) -> MetaId {
        let mut tags = Operands::default();
        if !self.flags.is_empty() {
            tags.tag(module, entry_tag::FLAGS, |it| it.meta_i64(self.flags.bits()));
        }
        if let Some(space) = self.auto_binding_space {
            tags.tag(module, entry_tag::AUTO_BINDING_SPACE, |it| it.meta_i32s(&[space]));
        }
        let (name, properties) = (module.metadata.string(""), tags.finish(module));
        module.metadata.node(&[MetaId::NULL, name, MetaId::NULL, resources, properties])
    }

    fn encode_resources(
        &self,
        module: &mut Module,
        types: &ResourceTypes,
        detail: Detail,
    ) -> MetaId {
        if self.resources.iter().all(Vec::is_empty) {
            return MetaId::NULL;
        }
        let lists = self.resources.each_ref().map(|list| {
            let records = (0..).zip(list).map(|(range, it)| {
                let ty = types.of(module, it);
                resource(module, it, range, ty, detail)
            });
            Operands(records.collect()).finish(module)
        });
        set_node(module, RESOURCES, &lists)
    }

    fn encode_signatures(&self, module: &mut Module, entry: &Entry) -> MetaId {
        let has_usage = self.follows(Version(1, 5));
        let lists = entry.signatures().map(|list| {
            let records = (0..).zip(list).map(|(id, it)| element(module, it, id, has_usage));
            Operands(records.collect()).finish(module)
        });
        if lists == [MetaId::NULL; 3] { MetaId::NULL } else { module.metadata.node(&lists) }
    }

    fn encode_properties(&self, module: &mut Module, entry: &Entry) -> MetaId {
        use entry_tag::*;
        let (mut tags, is_library) = (Operands::default(), self.kind == ShaderKind::Library);
        let flags = if is_library { entry.flags } else { self.flags };
        if !flags.is_empty() {
            tags.tag(module, FLAGS, |it| it.meta_i64(flags.bits()));
        }
        if is_library {
            tags.words(module, &[KIND, entry.kind as u32]);
        }
        let group = entry.thread_group.map(|sizes| module.meta_i32s(&sizes));
        let mut state = Operands::default();
        let tag = match entry.state {
            StageState::Geometry {
                input_primitive,
                max_vertices,
                streams,
                topology,
                instances,
            } => {
                state.words(module, &[input_primitive, max_vertices, streams, topology, instances]);
                Some(GEOMETRY)
            }
            StageState::Domain { domain, input_points } => {
                state.words(module, &[domain as u32, input_points]);
                Some(DOMAIN)
            }
            StageState::Hull {
                patch_function,
                input_points,
                output_points,
                domain,
                partitioning,
                output,
                max_tess_factor,
            } => {
                state.0.push(function(module, patch_function));
                state.words(module, &[input_points, output_points]);
                state.words(module, &[domain as u32, partitioning as u32, output as u32]);
                let most = module.f32(max_tess_factor);
                state.0.push(module.metadata.value(most));
                Some(HULL)
            }
            StageState::Mesh { max_vertices, max_primitives, topology } => {
                let payload = entry.payload_bytes.unwrap_or(0);
                state.0.extend(group);
                state.words(module, &[max_vertices, max_primitives, topology as u32, payload]);
                Some(MESH)
            }
            StageState::None if entry.kind == ShaderKind::Amplification => {
                state.0.extend(group);
                state.words(module, &[entry.payload_bytes.unwrap_or(0)]);
                Some(AMPLIFICATION)
            }
            StageState::None => None,
        };
        if let Some(tag) = tag {
            tags.tag(module, tag, |it| state.finish(it));
        } else {
            group.into_iter().for_each(|group| tags.tag(module, THREAD_GROUP, |_| group));
            let sizes =
                [(PAYLOAD_BYTES, entry.payload_bytes), (ATTRIBUTE_BYTES, entry.attribute_bytes)];
            for (tag, bytes) in sizes {
                bytes.into_iter().for_each(|bytes| tags.words(module, &[tag, bytes]));
            }
        }
        match entry.wave_size {
            Some(size) if self.model >= Version(6, 8) => {
                tags.tag(module, WAVE_SIZE_RANGE, |it| {
                    it.meta_i32s(&[size.min, size.max, size.preferred])
                });
            }
            Some(size) => tags.tag(module, WAVE_SIZE, |it| it.meta_i32s(&[size.min])),
            None => {}
        }
        if let Some(space) = self.auto_binding_space.filter(|_| is_library) {
            tags.tag(module, AUTO_BINDING_SPACE, |it| it.meta_i32s(&[space]));
        }
        if let Some(bytes) = entry.root_signature.as_ref().filter(|_| is_library) {
            let array = array(module, TypeId::I8, bytes.iter().map(|&byte| byte.into()));
            tags.tag(module, ROOT_SIGNATURE, |it| it.metadata.node(&[array]));
        }
        tags.finish(module)
    }
}

fn set_node(module: &mut Module, name: &str, operands: &[MetaId]) -> MetaId {
    let node = module.metadata.node(operands);
    module.metadata.set_named(name, &[node]);
    node
}

fn function(module: &mut Module, function: Option<FunctionId>) -> MetaId {
    function.map_or(MetaId::NULL, |function| module.metadata.value(function))
}

fn array(module: &mut Module, element: TypeId, numbers: impl Iterator<Item = u32>) -> MetaId {
    let values: Vec<_> = numbers.map(|number| module.int(element, number.into())).collect();
    let ty = module.types.array(element, values.len() as u32);
    let array = module.aggregate(ty, &values);
    module.metadata.value(array)
}

fn element(module: &mut Module, element: &Element, id: u32, has_usage: bool) -> MetaId {
    let mut tags = Operands::default();
    for (tag, value) in [
        (element_tag::STREAM, element.stream),
        (element_tag::INDEXED, element.indexed),
        (element_tag::USED, if has_usage { element.used } else { 0 }),
    ] {
        if value != 0 {
            tags.words(module, &[tag, value.into()]);
        }
    }
    let (row, column) = element.start.unwrap_or((u32::MAX, u8::MAX));
    let operands = [
        module.meta_i32(id),
        module.metadata.string(element.semantic.as_bytes()),
        module.meta_i8(element.component as u8),
        module.meta_i8(element.kind as u8),
        module.meta_i32s(&element.indices),
        module.meta_i8(element.interpolation as u8),
        module.meta_i32(element.rows()),
        module.meta_i8(element.columns),
        module.meta_i32(row),
        module.meta_i8(column),
        tags.finish(module),
    ];
    module.metadata.node(&operands)
}

fn resource(
    module: &mut Module,
    resource: &Resource,
    range: u32,
    ty: TypeId,
    detail: Detail,
) -> MetaId {
    let (properties, pointer) = (&resource.properties, module.types.pointer(ty, 0));
    let symbol = match resource.global {
        None => module.undef(pointer),
        // From shader model 6.6 on, a library's resources are variables of the type of a handle.
        Some(global) if is_handle(module, module.globals[global].value_type) => {
            module.const_cast(CastOp::Bitcast, global.into(), pointer)
        }
        Some(global) => global.into(),
    };
    let name = if detail == Detail::Reflection { resource.name.as_str() } else { "" };
    let mut record = Operands::default();
    record.0.extend([
        module.meta_i32(range),
        module.metadata.value(symbol),
        module.metadata.string(name),
    ]);
    record.words(module, &[resource.space, resource.lower, resource.count]);
    match properties.class {
        ResourceClass::Srv => record.words(module, &[properties.kind as u32, properties.samples]),
        ResourceClass::Uav => {
            record.words(module, &[properties.kind as u32]);
            let switches = [
                properties.is_globally_coherent,
                properties.has_counter,
                properties.is_rasterizer_ordered,
            ];
            record.0.extend(switches.map(|it| module.meta_i1(it)));
        }
        ResourceClass::ConstantBuffer => record.words(module, &[properties.bytes]),
        ResourceClass::Sampler => record.words(module, &[properties.is_comparison.into()]),
    }
    let mut tags = Operands::default();
    match properties.kind {
        ResourceKind::RawBuffer | ResourceKind::ConstantBuffer | ResourceKind::Sampler => {}
        ResourceKind::StructuredBuffer => {
            tags.words(module, &[resource_tag::STRIDE, properties.bytes])
        }
        kind if kind.is_feedback() => {
            tags.words(module, &[resource_tag::FEEDBACK, properties.feedback])
        }
        _ => tags.words(module, &[resource_tag::COMPONENT, properties.component as u32]),
    }
    if resource.has_atomics_64 {
        tags.words(module, &[resource_tag::ATOMICS_64, 1]);
    }
    let tags = tags.finish(module);
    record.0.push(tags);
    record.finish(module)
}

fn is_handle(module: &Module, mut ty: TypeId) -> bool {
    while let Type::Array { element, .. } = module.types[ty] {
        ty = element;
    }
    module.types.struct_name(ty) == Some("dx.types.Handle")
}
