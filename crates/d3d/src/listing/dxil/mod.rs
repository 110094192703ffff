//! A container of shader model 6 as the text that DXC prints with `-Fc`.

mod calls;
mod head;
mod resources;

use std::fmt::{self, Write};

use ferrofx_bitcode::{Body, InstId};

use super::{Options, Text, printable, too_long, unreadable_debug_information};
use crate::chunk::{Features, Signature};
use crate::dxil::{CompiledModule, read_debug_module};
use crate::{Container, Result, Tag, debug};

/// The hash follows a word of flags.
const HASH_AT: u32 = 4;

pub(super) fn list(
    container: &Container<'_>,
    options: &Options,
    shows_source: bool,
) -> Result<String> {
    let (compiled, mut out) = (CompiledModule::read(container)?, Text::default());
    if !options.code_only {
        parts(&mut out, container)?;
        describe(&mut out, &compiled, container.find(&[Tag::PSV0]).is_some()).map_err(too_long)?;
    }
    let with_lines = container.find(&[Tag::ILDB]).filter(|_| shows_source).and_then(|part| {
        let module = read_debug_module(part);
        module
            .inspect_err(|it| out.0 += &unreadable_debug_information(it).replacen("//", ";", 1))
            .ok()
    });
    let module = with_lines.as_ref().unwrap_or(&compiled.module);
    let comment = |body: &Body, id: InstId, out: &mut String| {
        _ = calls::comment(out, module, body, &body[id])
    };
    if ferrofx_bitcode::print(module, &comment, &mut out.0) {
        Ok(out.0)
    } else {
        Err(too_long(fmt::Error))
    }
}

fn parts(out: &mut Text, container: &Container<'_>) -> Result<()> {
    if let Some(part) = container.find(&[Tag::SFI0]) {
        head::features(out, Features::read(part)?).map_err(too_long)?;
    }
    // DXC lists patch constants as outputs, even a domain shader's.
    for (tag, title) in [(Tag::ISG1, "Input"), (Tag::OSG1, "Output"), (Tag::PSG1, "Patch Constant")]
    {
        if let Some(part) = container.find(&[tag]) {
            head::signature(out, title, &Signature::read(part)?, tag == Tag::ISG1)
                .map_err(too_long)?;
        }
    }
    if let Some(part) = container.find(&[Tag::ILDN]) {
        writeln!(out, "; shader debug name: {}", printable(debug::name::read(part)?))
            .map_err(too_long)?;
    }
    if let Some(part) = container.find(&[Tag::HASH]) {
        let hash = u128::from_be_bytes(part.reader().at(HASH_AT).array()?);
        let note = if part.reader().u32()? & 1 != 0 { " (includes source)" } else { "" };
        writeln!(out, "; shader hash: {hash:032x}{note}").map_err(too_long)?;
    }
    Ok(())
}

fn describe(out: &mut Text, compiled: &CompiledModule, has_pipeline_state: bool) -> fmt::Result {
    let description = &compiled.description;
    if let Some(entry) = description.entry() {
        if has_pipeline_state {
            head::pipeline_state(
                out,
                description,
                entry,
                compiled.sizes().shared_bytes(&compiled.module),
            )?;
        }
        head::elements(out, entry)?;
    }
    resources::buffers(out, description)?;
    resources::bindings(out, description)?;
    if !description.library.subobjects.is_empty() {
        out.write_str("; Subobjects:\n;\n")?;
        description
            .library
            .subobjects
            .iter()
            .try_for_each(|subobject| writeln!(out, ";  {subobject}"))?;
        out.write_str(";\n")?;
    }
    description
        .view_state
        .iter()
        .try_for_each(|state| head::view_state(out, description.kind, state))
}
