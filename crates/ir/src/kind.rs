//! The type of one lane: a class of number and a width.

use ferrofx_base::type_names::{Scalar, ScalarClass};

/// What a lane's bits mean. Integers have no sign; operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberClass {
    Bool,
    Int,
    Float,
}

macro_rules! kinds {
    ($($kind:ident $class:ident $width:literal $name:literal;)*) => {
        /// The type of a lane. Each pair of a [`NumberClass`] and a width is a variant, so that a kind is one byte
        /// and a back end's `match` must say what it does with each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Kind {
            $($kind,)*
            /// A resource. Handles are never selected, composed or passed out of a block.
            Handle,
            Void,
        }

        impl Kind {
            /// Every kind that has a class, in the order of their discriminants.
            pub const SCALARS: [Kind; [$($width),*].len()] = [$(Kind::$kind),*];

            #[inline]
            pub const fn class(self) -> Option<NumberClass> {
                match self {
                    $(Kind::$kind => Some(NumberClass::$class),)*
                    Kind::Handle | Kind::Void => None,
                }
            }

            /// In bits.
            #[inline]
            pub const fn width(self) -> u32 {
                match self {
                    $(Kind::$kind => $width,)*
                    Kind::Handle | Kind::Void => 0,
                }
            }

            /// A lane with every bit set.
            #[inline]
            pub const fn ones(self) -> u64 {
                const ONES: &[u64] = &[$(u64::MAX >> (64 - $width),)* 0, 0];
                ONES[self as usize]
            }

            pub const fn name(self) -> &'static str {
                match self {
                    $(Kind::$kind => $name,)*
                    Kind::Handle => "handle",
                    Kind::Void => "void",
                }
            }

            /// The inverse of `kind as u8`.
            #[inline]
            pub(crate) const fn from_index(index: u8) -> Kind {
                match index {
                    $(_ if index == Kind::$kind as u8 => Kind::$kind,)*
                    _ if index == Kind::Handle as u8 => Kind::Handle,
                    _ => Kind::Void,
                }
            }
        }
    };
}

kinds! {
    // variant  class  width  name
    Bool        Bool    1     "bool";
    Int         Int    32     "int";
    Float       Float  32     "float";
    Double      Float  64     "double";
    Int16       Int    16     "int16_t";
    Int64       Int    64     "int64_t";
    Float16     Float  16     "float16_t";
}

impl Kind {
    /// Those that no type of FXC's dialect has, and no bytecode before shader model 6.
    pub const MODERN: &[Kind] = &[Kind::Int16, Kind::Int64, Kind::Float16];

    pub const fn of(class: NumberClass, width: u32) -> Option<Kind> {
        let mut index = 0;
        while let Some(own) = Kind::from_index(index).class() {
            if own as u8 == class as u8 && Kind::from_index(index).width() == width {
                return Some(Kind::from_index(index));
            }
            index += 1;
        }
        None
    }

    /// The kind in which a type of the source is computed.
    #[inline]
    pub fn of_scalar(scalar: Scalar) -> Kind {
        const KINDS: [Kind; Scalar::ALL.len()] = {
            let (mut kinds, mut at) = ([Kind::Bool; Scalar::ALL.len()], 0);
            while at < kinds.len() {
                let width = Scalar::ALL[at].width();
                let kind = match Scalar::ALL[at].class() {
                    ScalarClass::Bool => Some(Kind::Bool),
                    ScalarClass::Signed | ScalarClass::Unsigned => {
                        Kind::of(NumberClass::Int, width)
                    }
                    ScalarClass::Float => Kind::of(NumberClass::Float, width),
                };
                kinds[at] = kind.expect("the IR has no kind of this width");
                at += 1;
            }
            kinds
        };
        KINDS[scalar as usize]
    }

    /// Of any width.
    #[inline]
    pub const fn is_int(self) -> bool {
        matches!(self.class(), Some(NumberClass::Int))
    }

    /// Of any width.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.class(), Some(NumberClass::Float))
    }
}
