//! Which register each input and output has, by its semantic.

use ferrofx_base::{Code, CompileFlags, Diagnostic, Features, Profile, Span, Stage, Target};
use ferrofx_d3d::sm1::{Declaration, Model, Models, Register, RegisterFile, Usage};
use ferrofx_ir::{Element, Mask, Port, SamplePlace, Shader, Side, SystemValue};
use smallvec::SmallVec;

/// One input or output register.
pub struct Varying {
    pub register: Register,
    pub declaration: Declaration,
    pub system: SystemValue,
    /// The lanes that are read or written.
    pub lanes: Mask,
    pub is_centroid: bool,
    /// Whether its number follows from use, and not from its semantic.
    pub is_counted: bool,
}

/// Where an element lies: its varying, and the register's lane for each of its own.
#[derive(Clone, Copy)]
pub struct Placement {
    pub varying: u16,
    pub lanes: [u8; 4],
}

#[derive(Default)]
pub struct Varyings {
    pub inputs: Vec<Varying>,
    pub outputs: Vec<Varying>,
    /// By element. An unused input may have none, and the distances of `[clipplanes]` have none.
    input_placements: Vec<Option<Placement>>,
    output_placements: Vec<Placement>,
}

const VS_1_2: Models = Models::VS_1.union(Models::VS_2_0).union(Models::VS_2_X);
const PS_1_1_3: Models = Models::PS_1_1.union(Models::PS_1_2).union(Models::PS_1_3);
const PS_1: Models = PS_1_1_3.union(Models::PS_1_4);
const PS_2: Models = Models::PS_2_0.union(Models::PS_2_X);
const PS_2_3: Models = PS_2.union(Models::PS_3);

/// The semantics that have a fixed register: where, the name, the first register, and how many there are. The
/// first row that applies counts.
#[rustfmt::skip]
const FIXED: [(Models, Side, &str, Register, u32); 16] = [
    (VS_1_2,       Side::Output, "position",    Register::POSITION,                          1),
    (VS_1_2,       Side::Output, "fog",         Register::FOG,                               1),
    (VS_1_2,       Side::Output, "psize",       Register::POINT_SIZE,                        1),
    (VS_1_2,       Side::Output, "color",       Register::new(RegisterFile::Attribute, 0),   2),
    (VS_1_2,       Side::Output, "texcoord",    Register::new(RegisterFile::TexCoordOut, 0), 8),
    (PS_1,         Side::Input,  "color",       Register::new(RegisterFile::Input, 0),       2),
    (PS_1_1_3,     Side::Input,  "texcoord",    Register::new(RegisterFile::Texture, 0),     4),
    (PS_1,         Side::Input,  "texcoord",    Register::new(RegisterFile::Texture, 0),     6),
    (PS_1,         Side::Output, "color",       Register::new(RegisterFile::Colour, 0),      1),
    (PS_2,         Side::Input,  "color",       Register::new(RegisterFile::Input, 0),       2),
    (PS_2,         Side::Input,  "texcoord",    Register::new(RegisterFile::Texture, 0),     8),
    (Models::PS_3, Side::Input,  "vpos",        Register::PIXEL_POSITION,                    1),
    (Models::PS_3, Side::Input,  "sv_position", Register::PIXEL_POSITION,                    1),
    (Models::PS_3, Side::Input,  "vface",       Register::FACE,                              1),
    (PS_2_3,       Side::Output, "color",       Register::new(RegisterFile::Colour, 0),      4),
    (PS_2_3,       Side::Output, "depth",       Register::DEPTH,                             1),
];

/// Other names of a usage, each with what it adds to the index.
const ALIASES: [(&str, &str, u32); 5] = [
    ("sv_position", "position", 0),
    ("sv_target", "color", 0),
    ("sv_depth", "depth", 0),
    ("diffuse", "color", 0),
    ("specular", "color", 1),
];

impl Varyings {
    pub fn new(shader: &Shader) -> Result<Varyings, Diagnostic> {
        let profile = shader.profile;
        let (mut varyings, interface) = (Varyings::default(), &shader.interface);
        let name = |element: &Element, side| match profile.has(Features::LEVEL_9_CODE) {
            true => level_9_varying(shader, element, side),
            false => varying(profile, element, side),
        };
        let distances = interface.settings.clip_planes.div_ceil(4) as usize;
        for element in &interface.outputs[..interface.outputs.len() - distances] {
            let varying = name(element, Side::Output)?;
            let count = varyings.outputs.len();
            let placement = add(&mut varyings.outputs, varying, element, profile);
            if usize::from(placement.varying) < count && !profile.has(Features::LEVEL_9_CODE) {
                let message = format!("two outputs have the semantic `{}`", spelling(element));
                return Err(Diagnostic::error(Code::RepeatedOutput, element.span, message));
            }
            varyings.output_placements.push(placement);
        }
        for element in &interface.inputs {
            let is_checked = !element.used.is_empty()
                || profile.stage != Stage::Pixel && !profile.has(Features::LEVEL_9_CODE);
            let varying = is_checked.then(|| name(element, Side::Input)).transpose()?;
            if element.system == SystemValue::Face && element.lanes > 1 {
                return Err(Diagnostic::error(
                    Code::BadElementShape,
                    element.span,
                    "`VFACE` must be a scalar",
                ));
            }
            varyings
                .input_placements
                .push(varying.map(|varying| add(&mut varyings.inputs, varying, element, profile)));
        }
        if !interface.is_function() {
            varyings.check_outputs(shader)?;
        }
        Ok(varyings)
    }

    pub fn placement(&self, port: Port) -> Option<Placement> {
        match port.side {
            Side::Input => self.input_placements[usize::from(port.index)],
            Side::Output | Side::Patch => {
                self.output_placements.get(usize::from(port.index)).copied()
            }
        }
    }

    fn check_outputs(&self, shader: &Shader) -> Result<(), Diagnostic> {
        let profile = shader.profile;
        let refuse = |code, span, message: &str| Err(Diagnostic::error(code, span, message));
        for (element, placement) in shader.interface.outputs.iter().zip(&self.output_placements) {
            let varying = &self.outputs[usize::from(placement.varying)];
            let is_size = varying.declaration == Declaration::Semantic(Usage::PointSize, 0);
            if (varying.register.is_scalar() || is_size) && element.lanes > 1 {
                let code = if profile.stage == Stage::Pixel {
                    Code::DepthNotScalar
                } else {
                    Code::OutputNotScalar
                };
                return refuse(
                    code,
                    element.span,
                    &format!("`{}` must be a scalar", spelling(element)),
                );
            }
            if varying.register.file == RegisterFile::Colour
                && varying.lanes != Mask::ALL
                && profile.has(Features::FIXED_SEMANTICS)
            {
                return refuse(
                    Code::ColourNotFourComponents,
                    element.span,
                    &format!("`{}` must have four components", spelling(element)),
                );
            }
        }
        let span = shader.interface.span;
        if profile.stage != Stage::Pixel {
            let is_position = |varying: &Varying| {
                varying.lanes == Mask::ALL
                    && (varying.register == Register::POSITION
                        || varying.is_counted && varying.declaration == Declaration::PLAIN)
            };
            if !self.outputs.iter().any(is_position) {
                return refuse(
                    Code::PositionIncomplete,
                    span,
                    "a vertex shader must write all four components of `POSITION`",
                );
            }
            return Ok(());
        }
        let has = |index| {
            self.outputs
                .iter()
                .any(|varying| varying.register == Register::new(RegisterFile::Colour, index))
        };
        match [0, 1, 2, 3].map(has) {
            [false, ..] => refuse(
                Code::ColourIncomplete,
                span,
                "a pixel shader must write all four components of `COLOR0`",
            ),
            colours if !colours.is_sorted_by(|a, b| a >= b) => {
                refuse(Code::ColoursSkipIndex, span, "`COLOR` outputs cannot skip an index")
            }
            _ => Ok(()),
        }
    }
}

/// Gives each element in use the number of its register. Declared semantics are counted in order of declaration.
pub(super) fn number(shader: &mut Shader) -> Result<(), Diagnostic> {
    let (varyings, profile) = (Varyings::new(shader)?, shader.profile);
    let is_past_position = |it: &Varying| it.register == Register::PIXEL_POSITION && it.lanes.0 > 3;
    if varyings.inputs.iter().any(is_past_position) && !shader.flags.contains(CompileFlags::LENIENT)
    {
        return Err(Diagnostic::error(Code::PositionLanes, Span::NONE, "`VPOS` has only x and y"));
    }
    let machine = &Target::of(profile).machine;
    for (side, all, limit, code, what) in [
        (Side::Input, &varyings.inputs, machine.inputs, Code::TooManyInputs, "input"),
        (Side::Output, &varyings.outputs, machine.outputs, Code::TooManyDeclarations, "output"),
    ] {
        let mut count = 0;
        let number = |varying: &Varying| {
            let number = if varying.is_counted { count } else { varying.register.index };
            count += u16::from(varying.is_counted && !varying.lanes.is_empty());
            (!varying.lanes.is_empty()).then_some(number.into())
        };
        let numbers: SmallVec<[Option<u32>; 16]> = all.iter().map(number).collect();
        if count > limit {
            let message =
                format!("the shader needs more than the {limit} {what} registers of {profile}");
            return Err(Diagnostic::error(code, Span::NONE, message));
        }
        for (index, element) in (0..).zip(shader.interface.signature_mut(side)) {
            let placement = varyings.placement(Port { side, index });
            element.register = placement.and_then(|it| numbers[usize::from(it.varying)]);
        }
    }
    Ok(())
}

fn spelling(element: &Element) -> String {
    match element.semantic_index {
        0 => element.semantic.to_string(),
        index => format!("{}{index}", element.semantic),
    }
}

/// Elements that have one register share a varying.
fn add(
    varyings: &mut Vec<Varying>,
    new: Varying,
    element: &Element,
    profile: Profile,
) -> Placement {
    let is_same =
        |old: &Varying| (old.register, old.declaration) == (new.register, new.declaration);
    let at = varyings.iter().position(is_same).unwrap_or_else(|| {
        varyings.push(new);
        varyings.len() - 1
    });
    let is_interpolated =
        matches!(varyings[at].register.file, RegisterFile::Texture | RegisterFile::TexCoordOut);
    let lanes = match element.first_lane {
        // `ps_2_0` can read `.wz` but not `.zw`, so FXC passes such a pair backwards.
        2 if element.lanes == 2 && is_interpolated && profile.has(Features::LEVEL_9_CODE) => {
            [3, 2, 2, 2]
        }
        first => [0, 1, 2, 3].map(|lane| (first + lane).min(3)),
    };
    varyings[at].lanes |= element.in_register(element.used);
    varyings[at].is_centroid |=
        profile.stage == Stage::Pixel && element.interpolation.place == SamplePlace::Centroid;
    Placement { varying: at as u16, lanes }
}

fn fixed_varying(register: Register, element: &Element) -> Varying {
    Varying {
        register,
        declaration: Declaration::PLAIN,
        system: element.system,
        lanes: Mask::NONE,
        is_centroid: false,
        is_counted: false,
    }
}

fn invalid(profile: Profile, element: &Element, side: Side) -> Diagnostic {
    let side = if side == Side::Input { "input" } else { "output" };
    let message = format!("{} has no {side} semantic `{}`", profile, spelling(element));
    Diagnostic::error(Code::BadSemantic, element.span, message)
}

fn varying(profile: Profile, element: &Element, side: Side) -> Result<Varying, Diagnostic> {
    let (model, spelt) = (Model::of(profile), element.semantic.as_str());
    let alias = ALIASES.iter().find(|alias| alias.0.eq_ignore_ascii_case(spelt));
    let (name, index) = alias.map_or((spelt, 0), |alias| (alias.1, alias.2));
    let index = element.semantic_index.saturating_add(index);
    let mut rows = FIXED.iter().filter(|row| model.is_in(row.0) && row.1 == side);
    if let Some(row) =
        rows.find(|row| row.2.eq_ignore_ascii_case(name) || row.2.eq_ignore_ascii_case(spelt))
    {
        let register = Register::new(row.3.file, row.3.index.wrapping_add(index as u16));
        return (index < row.4)
            .then(|| fixed_varying(register, element))
            .ok_or_else(|| invalid(profile, element, side));
    }
    let is_declared = match (profile.stage == Stage::Pixel, side) {
        (false, Side::Input) => true,
        (true, Side::Output) => false,
        _ => model.is_in(Models::VS_3 | Models::PS_3),
    };
    let usage = Usage::from_name(name).filter(|_| is_declared && index < 16);
    let usage = usage.filter(|&usage| {
        !(profile.stage == Stage::Pixel && usage == Usage::Position && index == 0)
    });
    let usage = usage.ok_or_else(|| invalid(profile, element, side))?;
    let file = if side == Side::Input { RegisterFile::Input } else { RegisterFile::Output };
    let declaration = Declaration::Semantic(usage, index as u8);
    let register = Register::new(file, element.register.unwrap_or(0) as u16);
    Ok(Varying { declaration, is_counted: true, ..fixed_varying(register, element) })
}

/// `level_9` goes by the registers of shader model 4: each but the position's is a texture coordinate.
fn level_9_varying(shader: &Shader, element: &Element, side: Side) -> Result<Varying, Diagnostic> {
    let (profile, index) = (shader.profile, element.register.unwrap_or(0) as u16);
    let is_before = |other: &&Element| {
        other.system == SystemValue::Position && other.register < element.register
    };
    let skipped = shader.interface.signature(side).iter().filter(is_before).count() as u16;
    let register = match (profile.stage == Stage::Pixel, side, element.system) {
        (false, Side::Input, SystemValue::None | SystemValue::Position) if index < 16 => {
            let declaration = Declaration::Semantic(Usage::TexCoord, index as u8);
            return Ok(Varying {
                declaration,
                ..fixed_varying(Register::new(RegisterFile::Input, index), element)
            });
        }
        (_, Side::Output, _) if shader.interface.is_function() => {
            Register::new(RegisterFile::TexCoordOut, index)
        }
        (true, Side::Input, _) if shader.interface.is_function() => {
            Register::new(RegisterFile::Texture, index)
        }
        (false, Side::Output, SystemValue::Position) => Register::POSITION,
        (false, Side::Output, SystemValue::None) if index - skipped < 8 => {
            Register::new(RegisterFile::TexCoordOut, index - skipped)
        }
        (true, Side::Input, SystemValue::None) if index - skipped < 8 => {
            Register::new(RegisterFile::Texture, index - skipped)
        }
        (true, Side::Output, SystemValue::Target) if index < 4 => {
            Register::new(RegisterFile::Colour, index)
        }
        (true, Side::Output, SystemValue::Depth) => Register::DEPTH,
        _ => return Err(invalid(profile, element, side)),
    };
    Ok(fixed_varying(register, element))
}
