//! What the bytecode says of its source beyond the IR: reflection data, declared types and the root signature.

use ferrofx_base::{CompileFlags, Name, Variant};
use ferrofx_d3d::chunk::signature::{self, ComponentType};
use ferrofx_d3d::chunk::{Rdef, Signature};
use ferrofx_d3d::dxil::{self, CompiledModule, WaveSize};
use ferrofx_d3d::root_signature::RootSignature;
use ferrofx_d3d::sm1::{self, ConstantTable, RegisterFile, VaryingRow};
use ferrofx_d3d::sm4::Precision;
use ferrofx_d3d::{Container, Tag};
use ferrofx_ir::types::Scalar;
use ferrofx_ir::{Mask, Side};

use rustc_hash::FxHashMap;

use crate::Result;
use crate::library::StoredLibrary;

/// One row of a signature, as it was declared.
pub(crate) struct StoredElement {
    pub semantic: Name,
    pub index: u32,
    pub stream: u8,
    pub scalar: Scalar,
    pub has_register: bool,
}

#[derive(Default)]
pub(crate) struct Stored {
    pub rdef: Option<Rdef>,
    /// Those that it was compiled with, if the reflection data says.
    pub flags: CompileFlags,
    /// By [`Side`].
    pub signatures: [Vec<StoredElement>; 3],
    pub root_signature: Option<String>,
    pub has_16_bit_types: bool,
    /// Whether a signature of DXIL is in another order than that of its declaration.
    pub is_packed_tightly: bool,
    /// In DXIL, the views whose texels have 16 bits: whether each is a UAV, its space and slot, and the type.
    pub narrow_texels: FxHashMap<(bool, u32, u32), Scalar>,
    pub wave_size: Option<WaveSize>,
    pub library: Option<StoredLibrary>,
    pub level_9: Option<Variant>,
    /// This and the next two are of shader models 1 to 3.
    pub constant_table: Option<ConstantTable>,
    /// The lanes of each row of outputs that are declared or written.
    pub output_lanes: [Mask; VaryingRow::COUNT],
    /// The `c#` that have a `def`.
    pub literal_registers: Vec<u32>,
}

impl Stored {
    /// Damaged reflection data counts as stripped, since the shader still runs.
    pub fn read(bytecode: &[u8]) -> Result<Stored> {
        if !Container::is_container(bytecode) {
            return Ok(Stored::of_program(&sm1::Program::decode(bytecode)?));
        }
        let container = Container::read_ignoring_checksum(bytecode)?;
        if container.find(&[Tag::IFCE]).is_some() {
            return Err(crate::not_implemented("class linkage"));
        }
        let mut stored = match container.find(Tag::CODE) {
            Some(_) => Stored::of_chunks(&container)?,
            None => match CompiledModule::read(&container) {
                Ok(module) => Stored::of_module(&container, &module),
                Err(_) => Stored::default(),
            },
        };
        let root_signature = container.find(&[Tag::RTS0]).map(RootSignature::read).transpose()?;
        stored.root_signature = root_signature.map(|it| it.to_string());
        Ok(stored)
    }

    pub fn element(&self, side: Side, element: &ferrofx_ir::Element) -> Option<&StoredElement> {
        self.signatures[side as usize].iter().find(|it| {
            it.semantic.eq_ignore_ascii_case(&element.semantic)
                && (it.index, it.stream) == (element.semantic_index, element.stream)
        })
    }

    /// Whether a struct is a payload with access qualifiers.
    pub fn has_qualifiers(&self, name: &str) -> bool {
        self.library.as_ref().is_some_and(|it| it.access.contains_key(name))
    }

    fn of_program(program: &sm1::Program) -> Stored {
        let table = program.comment(ConstantTable::TAG);
        let constant_table = table.and_then(|table| ConstantTable::read(table).ok());
        let flags =
            CompileFlags::from_bits_retain(constant_table.as_ref().map_or(0, |it| it.flags));
        let mut stored = Stored { flags, constant_table, ..Stored::default() };
        for destination in program.instructions.iter().filter_map(|it| it.destination) {
            let register = destination.register;
            if register.file == RegisterFile::Constant {
                stored.literal_registers.push(register.index.into());
            } else if let Some(row) = VaryingRow::of(register, program.model)
                && register.file.is_output()
            {
                stored.output_lanes[row.number] |= Mask(destination.mask.0);
            }
        }
        stored
    }

    fn of_chunks(container: &Container<'_>) -> Result<Stored> {
        let rdef = container.find(&[Tag::RDEF]).and_then(|chunk| Rdef::read(chunk).ok());
        let flags = CompileFlags::from_bits_retain(rdef.as_ref().map_or(0, |it| it.flags));
        let mut stored = Stored { flags, rdef, level_9: level_9(container), ..Stored::default() };
        for (side, tags) in [Tag::INPUTS, Tag::OUTPUTS, Tag::PATCH_CONSTANTS].iter().enumerate() {
            let signature = container.find(tags).map(Signature::read).transpose()?;
            let elements = signature.unwrap_or_default().elements;
            stored.signatures[side].extend(elements.iter().map(|it| StoredElement {
                semantic: it.name.clone(),
                index: it.index,
                stream: it.stream as u8,
                scalar: declared_scalar(it),
                has_register: it.register != signature::Element::NO_REGISTER,
            }));
        }
        Ok(stored)
    }

    fn of_module(container: &Container<'_>, module: &CompiledModule) -> Stored {
        let description = &module.description;
        let has_16_bit_types = description.has_16_bit_types();
        let mut stored =
            Stored { rdef: Some(description.rdef()), has_16_bit_types, ..Stored::default() };
        for (_, view) in description
            .bindings()
            .filter(|it| it.1.properties.kind.is_typed() && it.1.properties.component.bits() == 16)
        {
            let place = (view.properties.class == dxil::ResourceClass::Uav, view.space, view.lower);
            stored
                .narrow_texels
                .insert(place, component_scalar(view.properties.component, has_16_bit_types));
        }
        let Some(entry) = description.entry() else {
            return Stored { library: Some(StoredLibrary::new(container, module)), ..stored };
        };
        stored.wave_size = entry.wave_size;
        stored.is_packed_tightly = entry.signatures().into_iter().any(skips_rows);
        for (rows, signature) in stored.signatures.iter_mut().zip(entry.signatures()) {
            for element in signature {
                rows.extend(element.indices.iter().map(|&index| StoredElement {
                    semantic: element.semantic.clone(),
                    index,
                    stream: element.stream,
                    scalar: component_scalar(element.component, has_16_bit_types),
                    has_register: element.start.is_some(),
                }));
            }
        }
        stored
    }
}

/// The Direct3D 9 code in a container is of model 2.0 for level 9.1, and of 2.1 for level 9.3.
fn level_9(container: &Container<'_>) -> Option<Variant> {
    const START_OF_CODE: usize = 12;
    let code = container.find(&[Tag::AON9])?.data;
    let start = u32::from_le_bytes(*code.get(START_OF_CODE..)?.first_chunk()?);
    Some(Variant::Level9(match *code.get(start as usize)? {
        _ if container.find(&[Tag::XNAS, Tag::XNAP]).is_some() => 0,
        0 => 1,
        _ => 3,
    }))
}

/// By default DXC opens the rows one after another, so no element lies past a row that a later one opens.
fn skips_rows(signature: &[dxil::Element]) -> bool {
    let mut ends = [0; 4];
    let packed = signature.iter().filter(|it| it.kind != dxil::SemanticKind::Target);
    packed.filter_map(|it| Some((it, it.start?.0))).any(|(element, row)| {
        let end = &mut ends[usize::from(element.stream) % 4];
        row > std::mem::replace(end, row.saturating_add(element.rows()).max(*end))
    })
}

fn declared_scalar(element: &signature::Element) -> Scalar {
    match (element.precision, element.component_type) {
        (Precision::Float16, _) => Scalar::Min16Float,
        (Precision::Float10, _) => Scalar::Min10Float,
        (Precision::Int16, _) => Scalar::Min16Int,
        (Precision::Uint16, _) => Scalar::Min16Uint,
        (Precision::Full, ComponentType::Float | ComponentType::Float16) => Scalar::Float,
        (Precision::Full, ComponentType::Int | ComponentType::Int16) => Scalar::Int,
        (Precision::Full, _) => Scalar::Uint,
    }
}

fn component_scalar(component: dxil::ComponentType, has_16_bit_types: bool) -> Scalar {
    let [float, int, uint] = match component.bits() {
        1 => return Scalar::Bool,
        16 if has_16_bit_types => [Scalar::Float16, Scalar::Int16, Scalar::Uint16],
        16 => [Scalar::Min16Float, Scalar::Min16Int, Scalar::Min16Uint],
        _ => [Scalar::Float, Scalar::Int, Scalar::Uint],
    };
    match (component.is_float(), component.is_signed_integer()) {
        (true, _) => float,
        (_, true) => int,
        _ => uint,
    }
}
