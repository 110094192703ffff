//! The comments on constant buffers, bindings and class linkage.

use std::fmt::{self, Write};

use ferrofx_base::Version;

use super::Text;
use crate::Coded;
use crate::chunk::Linkage;
use crate::chunk::rdef::*;

/// Where the comment after a variable starts, counted from the end of `// `.
const OFFSET_COLUMN: usize = 37;

pub(super) fn buffers(out: &mut Text, rdef: &Rdef) -> fmt::Result {
    if rdef.buffers.is_empty() {
        return Ok(());
    }
    out.write_str("// Buffer Definitions: \n//\n")?;
    for buffer in &rdef.buffers {
        writeln!(out, "// {} {}\n// {{\n//", buffer.kind.name(), buffer.name)?;
        for (position, each) in buffer.variables.iter().enumerate() {
            if position > 0 && rdef.ty(each.ty).class == Class::Struct {
                out.write_str("//   \n")?;
            }
            variable(out, rdef, each)?;
        }
        out.write_str("//\n// }\n//\n")?;
    }
    out.write_str("//\n")
}

/// The offset of an interface variable that is not used.
const NO_SLOT: u32 = u32::MAX;

fn variable(out: &mut Text, rdef: &Rdef, variable: &Variable) -> fmt::Result {
    declarator(out, rdef, &variable.name, variable.ty, variable.offset, 2)?;
    let used = variable.flags.contains(VariableFlags::USED);
    let has_slot = variable.offset != NO_SLOT;
    let size: &dyn fmt::Display = if has_slot { &variable.size } else { &"N/A" };
    writeln!(out, " Size: {size:>5}{}", if used { "" } else { " [unused]" })?;
    let objects = [("Texture", 't', 11, variable.textures), ("Sampler", 's', 0, variable.samplers)];
    let ranges =
        objects.iter().filter(|row| row.3.count > 0).map(|&(title, letter, width, slots)| {
            let ObjectRegisters { first, count } = slots;
            match count {
                1 => format!("{:width$}{letter}{first}", format!("{title}: ")),
                _ => {
                    let last = first.wrapping_add(count - 1);
                    format!("{:width$}{letter}{first}-{letter}{last}", format!("{title}s: "))
                }
            }
        });
    let ranges: Vec<String> = ranges.collect();
    if !ranges.is_empty() {
        writeln!(out, "   {:OFFSET_COLUMN$}// {}", "", ranges.join(", "))?;
    }
    let rows = variable.default.iter().flat_map(|words| words.chunks(4));
    for (position, row) in rows.enumerate() {
        out.write_str(if position == 0 { "//      = " } else { "//        " })?;
        row.iter().try_for_each(|word| write!(out, "{word:#010x} "))?;
        out.write_char('\n')?;
    }
    Ok(())
}

/// Declares `name`, and leaves the line open after its offset.
fn declarator(
    out: &mut Text,
    rdef: &Rdef,
    name: &str,
    ty: TypeIndex,
    offset: u32,
    indent: usize,
) -> fmt::Result {
    let (ty, margin) = (rdef.ty(ty), " ".repeat(indent));
    let mut line = match ty.class {
        Class::Struct => {
            let tag = ty.name.as_ref().map_or(String::new(), |name| format!(" {name}"));
            writeln!(out, "// {margin}struct{tag}\n// {margin}{{")?;
            let mut previous = offset;
            for (position, member) in ty.members.iter().enumerate() {
                let shares_offset =
                    std::mem::replace(&mut previous, member.offset) == member.offset;
                if position == 0 || shares_offset || rdef.ty(member.ty).class == Class::Struct {
                    writeln!(out, "// {margin}    ")?;
                }
                let offset = offset.wrapping_add(member.offset);
                declarator(out, rdef, &member.name, member.ty, offset, indent + 4)?;
                out.write_char('\n')?;
            }
            out.write_str("//\n")?;
            format!("{margin}}} {name}")
        }
        _ => format!("{margin}{} {name}", type_name(ty)),
    };
    if ty.elements > 1 {
        write!(line, "[{}]", ty.elements)?;
    }
    line.push(';');
    let offset: &dyn fmt::Display = if offset == NO_SLOT { &"N/A" } else { &offset };
    write!(out, "// {line:OFFSET_COLUMN$}// Offset: {offset:>4}")
}

fn type_name(ty: &Type) -> String {
    let (base, Type { rows, columns, .. }) = (ty.base_type.name(), ty);
    let own = ty.name.as_deref().unwrap_or(base);
    match ty.class {
        Class::Scalar | Class::Object | Class::Struct | Class::BitField => base.into(),
        Class::Vector => format!("{base}{columns}"),
        Class::RowMajorMatrix => format!("row_major {base}{rows}x{columns}"),
        Class::ColumnMajorMatrix => format!("{base}{rows}x{columns}"),
        Class::Interface | Class::InterfacePointer => format!("interface {own}"),
    }
}

pub(super) fn bindings(out: &mut Text, rdef: &Rdef) -> fmt::Result {
    if rdef.bindings.is_empty() {
        return Ok(());
    }
    let ranges = rdef.version >= Version(5, 1);
    let (title, rule) = if ranges { ("      ID", " -------") } else { ("", "") };
    out.write_str("// Resource Bindings:\n//\n")?;
    writeln!(
        out,
        "// Name                                 Type  Format         Dim{title}      HLSL Bind  Count"
    )?;
    writeln!(
        out,
        "// ------------------------------ ---------- ------- -----------{rule} -------------- ------"
    )?;
    for binding in &rdef.bindings {
        let (kind, prefix) = kind_and_prefix(binding);
        let (format, dimension) = format_and_dimension(binding);
        write!(out, "// {:30} {kind:>10} {format:>7} {dimension:>11}", binding.name.as_str())?;
        if ranges {
            write!(out, " {:>7}", format!("{}{}", prefix.to_uppercase(), binding.id))?;
        }
        let place = match binding.space {
            0 => format!("{prefix}{}", binding.slot),
            space => format!("{prefix}{},space{space}", binding.slot),
        };
        match binding.count {
            0 => writeln!(out, " {place:>14} unbounded ")?,
            count => writeln!(out, " {place:>14} {count:6} ")?,
        }
    }
    out.write_str("//\n//\n")
}

fn kind_and_prefix(binding: &Binding) -> (&'static str, &'static str) {
    use BindingKind::*;
    match binding.kind {
        ConstantBuffer => ("cbuffer", "cb"),
        TextureBuffer => ("tbuffer", "t"),
        Texture | Structured | ByteAddress | AccelerationStructure => ("texture", "t"),
        Sampler if binding.flags.contains(BindingFlags::COMPARISON_SAMPLER) => ("sampler_c", "s"),
        Sampler => ("sampler", "s"),
        TypedUav | StructuredUav | ByteAddressUav | Append | Consume | CounterUav | FeedbackUav => {
            ("UAV", "u")
        }
    }
}

fn format_and_dimension(binding: &Binding) -> (String, String) {
    use BindingKind::*;
    let (format, dimension) = match binding.kind {
        ConstantBuffer | TextureBuffer | Sampler => ("NA", "NA"),
        Structured => ("struct", "r/o"),
        StructuredUav => ("struct", "r/w"),
        ByteAddress => ("byte", "r/o"),
        ByteAddressUav => ("byte", "r/w"),
        Append => ("struct", "append"),
        Consume => ("struct", "consume"),
        CounterUav => ("struct", "r/w+cnt"),
        Texture | TypedUav | AccelerationStructure | FeedbackUav => {
            let counted = |name: &str, count: u32, plain: u32| match count {
                _ if count == plain || count == u32::MAX || count == 0 => name.to_owned(),
                _ => format!("{name}{count}"),
            };
            let components = binding.flags.components();
            return (
                counted(binding.return_type.name(), components, 1),
                counted(binding.dimension.name(), binding.samples, 0),
            );
        }
    };
    (format.into(), dimension.into())
}

pub(super) fn linkage(out: &mut Text, linkage: &Linkage) -> fmt::Result {
    out.write_str("//\n// Available Class Types:\n//\n")?;
    out.write_str("// Name                             ID CB Stride Texture Sampler\n")?;
    out.write_str("// ------------------------------ ---- --------- ------- -------\n")?;
    for (id, class) in linkage.classes.iter().enumerate() {
        let (name, stride) = (class.name.as_str(), class.stride);
        writeln!(out, "// {name:30} {id:4} {stride:9} {:7} {:7}", class.textures, class.samplers)?;
    }
    if !linkage.instances.is_empty() {
        out.write_str("//\n// Available Class Instances:\n//\n")?;
        out.write_str("// Name                        Type CB CB Offset Texture Sampler\n")?;
        out.write_str("// --------------------------- ---- -- --------- ------- -------\n")?;
    }
    for each in &linkage.instances {
        let [buffer, offset, texture, sampler] =
            [each.buffer, each.offset, each.texture, each.sampler]
                .map(|value| if value == u16::MAX { "-".into() } else { value.to_string() });
        let length = if each.count > 1 { format!("[{}]", each.count) } else { String::new() };
        let (name, class) = (format!("{}{length}", each.name), each.class);
        writeln!(out, "// {name:27} {class:4} {buffer:>2} {offset:>9} {texture:>7} {sampler:>7}")?;
    }
    interface_slots(out, linkage)
}

fn interface_slots(out: &mut Text, linkage: &Linkage) -> fmt::Result {
    const RULE: &str = "// +----------+---------+---------------------------------------\n";
    writeln!(out, "//\n// Interface slots, {} total:\n//", linkage.slot_count())?;
    write!(out, "//             Slots\n{RULE}")?;
    let mut first = 0u64;
    for slots in &linkage.slots {
        let end = first + u64::from(slots.span);
        let last = if slots.span > 1 { format!("-{}", end - 1) } else { String::new() };
        write!(out, "// | Type ID  | {first:3}{last:4} |")?;
        slots.tables.iter().try_for_each(|(class, _)| write!(out, "{class:<4} "))?;
        out.write_str("\n// | Table ID |         |")?;
        slots.tables.iter().try_for_each(|(_, table)| write!(out, "{table:<4} "))?;
        write!(out, "\n{RULE}")?;
        first = end;
    }
    Ok(())
}
