//! The annotations of a library's functions and payloads.

use ferrofx_base::{PayloadAccess, limits};
use ferrofx_bitcode::{MetaId, Module};

use super::node::{Node, Operands};
use super::{ANNOTATIONS, COLUMN_MAJOR, ROW_MAJOR, STRUCT_ANNOTATIONS, field_tag};
use crate::Result;
use crate::dxil::{ComponentType, LibraryDetails, ParameterAnnotation};

const PAYLOADS: &str = "dx.dxrPayloadAnnotations";
/// The first operand of the node of `!dx.typeAnnotations` that lists functions.
const FUNCTION_ANNOTATIONS: u32 = 1;
const ACCESS_TAG: u32 = 0;

/// Adds to the annotations of structs, so it comes after them.
pub(super) fn encode(module: &mut Module, details: &LibraryDetails) {
    if !details.annotations.is_empty() {
        let mut list = Operands::default();
        list.words(module, &[FUNCTION_ANNOTATIONS]);
        for (function, parameters) in &details.annotations {
            let parameters =
                Operands(parameters.iter().map(|it| encode_parameter(module, it)).collect());
            list.0.extend([module.metadata.value(*function), parameters.finish(module)]);
        }
        let list = list.finish(module);
        let lists = [module.metadata.named(ANNOTATIONS), &[list]].concat();
        module.metadata.set_named(ANNOTATIONS, &lists);
    }
    if !details.payloads.is_empty() {
        let mut list = Operands::default();
        list.words(module, &[STRUCT_ANNOTATIONS]);
        for (ty, fields) in &details.payloads {
            let fields: Vec<_> =
                fields.iter().map(|it| module.meta_i32s(&[ACCESS_TAG, it.0.into()])).collect();
            let witness = module.undef(*ty);
            list.0.extend([module.metadata.value(witness), module.metadata.node(&fields)]);
        }
        let list = list.finish(module);
        module.metadata.set_named(PAYLOADS, &[list]);
    }
}

fn encode_parameter(module: &mut Module, parameter: &ParameterAnnotation) -> MetaId {
    let mut tags = Operands::default();
    if let Some((rows, columns, is_row_major)) = parameter.matrix {
        let order = if is_row_major { ROW_MAJOR } else { COLUMN_MAJOR };
        tags.tag(module, field_tag::MATRIX, |it| it.meta_i32s(&[rows, columns, order]));
    }
    if parameter.component != ComponentType::Invalid {
        tags.words(module, &[field_tag::COMPONENT, parameter.component as u32]);
    }
    let semantic_indices = module.metadata.node(&[]);
    let operands =
        [module.meta_i32(parameter.direction), module.metadata.node(&tags.0), semantic_indices];
    module.metadata.node(&operands)
}

pub(super) fn decode(root: Node<'_>) -> Result<LibraryDetails> {
    let (mut details, mut budget) = (LibraryDetails::default(), limits::BYTECODE_RECORDS);
    // Any number of records may share one long list.
    let mut spend = |list: Node<'_>| {
        budget = budget
            .checked_sub(1 + list.operands().len())
            .ok_or_else(|| root.error("too many annotations"))?;
        Result::Ok(())
    };
    for (key, list) in pairs(root, ANNOTATIONS, FUNCTION_ANNOTATIONS) {
        spend(list)?;
        let parameters = list.operands().map(decode_parameter).collect::<Result<_>>()?;
        details.annotations.extend(key.function().map(|function| (function, parameters)));
    }
    for (key, list) in pairs(root, PAYLOADS, STRUCT_ANNOTATIONS) {
        spend(list)?;
        let access =
            |field: Node<'_>| Ok(PayloadAccess(field.tagged_word(ACCESS_TAG)?.unwrap_or(0) as u16));
        let fields = list.operands().map(access).collect::<Result<_>>()?;
        details.payloads.extend(key.ty().map(|ty| (ty, fields)));
    }
    Ok(details)
}

/// The keys and values that follow `tag` in the nodes of a name.
fn pairs<'a>(
    root: Node<'a>,
    name: &str,
    tag: u32,
) -> impl Iterator<Item = (Node<'a>, Node<'a>)> + use<'a> {
    let lists = root.named(name).filter(move |list| list.at(0).word().ok() == Some(tag));
    lists.flat_map(|list| {
        (1..list.operands().len()).step_by(2).map(move |at| (list.at(at), list.at(at + 1)))
    })
}

fn decode_parameter(record: Node<'_>) -> Result<ParameterAnnotation> {
    let tags = record.at(1);
    let matrix = tags.tagged(field_tag::MATRIX).map(Node::words).transpose()?;
    Ok(ParameterAnnotation {
        direction: record.at(0).word()?,
        component: tags
            .tagged(field_tag::COMPONENT)
            .map(Node::coded)
            .transpose()?
            .unwrap_or_default(),
        matrix: matrix.map(|[rows, columns, order]| (rows, columns, order == ROW_MAJOR)),
    })
}
