//! What a DXIL library says of its source beyond the IR: its exports, their parameters, and its subobjects.

use ferrofx_base::{Name, PayloadAccess};
use ferrofx_d3d::dxil::{self, CompiledModule, Subobject};
use ferrofx_d3d::{Container, Tag};
use rustc_hash::FxHashMap;

/// Structs are known by the names that the IR's types have.
#[derive(Default)]
pub(crate) struct StoredLibrary {
    /// Shaders of any stage, and other functions.
    pub exports: usize,
    pub has_unbound_resources: bool,
    /// For each shader, the struct of each parameter.
    pub parameters: FxHashMap<Name, Vec<Name>>,
    pub fields: FxHashMap<Name, Vec<dxil::Field>>,
    /// For each payload that has access qualifiers, those of each field.
    pub access: FxHashMap<Name, Vec<PayloadAccess>>,
    pub subobjects: Vec<Subobject>,
}

fn struct_name(stored: Option<&str>) -> Name {
    stored.unwrap_or_default().trim_start_matches("struct.").into()
}

impl StoredLibrary {
    pub fn new(container: &Container<'_>, compiled: &CompiledModule) -> StoredLibrary {
        let CompiledModule { module, description, functions, .. } = compiled;
        let name_of = |ty| struct_name(module.types.struct_name(ty));
        let parameters = description.entries.iter().filter_map(|entry| {
            let pointers = module.parameters(entry.function?).iter();
            let structs = pointers.filter_map(|&it| Some(name_of(module.types.pointee(it)?.0)));
            Some((dxil::unmangled(&entry.name).into(), structs.collect()))
        });
        let reflection = container.find(&[Tag::STAT]).and_then(|it| dxil::read_module(it).ok());
        let structs = dxil::annotated_structs(reflection.as_ref().map_or(module, |it| &it.0));
        let structs = structs.unwrap_or_default().into_iter();
        let payloads = description.library.payloads.iter();
        StoredLibrary {
            exports: functions.len(),
            has_unbound_resources: description
                .bindings()
                .any(|it| it.1.lower == dxil::Resource::UNBOUND),
            parameters: parameters.collect(),
            fields: structs.map(|it| (struct_name(Some(&it.name)), it.fields)).collect(),
            access: payloads.map(|(ty, fields)| (name_of(*ty), fields.clone())).collect(),
            subobjects: description.library.subobjects.clone(),
        }
    }
}
