//! `tx_1_0`: a function from a texel's place to its colour, for the machine of an effect's expressions.

use ferrofx_base::{Code, Diagnostic, Profile};
use ferrofx_bind::sm1::lacks;
use ferrofx_d3d::effect::expression::Operation;
use ferrofx_d3d::effect::texture_shader::VERSION;
use ferrofx_ir::{Element, Kind, Op, Shader};

use super::Result;
use super::expression::{Machine, Translator, varying_register};

pub(crate) fn emit(shader: &Shader) -> Result<Vec<u8>> {
    let (body, span) = (&shader.bodies[0], shader.interface.span);
    shader.refuse_kinds(Kind::MODERN, "texture shaders")?;
    check_semantics(shader)?;
    let mut translator = Translator::new(shader, Machine::Reals, VERSION, &body.live)?;
    for (value, inst) in body.insts.enumerate() {
        let done = match inst.op {
            Op::Output => inst.write_mask().iter().enumerate().try_for_each(|(at, component)| {
                let source = translator.lane(inst.arg(0), at)?;
                translator.output(Operation::Mov, component as u32, source);
                Some(())
            }),
            _ => translator.step(value),
        };
        let what = format_args!("`{}` operation", inst.op.info().name);
        done.ok_or_else(|| lacks(shader.profile, body.span(value), what))?;
    }
    let too_large = || Diagnostic::error(Code::PastLimit, span, "the code is over 128 KB");
    translator.finish(span)?.write().ok_or_else(too_large)
}

fn check_semantics(shader: &Shader) -> Result<()> {
    let interface = &shader.interface;
    if let Some(input) = interface.inputs.iter().find(|it| varying_register(it).is_none()) {
        let help = "a texture shader takes `POSITION` and `PSIZE`";
        return Err(invalid(shader.profile, input, "input").with_help(help));
    }
    for (at, output) in interface.outputs.iter().enumerate() {
        if at > 0 || output.semantic_index > 0 || !output.semantic.eq_ignore_ascii_case("COLOR") {
            let help = "a texture shader gives one `COLOR`";
            return Err(invalid(shader.profile, output, "output").with_help(help));
        }
    }
    Ok(())
}

fn invalid(profile: Profile, element: &Element, side: &str) -> Diagnostic {
    let (name, index) = (&element.semantic, element.semantic_index);
    let message = format!("{profile} has no {side} semantic `{name}{index}`");
    Diagnostic::error(Code::BadSemantic, element.span, message)
}
