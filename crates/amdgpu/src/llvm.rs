//! Writing LLVM's text: types, values, instructions and declarations.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};

use ferrofx_ir::Kind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Type(pub &'static str);

pub(crate) const VOID: Type = Type("void");
pub(crate) const BOOL: Type = Type("i1");
pub(crate) const INT: Type = Type("i32");
pub(crate) const LONG: Type = Type("i64");
pub(crate) const FLOAT: Type = Type("float");
pub(crate) const DOUBLE: Type = Type("double");
pub(crate) const FLOAT2: Type = Type("<2 x float>");
pub(crate) const FLOAT4: Type = Type("<4 x float>");
pub(crate) const INT4: Type = Type("<4 x i32>");
pub(crate) const INT8: Type = Type("<8 x i32>");
pub(crate) const SHARED_POINTER: Type = Type("ptr addrspace(3)");
pub(crate) const CONSTANT_POINTER: Type = Type("ptr addrspace(4)");
pub(crate) const PRIVATE_POINTER: Type = Type("ptr addrspace(5)");

impl Type {
    pub fn of(kind: Kind) -> Type {
        match kind {
            Kind::Bool => BOOL,
            Kind::Float => FLOAT,
            Kind::Double => DOUBLE,
            Kind::Int | Kind::Handle | Kind::Void => INT,
            Kind::Int16 => Type("i16"),
            Kind::Int64 => LONG,
            Kind::Float16 => Type("half"),
        }
    }

    /// How a scalar type is spelt in the name of an intrinsic.
    pub fn suffix(self) -> &'static str {
        match self {
            FLOAT => "f32",
            DOUBLE => "f64",
            Type(name) => name,
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// A value. `{}` prints it with its type, and `{:#}` without.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct V {
    pub ty: Type,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Numbered(u32),
    /// An argument or a keyword.
    Word(&'static str),
    /// A global or an array: a name and a number.
    Indexed(&'static str, u32),
    Constant(u64),
}

impl V {
    pub const fn word(ty: Type, word: &'static str) -> V {
        V { ty, form: Form::Word(word) }
    }

    pub const fn constant(ty: Type, bits: u64) -> V {
        V { ty, form: Form::Constant(bits) }
    }

    /// A number of this value's type, which is a float or a double.
    pub fn number(self, value: f32) -> V {
        if self.ty == DOUBLE {
            V::constant(DOUBLE, f64::from(value).to_bits())
        } else {
            float(value)
        }
    }
}

pub(crate) const fn int(value: u32) -> V {
    V::constant(INT, value as u64)
}

pub(crate) const fn float(value: f32) -> V {
    V::constant(FLOAT, value.to_bits() as u64)
}

pub(crate) const fn boolean(value: bool) -> V {
    V::constant(BOOL, value as u64)
}

impl Display for V {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !f.alternate() {
            write!(f, "{} ", self.ty)?;
        }
        match (self.form, self.ty) {
            (Form::Numbered(number), _) => write!(f, "%v{number}"),
            (Form::Word(word), _) => f.write_str(word),
            (Form::Indexed(name, number), _) => write!(f, "{name}{number}"),
            (Form::Constant(bits), BOOL) => write!(f, "{}", bits != 0),
            (Form::Constant(bits), DOUBLE) => write!(f, "0x{bits:016X}"),
            // A float is spelt as the double of the same value, which a NaN's bits may not survive.
            (Form::Constant(bits), FLOAT) => match f32::from_bits(bits as u32) {
                value if value.is_nan() => write!(f, "bitcast (i32 {} to float)", bits as i32),
                value => write!(f, "0x{:016X}", f64::from(value).to_bits()),
            },
            (Form::Constant(bits), _) => write!(f, "{}", bits as i32),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Label(u32);

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "b{}", self.0)
    }
}

/// Items with commas between them.
pub(crate) struct List<I>(pub I);

impl<I: Iterator<Item: Display> + Clone> Display for List<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separators = std::iter::once("").chain(std::iter::repeat(", "));
        separators
            .zip(self.0.clone())
            .try_for_each(|(separator, item)| write!(f, "{separator}{item}"))
    }
}

/// A function's instructions, and what they need declared.
#[derive(Default)]
pub(crate) struct Function {
    pub code: String,
    pub declarations: BTreeSet<String>,
    pub block: Label,
    /// Calls are marked `convergent`.
    pub is_convergent: bool,
    /// What follows each instruction, to give its place in the source.
    pub location: String,
    numbers: u32,
}

impl Function {
    pub fn line(&mut self, text: fmt::Arguments) {
        writeln!(self.code, "  {text}{}", self.location).expect("a String takes any text");
    }

    pub fn fresh(&mut self, ty: Type) -> V {
        self.numbers += 1;
        V { ty, form: Form::Numbered(self.numbers) }
    }

    pub fn label(&mut self) -> Label {
        self.numbers += 1;
        Label(self.numbers)
    }

    pub fn start(&mut self, label: Label) {
        writeln!(self.code, "{label}:").expect("a String takes any text");
        self.block = label;
    }

    pub fn define(&mut self, ty: Type, instruction: fmt::Arguments) -> V {
        let result = self.fresh(ty);
        self.line(format_args!("{result:#} = {instruction}"));
        result
    }

    pub fn binary(&mut self, op: &str, a: V, b: V) -> V {
        self.define(a.ty, format_args!("{op} {a}, {b:#}"))
    }

    pub fn compare(&mut self, op: &str, a: V, b: V) -> V {
        self.define(BOOL, format_args!("{op} {a}, {b:#}"))
    }

    pub fn select(&mut self, condition: V, a: V, b: V) -> V {
        self.define(a.ty, format_args!("select {condition}, {a}, {b}"))
    }

    pub fn convert(&mut self, op: &str, value: V, ty: Type) -> V {
        self.define(ty, format_args!("{op} {value} to {ty}"))
    }

    /// The same bits as another type.
    pub fn cast(&mut self, value: V, ty: Type) -> V {
        match value.form {
            Form::Constant(bits) => V::constant(ty, bits),
            _ if value.ty == ty => value,
            _ => self.convert("bitcast", value, ty),
        }
    }

    pub fn lane(&mut self, ty: Type, vector: V, lane: usize) -> V {
        self.define(ty, format_args!("extractelement {vector}, i32 {lane}"))
    }

    pub fn vector(&mut self, ty: Type, lanes: &[V]) -> V {
        lanes.iter().enumerate().fold(V::word(ty, "poison"), |vector, (at, lane)| {
            self.define(ty, format_args!("insertelement {vector}, {lane}, i32 {at}"))
        })
    }

    /// The address of element `index`, where elements are of `ty`.
    pub fn offset(&mut self, ty: Type, base: V, index: V) -> V {
        self.define(base.ty, format_args!("getelementptr {ty}, {base}, {index}"))
    }

    pub fn load(&mut self, ty: Type, pointer: V) -> V {
        let constant = if pointer.ty == CONSTANT_POINTER { ", !invariant.load !{}" } else { "" };
        self.define(ty, format_args!("load {ty}, {pointer}, align 4{constant}"))
    }

    pub fn store(&mut self, pointer: V, value: V) {
        self.line(format_args!("store {value}, {pointer}, align 4"));
    }

    /// Calls `llvm.NAME`.
    pub fn call(&mut self, ty: Type, name: impl Display, args: &[V]) -> V {
        self.call_with("", ty, name, args)
    }

    /// `flags` are fast-math flags, with a space after each.
    pub fn call_with(&mut self, flags: &str, ty: Type, name: impl Display, args: &[V]) -> V {
        self.declarations
            .insert(format!("declare {ty} @llvm.{name}({})", List(args.iter().map(|it| it.ty))));
        let mark = if self.is_convergent { " convergent" } else { "" };
        let call = format_args!("call {flags}{ty} @llvm.{name}({}){mark}", List(args.iter()));
        if ty == VOID {
            self.line(call);
            return V::word(VOID, "");
        }
        self.define(ty, call)
    }

    /// Calls an intrinsic that is overloaded on the type of its first argument and its result.
    pub fn math(&mut self, name: &str, args: &[V]) -> V {
        self.call(args[0].ty, format_args!("{name}.{}", args[0].ty.suffix()), args)
    }

    /// `width` bits of a word, from `offset` up.
    pub fn bits(&mut self, word: V, offset: u32, width: u32) -> V {
        let shifted = self.binary("lshr", word, int(offset));
        self.binary("and", shifted, int((1 << width) - 1))
    }
}

pub(crate) fn fill(place: &mut [Option<V>], lanes: &[V]) {
    place.iter_mut().zip(lanes).for_each(|(place, &lane)| *place = Some(lane));
}
