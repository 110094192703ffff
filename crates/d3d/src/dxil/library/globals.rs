//! The variables by which a library names its resources and its initialisers.

use ferrofx_base::{Name, Version};
use ferrofx_bitcode::{Align, FunctionId, Linkage, Module, Type, TypeId};
use rustc_hash::FxHashSet;

use crate::dxil::{Description, Detail, ResourceTypes};

const INITIALISERS: &str = "llvm.global_ctors";
const LOWEST_PRIORITY: u32 = 65535;

pub fn handle_type(module: &mut Module) -> TypeId {
    let pointer = module.types.pointer(TypeId::I8, 0);
    module.types.named_struct("dx.types.Handle", &[pointer])
}

impl Description {
    /// Adds a variable for each resource. From shader model 6.6 on, it is a handle or an array of them.
    pub fn declare_resources(&mut self, module: &mut Module) {
        let (types, mut names) =
            (ResourceTypes::new(module, self, Detail::Reflection), FxHashSet::default());
        for resource in self.resources.iter_mut().flatten() {
            let mut ty = types.of(module, resource);
            if self.model >= Version(6, 6) {
                let handle = handle_type(module);
                ty = if let Type::Array { len, .. } = module.types[ty] {
                    module.types.array(handle, len)
                } else {
                    handle
                };
            }
            // No function has a symbol of this form.
            let mut name: Name = format!("\x01?{}@@3", resource.name).into();
            while !names.insert(name.clone()) {
                name = format!("{name}.{}", names.len()).into();
            }
            let id = module.add_global(name, ty, 0);
            (module.globals[id].constant, module.globals[id].align) = (true, Align::new(4));
            resource.global = Some(id);
        }
    }
}

/// Lists the functions that give statics their first values.
pub fn add_initialisers(module: &mut Module, functions: &[FunctionId]) {
    let Some(&first) = functions.first() else { return };
    let data = module.types.pointer(TypeId::I8, 0);
    let record = module.types.literal_struct(&[TypeId::I32, module.functions[first].ty, data]);
    let (priority, data) = (module.i32(LOWEST_PRIORITY), module.null(data));
    let records: Vec<_> = functions
        .iter()
        .map(|&it| module.aggregate(record, &[priority, it.into(), data]))
        .collect();
    let ty = module.types.array(record, records.len() as u32);
    let (id, list) = (module.add_global(INITIALISERS, ty, 0), module.aggregate(ty, &records));
    (module.globals[id].linkage, module.globals[id].initializer) = (Linkage::Appending, Some(list));
}

/// The functions that [`add_initialisers`] has listed.
pub fn initialisers(module: &Module) -> Vec<FunctionId> {
    let operands = |value: ferrofx_bitcode::Value| {
        value.as_const().map_or(&[][..], |id| module.constants.operands(id))
    };
    let lists = module
        .globals
        .iter()
        .filter(|global| global.name == INITIALISERS)
        .filter_map(|it| it.initializer);
    let functions =
        lists.flat_map(operands).filter_map(|&record| operands(record).get(1)?.as_function());
    functions
        .filter(|&id| module.functions[id].body.is_some() && module.parameters(id).is_empty())
        .collect()
}
