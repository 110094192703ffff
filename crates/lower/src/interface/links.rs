//! What one function of a DXIL library shares with the others: parameters, imported functions and statics.

use ferrofx_base::{Code, Diagnostic};
use ferrofx_ir::types::{Type, TypeId};
use ferrofx_ir::{Links, Parameter, Prototype, Record, RecordClass, Role, SharedStatic};
use ferrofx_sema::hir::{Declaration, FunctionId, GlobalId, Modifiers, Storage, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Io;
use super::mangle::mangle;
use crate::Result;

/// The state behind a function's [`Links`].
pub(crate) struct Linking<'a> {
    /// For an entry point, the statics that exported functions use. Those share all that they can.
    pub shared: Option<&'a FxHashSet<GlobalId>>,
    /// Whether the library is for a linker alone, so that a resource can be a parameter.
    pub is_offline: bool,
    imports: FxHashMap<FunctionId, u32>,
    statics: FxHashMap<GlobalId, u32>,
}

impl<'a> Linking<'a> {
    pub fn new(shared: Option<&'a FxHashSet<GlobalId>>, is_offline: bool) -> Self {
        Linking { shared, is_offline, imports: FxHashMap::default(), statics: FxHashMap::default() }
    }
}

/// Whether code, and not a constant, gives a static its first value.
pub(crate) fn has_computed_value(unit: &Unit, id: GlobalId) -> bool {
    unit[id].declaration.initialiser.is_some_and(|value| unit.constant(value).is_none())
}

/// Whether it is one texture, buffer or sampler that is only an input.
pub(crate) fn is_passed_resource(unit: &Unit, parameter: &Declaration) -> bool {
    let is_resource = matches!(
        unit.types.get(parameter.ty),
        Type::Texture(_) | Type::Buffer(_) | Type::Uav { .. } | Type::Sampler(_)
    );
    is_resource && parameter.modifiers & (Modifiers::IN | Modifiers::OUT) == Modifiers::IN
}

/// The first parameter or result that cannot cross a call between libraries.
pub(crate) fn unpassable(
    unit: &Unit,
    function: FunctionId,
    is_offline: bool,
) -> Option<&Declaration> {
    let result = Some(&unit[function].result).filter(|result| result.ty != TypeId::VOID);
    let declarations =
        unit.parameters(function).iter().filter(|it| !is_offline || !is_passed_resource(unit, it));
    declarations.chain(result).find(|it| {
        !unit.types.holds_only_numbers(it.ty) || it.modifiers.contains(Modifiers::GROUPSHARED)
    })
}

fn refuse_to_pass(declaration: &Declaration, is_offline: bool) -> Diagnostic {
    if is_offline || declaration.modifiers.contains(Modifiers::GROUPSHARED) {
        let what = "passing anything between libraries but numbers, and single resources as inputs";
        return Diagnostic::not_implemented(declaration.span, what);
    }
    let message = "a function that is exported, or has no body, takes and gives only numbers";
    Diagnostic::error(Code::UnsupportedOperation, declaration.span, message)
        .with_help("in `lib_6_x`, it can take a resource")
}

impl Io<'_> {
    pub fn links(&mut self) -> &mut Links {
        self.signatures.interface.links.get_or_insert_default()
    }

    pub fn role(&self) -> Role {
        self.interface().links.as_ref().map_or(Role::EntryPoint, |links| links.role)
    }

    fn new_record(&mut self, class: RecordClass, ty: TypeId) -> u32 {
        let records = &mut self.signatures.interface.records;
        records.push(Record { class, ty });
        records.len() as u32 - 1
    }

    /// Makes a record for each of a function's parameters, and for its result.
    pub fn prototype(&mut self, unit: &Unit, function: FunctionId) -> Result<Prototype> {
        let is_offline = self.linking.as_ref().is_some_and(|it| it.is_offline);
        if let Some(declaration) = unpassable(unit, function, is_offline) {
            return Err(refuse_to_pass(declaration, is_offline));
        }
        let parameters = unit.parameters(function).iter().map(|declaration| Parameter {
            record: self.new_record(RecordClass::Passed, declaration.ty),
            is_input: declaration.modifiers.contains(Modifiers::IN),
            is_output: declaration.modifiers.contains(Modifiers::OUT),
        });
        let (parameters, result) = (parameters.collect(), unit[function].result.ty);
        let result = (result != TypeId::VOID).then(|| self.new_record(RecordClass::Passed, result));
        Ok(Prototype { parameters, result })
    }

    /// The place of a function without a body in [`Links::imports`].
    pub fn import(&mut self, unit: &Unit, function: FunctionId) -> Result<u32> {
        if let Some(&index) = self.linking.as_ref().and_then(|it| it.imports.get(&function)) {
            return Ok(index);
        }
        let symbol = mangle(unit, function, &unit.name(unit[function].result.name));
        let import = (symbol, self.prototype(unit, function)?);
        let index = self.links().imports.len() as u32;
        self.links().imports.push(import);
        self.linking.iter_mut().for_each(|it| _ = it.imports.insert(function, index));
        Ok(index)
    }

    /// Whether a global is a static that lives outside this function.
    #[inline]
    pub fn shares(&self, unit: &Unit, id: GlobalId) -> bool {
        self.linking.as_ref().is_some_and(|linking| match linking.shared {
            Some(shared) => shared.contains(&id),
            None => {
                let global = &unit[id];
                global.storage == Storage::Static
                    && (global.is_assigned
                        || has_computed_value(unit, id)
                            && unit.types.holds_only_numbers(global.declaration.ty))
            }
        })
    }

    /// The record of a static that this function [`shares`](Self::shares).
    pub fn shared_static(&mut self, unit: &Unit, id: GlobalId) -> Result<u32> {
        if let Some(&record) = self.linking.as_ref().and_then(|it| it.statics.get(&id)) {
            return Ok(record);
        }
        let Declaration { name, span, ty, initialiser, .. } = unit[id].declaration;
        if !unit.types.holds_only_numbers(ty) {
            let message =
                "an exported function cannot use a static that holds a resource and is assigned";
            return Err(Diagnostic::error(Code::UnsupportedOperation, span, message));
        }
        let record = self.new_record(RecordClass::Static, ty);
        let components = initialiser.and_then(|value| unit.components(value)).unwrap_or_default();
        let initial = components.into_iter().map(|(scalar, number)| number.bits(scalar)).collect();
        self.links().statics.push(SharedStatic {
            name: unit.name(name),
            number: id.0,
            record,
            initial,
        });
        self.linking.iter_mut().for_each(|it| _ = it.statics.insert(id, record));
        Ok(record)
    }
}
