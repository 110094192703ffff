//! The comments on a module's buffers and bindings, as DXC gives them.

use std::fmt::{self, Write};

use crate::Coded;
use crate::dxil::{
    Description, Field, FieldType, Resource, ResourceClass, ResourceKind, TightLayout,
};

/// Where the comment with a member's offset starts, after the line's own `;`.
const OFFSET_COLUMN: usize = 53;
const MARGIN: usize = 3;
const INDENT: usize = 4;

pub(super) fn buffers(out: &mut impl Write, description: &Description) -> fmt::Result {
    let tight = TightLayout::of_all(&description.structs, description.has_16_bit_types());
    out.write_str(";\n; Buffer Definitions:\n;\n")?;
    for (_, resource) in description.bindings() {
        let (name, bytes) = (&resource.name, resource.properties.bytes);
        let is_structured = resource.properties.kind == ResourceKind::StructuredBuffer;
        match resource.properties.kind {
            kind @ (ResourceKind::ConstantBuffer | ResourceKind::TextureBuffer) => {
                writeln!(out, "; {} {name}", kind.name())?
            }
            ResourceKind::StructuredBuffer => writeln!(out, "; Resource bind info for {name}")?,
            _ => continue,
        }
        out.write_str("; {\n;\n")?;
        let whole = resource.layout.and_then(|place| match is_structured {
            true => Some(Field {
                name: "$Element".into(),
                ..description.structs[place].fields.first()?.clone()
            }),
            false => Some(Field::new(name.clone(), 0, FieldType::Struct(place))),
        });
        let mut lister = Lister { out, description, tight: is_structured.then_some(&tight) };
        match whole {
            Some(whole) => lister.field(&whole, 0, MARGIN, Some(bytes))?,
            None => writeln!(out, ";   [{bytes} x i8] (type annotation not present)")?,
        }
        out.write_str(";\n; }\n;\n")?;
    }
    Ok(())
}

struct Lister<'a, W> {
    out: &'a mut W,
    description: &'a Description,
    /// In a structured buffer, these have the offsets.
    tight: Option<&'a [TightLayout]>,
}

impl<W: Write> Lister<'_, W> {
    /// Only the outermost has a size.
    fn field(
        &mut self,
        field: &Field,
        offset: u32,
        indent: usize,
        size: Option<u32>,
    ) -> fmt::Result {
        let lengths = if field.lengths.is_empty() {
            String::new()
        } else {
            format!("[{}]", field.elements())
        };
        let (name, has_16_bit_types) = (&field.name, self.description.has_16_bit_types());
        let numbers = field
            .ty
            .numeric_name(has_16_bit_types)
            .replace("min16int", "min16i")
            .replace("min16uint", "min16ui");
        let declaration = match field.ty {
            FieldType::Struct(place) => {
                self.members(place, offset, indent)?;
                format!("}} {name}{lengths};{}", if lengths.is_empty() { "" } else { ";" })
            }
            FieldType::Matrix { is_row_major, .. } => {
                let order = if is_row_major { "row_major" } else { "column_major" };
                format!("{order} {numbers} {name}{lengths};")
            }
            _ => format!("{numbers} {name}{lengths};"),
        };
        let width = OFFSET_COLUMN.saturating_sub(indent);
        write!(self.out, ";{:indent$}{declaration:width$}; Offset:{offset:5}", "")?;
        match (size, field.ty) {
            (Some(size), _) => writeln!(self.out, " Size: {size:5}"),
            (None, FieldType::Struct(_)) => self.out.write_str("\n;\n"),
            (None, _) => self.out.write_str("\n"),
        }
    }

    fn members(&mut self, place: usize, offset: u32, indent: usize) -> fmt::Result {
        let layout = &self.description.structs[place];
        writeln!(self.out, ";{0:indent$}struct {1}\n;{0:indent$}{{\n;", "", layout.name)?;
        let inner = indent + INDENT;
        if layout.fields.is_empty() {
            writeln!(self.out, ";{:inner$}/* empty struct */", "")?;
        }
        for (index, field) in layout.fields.iter().enumerate() {
            let within = self.tight.map_or(field.offset, |tight| tight[place].offsets[index]);
            self.field(field, offset.wrapping_add(within), inner, None)?;
        }
        writeln!(self.out, ";{:indent$}", "")
    }
}

pub(super) fn bindings(out: &mut impl Write, description: &Description) -> fmt::Result {
    out.write_str(";\n; Resource Bindings:\n;\n")?;
    out.write_str("; Name                                 Type  Format         Dim      ID      HLSL Bind  Count\n")?;
    out.write_str("; ------------------------------ ---------- ------- ----------- ------- -------------- ------\n")?;
    for (range, resource) in description.bindings() {
        let (Resource { name, space, lower, count, .. }, class) =
            (resource, resource.properties.class);
        let (ty, letter) =
            [("texture", "t"), ("UAV", "u"), ("cbuffer", "cb"), ("sampler", "s")][class as usize];
        let (format, dimension) = format_and_dimension(resource);
        let id = format!("{}{range}", class.name());
        let register = if *space == 0 {
            format!("{letter}{lower}")
        } else {
            format!("{letter}{lower},space{space}")
        };
        let count =
            if *count == Resource::UNBOUNDED { "unbounded".into() } else { count.to_string() };
        writeln!(
            out,
            "; {name:31}{ty:>10}{format:>8}{dimension:>12}{id:>8}{register:>15}{count:>6}"
        )?;
    }
    out.write_str(";\n")
}

fn format_and_dimension(resource: &Resource) -> (&'static str, String) {
    let properties = &resource.properties;
    let access = match (properties.class, properties.has_counter) {
        (ResourceClass::Uav, true) => "r/w+cnt",
        (ResourceClass::Uav, false) => "r/w",
        _ => "r/o",
    };
    match properties.kind {
        ResourceKind::ConstantBuffer | ResourceKind::Sampler => ("NA", "NA".into()),
        ResourceKind::RawBuffer => ("byte", access.into()),
        ResourceKind::StructuredBuffer => ("struct", access.into()),
        kind if kind.is_multisampled() && properties.samples > 0 => {
            (properties.component.name(), format!("{}{}", kind.name(), properties.samples))
        }
        kind => (properties.component.name(), kind.name().into()),
    }
}
