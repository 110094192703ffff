//! Lists declarations.

use std::fmt::{self, Write};

use super::code::{Lister, ranged_prefix};
use super::number::{Style, Word};
use crate::Coded;
use crate::sm4::*;

pub(crate) const GLOBAL_FLAG_NAMES: [(GlobalFlags, &str); 9] = [
    (GlobalFlags::REFACTORING_ALLOWED, "refactoringAllowed"),
    (GlobalFlags::DOUBLES, "enableDoublePrecisionFloatOps"),
    (GlobalFlags::RAW_AND_STRUCTURED_BUFFERS, "enableRawAndStructuredBuffers"),
    (GlobalFlags::EARLY_DEPTH_STENCIL, "forceEarlyDepthStencil"),
    (GlobalFlags::SKIP_OPTIMIZATION, "skipOptimization"),
    (GlobalFlags::MINIMUM_PRECISION, "enableMinimumPrecision"),
    (GlobalFlags::DOUBLE_EXTENSIONS, "enable11_1DoubleExtensions"),
    (GlobalFlags::SHADER_EXTENSIONS, "enable11_1ShaderExtensions"),
    (GlobalFlags::ALL_RESOURCES_BOUND, "allResourcesBound"),
];

pub(crate) const UAV_SUFFIXES: [(UavFlags, &str); 3] = [
    (UavFlags::GLOBALLY_COHERENT, "_glc"),
    (UavFlags::ORDER_PRESERVING_COUNTER, "_opc"),
    (UavFlags::RASTERIZER_ORDERED, "_rov"),
];

/// The class of custom data that holds text.
const COMMENT: u32 = 0;

impl Lister<'_> {
    pub(super) fn declaration(&mut self, declaration: &Declaration) -> fmt::Result {
        use Declaration as D;
        if declaration.opcode() != DeclarationOpcode::CustomData {
            self.out.write_str(declaration.opcode().name())?;
        }
        match *declaration {
            D::ImmediateConstantBuffer(ref rows) => self.constants(rows),
            D::CustomData { class: COMMENT, ref words } => {
                let bytes = words.iter().flat_map(|word| word.to_le_bytes());
                let text: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
                write!(self.out, "// COMMENT: {}", text.escape_ascii())
            }
            D::CustomData { .. } => self.out.write_str("undecipherable custom data"),
            D::GlobalFlags(flags) if flags.is_empty() => self.out.write_str("none"),
            D::GlobalFlags(flags) => {
                self.out.write_char(' ')?;
                let set = GLOBAL_FLAG_NAMES.iter().filter(|(flag, _)| flags.contains(*flag));
                self.join(" | ", set.map(|(_, name)| name))
            }
            D::ConstantBuffer { slot, len, dynamic } => {
                let access = if dynamic { "dynamicIndexed" } else { "immediateIndexed" };
                self.slot(Register::ConstantBuffer, slot, format_args!("[{len}], {access}"))
            }
            D::Sampler { slot, mode } => {
                self.slot(Register::Sampler, slot, format_args!(", {}", mode.name()))
            }
            D::Resource { slot, view } => {
                self.view(Register::Resource, slot, view, UavFlags::empty())
            }
            D::Uav { slot, view, flags } => self.view(Register::Uav, slot, view, flags),
            D::GroupShared { number, stride: None, size } => write!(self.out, " g{number}, {size}"),
            D::GroupShared { number, stride: Some(stride), size } => {
                write!(self.out, " g{number}, {stride}, {}", size / stride.max(1))
            }
            D::Input { ref operand, interpolation, name } => {
                if let Some(interpolation) = interpolation {
                    write!(self.out, " {}", interpolation.name())?;
                }
                self.register_use(operand, name)
            }
            D::Output { ref operand, name } => self.register_use(operand, name),
            D::IndexRange { ref operand, count } => {
                self.register_use(operand, None)?;
                write!(self.out, " {count}")
            }
            D::IndexableTemp { number, len, lanes } => {
                write!(self.out, " x{number}[{len}], {lanes}")
            }
            D::ThreadGroup([x, y, z]) => write!(self.out, " {x}, {y}, {z}"),
            D::InputPrimitive(Primitive::Basic(basic)) => write!(self.out, " {} ", basic.name()),
            D::InputPrimitive(Primitive::Patch(points)) => write!(self.out, " patch{points} "),
            D::OutputTopology(topology) => write!(self.out, " {} ", topology.name()),
            D::Stream(number) => write!(self.out, " m{number}"),
            D::Domain(domain) => write!(self.out, " {}", domain.name()),
            D::Partitioning(partitioning) => write!(self.out, " {}", partitioning.name()),
            D::TessellatorOutput(output) => write!(self.out, " {}", output.name()),
            D::MaxTessFactor(bits) => {
                write!(self.out, " l({})", Word(bits, self.style(Style::Float)))
            }
            D::Temps(count)
            | D::MaxOutputVertices(count)
            | D::GsInstances(count)
            | D::InputControlPoints(count)
            | D::OutputControlPoints(count)
            | D::ForkInstances(count)
            | D::JoinInstances(count) => write!(self.out, " {count}"),
            D::FunctionBody(number) => write!(self.out, " fb{number}"),
            D::FunctionTable { number, ref bodies } => {
                write!(self.out, " ft{number}")?;
                self.members("fb", bodies)
            }
            D::Interface { number, dynamic, len, call_sites, ref tables } => {
                let suffix = if dynamic { "_dynamicindexed" } else { "" };
                write!(self.out, "{suffix} fp{number}[{len}][{call_sites}]")?;
                self.members("ft", tables)
            }
        }
    }

    fn members(&mut self, prefix: &str, numbers: &[u32]) -> fmt::Result {
        self.out.write_str(" = {")?;
        self.join(", ", numbers.iter().map(|number| format!("{prefix}{number}")))?;
        self.out.write_char('}')
    }

    fn constants(&mut self, rows: &[[u32; 4]]) -> fmt::Result {
        const HEAD: &str = "dcl_immediateConstantBuffer { ";
        self.out.write_str(HEAD)?;
        let style = self.style(Style::Guess);
        for (position, row) in rows.iter().enumerate() {
            if position > 0 {
                write!(self.out, ",\n{:1$}", "", HEAD.len())?;
            }
            let [x, y, z, w] = row.map(|word| Word(word, style));
            write!(self.out, "{{ {x}, {y}, {z}, {w}}}")?;
        }
        self.out.write_str(" }")
    }

    fn register_use(&mut self, operand: &Operand, name: Option<SystemUse>) -> fmt::Result {
        self.out.write_char(' ')?;
        self.operand(operand)?;
        name.map_or(Ok(()), |name| write!(self.out, ", {}", name.name.name()))
    }

    /// The register or range, then `middle`, then the space.
    fn slot(
        &mut self,
        register: Register,
        slot: ResourceSlot,
        middle: fmt::Arguments<'_>,
    ) -> fmt::Result {
        let capital = slot.range.is_some() || register == Register::ConstantBuffer;
        let prefix = ranged_prefix(register).filter(|_| capital).unwrap_or(register.name());
        write!(self.out, " {prefix}{}", slot.id)?;
        match slot.range {
            None => self.out.write_fmt(middle),
            Some(SlotRange { first, last: SlotRange::UNBOUNDED, space }) => {
                write!(self.out, "[{first}:*]{middle}, space={space}")
            }
            Some(SlotRange { first, last, space }) => {
                write!(self.out, "[{first}:{last}]{middle}, space={space}")
            }
        }
    }

    fn view(
        &mut self,
        register: Register,
        slot: ResourceSlot,
        view: View,
        flags: UavFlags,
    ) -> fmt::Result {
        if let View::Typed { dimension, samples, .. } = view {
            write!(self.out, "_{}", dimension.name())?;
            if matches!(dimension, Dimension::Texture2DMs | Dimension::Texture2DMsArray) {
                write!(self.out, "({samples})")?;
            }
        }
        let set = UAV_SUFFIXES.iter().filter(|(flag, _)| flags.contains(*flag));
        self.join("", set.map(|(_, suffix)| suffix))?;
        match view {
            View::Typed { return_types, .. } => {
                self.out.write_char(' ')?;
                self.return_types(return_types)?;
            }
            View::Structured { stride } => {
                return self.slot(register, slot, format_args!(", {stride}"));
            }
            View::Raw => {}
        }
        self.slot(register, slot, format_args!(""))
    }
}
