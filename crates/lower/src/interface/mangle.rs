//! The symbols of a library's functions, which DXC spells as Microsoft's C++ does.
//!
//! `float4 N::f(float4 a, inout float4 b, float4 c)` is `\x01?f@N@@YA?AV?$vector@M$03@@V2@AIAV2@0@Z`. A digit stands
//! for one of the first ten names, or for one of the first ten parameter types that take more than a letter.

use std::fmt::Write;

use ferrofx_base::Name;
use ferrofx_ir::types::{
    BufferType, Dimension, SamplerType, Scalar, TextureType, Type, TypeId, UavType,
};
use ferrofx_sema::hir::{Declaration, FunctionId, Modifiers, Unit};

const REMEMBERED: usize = 10;

/// The symbol of `function`, if it had this qualified name.
pub(crate) fn mangle(unit: &Unit, function: FunctionId, name: &str) -> Name {
    let mut mangler = Mangler { unit, text: "\x01?".into(), names: Vec::new() };
    mangler.qualified_name(name);
    mangler.text += "YA";
    mangler.result(&unit[function].result);
    let mut seen = Vec::new();
    for parameter in unit.parameters(function) {
        let qualifiers = parameter.modifiers & (Modifiers::OUT | Modifiers::CONST);
        let mut alone = Mangler { unit, text: String::new(), names: Vec::new() };
        alone.parameter(parameter);
        let key = (alone.text, qualifiers);
        match seen.iter().position(|earlier| *earlier == key) {
            Some(index) => mangler.digit(index),
            None => {
                mangler.parameter(parameter);
                seen.extend((key.0.len() > 1 && seen.len() < REMEMBERED).then_some(key));
            }
        }
    }
    mangler.text += if unit[function].parameters.is_empty() { "XZ" } else { "@Z" };
    mangler.text.into()
}

struct Mangler<'a> {
    unit: &'a Unit,
    text: String,
    names: Vec<String>,
}

impl Mangler<'_> {
    fn digit(&mut self, digit: usize) {
        _ = write!(self.text, "{digit}");
    }

    /// From 1 to 10 as a digit that is one less, and otherwise in hexadecimal with the digits `A` to `P`.
    fn number(&mut self, number: u32) {
        if (1..=10).contains(&number) {
            return self.digit(number as usize - 1);
        }
        let nibbles =
            (0..=number.max(1).ilog2() / 4).rev().map(|at| (number >> (4 * at) & 15) as u8);
        self.text.extend(nibbles.map(|nibble| char::from(b'A' + nibble)));
        self.text.push('@');
    }

    fn name(&mut self, name: &str) {
        if let Some(index) = self.names.iter().position(|earlier| earlier == name) {
            return self.digit(index);
        }
        self.names.extend((self.names.len() < REMEMBERED).then(|| name.into()));
        _ = write!(self.text, "{name}@");
    }

    /// The innermost part first.
    fn qualified_name(&mut self, name: &str) {
        name.rsplit("::").for_each(|part| self.name(part));
        self.text.push('@');
    }

    /// An instance of a built-in template. Its arguments count their names afresh.
    fn instance(&mut self, template: &str, element: TypeId, numbers: &[u32]) {
        let mut inner = Mangler { unit: self.unit, text: "?$".into(), names: Vec::new() };
        inner.name(template);
        inner.ty(element);
        for &number in numbers {
            inner.text += "$0";
            inner.number(number);
        }
        self.text.push('V');
        self.name(&inner.text);
        self.text.push('@');
    }

    /// A built-in struct.
    fn plain(&mut self, name: &str) {
        self.text.push('U');
        self.qualified_name(name);
    }

    fn typed(&mut self, prefix: &str, dimension: Dimension, texel: TypeId, samples: u32) {
        let samples = matches!(dimension, Dimension::Texture2DMs | Dimension::Texture2DMsArray)
            .then_some(samples);
        self.instance(&[prefix, dimension.hlsl_name()].concat(), texel, samples.as_slice());
    }

    fn ty(&mut self, ty: TypeId) {
        let types = &self.unit.types;
        match types.get(ty) {
            Type::Scalar(scalar) => self.text += code(scalar),
            Type::Vector(scalar, lanes) => {
                self.instance("vector", TypeId::scalar(scalar), &[lanes.into()])
            }
            Type::Matrix { scalar, rows, columns, .. } => {
                self.instance("matrix", TypeId::scalar(scalar), &[rows.into(), columns.into()]);
            }
            Type::Patch { element, points, is_output } => {
                self.instance(
                    if is_output { "OutputPatch" } else { "InputPatch" },
                    element,
                    &[points],
                );
            }
            Type::Struct(id) => {
                self.text.push(if types.structs[id].is_class { 'V' } else { 'U' });
                self.qualified_name(&types.structs[id].name);
            }
            Type::Sampler(SamplerType::Comparison) => self.plain("SamplerComparisonState"),
            Type::Sampler(_) => self.plain("SamplerState"),
            Type::Buffer(BufferType::Raw) => self.plain("ByteAddressBuffer"),
            Type::Buffer(BufferType::AccelerationStructure) => {
                self.plain("RaytracingAccelerationStructure")
            }
            Type::Buffer(BufferType::Structured(element)) => {
                self.instance("StructuredBuffer", element, &[])
            }
            Type::Texture(TextureType::Typed { dimension, texel, samples }) => {
                self.typed("", dimension, texel.ty, samples)
            }
            Type::Uav { view, rasterizer_ordered } => {
                let prefix = if rasterizer_ordered { "RasterizerOrdered" } else { "RW" };
                match view {
                    UavType::Typed(dimension, texel, samples) => {
                        self.typed(prefix, dimension, texel.ty, samples)
                    }
                    UavType::Raw => self.plain(&[prefix, "ByteAddressBuffer"].concat()),
                    UavType::Structured(element) => {
                        self.instance(&[prefix, "StructuredBuffer"].concat(), element, &[])
                    }
                    UavType::Append(element) => {
                        self.instance("AppendStructuredBuffer", element, &[])
                    }
                    UavType::Consume(element) => {
                        self.instance("ConsumeStructuredBuffer", element, &[])
                    }
                    UavType::Feedback { kind, is_array } => {
                        self.plain(&format!(
                            "FeedbackTexture2D{}{}",
                            if is_array { "Array" } else { "" },
                            kind as u8
                        ));
                    }
                }
            }
            // No other type is passed between libraries.
            _ => self.text.push('X'),
        }
    }

    /// The lengths of a declaration's arrays, `qualifiers` if it has any, and the type of the elements.
    fn declared(&mut self, declaration: &Declaration, qualifiers: &str) {
        let (mut ty, mut lengths) = (declaration.ty, Vec::new());
        while let Type::Array { element, length } = self.unit.types.get(ty) {
            ty = element;
            lengths.push(length);
        }
        if !lengths.is_empty() {
            self.text.push('Y');
            [lengths.len() as u32].iter().chain(&lengths).for_each(|&number| self.number(number));
            self.text += qualifiers;
        }
        match self.unit.enum_name(declaration) {
            Some(name) => {
                self.text += "W4";
                self.qualified_name(&name);
            }
            None => self.ty(ty),
        }
    }

    fn result(&mut self, result: &Declaration) {
        self.text += match self.unit.types.get(result.ty) {
            Type::Array { .. } => "$$B",
            Type::Void | Type::Scalar(_) if self.unit.enum_name(result).is_none() => "",
            _ => "?A",
        };
        self.declared(result, "");
    }

    fn parameter(&mut self, parameter: &Declaration) {
        let is_output = parameter.modifiers.contains(Modifiers::OUT);
        if is_output && parameter.ty.numeric().is_some() {
            self.text += "AIA";
        }
        let is_const = parameter.modifiers.contains(Modifiers::CONST);
        self.declared(
            parameter,
            if is_const {
                "$$CB"
            } else if is_output {
                "$$CA"
            } else {
                ""
            },
        );
    }
}

fn code(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "_N",
        Scalar::Int => "H",
        Scalar::Uint => "I",
        Scalar::Half => "$halff@",
        Scalar::Float => "M",
        Scalar::Double => "N",
        Scalar::Min16Float => "$min16f@",
        Scalar::Min10Float => "$min10f@",
        Scalar::Min16Int => "$min16i@",
        Scalar::Min12Int => "$min12i@",
        Scalar::Min16Uint => "$min16ui@",
        Scalar::Float16 => "$f16@",
        Scalar::Int16 => "F",
        Scalar::Uint16 => "G",
        Scalar::Int64 => "_J",
        Scalar::Uint64 => "_K",
    }
}
