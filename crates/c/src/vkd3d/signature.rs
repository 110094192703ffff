//! Signatures, and linking one stage's outputs to the next one's inputs.

use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use ferrofx::desc::{self, ParameterDesc, Signatures};
use ferrofx::{Shader, Stage, container};

use super::abi::{Array, LinkEntry, ShaderCode, SignatureElement};
use super::call::{Failure, LOG_ALL, Outcome, call, copy, required, result_place};
use crate::raw;

/// `D3D_NAME_UNDEFINED`.
const NO_SYSTEM_VALUE: u32 = 0;

pub fn signatures(bytecode: &[u8], shader: &Shader) -> Outcome<Signatures> {
    let stored = || desc::signatures(bytecode, shader.profile().stage);
    Ok(shader.implied_signatures().map_or_else(stored, Ok)?)
}

/// The records and then their names, in one block.
pub fn exported(elements: &[ParameterDesc]) -> Array<SignatureElement> {
    let record = |element: &ParameterDesc| SignatureElement {
        semantic: ptr::null(),
        semantic_index: element.semantic_index,
        stream: element.stream,
        system_value: element.system_value,
        component_type: element.component_type,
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
