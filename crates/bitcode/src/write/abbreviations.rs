//! The abbreviations that blocks of one kind share.

use super::stream::{Abbreviation, Stream};
use crate::codes::Field::{self, Array, Char6, Fixed, Literal, Vbr};
use crate::codes::{CALL_EXPLICIT_TYPE, block, constant, entry, info, inst, symbol};

/// Declares the abbreviations of each kind of block. `$ty` is the field that holds a type.
macro_rules! shared {
    ($ty:ident; $($block:ident { $($name:ident $position:literal $code:expr, [$($field:expr),*];)* })*) => {
        pub(super) struct Shared {
            $($($name: [Field; 1 + <[&str]>::len(&[$(stringify!($field)),*])],)*)*
        }

        impl Shared {
            pub(super) fn new(type_width: u32) -> Self {
                let $ty = Fixed(type_width);
                Self { $($($name: [Literal($code.into()), $($field),*],)*)* }
            }

            pub(super) fn define(&self, stream: &mut Stream) {
                stream.enter(block::INFO, 2);
                $(
                    stream.record(info::SET_BLOCK, &[block::$block]);
                    $(stream.define(self.$name().fields);)*
                )*
                stream.exit();
            }

            $($(
                #[inline]
                pub(super) fn $name(&self) -> Abbreviation<'_> {
                    Abbreviation { id: entry::FIRST_ABBREVIATION + $position, fields: &self.$name }
                }
            )*)*
        }
    };
}

shared! {
    ty;
    SYMBOLS {
        value_name       0 symbol::VALUE,      [Vbr(8), Array, Fixed(8)];
        value_name_char6 1 symbol::VALUE,      [Vbr(8), Array, Char6];
        block_name       2 symbol::BLOCK,      [Vbr(8), Array, Fixed(8)];
    }
    CONSTANTS {
        set_type         0 constant::SET_TYPE, [ty];
        integer          1 constant::INTEGER,  [Vbr(8)];
        constant_cast    2 constant::CAST,     [Fixed(4), ty, Vbr(8)];
        null             3 constant::NULL,     [];
    }
    FUNCTION {
        load             0 inst::LOAD,         [Vbr(6), ty, Vbr(4), Fixed(1)];
        binary           1 inst::BINARY,       [Vbr(6), Vbr(6), Fixed(4)];
        flagged_binary   2 inst::BINARY,       [Vbr(6), Vbr(6), Fixed(4), Fixed(7)];
        cast             3 inst::CAST,         [Vbr(6), ty, Fixed(4)];
        gep              4 inst::GEP,          [Fixed(1), ty, Array, Vbr(6)];
        plain_call       5 inst::CALL,         [Vbr(6), Literal(CALL_EXPLICIT_TYPE), ty, Array, Vbr(6)];
    }
}
