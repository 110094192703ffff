//! Signatures, and linking one stage's outputs to the next one's inputs.

use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use ferrofx::desc::{self, ParameterDesc, Signatures};
use ferrofx::{Profile, Shader, Stage, container};

use super::abi::{Array, CompileInfo, LinkEntry, ShaderCode, SignatureElement};
use super::call::{Failure, LOG_ALL, Outcome, call, copy, required, result_place};
use super::parameters;
use crate::raw;

/// `D3D_NAME_UNDEFINED`.
const NO_SYSTEM_VALUE: u32 = 0;

/// `vkd3d_shader_component_type`, by the number that a container has. Only DXIL has those after the fourth.
const COMPONENT_TYPES: [u32; 10] = [0, 1, 2, 3, 9, 10, 8, 6, 7, 5];
/// The same for an element of minimum precision, which is still passed in 32 bits.
const WIDENED_TYPES: [u32; 7] = [0, 1, 2, 3, 1, 2, 3];

pub const FOG: &str = "FOG";

/// An input or output of Direct3D 9 that vkd3d describes in its own way.
struct LegacyElement {
    stage: Stage,
    semantic: &'static str,
    /// It is of the shader models from the first up to the second.
    models: [u8; 2],
    register: Option<u32>,
    mask: u8,
}

#[rustfmt::skip]
const LEGACY_INPUTS: [LegacyElement; 2] = [
    LegacyElement { stage: Stage::Pixel,  semantic: "VPOS",     models: [3, 3], register: Some(0),  mask: 0xf },
    LegacyElement { stage: Stage::Pixel,  semantic: "VFACE",    models: [3, 3], register: Some(1),  mask: 0x1 },
];

#[rustfmt::skip]
const LEGACY_OUTPUTS: [LegacyElement; 4] = [
    LegacyElement { stage: Stage::Vertex, semantic: "POSITION", models: [1, 2], register: Some(10), mask: 0xf },
    LegacyElement { stage: Stage::Vertex, semantic: FOG,        models: [1, 2], register: Some(11), mask: 0x1 },
    LegacyElement { stage: Stage::Vertex, semantic: "PSIZE",    models: [3, 3], register: None,     mask: 0xf },
    LegacyElement { stage: Stage::Pixel,  semantic: "DEPTH",    models: [1, 3], register: Some(0),  mask: 0x1 },
];

/// As vkd3d reports them: DXIL's in the order of the source, Direct3D 9's with its own registers, and with the
/// varying that the parameters for fog add.
pub unsafe fn signatures(
    info: &CompileInfo,
    bytecode: &[u8],
    shader: &Shader,
) -> Outcome<Signatures> {
    let profile = shader.profile();
    let stored = || desc::signatures(bytecode, profile.stage);
    let mut all = shader.implied_signatures().map_or_else(stored, Ok)?;
    // SAFETY: `info`, with its chain and arrays, is still as the caller gave it.
    let state = unsafe { parameters::fixed_function(info) }?;
    if profile.at_least(6, 0) {
        ferrofx::unstable::sort_as_declared(shader, &mut all);
    }
    ferrofx::unstable::add_fog(shader, &state, &mut all);
    if !profile.at_least(4, 0) {
        describe_as_vkd3d(profile, &mut all);
    }
    Ok(all)
}

fn describe_as_vkd3d(profile: Profile, implied: &mut Signatures) {
    if profile.stage == Stage::Pixel && profile.at_least(3, 0) {
        // Such an input is declared with the components that are read.
        let read = implied.inputs.iter_mut().filter(|it| it.used != 0 && it.semantic != FOG);
        read.for_each(|it| it.mask = spanned(it.used, it.mask));
    } else if profile.stage == Stage::Pixel && !profile.at_least(2, 0) {
        // Nothing declares these, and an instruction takes the whole register.
        implied.inputs.iter_mut().filter(|it| it.used != 0).for_each(|it| it.used = it.mask);
    }
    for (elements, rows) in
        [(&mut implied.inputs, &LEGACY_INPUTS[..]), (&mut implied.outputs, &LEGACY_OUTPUTS)]
    {
        let applies = |row: &&LegacyElement| {
            row.stage == profile.stage
                && (row.models[0]..=row.models[1]).contains(&profile.version.0)
        };
        for row in rows.iter().filter(applies) {
            for element in elements.iter_mut().filter(|it| it.semantic == row.semantic) {
                element.register = row.register.unwrap_or(element.register);
                element.mask = row.mask;
                let is_whole = element.used != 0 && element.semantic == "VPOS";
                element.used = if is_whole { row.mask } else { element.used & row.mask };
            }
        }
    }
}

/// The components of `mask` up to the last that is used.
fn spanned(used: u8, mask: u8) -> u8 {
    mask & ((2 << used.ilog2()) - 1)
}

/// The records and then their names, in one block.
pub fn exported(elements: &[ParameterDesc]) -> Array<SignatureElement> {
    let record = |element: &ParameterDesc| SignatureElement {
        semantic: ptr::null(),
        semantic_index: element.semantic_index,
        stream: element.stream,
        system_value: element.system_value,
        component_type: {
            let types =
                if element.min_precision == 0 { &COMPONENT_TYPES[..] } else { &WIDENED_TYPES };
            types.get(element.component_type as usize).copied().unwrap_or(0)
        },
        register: element.register,
        mask: element.mask.into(),
        used: element.used.into(),
        precision: element.min_precision,
    };
    if elements.is_empty() {
        return Array::EMPTY;
    }
    let records: Vec<_> = elements.iter().map(record).collect();
    let first = copy(&records, elements.iter().map(|element| element.semantic.len() + 1).sum());
    // SAFETY: `copy` left zeroed room after the records for every name and its NUL.
    unsafe {
        let mut name = first.add(records.len()).cast::<u8>();
        for (index, element) in elements.iter().enumerate() {
            name.copy_from_nonoverlapping(element.semantic.as_ptr(), element.semantic.len());
            (*first.add(index)).semantic = name.cast();
            name = name.add(element.semantic.len() + 1);
        }
    }
    Array { first, count: records.len() as u32 }
}

unsafe fn position(
    signature: *const Array<SignatureElement>,
    name: *const c_char,
    key: [u32; 2],
) -> Option<usize> {
    let text =
        // SAFETY: it is not null, so it is a NUL-terminated name.
        |name: *const c_char| (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_bytes());
    let name = text(name)?;
    // SAFETY: `signature` is null or the caller's, with its stated count of elements.
    unsafe { signature.as_ref()?.items() }.iter().position(|element| {
        [element.semantic_index, element.stream] == key
            && text(element.semantic).is_some_and(|other| other.eq_ignore_ascii_case(name))
    })
}

exports! {
    fn vkd3d_shader_parse_input_signature(
        code: *const ShaderCode, signature: *mut Array<SignatureElement>, messages: *mut *mut c_char,
    ) -> c_int {
        call(messages, LOG_ALL, |_| {
            let signature = result_place(signature, Array::EMPTY)?;
            let bytes = required(code)?.bytes();
            container::chunks(bytes).map_err(Failure::of_argument)?;
            // The stage makes no difference to inputs.
            *signature = exported(&desc::signatures(bytes, Stage::Vertex)?.inputs);
            Ok(())
        })
    }

    fn vkd3d_shader_find_signature_element(
        signature: *const Array<SignatureElement>, name: *const c_char, index: u32, stream: u32,
    ) -> *const SignatureElement {
        position(signature, name, [index, stream]).map_or(ptr::null(), |found| (*signature).first.add(found))
    }

    fn vkd3d_shader_free_shader_signature(signature: *mut Array<SignatureElement>) {
        signature.as_mut().into_iter().for_each(|signature| signature.free());
    }

    fn vkd3d_shader_build_varying_map(
        outputs: *const Array<SignatureElement>, inputs: *const Array<SignatureElement>,
        count: *mut u32, entries: *mut LinkEntry,
    ) {
        let unwritten = outputs.as_ref().map_or(0, |outputs| outputs.count);
        let inputs = inputs.as_ref().filter(|_| !entries.is_null()).map_or(&[][..], |inputs| inputs.items());
        // The rasterizer feeds system values, whatever the stage before writes.
        let linked = inputs.iter().filter(|input| input.system_value == NO_SYSTEM_VALUE);
        for (place, input) in linked.clone().enumerate() {
            let found = position(outputs, input.semantic, [input.semantic_index, 0]);
            let output_index = found.map_or(unwritten, |found| found as u32);
            entries.add(place).write(LinkEntry { output_index, input_register: input.register, input_mask: input.mask });
        }
        raw::store(count, || linked.count() as u32);
    }
}
