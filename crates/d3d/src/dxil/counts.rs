//! Counts of a module's instructions and memory, which reflection reports.

use std::ops::{Index, IndexMut};

use ferrofx_base::IdVec;
use ferrofx_bitcode::{BinaryOp, Body, CastOp, Inst, MetaId, Module, Op, Type, TypeId, Value};

use super::Operation;
use super::needs::{GROUP_SHARED_SPACE, operation_of};
use crate::Coded;
use crate::coded::coded;

const METADATA: &str = "dx.counters";

coded! {
    /// The names are those in `!dx.counters`.
    Count: u8, "counter" {
        LocalBytes 0 "array_local_bytes";
        LocalAccesses 1 "array_local_ldst";
        StaticBytes 2 "array_static_bytes";
        StaticAccesses 3 "array_static_ldst";
        SharedBytes 4 "array_tgsm_bytes";
        SharedAccesses 5 "array_tgsm_ldst";
        Atomics 6 "atomic";
        Barriers 7 "barrier";
        Branches 8 "branches";
        Floats 9 "floats";
        Cuts 10 "gs_cut";
        Emits 11 "gs_emit";
        Instructions 12 "insts";
        Ints 13 "ints";
        InputLoads 14 "sig_ld";
        OutputStores 15 "sig_st";
        BiasedSamples 16 "tex_bias";
        Comparisons 17 "tex_cmp";
        GradientSamples 18 "tex_grad";
        Loads 19 "tex_load";
        Samples 20 "tex_norm";
        Stores 21 "tex_store";
        Uints 22 "uints";
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts([u32; Count::ALL.len()]);

impl Index<Count> for Counts {
    type Output = u32;

    fn index(&self, count: Count) -> &u32 {
        &self.0[count as usize]
    }
}

impl IndexMut<Count> for Counts {
    fn index_mut(&mut self, count: Count) -> &mut u32 {
        &mut self.0[count as usize]
    }
}

impl Counts {
    pub fn of_code(module: &Module, sizes: &TypeSizes) -> Counts {
        let mut counts = Counts::default();
        for global in module.globals.iter().filter(|global| !global.constant) {
            let count = if global.space == GROUP_SHARED_SPACE {
                Count::SharedBytes
            } else {
                Count::StaticBytes
            };
            counts.add_array(module, count, global.value_type, sizes);
        }
        for body in module.functions.iter().filter_map(|function| function.body.as_ref()) {
            for id in body.laid_out() {
                counts.add_instruction(module, body, &body[id], sizes);
            }
        }
        counts
    }

    /// Those that a module for reflection has in place of its code.
    pub fn decode(module: &Module) -> Counts {
        let (metadata, mut counts) = (&module.metadata, Counts::default());
        for &node in metadata.named(METADATA) {
            for &[name, value] in metadata.operands(node).as_chunks().0 {
                if let Some(count) = metadata.as_str(name).and_then(Count::from_name) {
                    counts[count] = module.meta_int(value).unwrap_or(0) as u32;
                }
            }
        }
        counts
    }

    pub fn encode(&self, module: &mut Module) {
        let counted = Count::ALL.iter().filter(|&&count| self[count] != 0);
        let pairs = counted.flat_map(|&count| {
            [module.metadata.string(count.name()), module.meta_i32(self[count])]
        });
        let pairs: Vec<MetaId> = pairs.collect();
        let node = module.metadata.node(&pairs);
        module.metadata.set_named(METADATA, &[node]);
    }

    fn add_array(&mut self, module: &Module, count: Count, ty: TypeId, sizes: &TypeSizes) {
        if matches!(module.types[ty], Type::Array { .. }) {
            self[count] = self[count].saturating_add(sizes.bytes(ty));
        }
    }

    fn add_instruction(&mut self, module: &Module, body: &Body, inst: &Inst, sizes: &TypeSizes) {
        use {BinaryOp::*, CastOp::*};
        self[Count::Instructions] += 1;
        let count = match inst.op {
            Op::Binary { op: Add | Sub | Mul | SDiv | SRem | AShr, .. } => Count::Ints,
            Op::Binary { op, .. } if op.is_float() => Count::Floats,
            Op::Binary { .. } | Op::Cast { op: ZExt, .. } => Count::Uints,
            Op::Cast { op: Trunc | SExt, .. } => Count::Ints,
            Op::Cast { op: FpToUi | FpToSi | UiToFp | SiToFp | FpTrunc | FpExt, .. } => {
                Count::Floats
            }
            Op::Compare { predicate, .. } if predicate.is_float() => Count::Floats,
            Op::Compare { .. } => Count::Ints,
            Op::AtomicRmw { .. } | Op::CmpXchg { .. } => Count::Atomics,
            Op::CondBr { .. } => Count::Branches,
            Op::Alloca { .. } => {
                let ty = module.types.pointee(inst.ty).map_or(inst.ty, |(pointee, _)| pointee);
                return self.add_array(module, Count::LocalBytes, ty, sizes);
            }
            Op::Load { pointer, .. } | Op::Store { pointer, .. } => {
                match array_access(module, body, pointer) {
                    Some(count) => count,
                    None => return,
                }
            }
            Op::Call { .. } => {
                match operation_of(module, body, inst).and_then(|(it, _)| count_of(it)) {
                    Some(count) => count,
                    None => return,
                }
            }
            _ => return,
        };
        self[count] += 1;
    }
}

/// Which kind of array an address is in, if it is in one.
fn array_access(module: &Module, body: &Body, mut pointer: Value) -> Option<Count> {
    const LONGEST_CHAIN: usize = 8;
    let is_array = |ty: TypeId| matches!(module.types[ty], Type::Array { .. });
    for _ in 0..LONGEST_CHAIN {
        if let Some(global) = pointer.as_global().map(|id| &module.globals[id]) {
            let count = if global.space == GROUP_SHARED_SPACE {
                Count::SharedAccesses
            } else {
                Count::StaticAccesses
            };
            return (!global.constant && is_array(global.value_type)).then_some(count);
        }
        pointer = match pointer.as_inst().map(|id| body[id]) {
            Some(Inst { op: Op::Alloca { .. }, ty }) => {
                return is_array(module.types.pointee(ty)?.0).then_some(Count::LocalAccesses);
            }
            Some(Inst {
                op: Op::Gep { pointer, .. } | Op::Cast { value: pointer, .. }, ..
            }) => pointer,
            Some(_) => return None,
            None => *module.constants.operands(pointer.as_const()?).first()?,
        };
    }
    None
}

fn count_of(operation: Operation) -> Option<Count> {
    use Operation::*;
    Some(match operation {
        FMax | FMin | Fma | Dot2 | Dot3 | Dot4 | Dot2AddHalf => Count::Floats,
        IMax | IMin | IMul | IMad | Ibfe | Dot4AddI8Packed => Count::Ints,
        UMax | UMin | UMul | UDiv | UAddc | USubb | UMad | Msad | Ubfe | Bfi | Dot4AddU8Packed => {
            Count::Uints
        }
        BufferUpdateCounter | AtomicBinOp | AtomicCompareExchange => Count::Atomics,
        LoadInput | LoadOutputControlPoint | LoadPatchConstant => Count::InputLoads,
        StoreOutput | StorePatchConstant | StoreVertexOutput | StorePrimitiveOutput => {
            Count::OutputStores
        }
        Sample | SampleLevel | TextureGather | TextureGatherRaw => Count::Samples,
        SampleBias => Count::BiasedSamples,
        SampleGrad => Count::GradientSamples,
        SampleCmp | SampleCmpLevelZero | TextureGatherCmp | SampleCmpLevel | SampleCmpGrad
        | SampleCmpBias => Count::Comparisons,
        TextureLoad | BufferLoad | RawBufferLoad => Count::Loads,
        TextureStore | BufferStore | RawBufferStore | TextureStoreSample => Count::Stores,
        Barrier | BarrierByMemoryType | BarrierByMemoryHandle => Count::Barriers,
        EmitStream | EmitThenCutStream => Count::Emits,
        CutStream => Count::Cuts,
        _ if (FAbs..=RoundZ).contains(&operation) => Count::Floats,
        _ if (Bfrev..=FirstbitSHi).contains(&operation) => Count::Uints,
        _ if (WriteSamplerFeedback..=WriteSamplerFeedbackGrad).contains(&operation) => {
            Count::Stores
        }
        _ => return None,
    })
}

/// The size and alignment of each of a module's types in memory.
pub struct TypeSizes(IdVec<TypeId, (u32, u32)>);

impl TypeSizes {
    pub fn new(module: &Module, has_16_bit_types: bool) -> TypeSizes {
        let align = |at: u32, to: u32| at.checked_next_multiple_of(to).unwrap_or(u32::MAX);
        let mut sizes = IdVec::<TypeId, (u32, u32)>::with_capacity(module.types.ids().len());
        for id in module.types.ids() {
            let size = match module.types[id] {
                Type::Double | Type::Int(64) => (8, 8),
                Type::Half | Type::Int(16) if has_16_bit_types => (2, 2),
                Type::Int(8) if has_16_bit_types => (1, 1),
                Type::Array { element, len } | Type::Vector { element, len } => {
                    let (bytes, alignment) = sizes[element];
                    (bytes.saturating_mul(len), alignment)
                }
                Type::Struct(_) => {
                    let fields = module.types.fields(id).iter().map(|&field| sizes[field]);
                    let (end, most) = fields.fold((0, 1), |(end, most), (bytes, alignment)| {
                        (align(end, alignment).saturating_add(bytes), alignment.max(most))
                    });
                    (align(end, most), most)
                }
                _ => (4, 4),
            };
            sizes.push(size);
        }
        TypeSizes(sizes)
    }

    pub fn bytes(&self, ty: TypeId) -> u32 {
        self.0[ty].0
    }

    /// Of all the module's group-shared memory.
    pub fn shared_bytes(&self, module: &Module) -> u32 {
        let shared = module.globals.iter().filter(|global| global.space == GROUP_SHARED_SPACE);
        shared.fold(0, |sum, global| self.bytes(global.value_type).saturating_add(sum))
    }
}
