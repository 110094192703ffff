//! The `dx.op` functions and `dx.types` structs of a module.

use ferrofx_bitcode::{AttributeFlags, FunctionId, GlobalId, Module, TypeId};
use ferrofx_d3d::dxil::{Class, Effect, Operation, Slot};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Default)]
pub(crate) struct Declarations {
    functions: FxHashMap<(Class, TypeId), FunctionId>,
    /// The variables that every function of the module finds by their name.
    pub globals: FxHashMap<ferrofx_base::Name, GlobalId>,
}

impl Declarations {
    /// `overload` is `VOID` for an operation that has none.
    #[inline]
    pub fn function(
        &mut self,
        module: &mut Module,
        operation: Operation,
        overload: TypeId,
    ) -> FunctionId {
        let key = (operation.info().class, overload);
        *self.functions.entry(key).or_insert_with(|| declare(module, operation, overload))
    }
}

fn declare(module: &mut Module, operation: Operation, overload: TypeId) -> FunctionId {
    let (info, class) = (operation.info(), operation.info().class.info());
    let result = slot_type(module, class.result, overload);
    let mut parameters = SmallVec::<[TypeId; 20]>::from_slice(&[TypeId::I32]);
    parameters.extend(class.parameters.iter().map(|&slot| slot_type(module, slot, overload)));
    let effect = match info.effect {
        Effect::Pure => AttributeFlags::READ_NONE,
        Effect::Reads => AttributeFlags::READ_ONLY,
        Effect::Writes => AttributeFlags::empty(),
        Effect::Barrier => AttributeFlags::NO_DUPLICATE,
        Effect::Ends => AttributeFlags::NO_RETURN,
    };
    let name = match overload {
        TypeId::VOID => ["dx.op.", class.name].concat(),
        _ => ["dx.op.", class.name, ".", suffix(module, overload)].concat(),
    };
    module.add_function(name, result, &parameters, effect | AttributeFlags::NO_UNWIND)
}

fn suffix(module: &Module, overload: TypeId) -> &str {
    match overload {
        TypeId::I1 => "i1",
        TypeId::I8 => "i8",
        TypeId::I16 => "i16",
        TypeId::I32 => "i32",
        TypeId::I64 => "i64",
        TypeId::HALF => "f16",
        TypeId::FLOAT => "f32",
        TypeId::DOUBLE => "f64",
        _ => {
            let named = module.types.pointee(overload).map_or(overload, |pointee| pointee.0);
            module.types.struct_name(named).expect("any other overload is a named struct")
        }
    }
}

pub(crate) fn constant_struct(
    module: &mut Module,
    slot: Slot,
    fields: &[ferrofx_bitcode::Value],
) -> ferrofx_bitcode::Value {
    let ty = slot_type(module, slot, TypeId::VOID);
    module.aggregate(ty, fields)
}

pub(super) fn slot_type(module: &mut Module, slot: Slot, overload: TypeId) -> TypeId {
    use TypeId as T;
    let mut named = |name: &str, fields: &[T]| module.types.named_struct(name, fields);
    match slot {
        Slot::Void => T::VOID,
        Slot::Overload => overload,
        Slot::I1 => T::I1,
        Slot::I8 => T::I8,
        Slot::I16 => T::I16,
        Slot::I32 => T::I32,
        Slot::I64 => T::I64,
        Slot::Half => T::HALF,
        Slot::Float => T::FLOAT,
        Slot::Double => T::DOUBLE,
        Slot::Dimensions => named("dx.types.Dimensions", &[T::I32; 4]),
        Slot::SamplePosition => named("dx.types.SamplePos", &[T::FLOAT; 2]),
        Slot::TwoI32 => named("dx.types.twoi32", &[T::I32; 2]),
        Slot::I32Carry => named("dx.types.i32c", &[T::I32, T::I1]),
        Slot::FourOf if overload == T::I16 => named("dx.types.fouri16", &[T::I16; 4]),
        Slot::FourI32 | Slot::FourOf => named("dx.types.fouri32", &[T::I32; 4]),
        Slot::SplitDouble => named("dx.types.splitdouble", &[T::I32; 2]),
        Slot::ResourceProperties => named("dx.types.ResourceProperties", &[T::I32; 2]),
        Slot::ResourceBinding => named("dx.types.ResBind", &[T::I32, T::I32, T::I32, T::I8]),
        Slot::FloatPointer => module.types.pointer(T::FLOAT, 0),
        Slot::Handle => {
            let pointer = module.types.pointer(T::I8, 0);
            module.types.named_struct("dx.types.Handle", &[pointer])
        }
        Slot::Texel => {
            let name = ["dx.types.ResRet.", suffix(module, overload)].concat();
            module.types.named_struct(&name, &[overload, overload, overload, overload, T::I32])
        }
        // Minimum precision is read at 32 bits, so a row of 16-bit numbers is always packed.
        Slot::ConstantRow => {
            let least = if module.has_minimum_precision() { 32 } else { 16 };
            let count = 128 / module.types.bits(overload).unwrap_or(32).max(least) as usize;
            let packed = if count == 8 { ".8" } else { "" };
            let name = ["dx.types.CBufRet.", suffix(module, overload), packed].concat();
            module.types.named_struct(&name, &[overload; 8][..count])
        }
    }
}
