//! Puts operations in the terms of an earlier shader model.
//!
//! DXC compiles `lib_6_x` as its latest model, in which operations take whole vectors.

use ferrofx_base::Profile;
use ferrofx_bitcode::{Attachment, BinaryOp, FunctionId, InstId, Module, Op, Type, TypeId, Value};
use ferrofx_d3d::dxil::{Operation, Slot, operation_of};
use rustc_hash::FxHashMap;

use super::editor::{Edit, Editor, edit};
use super::{Result, refusal};

/// The operations that shader model 6.9 has for vectors alone.
mod of_vectors {
    pub const LOAD: u64 = 303;
    pub const STORE: u64 = 304;
    pub const REDUCE_AND: u64 = 309;
    pub const REDUCE_OR: u64 = 310;
    pub const DOT: u64 = 311;
}

/// How many numbers an older load or store moves.
const LANES: usize = 4;
const LONGEST_VECTOR: u32 = 1024;

fn callee_name(module: &Module, function: FunctionId, id: InstId) -> String {
    match module.functions[function].body.as_ref().map(|body| body[id].op) {
        Some(Op::Call { callee, .. }) => module.functions[callee].name.escape_debug().to_string(),
        _ => "extractvalue".into(),
    }
}

/// Leaves only operations on scalars, of shader model 6.8 at most.
pub(super) fn split_vectors(module: &mut Module, function: FunctionId) -> Result<()> {
    // For each load, its vector and its status.
    let mut loads = FxHashMap::<Value, [Value; 2]>::default();
    let outcome = edit(module, function, |editor, id| {
        let (callee, arguments) = match editor.body[id].op {
            Op::ExtractValue { aggregate, index } if let Some(parts) = loads.get(&aggregate) => {
                return parts.get(index as usize).copied().map(Edit::Replace);
            }
            Op::Call { callee, arguments, .. } => (callee, editor.body[arguments].to_vec()),
            _ => return Some(Edit::Keep),
        };
        let is_vector = |ty| matches!(editor.module.types[ty], Type::Vector { .. });
        let has_vectors = arguments.iter().any(|&it| is_vector(editor.ty(it)));
        if !editor.module.functions[callee].name.starts_with("dx.op.") {
            return Some(Edit::Keep);
        }
        let (&code, arguments) = arguments.split_first()?;
        Some(Edit::Replace(match (editor.module.as_int(code)?, arguments) {
            (of_vectors::LOAD, &[handle, index, offset, alignment]) => {
                let ty = editor.body[id].ty;
                loads.insert(id.into(), load(editor, [handle, index, offset], alignment, ty)?);
                editor.module.undef(ty)
            }
            (of_vectors::STORE, &[handle, index, offset, vector, alignment]) => {
                store(editor, [handle, index, offset], vector, alignment)?
            }
            (of_vectors::REDUCE_AND, &[vector]) => reduce(editor, BinaryOp::And, vector)?,
            (of_vectors::REDUCE_OR, &[vector]) => reduce(editor, BinaryOp::Or, vector)?,
            (of_vectors::DOT, &[a, b])
                if editor.ty(a) == editor.ty(b) && editor.body[id].ty.is_float() =>
            {
                let products = editor.binary(BinaryOp::FMul, a, b);
                reduce(editor, BinaryOp::FAdd, products)?
            }
            (code, _) => {
                let operation = Operation::from_code(code as u32)?;
                if !has_vectors {
                    return Some(Edit::Keep);
                }
                lanewise(editor, id, operation, arguments)?
            }
        }))
    });
    outcome.map_err(|id| {
        refusal(
            module,
            function,
            &format!("uses `{}`, which shader model 6.8 lacks", callee_name(module, function, id)),
        )
    })
}

/// The type of a vector's elements, and their count.
fn shape(module: &Module, ty: TypeId) -> Option<(TypeId, usize)> {
    let Type::Vector { element, len: len @ ..=LONGEST_VECTOR } = module.types[ty] else {
        return None;
    };
    Some((element, len as usize))
}

fn lanes_of(editor: &mut Editor<'_>, vector: Value) -> Option<Vec<Value>> {
    let (element, count) = shape(editor.module, editor.ty(vector))?;
    let lane = |at| {
        let index = editor.module.i32(at);
        editor.push(element, Op::ExtractElement { vector, index }).into()
    };
    Some((0..count as u32).map(lane).collect())
}

fn vector_of(editor: &mut Editor<'_>, lanes: &[Value]) -> Value {
    let element = editor.ty(lanes[0]);
    let ty = editor.module.types.vector(element, lanes.len() as u32);
    (0..).zip(lanes).fold(editor.module.undef(ty), |vector, (at, &value)| {
        let index = editor.module.i32(at);
        editor.push(ty, Op::InsertElement { vector, value, index }).into()
    })
}

fn reduce(editor: &mut Editor<'_>, op: BinaryOp, vector: Value) -> Option<Value> {
    let lanes =
        lanes_of(editor, vector).filter(|lanes| editor.ty(lanes[0]).is_float() == op.is_float())?;
    lanes.into_iter().reduce(|all, lane| editor.binary(op, all, lane))
}

fn lanewise(
    editor: &mut Editor<'_>,
    call: InstId,
    operation: Operation,
    arguments: &[Value],
) -> Option<Value> {
    let gives_number =
        matches!(operation.info().class.info().result, Slot::Overload | Slot::I1 | Slot::I32);
    let (_, count) = shape(editor.module, editor.body[call].ty).filter(|_| gives_number)?;
    let lanes: Vec<_> = arguments
        .iter()
        .map(|&it| lanes_of(editor, it).unwrap_or_else(|| vec![it; count]))
        .collect();
    let overload = editor.ty(lanes[0][0]);
    let precise = editor.module.metadata.find_kind("dx.precise");
    let precise = precise.and_then(|kind| Some((kind, editor.body.attachment(call, kind)?)));
    let mut results = Vec::new();
    for lane in 0..count {
        let arguments: Vec<_> =
            lanes.iter().map(|all| all.get(lane).copied()).collect::<Option<_>>()?;
        let result = editor
            .call(operation, overload, &arguments)
            .filter(|&it| editor.module.types.bits(editor.ty(it)).is_some())?;
        let marks = precise.zip(result.as_inst()).map(|((kind, node), inst)| Attachment {
            inst,
            kind,
            node,
        });
        editor.body.attachments.extend(marks);
        results.push(result);
    }
    Some(vector_of(editor, &results))
}

/// The arguments that name the `chunk`th four elements, and the mask of those that exist.
fn chunk_at(
    editor: &mut Editor<'_>,
    mut place: [Value; 3],
    element: TypeId,
    chunk: usize,
    count: usize,
) -> Option<([Value; 3], Value)> {
    // A structured buffer has an offset within its element, and a raw one only the index.
    let address = if editor.module.is_undef(place[2]) { 1 } else { 2 };
    if chunk > 0 {
        let bytes =
            editor.module.i32((chunk * LANES) as u32 * editor.module.types.bits(element)? / 8);
        place[address] = (editor.ty(place[address]) == TypeId::I32)
            .then(|| editor.binary(BinaryOp::Add, place[address], bytes))?;
    }
    Some((place, editor.module.i8((1 << (count - chunk * LANES).min(LANES)) - 1)))
}

fn load(
    editor: &mut Editor<'_>,
    place: [Value; 3],
    alignment: Value,
    result: TypeId,
) -> Option<[Value; 2]> {
    let (element, count) = shape(editor.module, editor.module.types.member(result, 0)?)?;
    let (mut lanes, mut status) = (Vec::new(), None);
    for chunk in 0..count.div_ceil(LANES) {
        let (place, mask) = chunk_at(editor, place, element, chunk, count)?;
        let aggregate = editor.call(
            Operation::RawBufferLoad,
            element,
            &[&place[..], &[mask, alignment]].concat(),
        )?;
        let mut member =
            |ty, index| Value::from(editor.push(ty, Op::ExtractValue { aggregate, index }));
        lanes.extend((0..LANES as u32).map(|index| member(element, index)));
        status = Some(member(TypeId::I32, LANES as u32));
    }
    Some([vector_of(editor, &lanes[..count]), status?])
}

fn store(
    editor: &mut Editor<'_>,
    place: [Value; 3],
    vector: Value,
    alignment: Value,
) -> Option<Value> {
    let (lanes, mut last) = (lanes_of(editor, vector)?, None);
    let element = editor.ty(lanes[0]);
    for (chunk, values) in lanes.chunks(LANES).enumerate() {
        let (place, mask) = chunk_at(editor, place, element, chunk, lanes.len())?;
        let padding = vec![editor.module.undef(element); LANES - values.len()];
        last = Some(editor.call(
            Operation::RawBufferStore,
            element,
            &[&place, values, &padding, &[mask, alignment]].concat(),
        )?);
    }
    last
}

/// Replaces what `profile` lacks where that can be done, and otherwise refuses it.
pub(super) fn fit(module: &mut Module, function: FunctionId, profile: Profile) -> Result<()> {
    let mut lacking = String::new();
    let outcome = edit(module, function, |editor, id| {
        let Some((operation, arguments)) =
            operation_of(editor.module, &editor.body, &editor.body[id])
        else {
            return Some(Edit::Keep);
        };
        let (older, kept, overload) = match (operation, arguments) {
            (Operation::CreateHandleForLib | Operation::AnnotateHandle, _) => {
                return Some(Edit::Keep);
            }
            (Operation::RawBufferLoad, [kept @ .., _mask, _alignment]) => {
                (Operation::BufferLoad, kept, editor.module.types.member(editor.body[id].ty, 0))
            }
            (Operation::RawBufferStore, [kept @ .., _alignment]) => {
                (Operation::BufferStore, kept, kept.get(3).map(|&it| editor.ty(it)))
            }
            _ => (operation, arguments, None),
        };
        // Raw buffers have had numbers of 64 bits for one model less than the others.
        let since = operation.info().since
            + u8::from(matches!(overload, Some(TypeId::I64 | TypeId::DOUBLE)));
        if profile.at_least(6, since) {
            return Some(Edit::Keep);
        }
        let (kept, overload) =
            (kept.to_vec(), overload.filter(|&ty| matches!(ty, TypeId::I32 | TypeId::FLOAT)));
        let replacement = overload.and_then(|overload| editor.call(older, overload, &kept));
        if replacement.is_none() {
            lacking =
                format!("uses `{}`, which needs shader model 6.{since}", operation.info().name);
        }
        replacement.map(Edit::Replace)
    });
    outcome.map_err(|_| {
        refusal(
            module,
            function,
            if lacking.is_empty() { "has a malformed call" } else { &lacking },
        )
    })
}
