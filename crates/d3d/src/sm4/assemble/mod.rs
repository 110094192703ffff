//! Reads a listing back. Errors are at byte offsets in the text.

mod cursor;
mod declaration;
mod instruction;
mod tables;

use ferrofx_base::{Diagnostic, Profile, Stage};

use self::cursor::Cursor;
use self::tables::Tables;
use super::Program;
use crate::chunk::Statistics;
use crate::{CompiledShader, Result};

/// The lines of a text. One that is not UTF-8, as a comment may not be, is cut short there.
fn lines(text: &[u8]) -> impl Iterator<Item = Cursor<'_>> {
    text.split(|&byte| byte == b'\n').map(move |line| {
        let valid = line.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        Cursor::new(
            valid.trim_end_matches(['\r', '\0', '\x1a']),
            line.as_ptr().addr() - text.as_ptr().addr(),
        )
    })
}

fn is_code(line: &Cursor<'_>) -> bool {
    !line.is_at_end() && !line.rest().starts_with('#')
}

fn profile_in(mut line: Cursor<'_>) -> Option<Profile> {
    let profile = Profile::parse(line.word())?;
    (profile.version.0 >= 4 && profile.stage != Stage::Effect && !profile.is_level_9())
        .then_some(profile)
}

/// Whether the first line of code names a profile of shader model 4 or 5.
pub fn is_listing(text: &[u8]) -> bool {
    lines(text).find(is_code).and_then(profile_in).is_some()
}

/// Assembles the code, and rebuilds the signatures and feature flags from the comments before it.
/// The result has no reflection data, and is not validated.
pub fn assemble(text: &[u8]) -> Result<CompiledShader> {
    let (mut lines, mut tables) = (lines(text), Tables::default());
    let profile = loop {
        match lines.next() {
            Some(line) if is_code(&line) => {
                break profile_in(line)
                    .ok_or_else(|| line.expected("a profile, such as `ps_5_0`"))?;
            }
            Some(line) => tables.read(line)?,
            None => return Err(Diagnostic::malformed(0, "the listing has no code")),
        }
    };
    let mut program = Program::new(profile.stage, profile.version);
    let mut lines = lines.filter(is_code);
    while let Some(mut line) = lines.next() {
        line.skip_margin();
        program.offsets.push(line.offset() as u32);
        if line.rest().starts_with("dcl_") {
            let declaration = declaration::parse(&mut line, &mut program, &mut lines)?;
            program.declare(declaration);
        } else {
            instruction::parse(&mut line, &mut program)?;
        }
        if !line.is_at_end() {
            return Err(line.expected("the end of the line"));
        }
    }
    let statistics = Some(Statistics::of(&program));
    let ([patch_constants, inputs, outputs], features) = tables.finish(profile.stage);
    Ok(CompiledShader {
        code_tag: program.tag(),
        program,
        inputs,
        outputs,
        patch_constants,
        rdef: None,
        linkage: None,
        features,
        statistics,
    })
}
