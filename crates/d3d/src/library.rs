//! A library of `lib_4_0` to `lib_5_0`.
//!
//! Its container has a `LIBF` chunk for each function, and then their names in `LIBH`. Each `LIBF` is a container in
//! turn, like a shader's, but with the function's parameters (`LFS0`) in place of signatures. The code reads them
//! from `v#` and writes them to `o#`, with a register for each vector. Its slots stand for whichever the linker is told.

use std::fmt;
use std::ops::Range;

use ferrofx_base::{Diagnostic, Name, Stage, limits};

use crate::bytes::{Reader, Writer};
use crate::chunk::rdef::{BaseType, Class};
use crate::sm1::Level9;
use crate::sm4::{Interpolation, Mask, Precision, Program};
use crate::{Chunk, Coded, CompiledShader, Container, ContainerWriter, Result, Tag};

const HEADER_VERSION: u32 = 1;
const HEADER_WORDS: usize = 5;
const FUNCTION_WORDS: usize = 2;
const PARAMETER_WORDS: usize = 12;

#[derive(Clone, Debug)]
pub struct Library {
    pub creator: Name,
    pub flags: u32,
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    /// The result, which may be `void`, and then the parameters.
    pub parameters: Vec<Parameter>,
    /// It has no signatures, and its stage is [`Stage::Library`].
    pub shader: CompiledShader,
    /// Its Direct3D 9 code for a vertex shader, for a pixel shader, or for both in that order.
    pub level_9: Vec<Level9>,
}

/// `D3D11_PARAMETER_DESC`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: Name,
    pub semantic: Option<Name>,
    pub ty: ParameterType,
    pub interpolation: Interpolation,
    pub first_input: Option<u32>,
    pub first_output: Option<u32>,
}

/// A scalar, vector or matrix, or `void`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParameterType {
    pub base: BaseType,
    pub class: Class,
    pub rows: u8,
    pub columns: u8,
}

impl ParameterType {
    pub const VOID: ParameterType =
        ParameterType { base: BaseType::Void, class: Class::Scalar, rows: 0, columns: 0 };

    /// From Microsoft's numbers, unless they describe a type that cannot be passed.
    pub fn new([base, class, rows, columns]: [u32; 4]) -> Option<ParameterType> {
        use BaseType::*;
        let (base, class) = (BaseType::from_code(base)?, Class::from_code(class)?);
        let is_number = matches!(
            base,
            Bool | Int | Uint | Float | Min10Float | Min16Float | Min12Int | Min16Int | Min16Uint
        );
        let (most_rows, most_columns) = match class {
            Class::Scalar => (1, 1),
            Class::Vector => (1, 4),
            Class::RowMajorMatrix | Class::ColumnMajorMatrix => (4, 4),
            _ => return None,
        };
        let fits = (1..=most_rows).contains(&rows) && (1..=most_columns).contains(&columns);
        let ty = ParameterType { base, class, rows: rows as u8, columns: columns as u8 };
        (is_number && fits).then_some(ty)
    }

    /// The reverse of `to_string`.
    pub fn parse(text: &str) -> Option<ParameterType> {
        let (text, matrix) = match text.strip_prefix("row_major ") {
            Some(rest) => (rest, Class::RowMajorMatrix),
            None => (text, Class::ColumnMajorMatrix),
        };
        let (base, class, rows, columns) = match text.as_bytes() {
            [base @ .., rows, b'x', columns] => (base, matrix, *rows, *columns),
            [base @ .., columns @ b'0'..=b'9'] => (base, Class::Vector, b'1', *columns),
            base => (base, Class::Scalar, b'1', b'1'),
        };
        let base = BaseType::ALL.iter().find(|it| it.name().as_bytes() == base)?;
        let [rows, columns] = [rows, columns].map(|digit| digit.wrapping_sub(b'0').into());
        ParameterType::new([*base as u32, class as u32, rows, columns])
    }

    pub fn numbers(self) -> [u32; 4] {
        [self.base as u32, self.class as u32, self.rows.into(), self.columns.into()]
    }

    pub fn is_matrix(self) -> bool {
        matches!(self.class, Class::RowMajorMatrix | Class::ColumnMajorMatrix)
    }

    pub fn registers(self) -> u32 {
        if self.class == Class::ColumnMajorMatrix { self.columns } else { self.rows }.into()
    }

    /// How many it takes of each register.
    pub fn lanes(self) -> usize {
        if self.class == Class::ColumnMajorMatrix { self.rows } else { self.columns }.into()
    }

    pub fn mask(self) -> Mask {
        Mask::first(self.lanes())
    }

    /// The type that it has at full precision.
    pub fn full_type(self) -> BaseType {
        match self.base {
            BaseType::Min10Float | BaseType::Min16Float => BaseType::Float,
            BaseType::Min12Int | BaseType::Min16Int => BaseType::Int,
            BaseType::Min16Uint => BaseType::Uint,
            full => full,
        }
    }

    pub fn precision(self) -> Precision {
        match self.base {
            BaseType::Min10Float => Precision::Float10,
            BaseType::Min16Float => Precision::Float16,
            BaseType::Min12Int | BaseType::Min16Int => Precision::Int16,
            BaseType::Min16Uint => Precision::Uint16,
            _ => Precision::Full,
        }
    }
}

/// The file counts a matrix's registers and their lanes, where reflection reports its rows and columns.
fn transposed_if_column_major([base, class, rows, columns]: [u32; 4]) -> [u32; 4] {
    match class == Class::ColumnMajorMatrix as u32 {
        true => [base, class, columns, rows],
        false => [base, class, rows, columns],
    }
}

/// As in HLSL.
impl fmt::Display for ParameterType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (base, ParameterType { rows, columns, .. }) = (self.base.name(), self);
        match self.class {
            Class::Vector => write!(f, "{base}{columns}"),
            Class::RowMajorMatrix => write!(f, "row_major {base}{rows}x{columns}"),
            Class::ColumnMajorMatrix => write!(f, "{base}{rows}x{columns}"),
            _ => f.write_str(base),
        }
    }
}

impl Parameter {
    /// The first register of a parameter that does not go that way.
    pub const NO_REGISTER: u32 = u32::MAX;

    /// `D3D_PARAMETER_FLAGS`.
    pub fn flags(&self) -> u32 {
        u32::from(self.first_input.is_some()) | u32::from(self.first_output.is_some()) << 1
    }

    /// `in`, `out` or `inout`, and nothing for `void`.
    pub fn direction(&self) -> &'static str {
        ["", "in", "out", "inout"][self.flags() as usize]
    }

    pub fn inputs(&self) -> Range<u32> {
        self.first_input.map_or(0..0, |first| first..first + self.ty.registers())
    }

    pub fn outputs(&self) -> Range<u32> {
        self.first_output.map_or(0..0, |first| first..first + self.ty.registers())
    }

    /// The data of an `LFS0` chunk.
    pub fn write_all(parameters: &[Parameter], out: &mut Vec<u8>) {
        let mut writer = Writer::new(out);
        writer.words(&[parameters.len() as u32, 8]);
        let mut at = writer.reserve(parameters.len() * PARAMETER_WORDS);
        for parameter in parameters {
            let name = writer.string(&parameter.name);
            let semantic = parameter.semantic.as_ref().map_or(0, |it| writer.string(it));
            at = writer.patch(at, &[name, semantic]);
            at = writer.patch(at, &transposed_if_column_major(parameter.ty.numbers()));
            at = writer.patch(at, &[parameter.interpolation as u32, parameter.flags()]);
            for first in [parameter.first_input, parameter.first_output] {
                at = writer.patch(at, &first.map_or([Parameter::NO_REGISTER; 2], |it| [it, 0]));
            }
        }
        writer.align();
    }

    /// The registers of the parameters follow each other, so a table by register is no larger than the chunk.
    fn read_all(chunk: Chunk<'_>) -> Result<Vec<Parameter>> {
        let mut reader = chunk.reader();
        let [count, offset] = reader.words()?;
        if count == 0 {
            return Err(chunk.reader().error("a function has no result, not even `void`"));
        }
        let (mut inputs, mut outputs) = (0, 0);
        reader.table(offset, count, PARAMETER_WORDS * 4, |record| {
            let start = *record;
            let parameter = Parameter::read(record)?;
            for (next, own) in
                [(&mut inputs, parameter.inputs()), (&mut outputs, parameter.outputs())]
            {
                if !own.is_empty() && std::mem::replace(next, own.end) != own.start {
                    return Err(start.error("a parameter's registers are out of order"));
                }
            }
            Ok(parameter)
        })
    }

    fn read(record: &mut Reader<'_>) -> Result<Parameter> {
        let (name, semantic) = (record.name()?, record.u32()?);
        let semantic = (semantic != 0).then(|| record.name_at(semantic)).transpose()?;
        let (at_type, numbers) = (*record, transposed_if_column_major(record.words()?));
        let is_void = numbers[0] == BaseType::Void as u32;
        let ty = ParameterType::new(numbers).or(is_void.then_some(ParameterType::VOID));
        let ty = ty.ok_or_else(|| at_type.error("a parameter is no scalar, vector or matrix"))?;
        let (interpolation, _flags) = (record.coded()?, record.u32()?);
        let mut first = || match record.words()? {
            [Parameter::NO_REGISTER, _] => Ok(None),
            [register, 0] if !is_void && (register as usize) < limits::FUNCTION_REGISTERS => {
                Ok(Some(register))
            }
            _ => Err(at_type.error("a parameter's first register is out of range")),
        };
        let (first_input, first_output) = (first()?, first()?);
        Ok(Parameter { name, semantic, ty, interpolation, first_input, first_output })
    }
}

impl Function {
    pub fn has_result(&self) -> bool {
        self.parameters[0].ty != ParameterType::VOID
    }

    pub fn level_9_for(&self, stage: Stage) -> Option<&Level9> {
        self.level_9.iter().find(|it| it.program.model.is_pixel() == (stage == Stage::Pixel))
    }

    fn read(name: Name, chunk: Chunk<'_>) -> Result<Function> {
        let container = Container::read_within(chunk)?;
        let required = |tags, what: &str| {
            let missing = || chunk.reader().error(format!("the function `{name}` has no {what}"));
            container.find(tags).ok_or_else(missing)
        };
        let code = required(Tag::CODE, "code")?;
        let program = Program::read(code)?;
        if program.stage != Stage::Library {
            return Err(code.reader().error("this is a shader's code, and not a function's"));
        }
        let parameters = Parameter::read_all(required(&[Tag::LFS0], "parameters")?)?;
        let level_9 = container.chunks.iter().filter(|it| it.tag == Tag::AON9).take(2);
        let level_9 = level_9.map(|it| Level9::read(it.reader())).collect::<Result<_>>()?;
        let shader = CompiledShader::around(program, &container)?;
        Ok(Function { name, parameters, shader, level_9 })
    }
}

impl Library {
    pub fn is_in(container: &Container<'_>) -> bool {
        container.find(&[Tag::LIBH]).is_some()
    }

    pub fn read(container: &Container<'_>) -> Result<Library> {
        let no_library = || Diagnostic::malformed(0, "this is no library of shader model 4 or 5");
        let mut header = container.find(&[Tag::LIBH]).ok_or_else(no_library)?.reader();
        let (_version, creator) = (header.u32()?, header.name()?);
        let [flags, count, table] = header.words()?;
        let (mut chunks, mut end) = (container.chunks.iter().filter(|it| it.tag == Tag::LIBF), 0);
        let functions = header.table(table, count, FUNCTION_WORDS * 4, |record| {
            let chunk = chunks.next().ok_or_else(|| record.error("a function has no chunk"))?;
            // Otherwise a small file could have one large function many times over.
            if chunk.offset < std::mem::replace(&mut end, chunk.offset + chunk.data.len()) {
                return Err(chunk.reader().error("two functions overlap"));
            }
            let (_stages, name) = (record.u32()?, record.name()?);
            Function::read(name, *chunk)
        })?;
        Ok(Library { creator, flags, functions })
    }
}

/// Builds a library, function after function.
#[derive(Default)]
pub struct LibraryWriter {
    container: ContainerWriter,
    /// Each name, with a bit for each stage that it has Direct3D 9 code for.
    functions: Vec<(Name, u32)>,
}

impl LibraryWriter {
    pub fn add(&mut self, name: Name, level_9: impl Iterator<Item = Stage>, function: &[u8]) {
        let stages = level_9.map(|stage| 1 << u32::from(stage == Stage::Pixel)).sum();
        self.functions.push((name, stages));
        self.container.chunk(Tag::LIBF, |out| out.extend_from_slice(function));
    }

    pub fn finish(mut self, creator: &str) -> Vec<u8> {
        self.container.chunk(Tag::LIBH, |out| {
            let (mut writer, count) = (Writer::new(out), self.functions.len());
            writer.reserve(HEADER_WORDS);
            let mut at = writer.reserve(count * FUNCTION_WORDS);
            let creator = writer.string(creator);
            writer.patch(0, &[HEADER_VERSION, creator, 0, count as u32, at]);
            for (name, stages) in &self.functions {
                let name = writer.string(name);
                at = writer.patch(at, &[*stages, name]);
            }
        });
        self.container.finish()
    }
}
