//! Which register each input and output has, by its semantic.

use ferrofx_base::{Code, Diagnostic};
use ferrofx_d3d::sm1::{Declaration, Models, Register, RegisterFile, Usage};
use ferrofx_ir::{Element, Mask, SamplePlace, Shader, Side, SystemValue};

use super::code::Target;

/// One input or output register. The `v#` of a declared semantic is numbered once its use is known.
pub(super) struct Port {
    pub register: Register,
    pub declaration: Declaration,
    pub system: SystemValue,
    /// The lanes that are read or written.
    pub lanes: Mask,
    pub is_centroid: bool,
    /// Whether `register` is only a file so far.
    pub is_counted: bool,
}

/// Where an element lies: its port, and the register's lane for each of its own.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub port: u16,
    pub lanes: [u8; 4],
}

#[derive(Default)]
pub(super) struct Ports {
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// By element. An unused input may have none, and the distances of `[clipplanes]` have none.
    input_slots: Vec<Option<Slot>>,
    output_slots: Vec<Slot>,
}

const VS_1_2: Models = Models::VS_1.union(Models::VS_2_0).union(Models::VS_2_X);
const PS_2: Models = Models::PS_2_0.union(Models::PS_2_X);
const PS_2_3: Models = PS_2.union(Models::PS_3);

/// The semantics that have a fixed register: where, the name, the first register, and how many there are.
#[rustfmt::skip]
const FIXED: [(Models, Side, &str, Register, u32); 12] = [
    (VS_1_2,       Side::Output, "position",    Register::POSITION,                          1),
    (VS_1_2,       Side::Output, "fog",         Register::FOG,                               1),
    (VS_1_2,       Side::Output, "psize",       Register::POINT_SIZE,                        1),
    (VS_1_2,       Side::Output, "color",       Register::new(RegisterFile::Attribute, 0),   2),
    (VS_1_2,       Side::Output, "texcoord",    Register::new(RegisterFile::TexCoordOut, 0), 8),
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

impl Ports {
    pub(super) fn new(shader: &Shader, target: Target) -> Result<Ports, Diagnostic> {
        let (mut ports, interface) = (Ports::default(), &shader.interface);
        let name = |element: &Element, side| match target.profile.is_level_9() {
            true => level_9_port(shader, target, element, side),
            false => port(target, element, side),
        };
        let distances = interface.settings.clip_planes.div_ceil(4) as usize;
        for element in &interface.outputs[..interface.outputs.len() - distances] {
            let port = name(element, Side::Output)?;
            let count = ports.outputs.len();
            let slot = add(&mut ports.outputs, port, element, target);
            if usize::from(slot.port) < count && !target.profile.is_level_9() {
                let message = format!("two outputs have the semantic `{}`", spelling(element));
                return Err(Diagnostic::error(Code::RepeatedOutput, element.span, message));
            }
            ports.output_slots.push(slot);
        }
        for element in &interface.inputs {
            let is_checked =
                !element.used.is_empty() || !target.is_pixel() && !target.profile.is_level_9();
            let port = is_checked.then(|| name(element, Side::Input)).transpose()?;
            if element.system == SystemValue::Face && element.lanes > 1 {
                return Err(Diagnostic::error(
                    Code::BadElementShape,
                    element.span,
                    "`VFACE` must be a scalar",
                ));
            }
            ports.input_slots.push(port.map(|port| add(&mut ports.inputs, port, element, target)));
        }
        ports.check_outputs(shader, target).map(|()| ports)
    }

    pub(super) fn input_of(&self, port: ferrofx_ir::Port) -> Option<Slot> {
        self.input_slots[usize::from(port.index)]
    }

    pub(super) fn output_of(&self, port: ferrofx_ir::Port) -> Option<Slot> {
        self.output_slots.get(usize::from(port.index)).copied()
    }

    fn check_outputs(&self, shader: &Shader, target: Target) -> Result<(), Diagnostic> {
        let refuse = |code, span, message: &str| Err(Diagnostic::error(code, span, message));
        for (element, slot) in shader.interface.outputs.iter().zip(&self.output_slots) {
            let port = &self.outputs[usize::from(slot.port)];
            let is_size = port.declaration == Declaration::Semantic(Usage::PointSize, 0);
            if (port.register.is_scalar() || is_size) && element.lanes > 1 {
                let code =
                    if target.is_pixel() { Code::DepthNotScalar } else { Code::OutputNotScalar };
                return refuse(
                    code,
                    element.span,
                    &format!("`{}` must be a scalar", spelling(element)),
                );
            }
            if port.register.file == RegisterFile::Colour
                && port.lanes != Mask::ALL
                && target.profile.is_d3d9()
            {
                return refuse(
                    Code::ColourNotFourComponents,
                    element.span,
                    &format!("`{}` must have four components", spelling(element)),
                );
            }
        }
        let span = shader.interface.span;
        if !target.is_pixel() {
            let is_position = |port: &Port| {
                port.lanes == Mask::ALL
                    && (port.register == Register::POSITION
                        || port.is_counted && port.declaration == Declaration::PLAIN)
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
                .any(|port| port.register == Register::new(RegisterFile::Colour, index))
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

fn spelling(element: &Element) -> String {
    match element.semantic_index {
        0 => element.semantic.to_string(),
        index => format!("{}{index}", element.semantic),
    }
}

/// Elements that have one register share a port.
fn add(ports: &mut Vec<Port>, new: Port, element: &Element, target: Target) -> Slot {
    let is_same = |old: &Port| (old.register, old.declaration) == (new.register, new.declaration);
    let at = ports.iter().position(is_same).unwrap_or_else(|| {
        ports.push(new);
        ports.len() - 1
    });
    let is_interpolated =
        matches!(ports[at].register.file, RegisterFile::Texture | RegisterFile::TexCoordOut);
    let lanes = match element.first_lane {
        // `ps_2_0` can read `.wz` but not `.zw`, so FXC passes such a pair backwards.
        2 if element.lanes == 2 && is_interpolated && target.profile.is_level_9() => [3, 2, 2, 2],
        first => [0, 1, 2, 3].map(|lane| (first + lane).min(3)),
    };
    ports[at].lanes |= element.in_register(element.used);
    ports[at].is_centroid |=
        target.is_pixel() && element.interpolation.place == SamplePlace::Centroid;
    Slot { port: at as u16, lanes }
}

fn fixed_port(register: Register, element: &Element) -> Port {
    Port {
        register,
        declaration: Declaration::PLAIN,
        system: element.system,
        lanes: Mask::NONE,
        is_centroid: false,
        is_counted: false,
    }
}

fn invalid(target: Target, element: &Element, side: Side) -> Diagnostic {
    let side = if side == Side::Input { "input" } else { "output" };
    let message = format!("{} has no {side} semantic `{}`", target.profile, spelling(element));
    Diagnostic::error(Code::BadSemantic, element.span, message)
}

fn port(target: Target, element: &Element, side: Side) -> Result<Port, Diagnostic> {
    let spelt = element.semantic.as_str();
    let alias = ALIASES.iter().find(|alias| alias.0.eq_ignore_ascii_case(spelt));
    let (name, index) = alias.map_or((spelt, 0), |alias| (alias.1, alias.2));
    let index = element.semantic_index.saturating_add(index);
    let mut rows = FIXED.iter().filter(|row| target.model.is_in(row.0) && row.1 == side);
    if let Some(row) =
        rows.find(|row| row.2.eq_ignore_ascii_case(name) || row.2.eq_ignore_ascii_case(spelt))
    {
        let register = Register::new(row.3.file, row.3.index.wrapping_add(index as u16));
        return (index < row.4)
            .then(|| fixed_port(register, element))
            .ok_or_else(|| invalid(target, element, side));
    }
    let is_declared = match (target.is_pixel(), side) {
        (false, Side::Input) => true,
        (true, Side::Output) => false,
        _ => target.model.major == 3,
    };
    let usage = Usage::from_name(name).filter(|_| is_declared && index < 16);
    let usage =
        usage.filter(|&usage| !(target.is_pixel() && usage == Usage::Position && index == 0));
    let usage = usage.ok_or_else(|| invalid(target, element, side))?;
    let file = if side == Side::Input { RegisterFile::Input } else { RegisterFile::Output };
    let declaration = Declaration::Semantic(usage, index as u8);
    Ok(Port { declaration, is_counted: true, ..fixed_port(Register::new(file, 0), element) })
}

/// `level_9` goes by the registers of shader model 4: each but the position's is a texture coordinate.
fn level_9_port(
    shader: &Shader,
    target: Target,
    element: &Element,
    side: Side,
) -> Result<Port, Diagnostic> {
    let index = element.register.unwrap_or(0) as u16;
    let is_before = |other: &&Element| {
        other.system == SystemValue::Position && other.register < element.register
    };
    let skipped = shader.interface.signature(side).iter().filter(is_before).count() as u16;
    let register = match (target.is_pixel(), side, element.system) {
        (false, Side::Input, SystemValue::None | SystemValue::Position) if index < 16 => {
            let declaration = Declaration::Semantic(Usage::TexCoord, index as u8);
            return Ok(Port {
                declaration,
                ..fixed_port(Register::new(RegisterFile::Input, index), element)
            });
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
        _ => return Err(invalid(target, element, side)),
    };
    Ok(fixed_port(register, element))
}
