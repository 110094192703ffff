//! Decompiles bytecode, compiles the source again, and compares the two.

use ferrofx_base::Features;
use ferrofx_d3d::sm1::Program;
use ferrofx_d3d::{Container, ContainerWriter, Tag};

use crate::compare::{self, Effort, Verdict};
use crate::jobs::Job;
use crate::{interface, stages};

/// The decompiled source, with the options that it asks for.
pub fn job(bytecode: &[u8]) -> Result<Job, String> {
    let source = ferrofx::decompile(bytecode, &Default::default());
    let source = source.map_err(|error| format!("not decompiled: {}", stages::describe(&error)))?;
    Ok(Job::new("decompiled.hlsl", source.text, source.options))
}

/// The same shader without its reflection data, as a game ships it.
pub fn stripped(bytecode: &[u8]) -> Result<Vec<u8>, String> {
    if !Container::is_container(bytecode) {
        let mut program = Program::decode(bytecode).map_err(|error| error.message.clone())?;
        program.comments.clear();
        return Ok(program.encode());
    }
    let container = Container::read(bytecode).map_err(|error| error.message.clone())?;
    let mut writer = ContainerWriter::new();
    for chunk in container.chunks.iter().filter(|it| ![Tag::RDEF, Tag::STAT].contains(&it.tag)) {
        writer.chunk(chunk.tag, |out| out.extend(chunk.data));
    }
    Ok(writer.finish())
}

/// Without the names of structs, which not all bytecode has; and without all that reflection data holds, if `strips`.
fn interface_of(bytecode: &[u8], strips: bool) -> Result<Vec<String>, String> {
    let mut lines =
        if strips { interface::lines(&stripped(bytecode)?)? } else { interface::lines(bytecode)? };
    let is_name =
        |line: &String| line.starts_with("struct") || line.starts_with("EntryFunctionName");
    // The runtime follows this table of a `level_9` shader, so its order is the compiler's own.
    let is_sampler_mapping = |line: &String| {
        line.split(' ').map(|word| word.trim_end_matches(char::is_numeric)).eq(["s", "s", "t"])
    };
    lines.retain(|line| !is_name(line) && !is_sampler_mapping(line));
    if strips {
        // Nothing is left of a buffer's members, and a `tbuffer` is a `Buffer<uint4>`.
        lines.truncate(
            lines.iter().position(|it| it == "Buffer Definitions:").unwrap_or(lines.len()),
        );
        lines.iter_mut().for_each(|line| *line = line.replace("mixed", "uint"));
    }
    Ok(lines)
}

pub fn check(bytecode: &[u8], strips: bool, effort: Effort) -> Result<Verdict, String> {
    let mut job = if strips { job(&stripped(bytecode)?)? } else { job(bytecode)? };
    let (source, again) = stages::shaders(&mut job)?.remove(0);
    let verdict = match source.profile.has(Features::DXIL) {
        true => compare::dxil(&again, bytecode, effort)?,
        false if source.profile.has(Features::REGISTER_SETS) && !strips => {
            compare::with_bytecode(source, &again, Some(bytecode), effort)?
        }
        false => compare::by_register(&source, &again, bytecode, effort)?,
    };
    let [theirs, ours] = [interface_of(bytecode, strips)?, interface_of(&again, strips)?];
    if ours == theirs || matches!(verdict, Verdict::Differs(_)) {
        return Ok(verdict);
    }
    let same = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
    let [ours, theirs] = [&ours, &theirs].map(|it| it.get(same).map_or("", String::as_str));
    Ok(Verdict::Differs(format!("the interface has `{ours}`, not `{theirs}`")))
}
