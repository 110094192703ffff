//! Signatures, and linking one stage's outputs to the next one's inputs.

use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use ferrofx::Stage;
use ferrofx_d3d::chunk::Signature;
use ferrofx_d3d::chunk::signature::{ComponentType, Element, SystemValue};
use ferrofx_d3d::{Container, Tag, sm4};
use ferrofx_ir as ir;

use super::abi::{Array, Code, LinkEntry, SignatureElement};
use super::call::{LOG_ALL, Outcome, call, copy, required, result_place};
use crate::raw;

/// The inputs, outputs and patch constants. In each element, `usage` has the lanes in use.
pub fn signatures(bytecode: &[u8], shader: &ir::Shader) -> Outcome<[Vec<Element>; 3]> {
    let interface = &shader.interface;
    if !Container::is_container(bytecode) {
        let all = [&interface.inputs, &interface.outputs, &interface.patch_constants];
        let mut all = all.map(|elements| Vec::from_iter(elements.iter().map(legacy_element)));
        all[1].extend(implied_diffuse(shader));
        return Ok(all);
    }
    let container = Container::read_ignoring_checksum(bytecode)?;
    Ok([
        stored(&container, Tag::INPUTS, false)?,
        stored(&container, Tag::OUTPUTS, true)?,
        stored(&container, Tag::PATCH_CONSTANTS, shader.profile.stage == Stage::Hull)?,
    ])
}

/// Before shader model 3, a vertex shader that does not write `COLOR0` gives white. A varying map has no semantics,
/// so it can say that only of an element in the signature.
fn implied_diffuse(shader: &ir::Shader) -> Option<Element> {
    const REGISTER: Option<u32> = Some(8);
    let is_implied = shader.profile.stage == Stage::Vertex
        && !shader.profile.at_least(3, 0)
        && shader.interface.outputs.iter().all(|output| output.register != REGISTER);
    let diffuse = ir::Element::new("COLOR".into(), 0, ir::types::Scalar::Float, 4);
    is_implied.then(|| {
        legacy_element(&ir::Element { register: REGISTER, used: ir::Mask::ALL, ..diffuse })
    })
}

fn stored(container: &Container<'_>, tags: &[Tag], is_written: bool) -> Outcome<Vec<Element>> {
    let mut elements =
        container.find(tags).map(Signature::read).transpose()?.unwrap_or_default().elements;
    for element in &mut elements {
        element.system_value = element.system_value_by_name();
        if is_written {
            element.usage = element.mask.difference(element.usage);
        }
    }
    Ok(elements)
}

fn legacy_element(element: &ir::Element) -> Element {
    Element {
        name: element.semantic.clone(),
        index: element.semantic_index,
        system_value: match element.system {
            ir::SystemValue::Position | ir::SystemValue::PixelPosition => SystemValue::Position,
            ir::SystemValue::Face => SystemValue::IsFrontFace,
            ir::SystemValue::Target => SystemValue::Target,
            ir::SystemValue::Depth => SystemValue::Depth,
            _ => SystemValue::None,
        },
        component_type: ComponentType::Float,
        register: element.register.unwrap_or(Element::NO_REGISTER),
        mask: sm4::Mask::from_bits_truncate(element.mask().0),
        usage: sm4::Mask::from_bits_truncate(element.in_register(element.used).0),
        ..Element::default()
    }
}

/// The records and then their names, in one block.
pub fn exported(elements: &[Element]) -> Array<SignatureElement> {
    let record = |element: &Element| SignatureElement {
        semantic: ptr::null(),
        semantic_index: element.index,
        stream: element.stream,
        system_value: element.system_value as u32,
        component_type: element.component_type as u32,
        register: element.register,
        mask: element.mask.bits().into(),
        used: element.usage.bits().into(),
        precision: element.precision as u32,
    };
    if elements.is_empty() {
        return Array::EMPTY;
    }
    let records: Vec<_> = elements.iter().map(record).collect();
    let first = copy(&records, elements.iter().map(|element| element.name.len() + 1).sum());
    // SAFETY: `copy` left zeroed room after the records for every name and its NUL.
    unsafe {
        let mut name = first.add(records.len()).cast::<u8>();
        for (index, element) in elements.iter().enumerate() {
            name.copy_from_nonoverlapping(element.name.as_ptr(), element.name.len());
            (*first.add(index)).semantic = name.cast();
            name = name.add(element.name.len() + 1);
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
        code: *const Code, signature: *mut Array<SignatureElement>, messages: *mut *mut c_char,
    ) -> c_int {
        call(messages, LOG_ALL, |_| {
            let signature = result_place(signature, Array::EMPTY)?;
            let container = super::container::read(required(code)?.bytes())?;
            *signature = exported(&stored(&container, Tag::INPUTS, false)?);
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
        let linked = inputs.iter().filter(|input| input.system_value == SystemValue::None as u32);
        for (place, input) in linked.clone().enumerate() {
            let found = position(outputs, input.semantic, [input.semantic_index, 0]);
            let output_index = found.map_or(unwritten, |found| found as u32);
            entries.add(place).write(LinkEntry { output_index, input_register: input.register, input_mask: input.mask });
        }
        raw::store(count, || linked.count() as u32);
    }
}
