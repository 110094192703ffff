//! Prints names, types, constants and attributes.

use std::fmt::{Error, Result, Write};

use ferrofx_base::limits;

use super::order::Order;
use crate::{
    AttributeFlags, AttributeGroup, ConstId, Constant, Meta, MetaId, Module, StructType, Type,
    TypeId, Value, ValueKind,
};

pub(super) struct Printer<'a> {
    pub module: &'a Module,
    pub order: Order<'a>,
    pub out: &'a mut String,
}

impl Write for Printer<'_> {
    fn write_str(&mut self, text: &str) -> Result {
        self.out.push_str(text);
        if self.out.len() > limits::LISTING { Err(Error) } else { Ok(()) }
    }
}

impl<'a> Printer<'a> {
    pub(super) fn new(module: &'a Module, out: &'a mut String) -> Self {
        Self { module, order: Order::new(module), out }
    }

    /// Prints items with commas between them.
    pub(super) fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> Result,
    ) -> Result {
        items.into_iter().enumerate().try_for_each(|(index, item)| {
            self.word(index != 0, ", ")?;
            print(self, item)
        })
    }

    pub(super) fn word(&mut self, is_wanted: bool, word: &str) -> Result {
        if is_wanted { self.write_str(word) } else { Ok(()) }
    }

    pub(super) fn quoted(&mut self, text: &[u8]) -> Result {
        self.write_char('"')?;
        for &byte in text {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => self.out.push(byte.into()),
                _ => write!(self, "\\{byte:02X}")?,
            }
        }
        self.write_char('"')
    }

    pub(super) fn name(&mut self, sigil: &str, name: &str) -> Result {
        self.write_str(sigil)?;
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
        if name.bytes().all(is_plain) && !name.starts_with(|first: char| first.is_ascii_digit()) {
            self.write_str(name)
        } else {
            self.quoted(name.as_bytes())
        }
    }

    /// A name of metadata, which has escapes but no quotes.
    pub(super) fn metadata_name(&mut self, name: &str) -> Result {
        self.write_char('!')?;
        name.bytes().try_for_each(|byte| {
            match byte.is_ascii_alphanumeric() || b"-$._".contains(&byte) {
                true => self.write_char(byte.into()),
                false => write!(self, "\\{byte:02X}"),
            }
        })
    }

    pub(super) fn metadata(&mut self, id: MetaId) -> Result {
        let table = &self.module.metadata;
        match table[id] {
            Meta::Null => self.write_str("null"),
            Meta::String(_) => {
                self.write_char('!')?;
                self.quoted(table.as_bytes(id).unwrap_or_default())
            }
            Meta::Value(value) => self.typed_constant(value),
            Meta::Node { .. } | Meta::Debug { .. } => {
                write!(self, "!{}", self.order.nodes.number(id))
            }
        }
    }

    pub(super) fn ty(&mut self, ty: TypeId) -> Result {
        let types = &self.module.types;
        match types[ty] {
            Type::Void => self.write_str("void"),
            Type::Half => self.write_str("half"),
            Type::Float => self.write_str("float"),
            Type::Double => self.write_str("double"),
            Type::Label => self.write_str("label"),
            Type::Metadata => self.write_str("metadata"),
            Type::Int(bits) => write!(self, "i{bits}"),
            Type::Pointer { pointee, space } => {
                self.ty(pointee)?;
                if space == 0 { self.write_char('*') } else { write!(self, " addrspace({space})*") }
            }
            Type::Array { element, len } => {
                write!(self, "[{len} x ")?;
                self.ty(element)?;
                self.write_char(']')
            }
            Type::Vector { element, len } => {
                write!(self, "<{len} x ")?;
                self.ty(element)?;
                self.write_char('>')
            }
            Type::Function { result, parameters } => {
                self.ty(result)?;
                self.write_str(" (")?;
                self.list(types[parameters].iter().copied(), Self::ty)?;
                self.write_char(')')
            }
            Type::Struct(ref body) => match body.name.as_deref() {
                None => self.struct_body(body),
                Some("") => write!(self, "%{}", self.order.structs.number(ty)),
                Some(name) => self.name("%", name),
            },
        }
    }

    pub(super) fn struct_body(&mut self, ty: &StructType) -> Result {
        if ty.opaque {
            return self.write_str("opaque");
        }
        self.braced(ty.packed, &self.module.types[ty.fields], Self::ty)
    }

    fn braced<T: Copy>(
        &mut self,
        is_packed: bool,
        items: &[T],
        print: fn(&mut Self, T) -> Result,
    ) -> Result {
        self.word(is_packed, "<")?;
        self.write_str(if items.is_empty() { "{" } else { "{ " })?;
        self.list(items.iter().copied(), print)?;
        self.write_str(if items.is_empty() { "}" } else { " }" })?;
        self.word(is_packed, ">")
    }

    /// A constant, global or function, after its type.
    pub(super) fn typed_constant(&mut self, value: Value) -> Result {
        self.ty(self.module.type_of(value))?;
        self.write_char(' ')?;
        self.constant(value)
    }

    /// A constant, global or function.
    pub(super) fn constant(&mut self, value: Value) -> Result {
        let module = self.module;
        let (name, number) = match value.kind() {
            ValueKind::Const(id) => return self.literal(id),
            ValueKind::Global(id) => (&module.globals[id].name, id.0),
            ValueKind::Function(id) => {
                (&module.functions[id].name, module.globals.len() as u32 + id.0)
            }
            ValueKind::Argument(_) | ValueKind::Inst(_) => {
                unreachable!("a local value outside its function")
            }
        };
        if name.is_empty() { write!(self, "@{number}") } else { self.name("@", name) }
    }

    fn literal(&mut self, id: ConstId) -> Result {
        let module = self.module;
        let (ty, operands) = (module.constants.ty(id), module.constants.operands(id));
        match module.constants[id] {
            Constant::Undef => self.write_str("undef"),
            Constant::Null if module.types.pointee(ty).is_some() => self.write_str("null"),
            Constant::Null => self.write_str("zeroinitializer"),
            Constant::Int(bit) if ty == TypeId::I1 => write!(self, "{}", bit != 0),
            Constant::Int(_) => write!(self, "{}", module.as_signed(id.into()).unwrap_or_default()),
            Constant::Float(bits) => self.float(ty, bits),
            Constant::Aggregate(_) => self.aggregate(ty, operands),
            Constant::Gep { inbounds, .. } => {
                self.write_str(if inbounds {
                    "getelementptr inbounds ("
                } else {
                    "getelementptr ("
                })?;
                self.pointee(module.type_of(operands[0]))?;
                self.write_str(", ")?;
                self.list(operands.iter().copied(), Self::typed_constant)?;
                self.write_char(')')
            }
            Constant::Cast { op, value } => {
                write!(self, "{} (", op.keyword())?;
                self.typed_constant(value)?;
                self.write_str(" to ")?;
                self.ty(ty)?;
                self.write_char(')')
            }
        }
    }

    pub(super) fn pointee(&mut self, pointer: TypeId) -> Result {
        self.ty(self.module.types.pointee(pointer).map_or(pointer, |(pointee, _)| pointee))
    }

    fn aggregate(&mut self, ty: TypeId, elements: &[Value]) -> Result {
        let module = self.module;
        let (open, close) = match module.types[ty] {
            Type::Struct(ref ty) => return self.braced(ty.packed, elements, Self::typed_constant),
            Type::Array { element: TypeId::I8, .. }
                if elements.iter().all(|&byte| module.as_int(byte).is_some()) =>
            {
                let bytes: Vec<_> =
                    elements.iter().filter_map(|&byte| Some(module.as_int(byte)? as u8)).collect();
                self.write_char('c')?;
                return self.quoted(&bytes);
            }
            Type::Array { .. } => ('[', ']'),
            _ => ('<', '>'),
        };
        self.write_char(open)?;
        self.list(elements.iter().copied(), Self::typed_constant)?;
        self.write_char(close)
    }

    /// With seven digits if those are exact, and otherwise as the bits of a double.
    fn float(&mut self, ty: TypeId, bits: u64) -> Result {
        let value = match ty {
            TypeId::HALF => return write!(self, "0xH{bits:04X}"),
            TypeId::FLOAT => widen(bits as u32),
            _ => f64::from_bits(bits),
        };
        let decimal = format!("{value:.6e}");
        match decimal.split_once('e').filter(|_| decimal.parse() == Ok(value)) {
            Some((digits, exponent)) => {
                write!(self, "{digits}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
            }
            None => write!(self, "0x{:X}", value.to_bits()),
        }
    }

    /// Prints each attribute after a space.
    pub(super) fn attributes(&mut self, group: &AttributeGroup, with_strings: bool) -> Result {
        for (_, keyword) in
            AttributeFlags::KEYWORDS.iter().filter(|row| group.flags.contains(row.0))
        {
            write!(self, " {keyword}")?;
        }
        if group.align != 0 {
            write!(self, " align {}", group.align)?;
        }
        if group.dereferenceable != 0 {
            write!(self, " dereferenceable({})", group.dereferenceable)?;
        }
        for (key, value) in group.strings.iter().filter(|_| with_strings) {
            self.write_char(' ')?;
            self.quoted(key.as_bytes())?;
            if !value.is_empty() {
                self.write_char('=')?;
                self.quoted(value.as_bytes())?;
            }
        }
        Ok(())
    }
}

/// A conversion would leave a NaN's bits to the processor.
fn widen(bits: u32) -> f64 {
    const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return value.into();
    }
    let fraction = u64::from(bits & ((1 << FRACTION_BITS) - 1))
        << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS);
    f64::from_bits(u64::from(bits >> 31) << 63 | f64::INFINITY.to_bits() | fraction)
}
