//! Input, output and patch-constant signatures, in their three layouts.

use ferrofx_base::Name;

use crate::bytes::{Reader, Writer};
use crate::coded::coded;
use crate::sm4::{Mask, Precision};
use crate::{Chunk, Coded, Result, Tag};

coded! {
    /// `D3D_NAME`. FXC stores `None` for targets, depth, coverage and stencil, which readers tell
    /// by name: see [`Element::system_value_by_name`].
    #[derive(Default)]
    SystemValue: u8, "system value" {
        #[default]
        None 0 "NONE";
        Position 1 "POS";
        ClipDistance 2 "CLIPDST";
        CullDistance 3 "CULLDST";
        RenderTargetArrayIndex 4 "RTINDEX";
        ViewportArrayIndex 5 "VPINDEX";
        VertexId 6 "VERTID";
        PrimitiveId 7 "PRIMID";
        InstanceId 8 "INSTID";
        IsFrontFace 9 "FFACE";
        SampleIndex 10 "SAMPLE";
        QuadEdge 11 "QUADEDGE";
        QuadInside 12 "QUADINT";
        TriEdge 13 "TRIEDGE";
        TriInside 14 "TRIINT";
        LineDetail 15 "LINEDET";
        LineDensity 16 "LINEDEN";
        Barycentrics 23 "BARYCEN";
        ShadingRate 24 "SHDINGRATE";
        CullPrimitive 25 "CULLPRIM";
        Target 64 "TARGET";
        Depth 65 "DEPTH";
        Coverage 66 "COVERAGE";
        DepthGreaterEqual 67 "DEPTHGE";
        DepthLessEqual 68 "DEPTHLE";
        StencilRef 69 "STENCILREF";
        InnerCoverage 70 "INNERCOV";
    }

    #[derive(Default)]
    ComponentType: u8, "component type" {
        Unknown 0 "unknown";
        Uint 1 "uint";
        Int 2 "int";
        #[default]
        Float 3 "float";
        Uint16 4 "uint16";
        Int16 5 "int16";
        Float16 6 "fp16";
        Uint64 7 "uint64";
        Int64 8 "int64";
        Double 9 "double";
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignatureKind {
    Input,
    Output,
    /// The outputs of a geometry shader of model 5, which have stream numbers.
    StreamOutput,
    PatchConstant,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Element {
    pub name: Name,
    pub index: u32,
    pub system_value: SystemValue,
    pub component_type: ComponentType,
    /// [`Element::NO_REGISTER`] for the likes of `oDepth`.
    pub register: u32,
    pub mask: Mask,
    /// As stored: for what the shader reads, the lanes that it reads; for what it writes, the
    /// lanes of all four that it *never* writes.
    pub usage: Mask,
    pub stream: u32,
    pub precision: Precision,
}

impl Element {
    pub const NO_REGISTER: u32 = u32::MAX;

    /// The system value, with those that the file leaves to the name filled in.
    pub fn system_value_by_name(&self) -> SystemValue {
        const NAMED: [(&str, SystemValue); 7] = [
            ("SV_Target", SystemValue::Target),
            ("SV_Depth", SystemValue::Depth),
            ("SV_Coverage", SystemValue::Coverage),
            ("SV_DepthGreaterEqual", SystemValue::DepthGreaterEqual),
            ("SV_DepthLessEqual", SystemValue::DepthLessEqual),
            ("SV_StencilRef", SystemValue::StencilRef),
            ("SV_InnerCoverage", SystemValue::InnerCoverage),
        ];
        let named = NAMED.iter().find(|(name, _)| self.name.eq_ignore_ascii_case(name));
        named.map_or(self.system_value, |&(_, value)| value)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub elements: Vec<Element>,
}

/// Which optional fields a chunk's records have.
#[derive(Clone, Copy)]
struct Layout {
    stream: bool,
    precision: bool,
}

impl Layout {
    fn of(tag: Tag) -> Layout {
        let precision = matches!(tag, Tag::ISG1 | Tag::OSG1 | Tag::PSG1);
        Layout { stream: precision || tag == Tag::OSG5, precision }
    }

    fn words(self) -> usize {
        6 + usize::from(self.stream) + usize::from(self.precision)
    }
}

impl SignatureKind {
    /// The chunk to write. If any signature of a shader has minimum precision, FXC uses the
    /// extended layout for all of them.
    pub fn tag(self, any_minimum_precision: bool) -> Tag {
        let (plain, extended) = match self {
            SignatureKind::Input => (Tag::ISGN, Tag::ISG1),
            SignatureKind::Output => (Tag::OSGN, Tag::OSG1),
            SignatureKind::StreamOutput => (Tag::OSG5, Tag::OSG1),
            SignatureKind::PatchConstant => (Tag::PCSG, Tag::PSG1),
        };
        if any_minimum_precision { extended } else { plain }
    }
}

impl Signature {
    pub fn has_minimum_precision(&self) -> bool {
        self.elements.iter().any(|element| element.precision != Precision::Full)
    }

    pub fn read(chunk: Chunk<'_>) -> Result<Self> {
        let (layout, mut reader) = (Layout::of(chunk.tag), chunk.reader());
        let [count, offset] = reader.words()?;
        let read = |record: &mut Reader<'_>| {
            let stream = if layout.stream { record.u32()? } else { 0 };
            let (name, index) = (record.name()?, record.u32()?);
            let (system_value, component_type) = (record.coded()?, record.coded()?);
            let register = record.u32()?;
            let [mask, usage, _, _] = record.array()?.map(Mask::from_bits_truncate);
            let precision = if layout.precision { record.u32()? } else { 0 };
            let precision = Precision::decode(precision, record.file_offset())?;
            Ok(Element {
                name,
                index,
                system_value,
                component_type,
                register,
                mask,
                usage,
                stream,
                precision,
            })
        };
        Ok(Signature { elements: reader.table(offset, count, layout.words() * 4, read)? })
    }

    /// Appends the data of a chunk with this tag.
    pub fn write(&self, tag: Tag, out: &mut Vec<u8>) {
        let (layout, mut writer) = (Layout::of(tag), Writer::new(out));
        writer.words(&[self.elements.len() as u32, 8]);
        let mut at = writer.reserve(self.elements.len() * layout.words());
        for element in &self.elements {
            let record = [
                element.stream,
                writer.string(&element.name),
                element.index,
                element.system_value as u32,
                element.component_type as u32,
                element.register,
                u32::from_le_bytes([element.mask.bits(), element.usage.bits(), 0, 0]),
                element.precision as u32,
            ];
            at = writer.patch(at, &record[usize::from(!layout.stream)..][..layout.words()]);
        }
        writer.align();
    }
}
